package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/sandbox/internal/plan"
)

// Indexes has git overlook tracked files that are hidden from a line. Git would
// otherwise show them as changed or deleted, and stage them so.
type Indexes struct {
	Git git.Runner
	// Dir is where copies of indexes go.
	Dir string

	copies map[string]Overlooked
}

// Overlooked says what was done for one repository.
type Overlooked struct {
	// Index is a copy to show in place of the real index. It is empty if none is needed.
	Index string
	// Changed are the hidden files that do have changes, which git now cannot show.
	Changed []string
	stamp   string
}

// Copy makes an index in which the tracked files at or under hidden are marked, so that git passes over them.
func (x *Indexes) Copy(r git.Repo, hidden []string) (Overlooked, error) {
	index := r.Index()
	dir := filepath.Join(x.Dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", index, hidden))))
	stamp := fsutil.Stamp(append([]string{index}, hidden...)...)
	if known, ok := x.copies[dir]; ok && known.stamp == stamp {
		return known, nil
	}
	files, err := x.list(r, hidden)
	result := Overlooked{Changed: files[changed], stamp: stamp}
	if err == nil && len(files[tracked]) > 0 {
		result.Index = filepath.Join(dir, "index")
		err = x.markCopy(r, result.Index, files[tracked])
	}
	if err != nil {
		return Overlooked{}, err
	}
	if x.copies == nil {
		x.copies = map[string]Overlooked{}
	}
	x.copies[dir] = result
	return result, nil
}

func (x *Indexes) markCopy(r git.Repo, index string, files []string) error {
	original, draft := r.Index(), index+".new"
	info, err := os.Stat(original)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(original)
	// Git trusts no entry that is as new as the index, so the copy needs the same time.
	err = errors.Join(err, os.MkdirAll(filepath.Dir(index), 0o700), os.WriteFile(draft, text, 0o600),
		os.Chtimes(draft, info.ModTime(), info.ModTime()))
	if err == nil {
		err = x.mark(r, draft, files)
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, index)
}

// CheckedOut reports whether git tracks what is at path, and finds it unchanged.
func (x *Indexes) CheckedOut(path string) bool {
	r, ok := git.Around(filepath.Dir(path))
	if !ok {
		return false
	}
	files, _ := x.list(r, []string{path})
	others, err := x.git(r, r.Index(), "", "ls-files", "-z", "--others", "--", path)
	return len(files[tracked]) > 0 && len(files[changed]) == 0 && others == "" && err == nil
}

// The tags of git ls-files.
const (
	tracked = 'H'
	changed = 'C'
)

func (x *Indexes) list(r git.Repo, paths []string) (map[byte][]string, error) {
	// A line could have put a link to another repository's index there, or a pipe.
	if info, err := os.Lstat(r.Index()); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", r.Index())
	}
	args := append([]string{"ls-files", "-z", "-t", "--cached", "--modified", "--"}, paths...)
	out, err := x.git(r, r.Index(), "", args...)
	files := map[byte][]string{}
	for row := range strings.SplitSeq(out, "\x00") {
		if len(row) > 2 {
			files[row[0]] = append(files[row[0]], filepath.Join(r.Top, row[2:]))
		}
	}
	return files, err
}

func (x *Indexes) mark(r git.Repo, index string, files []string) error {
	settings, err := x.Git.Settings(context.Background(), r)
	if err != nil {
		return err
	}
	option := "--" + settings.OverlookFlag().Option()
	_, err = x.git(r, index, strings.Join(files, "\x00"), "update-index", option, "-z", "--stdin")
	return err
}

func (x *Indexes) git(r git.Repo, index, stdin string, args ...string) (string, error) {
	ctx := context.Background()
	t, err := x.Git.Open(ctx, r)
	if err != nil {
		return "", err
	}
	return t.Run(ctx, git.Command{Args: append([]string{"--literal-pathspecs"}, args...), Stdin: stdin, Index: index})
}

// overlook has git pass over the tracked files that p hides, and in a view over those that wait for a yes.
// It returns the indexes to show in place of real ones, and the hidden files whose changes go unseen.
func (v *Survey) overlook(s Session, views gitViews, p plan.Plan) (copies []plan.Mount, unseen []string, err error) {
	x, masks := s.Indexes, p.Paths(plan.Kind.Hides)
	hidden := map[git.Repo][]string{}
	for _, path := range masks {
		dir := filepath.Dir(path)
		if !v.Places.InWorkspace(path) || x.Git.Program == "" || git.InDotGit(dir) {
			continue
		}
		if r, ok := git.Around(dir); ok && !plan.Under(masks, r.GitDir) {
			hidden[r] = append(hidden[r], path)
		}
	}
	for r, files := range byRepository(s.Protection.Waiting) {
		if views.around(r.GitDir) != nil {
			hidden[r] = append(hidden[r], files...)
		}
	}
	for r, files := range hidden {
		var done Overlooked
		if view := views.around(r.GitDir); view != nil {
			done, err = x.markView(view, r, files)
		} else {
			done, _ = x.Copy(r, files) // in a broken repository, git fails by itself
		}
		if err != nil {
			return nil, nil, err
		}
		switch kind := p.At(r.Index()).Kind; {
		case done.Index == "":
		case kind == plan.Writable: // the real index gets no marks, so git must not stage anything in it
			copies = append(copies, plan.Mount{Path: r.Index(), Kind: plan.Protected})
		case kind.Real():
			copies = append(copies, plan.Mount{Path: r.Index(), Kind: plan.Copy, Source: done.Index})
		}
		unseen = append(unseen, without(done.Changed, s.Protection.Waiting)...)
	}
	return copies, unseen, nil
}

// markView marks the tracked files at or under hidden in a view's own index.
func (x *Indexes) markView(view GitView, r git.Repo, hidden []string) (Overlooked, error) {
	files, err := x.list(r, hidden)
	if err != nil || len(files[tracked]) == 0 {
		return Overlooked{}, err
	}
	return Overlooked{Changed: files[changed]}, view.Overlook(r, files[tracked])
}
