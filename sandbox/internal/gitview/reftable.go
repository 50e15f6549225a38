package gitview

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"loopsh/internal/git"
)

// With reftable, a git folder's refs and their logs are in a stack of tables that never change, and a list of those.
const tableList = "reftable/tables.list"

// tablesOf returns the stack of a git folder, by names that start with "reftable".
func (s snapshot) tablesOf(dir string) snapshot {
	list := s[path.Join(dir, tableList)]
	tables := snapshot{"reftable": {Mode: os.ModeDir}, tableList: list.with(list.text())}
	for _, table := range strings.Fields(list.text()) {
		if f := s[path.Join(dir, "reftable", table)]; f.isRegular() && !strings.Contains(table, "/") {
			tables["reftable/"+table] = f
		}
	}
	return tables
}

func (s snapshot) hasAllTables() bool {
	for name, list := range s {
		if !strings.HasSuffix(name, tableList) {
			continue
		}
		for _, table := range strings.Fields(list.text()) {
			if s[path.Join(path.Dir(name), table)] == nil {
				return false
			}
		}
	}
	return true
}

// A stack is a copy of a git folder's tables, in a scratch repository with the real objects.
type stack struct {
	git.Scratch
	refs refs
}

func (m *merge) openStack(files snapshot, dir string) (*stack, error) {
	scratch, err := m.newScratch(
		git.Setting{Key: "extensions.refstorage", Value: "reftable"},
		git.Setting{Key: "user.name", Value: "loopsh"}, git.Setting{Key: "user.email", Value: "loopsh@localhost"},
	)
	if err != nil {
		return nil, err
	}
	scratch.Objects = m.view.real(m.in("objects"))
	tables := files.tablesOf(dir)
	if len(tables)-2 != len(strings.Fields(tables[tableList].text())) {
		return nil, refuse("%s names a missing table", m.view.display(path.Join(dir, tableList)))
	}
	if err := tables.createIn(scratch.Dir); err != nil {
		return nil, err
	}
	s := &stack{scratch, refs{}}
	const format = "--format=%(refname) %(if)%(symref)%(then)" + symbolic + "%(symref)%(else)%(objectname)%(end)"
	list, err := s.git("for-each-ref", "--include-root-refs", format)
	if git.Refused(err) {
		return nil, refuse("the refs in %s cannot be read (%v)", m.view.display(dir), err)
	}
	for line := range strings.Lines(list) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		s.refs[name] = value
	}
	// The list lacks a HEAD whose branch is unborn, or is in the stack of the main working tree.
	if branch, err := s.git("symbolic-ref", "--quiet", "--no-recurse", "HEAD"); err == nil {
		s.refs["HEAD"] = symbolic + strings.TrimSpace(branch)
	}
	return s, err
}

func (s *stack) git(args ...string) (string, error) {
	return s.Run(context.Background(), "", args...)
}

