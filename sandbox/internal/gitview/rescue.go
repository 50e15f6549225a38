package gitview

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// rescue gives refs of their own to the commits of a merge that was refused, so that git gc spares them.
// It returns a sentence that names them, or "" if there are none.
func (m *merge) rescue() (string, error) {
	if m.hash == 0 {
		return "", nil
	}
	if m.isNew(m.repo) && m.repo != "." {
		// A job may still be making it, so the next application takes it for new again.
		maps.DeleteFunc(m.application.next, func(name string, _ *file) bool { return paths.Within(m.repo, name) })
		// Git would take the folder for a submodule that has been cloned. The kept view has its objects.
		if _, err := m.tx.root.Lstat(m.in("HEAD")); err != nil {
			return "", m.tx.root.RemoveAll(m.repo)
		}
		return "", nil
	}
	var err error
	m.real, _, err = m.view.readReal()
	if err != nil {
		return "", err
	}
	m.edits, m.known = nil, map[string]bool{}
	m.know(m.refsWithStash(m.real, m.repo))
	saved := m.unappliedRefs()
	if len(saved) == 0 {
		return "", nil
	}
	err = m.addRefs(saved)
	m.tx.unlock()
	if _, isRefusal := errors.AsType[refusal](err); isRefusal {
		return "", nil
	}
	const most = 5
	var named []string
	for _, name := range keysOf(saved)[:min(most, len(saved))] {
		named = append(named, fmt.Sprintf("%s (%.12s)", name, saved[name]))
	}
	if len(saved) > most {
		named = append(named, "the refs beside them")
	}
	return "Its commits are at " + strings.Join(named, ", ") + "; merge or cherry-pick them. ", err
}

// unappliedRefs returns the objects that the line has given to refs and to the stash, under new names.
func (m *merge) unappliedRefs() refs {
	saved := refs{}
	for _, dir := range m.dirs.of(m.repo) {
		prefix := m.view.rescuePrefix()
		if dir != m.repo {
			prefix += "worktrees/" + path.Base(dir) + "/"
		}
		base, next := m.refsWithStash(m.base, dir), m.refsWithStash(m.next, dir)
		for _, name := range changedRefs(base, next) {
			value, savedAs := next[name], prefix+strings.TrimPrefix(name, "refs/")
			isWork := name == "HEAD" || (strings.HasPrefix(name, "refs/") && !strings.HasPrefix(name, "refs/remotes/"))
			if isWork && objectName().MatchString(value) && isRefName(savedAs) {
				saved[savedAs] = value
			}
		}
	}
	if !m.areCommits(slices.Collect(maps.Values(saved))...) {
		maps.DeleteFunc(saved, func(_, value string) bool { return !m.areCommits(value) })
	}
	return saved
}

// areCommits reports whether the objects are commits, or tags of commits, which the real repository has whole.
func (m *merge) areCommits(objects ...string) bool {
	var tips []string
	for _, object := range objects {
		tips = append(tips, object+"^{commit}")
	}
	return len(tips) == 0 || m.checkObjects(tips, nil) == nil
}

// rescuePrefix starts the names of the refs that rescue makes.
func (v *View) rescuePrefix() string { return "refs/loopsh/" + v.id() + "/" }

// refsWithStash returns the refs of a git folder, with one for each entry of the stash in place of the stash's own.
func (m *merge) refsWithStash(files snapshot, dir string) refs {
	all, log, key := refsInFiles(files, dir), files[path.Join(dir, "logs", stashRef)], entryKey
	if m.reftable {
		s, err := m.openStack(files, dir)
		if err != nil {
			return nil
		}
		all, log, key = s.refs, s.log(stashRef), wholeLine
	}
	delete(all, stashRef)
	for entry := range strings.Lines(log.text()) {
		object, _, _ := strings.Cut(key(entry), " ")
		all[fmt.Sprintf("%s/%.12s", stashRef, object)] = object
	}
	return all
}

// addRefs applies a change that does nothing but add refs to the base.
func (m *merge) addRefs(added refs) error {
	next := maps.Clone(m.base)
	if m.reftable {
		s, err := m.openStack(m.base, m.repo)
		for name, value := range added {
			if err == nil {
				err = s.set(name, value, nil)
			}
		}
		if err != nil {
			return err
		}
		tables, err := s.tables()
		if err != nil {
			return err
		}
		for name, f := range tables {
			next[m.in(name)] = f
		}
	} else {
		for name, value := range added {
			next[m.in(name)] = newFile(value + "\n")
		}
	}
	adding := m.newMerge(m.repo, next)
	adding.hash, adding.reftable, adding.partial = m.hash, m.reftable, m.partial
	return adding.commit(differences(m.base, next))
}
