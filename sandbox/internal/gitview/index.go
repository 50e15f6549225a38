package gitview

import (
	"context"
	"crypto"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
)

// marks are what Overlook has set in one of the view's indexes.
type marks struct {
	Flag  git.IndexFlags
	Names []string
}

// Overlook has the line's git pass over tracked files that are hidden from it, which it would otherwise stage as
// changed or deleted. It marks them in the view's index, and Apply takes the marks off. Call it before Start.
func (v *View) Overlook(r git.Repo, hidden []string) error {
	name, err := filepath.Rel(v.Common, r.Index())
	if err != nil || !v.Base[name].isRegular() {
		return err
	}
	settings, err := v.git.Settings(context.Background(), r)
	if err != nil {
		return err
	}
	k := marks{Flag: settings.OverlookFlag()}
	x := indexEditor{v, settings.ObjectHash(), name, []snapshot{v.Base}}
	entries, err := x.entries(v.Base[name])
	if err != nil {
		return err
	}
	isHidden := map[string]bool{}
	for _, file := range hidden {
		isHidden[strings.TrimPrefix(file, r.Top+"/")] = true
	}
	for _, entry := range entries {
		if isHidden[entry.Name] && entry.Stage == 0 && entry.Flags&k.Flag == 0 {
			k.Names = append(k.Names, entry.Name)
		}
	}
	if len(k.Names) == 0 {
		return nil
	}
	marked, err := x.update(v.Base[name], "--"+k.Flag.Option(), k.Names)
	if err != nil {
		return err
	}
	if v.Marks == nil {
		v.Marks = map[string]marks{}
	}
	v.Base[name], v.Marks[name] = marked, k
	return marked.create(filepath.Join(v.live(), name))
}

// Refresh lets refresh change what the view's index for r has seen of the files. Call it before Start.
func (v *View) Refresh(r git.Repo, refresh func(index string)) error {
	name, err := filepath.Rel(v.Common, r.Index())
	if err != nil || !v.Base[name].isRegular() {
		return err
	}
	refresh(filepath.Join(v.live(), name))
	root, err := os.OpenRoot(v.live())
	if err != nil {
		return err
	}
	defer root.Close()
	v.Base[name], err = readFile(root, name)
	return err
}

// indexWithParts returns an index, with the shared ones beside it that it may need. Of two, the first counts.
func indexWithParts(name string, index *file, sources ...snapshot) snapshot {
	files := snapshot{"index": index}
	for _, source := range slices.Backward(sources) {
		for other, f := range source {
			isShared := strings.HasPrefix(path.Base(other), "sharedindex.") && f.isRegular()
			if isShared && path.Dir(other) == path.Dir(name) {
				files[path.Base(other)] = f
			}
		}
	}
	return files
}

// An indexEditor reads and changes versions of one index.
type indexEditor struct {
	view *View
	hash crypto.Hash
	name string
	// sources have the parts of a split index.
	sources []snapshot
}

// update has git change a copy of an index. The result is neither split nor sparse.
func (x indexEditor) update(index *file, option string, names []string) (*file, error) {
	scratch, err := x.view.newScratch(x.hash)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch.Dir)
	dirs := gitDirsIn(x.sources...)
	dir, _ := dirs.split(x.name)
	scratch.Objects = x.view.real(path.Join(dirs[dir], "objects"))
	if err := indexWithParts(x.name, index, x.sources...).createIn(scratch.Dir); err != nil {
		return nil, err
	}
	args := []string{"update-index", "--no-split-index", option, "-z", "--stdin"}
	if _, err := scratch.Run(context.Background(), strings.Join(names, "\x00"), args...); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(scratch.Dir, "index"))
	return index.with(string(data)), err
}

func (x indexEditor) entries(index *file) ([]git.IndexEntry, error) {
	if index == nil {
		return nil, nil
	}
	entries, err := git.ParseIndex(index.Data, x.hash)
	if errors.Is(err, git.ErrPartialIndex) {
		index, err = x.update(index, "--force-write-index", nil)
		if err != nil {
			return nil, err
		}
		entries, err = git.ParseIndex(index.Data, x.hash)
	}
	return entries, err
}