// log returns a ref's log, oldest first. Each line has an object's name, the time and the message.
func (s *stack) log(ref string) *file {
	if !objectName().MatchString(s.refs[ref]) {
		return nil
	}
	// A ref need not have a log.
	text, _ := s.git("log", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs", ref, "--")
	lines := slices.Collect(strings.Lines(text))
	slices.Reverse(lines)
	return newFile(strings.Join(lines, ""))
}

// withoutTime identifies an entry of stack.log, which gets a new time when it is replayed.
func withoutTime(entry string) string {
	object, rest, _ := strings.Cut(entry, " ")
	_, message, _ := strings.Cut(rest, " ")
	return object + " " + message
}

// set gives a ref a value, by way of the entries of a log. An empty value removes it.
func (s *stack) set(name, value string, log *file) error {
	for entry := range strings.Lines(log.text()) {
		object, message, _ := strings.Cut(strings.TrimSuffix(withoutTime(entry), "\n"), " ")
		args := []string{"update-ref", "--no-deref", "--create-reflog", name, object}
		if message != "" {
			args = slices.Insert(args, 1, "-m", message)
		}
		if _, err := s.git(args...); err != nil {
			return err
		}
	}
	args := []string{"update-ref", "--no-deref", name, value}
	if target, isSymbolic := strings.CutPrefix(value, symbolic); isSymbolic {
		args = []string{"symbolic-ref", name, target}
	} else if value == "" {
		args = []string{"update-ref", "--no-deref", "-d", name}
	}
	_, err := s.git(args...)
	return err
}

// tables returns the stack's files as they are now.
func (s *stack) tables() (snapshot, error) {
	files, err := (&reader{skip: func(name string) bool { return name != "reftable" }}).read(s.Dir)
	return files.tablesOf("."), err
}

// mergeTables takes over the line's stack whole, unless the real one has changed too.
func (m *merge) mergeTables(dir string) error {
	if m.isNew(dir) {
		// These keep an older git from taking the folder for one without refs.
		m.edits[path.Join(dir, "HEAD")] = newFile(symbolic + "refs/heads/.invalid\n")
		m.edits[path.Join(dir, "refs/heads")] = newFile("this repository uses the reftable format\n")
	}
	list := path.Join(dir, tableList)
	if same(m.base[list], m.next[list]) || same(m.next[list], m.real[list]) {
		return nil
	}
	base, errBase := m.openStack(m.base, dir)
	next, errNext := m.openStack(m.next, dir)
	if err := errors.Join(errBase, errNext); err != nil {
		return err
	}
	if err := m.needLogged(base, next); err != nil {
		return err
	}
	if same(m.base[list], m.real[list]) {
		_, err := m.updates(base.refs, next.refs, base.refs)
		m.replaceTables(dir, m.next.tablesOf(dir))
		return err
	}
	current, err := m.openStack(m.real, dir)
	if err != nil {
		return err
	}
	updates, err := m.updates(base.refs, next.refs, current.refs)
	if err != nil {
		return err
	}
	err = replay(updates, base, next, current)
	if git.Refused(err) {
		return refuse("its refs cannot be written (%v)", err)
	} else if err != nil {
		return err
	}
	tables, err := current.tables()
	m.replaceTables(dir, tables)
	return err
}

// needLogged has the commits checked that the logs of next name, and those of base do not.
func (m *merge) needLogged(base, next *stack) error {
	before, damagedBefore, errBase := base.logged()
	after, damaged, errNext := next.logged()
	if err := errors.Join(errBase, errNext); err != nil {
		return err
	}
	if len(addedLines(damagedBefore, damaged)) > 0 {
		return refuse("a reflog names something that does not exist")
	}
	for _, commit := range addedLines(before, after) {
		m.need("", strings.TrimSpace(commit))
	}
	return nil
}

// logged returns the commits that the logs name, and git's warning for each log that names a missing one.
func (s *stack) logged() (commits, damaged *file, err error) {
	list, warnings, err := s.Check(context.Background(), "rev-list", "--reflog", "--no-walk")
	return newFile(list), newFile(warnings), err
}

// replay makes the updates in current, with the entries that next has added to their logs, and merges the stash.
func replay(updates refs, base, next, current *stack) error {
	// Removals come first, since they may make room for a name.
	names := keysOf(updates)
	slices.SortStableFunc(names, func(a, b string) int { return min(len(updates[a]), 1) - min(len(updates[b]), 1) })
	for _, name := range names {
		added := addedLines(base.log(name), next.log(name))
		if err := current.set(name, updates[name], newFile(strings.Join(added, ""))); err != nil {
			return err
		}
	}
	had := current.log(stashRef)
	stash := mergeLines(base.log(stashRef), next.log(stashRef), had, withoutTime)
	if stash.text() == had.text() {
		return nil
	}
	latest := ""
	for entry := range strings.Lines(stash.text()) {
		latest, _, _ = strings.Cut(entry, " ")
	}
	return errors.Join(current.set(stashRef, "", nil), current.set(stashRef, latest, stash))
}

func (m *merge) replaceTables(dir string, tables snapshot) {
	for name := range m.real.tablesOf(dir) {
		m.edits[path.Join(dir, name)] = nil
	}
	for name, f := range tables {
		m.edits[path.Join(dir, name)] = f
	}
}
