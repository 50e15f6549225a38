package workspace

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects so
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"loopsh/internal/git"
)

// A history answers questions about the commits and the index of one work tree.
type history struct {
	git.Repo
	tree func() (git.Tree, error)
	// persons says which commits count. It is as it was before the line.
	persons provenance
	// versions has, for each name that was looked up, the blobs that the person has committed there.
	versions map[string][]blob
}

// A blob is a file in a commit.
type blob struct{ mode, id string }

// gitlinkMode is that of a submodule, whose id is a commit's.
const gitlinkMode = "160000"

func newHistory(runner git.Runner, r git.Repo) *history {
	open := func() (git.Tree, error) { return runner.Open(context.Background(), r) }
	return &history{Repo: r, tree: sync.OnceValues(open), versions: map[string][]blob{}}
}

// run runs git without the files through which a line could give a commit other contents or parents.
func (h *history) run(stdin []string, args ...string) (string, error) {
	tree, err := h.tree()
	if err != nil {
		return "", err
	}
	options := []string{"--literal-pathspecs", "--no-replace-objects", "-c", "core.commitGraph=false"}
	command := git.Command{Args: append(options, args...)}
	if len(stdin) > 0 {
		command.Stdin = strings.Join(stdin, "\n") + "\n"
	}
	return tree.Run(context.Background(), command)
}

func (h *history) words(stdin []string, args ...string) ([]string, error) {
	out, err := h.run(stdin, args...)
	return strings.Fields(out), err
}

// tips returns what the branches, tags and stashes point to. A symbolic ref can lead out of those, and is left out.
func (h *history) tips() ([]string, error) {
	const format = "--format=%(if)%(symref)%(then)%(else)%(objectname)%(end)"
	tips, err := h.words(nil, "for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return nil, err
	}
	stashes, err := h.words(nil, "rev-list", "--ignore-missing", "--walk-reflogs", "refs/stash", "--")
	return sortedSet(append(tips, stashes...)), err
}

// commits returns the latest commits that are reachable from one of tips, and from none of others.
func (h *history) commits(tips, others []string) ([]string, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	revisions := slices.Clone(tips)
	for _, other := range others {
		revisions = append(revisions, "^"+other)
	}
	return h.words(revisions, "rev-list", "--max-count="+strconv.Itoa(maxRemembered), "--ignore-missing", "--stdin")
}

func (h *history) has(file string) bool { return mayExist(filepath.Join(h.Common, file)) }

// lookUp finds what the person has committed under each of the names. After a failure, that is nothing.
func (h *history) lookUp(names []string) {
	names = keep(names, func(name string) bool {
		_, known := h.versions[name]
		return !known
	})
	for _, name := range names {
		h.versions[name] = nil
	}
	if len(names) == 0 || h.has("info/grafts") {
		return
	}
	paths := append([]string{"--"}, names...)
	var first []string
	if len(h.persons.First) > 0 {
		list := []string{"rev-list", "--full-history", "--ignore-missing", "--stdin"}
		first, _ = h.words(h.persons.First, append(list, paths...)...)
	}
	h.addChanges(first, append([]string{"--root"}, paths...))
	if !h.has("shallow") { // with that file, a line can make any commit seem to have added all that it has
		paths = append([]string{"--root"}, paths...)
	}
	h.addChanges(h.persons.Later, paths)
}

// addChanges records the blobs in which each of the commits differs from all of its parents.
func (h *history) addChanges(commits, args []string) {
	if len(commits) == 0 {
		return
	}
	diff := []string{"diff-tree", "--stdin", "-r", "-c", "--raw", "-z", "--no-commit-id", "--no-renames"}
	out, _ := h.run(commits, append(diff, args...)...)
	for rows := strings.Split(out, "\x00"); len(rows) >= 2; rows = rows[2:] {
		// A row has a colon for each parent, the parents' modes, the commit's, and then the ids likewise.
		parents, fields := strings.Count(rows[0], ":"), strings.Fields(rows[0])
		if parents > 0 && len(fields) > 2*parents+1 {
			h.versions[rows[1]] = append(h.versions[rows[1]], blob{fields[parents], fields[2*parents+1]})
		}
	}
}

// committed reports whether the person has committed, under a name, the file or symlink that is now at path.
func (h *history) committed(name, path string) bool {
	h.lookUp([]string{name})
	return matchesOneOf(h.versions[name], path)
}