// unmarked returns an index without the marks of Overlook, and its entries.
func (x indexEditor) unmarked(index *file) (*file, []git.IndexEntry, error) {
	entries, err := x.entries(index)
	k := x.view.Marks[x.name]
	var marked []string
	for i, entry := range entries {
		if entry.Flags&k.Flag != 0 && slices.Contains(k.Names, entry.Name) {
			marked = append(marked, entry.Name)
			entries[i].Flags &^= k.Flag
		}
	}
	if len(marked) > 0 {
		index, err = x.update(index, "--no-"+k.Flag.Option(), marked)
	}
	return index, entries, err
}

// mergeIndex takes over the line's index, with what the person has staged meanwhile.
func (m *merge) mergeIndex(name string) error {
	x := indexEditor{m.view, m.hash, name, []snapshot{m.real, m.next, m.base}}
	index, next, err := x.unmarked(m.next[name])
	if err != nil {
		return m.unreadable(name, err)
	}
	for _, entry := range next {
		if leavesTree(entry.Name) {
			return refuse("its index has the path %q, which is outside the working tree", entry.Name)
		}
	}
	m.edits[name] = index
	if same(m.base[name], m.real[name]) {
		return nil
	}
	_, base, errBase := x.unmarked(m.base[name])
	current, errReal := x.entries(m.real[name])
	if err := errors.Join(errBase, errReal); err != nil {
		return m.unreadable(name, err)
	}
	if sameEntries(base, current) { // git status has only refreshed it
		return nil
	}
	merged, err := mergeEntries(base, next, current)
	if err != nil {
		return err
	}
	if sameEntries(merged, current) {
		delete(m.edits, name)
		return nil
	}
	m.edits[name] = index.with(string(git.FormatIndex(merged, m.hash)))
	if other := m.real[name]; other != nil && other.Time.Before(index.Time) {
		m.edits[name].Time = other.Time
	}
	return nil
}

func (m *merge) unreadable(name string, err error) error {
	if git.Refused(err) || errors.Is(err, git.ErrDamagedIndex) {
		return refuse("%s cannot be read (%v)", m.view.display(name), err)
	}
	return err
}

// leavesTree reports whether a tracked file's path is outside the working tree, or in a git folder.
// Git checks that when it adds a file, and not when it reads its own lists.
func leavesTree(tracked string) bool {
	for name := range strings.SplitSeq(tracked, "/") {
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, git.DotGit) {
			return true
		}
	}
	return false
}

func sameEntries(a, b []git.IndexEntry) bool { return slices.EqualFunc(a, b, git.IndexEntry.SameAs) }

func byName(entries []git.IndexEntry) map[string][]git.IndexEntry {
	named := make(map[string][]git.IndexEntry, len(entries))
	for _, entry := range entries {
		named[entry.Name] = append(named[entry.Name], entry)
	}
	return named
}

// mergeEntries takes each path from the side that has changed it.
func mergeEntries(baseEntries, nextEntries, realEntries []git.IndexEntry) ([]git.IndexEntry, error) {
	base, next, current := byName(baseEntries), byName(nextEntries), byName(realEntries)
	merged := maps.Clone(current)
	for _, name := range keysOf(base, next) {
		switch {
		case sameEntries(base[name], next[name]):
		case sameEntries(base[name], current[name]), sameEntries(next[name], current[name]):
			merged[name] = next[name]
		default:
			return nil, conflict("what is staged for " + name)
		}
	}
	var entries []git.IndexEntry
	for _, name := range keysOf(merged) {
		for _, entry := range merged[name] {
			for dir := path.Dir(name); dir != "." && entry.Stage == 0; dir = path.Dir(dir) {
				if len(merged[dir]) > 0 && merged[dir][0].Stage == 0 {
					return nil, conflict("what is staged for " + dir)
				}
			}
			entries = append(entries, entry)
		}
	}
	return entries, nil
}
