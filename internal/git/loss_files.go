package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/paths"
)

// A change is a tracked file that differs from HEAD. Its letters are those of git status.
type change struct {
	// name is relative to the top of the work tree.
	name            string
	staged, working byte
}

// onlyInFile reports whether the file holds something that the index lacks. A deleted file holds nothing.
func (c change) onlyInFile() bool { return c.working != ' ' && c.working != 'D' }

// inIndex reports whether the index holds something that HEAD lacks.
func (c change) inIndex() bool { return c.staged != ' ' && c.staged != 'D' }

func (c change) conflicted() bool {
	return c.staged == 'U' || c.working == 'U' || (c.staged == 'A' && c.working == 'A')
}

// lostBy reports whether the change is lost by a discard of the kind.
func (c change) lostBy(kind DiscardKind) bool {
	switch kind {
	case OverwritesFiles, DeletesPaths:
		return c.onlyInFile()
	case ResetsIndex:
		return c.inIndex() && c.working != ' ' && !c.conflicted()
	case ResetsStaged:
		return c.inIndex() || c.conflicted()
	}
	return c.onlyInFile() || c.inIndex()
}

// changes counts the changed files under the pathspecs for which lost is true.
func (q *lossQuery) changes(specs []string, lost func(change) bool) (loss Loss) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules", "--"}
	var files []string
	for _, item := range q.list(append(args, specs...)...) {
		c := change{name: item[len("XY "):], staged: item[0], working: item[1]}
		if !lost(c) {
			continue
		}
		loss.Changed++
		loss.ChangesIgnoreRules = loss.ChangesIgnoreRules || filepath.Base(c.name) == ".gitignore"
		if c.staged == ' ' {
			files = append(files, filepath.Join(q.tree.repo.Top, c.name))
		}
	}
	// A Tree runs no filter, so a file that has one, as with LFS, may only seem changed.
	if len(files) > 0 {
		filters := q.run(files, "check-attr", "--stdin", "filter")
		loss.Unsure = strings.Count(filters, ": filter: unspecified\n") < len(files)
	}
	return loss
}

func (q *lossQuery) discardedChanges(d Discard) Loss {
	kind := d.Kind
	isThere := func(name string) bool { return paths.IsFolder(filepath.Join(q.tree.repo.GitDir, name)) }
	switch {
	case slices.Contains(d.Options, "--rebasing") && !isThere("rebase-merge") && !isThere("rebase-apply"):
		return Loss{}
	case kind == ChecksOutPaths && len(d.Paths) == 0:
		return Loss{} // it only switches branches
	case kind == ChecksOutPaths && d.Target == "":
		kind = OverwritesFiles
	}
	var differences map[string]string
	if kind == ResetsFiles || (kind != ResetsIndex && d.Target != "") {
		differences = q.indexAgainst(cmp.Or(d.Target, "HEAD"), d.Paths)
	}
	loss := q.changes(d.Paths, func(c change) bool {
		untouched := kind == ChecksOutPaths && differences[c.name] == "A"
		return c.lostBy(kind) && !untouched
	})
	for name, letter := range differences {
		info, err := os.Lstat(filepath.Join(q.tree.repo.Top, name))
		if letter == "D" && err == nil && !info.IsDir() {
			loss.Overwritten++
		}
	}
	return loss
}

// indexAgainst returns a letter for each file in which the index differs from a revision:
// "A" if only the index has it, and "D" if only the revision does.
func (q *lossQuery) indexAgainst(revision string, specs []string) map[string]string {
	id := q.resolve(revision)
	if id == "" {
		return nil
	}
	letters := map[string]string{}
	args := []string{"diff-index", "--cached", "--name-status", "-z", "--ignore-submodules", id, "--"}
	for items := q.list(append(args, specs...)...); len(items) >= 2; items = items[2:] {
		letters[items[1]] = items[0]
	}
	return letters
}

func (q *lossQuery) cleaned(d Discard) (loss Loss) {
	needsForce, _ := cmp.Or(q.settings.Get("clean.requireforce"), Setting{Value: "true"}).Boolean()
	if needsForce && !slices.Contains(d.Options, "--force") {
		return Loss{}
	}
	// Git names a folder that goes whole, and not the files in it.
	removed := map[string]bool{}
	for _, line := range q.lines(slices.Concat([]string{"clean", "--dry-run"}, d.Options, []string{"--"}, d.Paths)...) {
		name, goes := strings.CutPrefix(line, "Would remove ")
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		}
		if goes {
			removed[filepath.Join(q.dir, name)] = true
		}
	}
	if len(removed) == 0 {
		return Loss{}
	}
	goes := func(path string) bool { return Nearest(path, func(dir string) bool { return removed[dir] }) != "" }
	ignoredToo := slices.Contains(d.Options, "-x") || slices.Contains(d.Options, "-X")
	q.addUntracked(&loss, d.Paths, ignoredToo, goes)
	return loss
}

func (q *lossQuery) deleted(d Discard) Loss {
	loss := q.changes(d.Paths, func(c change) bool { return c.lostBy(DeletesPaths) })
	q.addUntracked(&loss, d.Paths, slices.Contains(d.Options, "--ignored"), func(string) bool { return true })
	if slices.Contains(d.Options, "--only-clean") && loss.Changed+loss.Untracked > 0 {
		return Loss{}
	}
	return loss
}

// addUntracked counts the untracked files under the pathspecs for which goes is true.
func (q *lossQuery) addUntracked(loss *Loss, specs []string, ignoredToo bool, goes func(path string) bool) {
	count := func(files *int, options ...string) {
		args := append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, options...)
		for _, name := range q.list(slices.Concat(args, []string{"--"}, specs)...) {
			switch path := filepath.Join(q.dir, name); {
			case !goes(path) || isPlaceholder(path):
			case strings.HasSuffix(name, "/"):
				loss.Repositories++
			default:
				*files++
			}
		}
	}
	count(&loss.Untracked)
	if ignoredToo {
		count(&loss.Ignored, "--ignored")
	}
}

// isPlaceholder reports whether a file is one that a sandbox has made, and none of the person's.
func isPlaceholder(path string) bool {
	return filepath.Base(path) == ".gitignore" && ReadPathFile(path)+"\n" == paths.PlaceholderText
}
