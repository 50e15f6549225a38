package gitview

import (
	"path"
	"slices"
	"strings"
)

// commit merges the changed files with the real ones, and writes the result.
//
// The person's git fails while a lock is held. So the merge is worked out without any,
// and again with them only if it was refused, or if the real files have changed meanwhile.
func (m *merge) commit(changed []string) error {
	held, locks := m.held, m.locksFor(changed)
	outdated := m.planEdits(changed) != nil
	if err := m.tx.lock(locks, m.deadline); err != nil {
		return err
	}
	if outdated || !m.isUnchanged(slices.Concat(locks, keysOf(m.edits))) {
		m.held = held
		if err := m.planEdits(changed); err != nil {
			return err
		}
	}
	var edits []edit
	for name, f := range m.edits {
		if !same(f, m.real[name]) {
			edits = append(edits, edit{name, f, m.rank(name, f)})
		}
	}
	return m.tx.commit(edits)
}

// isUnchanged reports whether the named files, those in their folders' places, and the packed refs are as in m.real.
func (m *merge) isUnchanged(names []string) bool {
	checked := map[string]bool{".": true}
	for _, name := range append(names, m.in("packed-refs")) {
		for ; !checked[name]; name = path.Dir(name) {
			checked[name] = true
			was := m.real[name]
			is, _ := readFile(m.tx.root, name) // nil for a folder, and for what has gone
			if (is != nil || was.isRegular()) && !same(was, is) {
				return false
			}
		}
	}
	// A folder of refs may have come where a ref is to be.
	return !slices.ContainsFunc(keysOf(m.edits), func(name string) bool {
		return m.edits[name].isRegular() && isRealFolder(m.view.real(name))
	})
}

// locksFor returns the files that git would lock to make these changes.
func (m *merge) locksFor(changed []string) []string {
	var locks []string
	for _, name := range changed {
		dir, rest := m.dirs.split(name)
		if _, err := m.tx.root.Lstat(path.Join(dir, "HEAD")); err != nil || !m.isFile(name) {
			continue
		}
		switch kind := m.dirs.kindOf(name); {
		case kind == indexFile, kind == settingsFile, rest == "shallow", rest == "info/sparse-checkout":
			locks = append(locks, name)
		case kind == tableFile:
			locks = append(locks, path.Join(dir, tableList))
		case kind == logFile:
			locks = append(locks, path.Join(dir, strings.TrimPrefix(rest, "logs/")))
		}
	}
	if !m.reftable {
		locks = append(locks, m.refLocks(changed)...)
	}
	slices.Sort(locks)
	return slices.Compact(locks)
}

// rank orders an edit. Whatever a file names is written before it, and a git folder counts once it has its last file.
func (m *merge) rank(name string, f *file) int {
	const (
		unlisting = iota
		removal
		data
		ref
		tables
		head
		listing
		obsolete
	)
	_, rest := m.dirs.split(name)
	switch kind := m.dirs.kindOf(name); {
	case rest == "packed-refs", rest == "gitdir" && f == nil:
		return unlisting
	case f == nil && kind == tableFile:
		return obsolete
	case f == nil:
		return removal
	case f.isDir():
		return data
	case rest == "gitdir":
		return listing
	case rest == "HEAD":
		return head
	case rest == tableList, kind == indexFile:
		return tables
	case kind == refFile:
		return ref
	}
	return data
}
