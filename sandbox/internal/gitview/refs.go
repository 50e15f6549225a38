package gitview

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// refs has the value of each ref of one git folder: an object's name, or "ref: " and another ref's name.
type refs map[string]string

const (
	symbolic = "ref: "
	stashRef = "refs/stash"
)

var (
	objectName = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// badRefName matches what git-check-ref-format(1) forbids.
	badRefName = lazy.Regexp(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[./]$`)
)

func isRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && !badRefName().MatchString(name)
}

// isValidRef reports whether git would write a ref with this name and value. An empty value removes it.
func (m *merge) isValidRef(name, value string) bool {
	target, isSymbolic := strings.CutPrefix(value, symbolic)
	switch {
	case value == "":
		return name != "HEAD"
	case name != "HEAD" && !isRefName(name) && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != "":
		return false
	case isSymbolic:
		return isRefName(target)
	}
	return len(value) == 2*m.hash.Size() && objectName().MatchString(value)
}

// refsInFiles returns the refs of a git folder that stores them in files.
func refsInFiles(files snapshot, dir string) refs {
	all := refs{}
	for line := range strings.Lines(files[path.Join(dir, "packed-refs")].text()) {
		if value, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " "); ok && value != "#" {
			all[name] = value
		}
	}
	for name, f := range files {
		rest, inside := below(dir, name)
		if inside && f.isRegular() && (rest == "HEAD" || strings.HasPrefix(rest, "refs/")) {
			all[rest] = strings.TrimSpace(f.text())
		}
	}
	return all
}

// changedRefs returns the names that have different values in a and b.
func changedRefs(a, b refs) []string {
	return slices.DeleteFunc(keysOf(a, b), func(name string) bool { return a[name] == b[name] })
}

// touchesRefs reports whether any of the changed files stores refs of dir.
func (m *merge) touchesRefs(dir string, changed []string) bool {
	return !m.isRemoved(dir) && slices.ContainsFunc(changed, func(name string) bool {
		owner, _ := m.dirs.split(name)
		kind := m.dirs.kindOf(name)
		return owner == dir && (kind == refFile || kind == tableFile || kind == logFile)
	})
}

// refLocks returns the files that git locks to change the refs. Packing them changes none.
func (m *merge) refLocks(changed []string) []string {
	var locks []string
	for _, dir := range m.dirs.of(m.repo) {
		if _, err := m.tx.root.Lstat(path.Join(dir, "HEAD")); err != nil || !m.touchesRefs(dir, changed) {
			continue
		}
		next := refsInFiles(m.next, dir)
		for _, name := range changedRefs(refsInFiles(m.base, dir), next) {
			if name == "HEAD" || isRefName(name) {
				locks = append(locks, path.Join(dir, name))
			}
			if next[name] == "" && dir == m.repo {
				locks = append(locks, m.in("packed-refs"))
			}
		}
	}
	return locks
}

// updates returns the refs that have to change in current, with their new values. It leaves out the stash.
func (m *merge) updates(base, next, current refs) (refs, error) {
	m.know(current)
	updates := refs{}
	for _, name := range changedRefs(base, next) {
		value := next[name]
		if !m.isValidRef(name, value) {
			return nil, refuse("the ref %q is malformed", name)
		}
		m.need(name, value)
		switch {
		case current[name] == value, name == stashRef:
		case current[name] == base[name], kindByName(name) == lastWriterFile,
			strings.HasPrefix(name, m.view.rescuePrefix()):
			updates[name] = value
		default:
			return nil, conflict(strings.TrimPrefix(name, "refs/heads/"))
		}
	}
	return updates, checkNesting(current, updates)
}

// checkNesting refuses updates after which one ref would be named like the folder of another.
func checkNesting(current, updates refs) error {
	merged := maps.Clone(current)
	maps.Copy(merged, updates)
	for name, value := range merged {
		for dir := path.Dir(name); value != "" && strings.Contains(dir, "/"); dir = path.Dir(dir) {
			if merged[dir] != "" && (updates[dir] != "" || updates[name] != "") {
				return refuse("the refs %s and %s cannot both exist", dir, name)
			}
		}
	}
	return nil
}

// know records objects that the real repository has, with all that they lead to.
func (m *merge) know(current refs) {
	for _, value := range current {
		if objectName().MatchString(value) {
			m.known[value] = true
		}
	}
}

// need records an object that the real repository must have for a ref.
func (m *merge) need(name, value string) {
	switch {
	case !objectName().MatchString(value) || strings.Trim(value, "0") == "":
	case name == "HEAD" || strings.HasPrefix(name, "refs/heads/"):
		m.tips = append(m.tips, value+"^{commit}")
	default:
		m.tips = append(m.tips, value)
	}
}

// mergeRefs merges the refs of one git folder. Their logs have been merged.
func (m *merge) mergeRefs(dir string, changed []string) error {
	if !m.touchesRefs(dir, changed) {
		return nil
	}
	if m.reftable {
		return m.mergeTables(dir)
	}
	base, next, current := refsInFiles(m.base, dir), refsInFiles(m.next, dir), refsInFiles(m.real, dir)
	if dir != m.repo {
		m.know(refsInFiles(m.real, m.repo))
	}
	updates, err := m.updates(base, next, current)
	if err != nil {
		return err
	}
	// The stash is a list, kept in a log. Its ref names the latest entry.
	log, edited := m.edits[path.Join(dir, "logs", stashRef)]
	switch {
	case edited && !same(log, m.next[path.Join(dir, "logs", stashRef)]):
		updates[stashRef] = latestIn(log)
	case base[stashRef] != next[stashRef]:
		updates[stashRef] = next[stashRef]
	}
	for name, value := range updates {
		name := path.Join(dir, name)
		if value != "" {
			m.edits[name] = m.next[name].with(value + "\n")
		} else {
			m.edits[name] = nil
		}
	}
	m.unpack(path.Join(dir, "packed-refs"), updates)
	return nil
}

// unpack takes the refs that are removed out of the packed ones.
func (m *merge) unpack(packed string, updates refs) {
	var kept strings.Builder
	removing := false
	for line := range strings.Lines(m.real[packed].text()) {
		if !strings.HasPrefix(line, "^") { // such a line belongs to the ref before it
			_, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			value, updated := updates[name]
			removing = updated && value == ""
		}
		if !removing {
			kept.WriteString(line)
		}
	}
	if kept.Len() != len(m.real[packed].text()) {
		m.edits[packed] = newFile(kept.String())
		m.edits[packed].Mode = m.real[packed].Mode
	}
}