func matchesOneOf(blobs []blob, path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	text, ok := readSmallFile(path)
	texts := []string{text, strings.ReplaceAll(text, "\r\n", "\n")} // as core.autocrlf checks it out
	modes := []string{"100644", "100755"}
	if info.Mode().Type() == os.ModeSymlink {
		text, err = os.Readlink(path)
		texts, modes, ok = []string{text}, []string{"120000"}, err == nil
	} else if info.Mode()&0o100 != 0 {
		modes = []string{"100755"} // that bit switches a hook on
	}
	return ok && slices.ContainsFunc(blobs, func(b blob) bool {
		return slices.Contains(modes, b.mode) && slices.ContainsFunc(texts, func(text string) bool {
			return isObject(b.id, "blob", text)
		})
	})
}

// isObject reports whether id names the object that has a type and a text.
func isObject(id, kind, text string) bool {
	object := fmt.Appendf(nil, "%s %d\x00%s", kind, len(text), text)
	return id == fmt.Sprintf("%x", sha1.Sum(object)) || id == fmt.Sprintf("%x", sha256.Sum256(object)) //nolint:gosec
}

// verifiedBlob returns the file that has a name in a commit. It checks each object on the way against its id,
// as git does not, because a line may have written all of them.
func (h *history) verifiedBlob(commit, name string) (file blob, found bool) {
	read := func(kind, id string) string {
		text, err := h.run(nil, "cat-file", kind, id)
		if err != nil || !isObject(id, kind, text) {
			return ""
		}
		return text
	}
	first, _, _ := strings.Cut(read("commit", commit), "\n")
	file.id, found = strings.CutPrefix(first, "tree ")
	for part := range strings.SplitSeq(name, "/") {
		if !found {
			break
		}
		file, found = entryOfTree(read("tree", file.id), part, len(commit)/2)
	}
	return file, found
}

// entryOfTree reads the text of a tree. Each entry is a mode, a space, a name, a zero byte and an id in binary.
func entryOfTree(tree, name string, idSize int) (blob, bool) {
	for {
		heading, rest, _ := strings.Cut(tree, "\x00")
		if len(rest) < idSize {
			return blob{}, false
		}
		if mode, entry, _ := strings.Cut(heading, " "); entry == name {
			return blob{mode, fmt.Sprintf("%x", rest[:idSize])}, true
		}
		tree = rest[idSize:]
	}
}

// personLeftOut reports whether HEAD lacks a file by the person's doing: their commit
// removed it, or HEAD comes from a part of their history that never had it.
func (h *history) personLeftOut(name string) bool {
	entry, err := h.run(nil, "ls-tree", "HEAD", "--", name)
	if err != nil || entry != "" || h.has("info/grafts") {
		return false
	}
	causes, err := h.words(nil, "rev-list", "--max-count=1", "HEAD", "--", name)
	if err == nil && len(causes) == 0 {
		causes, err = h.words(nil, "rev-list", "--max-parents=0", "HEAD", "--")
	}
	if err != nil {
		return false
	}
	doubtful, err := h.commits(without(causes, h.persons.Later), h.persons.First)
	return err == nil && len(doubtful) == 0
}

// stashed reports whether the latest stash has put away a new file: one that neither HEAD nor the person has committed.
func (h *history) stashed(name string) bool {
	has := func(commit string) bool {
		entry, _ := h.run(nil, "ls-tree", commit, "--", name) // the commit need not exist
		return entry != ""
	}
	h.lookUp([]string{name})
	return len(h.versions[name]) == 0 && !has("HEAD") && (has("refs/stash^3") || has("refs/stash"))
}

// skipWorktree is the tag of git ls-files for an entry that is not checked out.
const skipWorktree = 'S'

// An indexEntry is what git has staged for a file.
type indexEntry struct {
	blob
	// changed is set if the file in the work tree differs, or is missing.
	changed bool
}

// staged returns the entries of the index at or under files, by their paths. It leaves out
// those that are not checked out.
func (h *history) staged(files []string) map[string]indexEntry {
	entries := map[string]indexEntry{}
	if info, err := os.Lstat(h.Index()); len(files) == 0 || err != nil || !info.Mode().IsRegular() {
		return entries
	}
	list := []string{"ls-files", "-z", "-t", "--stage", "--cached", "--modified", "--"}
	out, _ := h.run(nil, append(list, files...)...) // an index that we cannot read, the line's git cannot
	for row := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(row, "\t")
		if fields := strings.Fields(about); len(fields) == 4 && about[0] != skipWorktree {
			path := filepath.Join(h.Top, name)
			entries[path] = indexEntry{blob{fields[1], fields[2]}, entries[path].changed || about[0] == changed}
		}
	}
	return entries
}
