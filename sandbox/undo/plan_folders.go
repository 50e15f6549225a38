package undo

import (
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/snap"
)

// adjustFolders makes the plan agree with the folders as they are now.
func (p *plan) adjustFolders() {
	p.keepNonEmpty()
	planned := map[jsonPath]bool{}
	for _, st := range p.todo {
		planned[st.Path] = true
	}
	for _, st := range p.todo {
		if st.After.Exists() {
			p.needFolder(jsonPath(st.Path.folder()), planned)
		}
	}
	slices.SortFunc(p.todo, byPath)
}

// keepNonEmpty keeps each folder that was to be removed, but holds more than the plan takes out of it.
func (p *plan) keepNonEmpty() {
	slices.SortFunc(p.todo, byPath)
	removed := map[string]bool{}
	for _, st := range p.todo {
		removed[string(st.From)] = true
		removed[string(st.Path)] = !st.After.Exists()
	}
	for _, gitDir := range p.repo.Removes {
		removed[gitDir] = true
	}
	kept := map[string]bool{}
	for i, st := range slices.Backward(p.todo) {
		if !st.Before.IsFolder() || st.After.IsFolder() {
			continue
		}
		others := slices.DeleteFunc(pathsIn(string(st.Path)), func(path string) bool { return removed[path] })
		switch {
		case len(others) == 0:
		case st.After.Exists():
			p.conflicts = append(p.conflicts, others...)
		default:
			if slices.ContainsFunc(others, func(path string) bool { return !kept[path] }) {
				p.leave(step{Path: st.Path, After: st.Before}, "holds files that are not part of the change")
			}
			removed[string(st.Path)] = false
			kept[string(st.Path)] = true
			p.todo[i].After = st.Before
		}
	}
	p.todo = slices.DeleteFunc(p.todo, func(st step) bool { return kept[string(st.Path)] })
}

// pathsIn lists a folder. It ignores errors: if the folder is not empty after all, removing it fails.
func pathsIn(folder string) (paths []string) {
	dir, err := snap.OpenDir(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Names()
	for _, name := range names {
		if name != snap.TempName {
			paths = append(paths, folder+"/"+name)
		}
	}
	return paths
}

// needFolder plans to make a folder that has gone since. Anything else in its place, even a symlink, is a conflict.
func (p *plan) needFolder(path jsonPath, planned map[jsonPath]bool) {
	if planned[path] || path == "/" {
		return
	}
	folder := snap.State{Mode: unix.S_IFDIR | 0o755, UID: uint32(unix.Geteuid()), GID: uint32(unix.Getegid())}
	planned[path] = true
	now, err := p.store.saveCurrent(path)
	switch {
	case now.IsFolder():
	case now.Exists() || err != nil:
		p.conflicts = append(p.conflicts, string(path))
	default:
		p.todo = append(p.todo, step{Path: path, After: folder})
		p.needFolder(jsonPath(path.folder()), planned)
	}
}
