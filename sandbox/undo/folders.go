package undo

import (
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/snap"
)

// fitFolders makes the plan agree with the folders as they are now.
func (p *plan) fitFolders() {
	p.keepOccupied()
	planned := map[quoted]step{}
	for _, st := range p.todo {
		planned[st.Path] = st
	}
	for _, st := range p.todo {
		if st.After.Exists() {
			p.needFolder(quoted(st.Path.folder()), planned)
		}
	}
	slices.SortFunc(p.todo, byPath)
}

// keepOccupied spares each folder that was to go, but holds more than the plan takes out of it.
func (p *plan) keepOccupied() {
	slices.SortFunc(p.todo, byPath)
	going := map[string]bool{}
	for _, st := range p.todo {
		going[string(st.From)], going[string(st.Path)] = true, !st.After.Exists()
	}
	stays := map[string]bool{}
	for i, st := range slices.Backward(p.todo) {
		if !st.Before.IsFolder() || st.After.IsFolder() {
			continue
		}
		var others []string
		if dir, err := snap.OpenDir(string(st.Path)); err == nil {
			names, _ := dir.Names() // if it is not empty after all, removing it fails
			dir.Close()
			for _, name := range names {
				if path := string(st.Path) + "/" + name; !going[path] && name != snap.Draft {
					others = append(others, path)
				}
			}
		}
		switch {
		case len(others) == 0:
		case st.After.Exists():
			p.conflicts = append(p.conflicts, others...)
		default:
			if slices.ContainsFunc(others, func(path string) bool { return !stays[path] }) {
				p.leave(step{Path: st.Path, After: st.Before}, "holds files that are not part of the change")
			}
			going[string(st.Path)], stays[string(st.Path)] = false, true
			p.todo[i].After = st.Before
		}
	}
	p.todo = slices.DeleteFunc(p.todo, func(st step) bool { return stays[string(st.Path)] })
}

// needFolder plans to make a folder that has gone since. Anything else in its place, a link above all, is a conflict.
func (p *plan) needFolder(path quoted, planned map[quoted]step) {
	if _, ok := planned[path]; ok || path == "/" {
		return
	}
	st := step{Path: path, After: snap.State{Mode: unix.S_IFDIR | 0o755, UID: uint32(unix.Geteuid()), GID: uint32(unix.Getegid())}}
	planned[path] = st
	switch now, err := p.present(path); {
	case now.IsFolder():
	case now.Exists() || err != nil:
		p.conflicts = append(p.conflicts, string(path))
	default:
		p.todo = append(p.todo, st)
		p.needFolder(quoted(path.folder()), planned)
	}
}
