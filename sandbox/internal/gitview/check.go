package gitview

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"loopsh/internal/git"
)

// checkWhole refuses a repository that git would no longer recognise.
func (m *merge) checkWhole() error {
	for _, rest := range []string{"HEAD", "config", "refs"} {
		was, is := m.base[m.in(rest)], m.next[m.in(rest)]
		if is == nil || (is.isDir() != (rest == "refs") && !same(was, is)) {
			return refuse("it has removed %s; to remove a repository, use a line that runs no git",
				m.view.display(m.in(rest)))
		}
	}
	return nil
}

// checkEdits refuses edits that cannot be made, or that name a missing object.
func (m *merge) checkEdits() error {
	checked := false
	for _, name := range keysOf(m.edits) {
		f := m.edits[name]
		if f == nil {
			continue
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if parent := m.merged(dir); parent != nil && parent.Mode.Type() != fs.ModeDir {
				return conflict(m.view.display(dir))
			}
		}
		if m.dirs.kindOf(name) != indexFile || same(f, m.real[name]) {
			continue
		}
		if err := m.checkObjects(m.newTips(), indexWithParts(name, f, m.real, m.next)); err != nil {
			return err
		}
		checked = true
	}
	if checked || len(m.newTips()) == 0 {
		return nil
	}
	return m.checkObjects(m.newTips(), nil)
}

// needWholeHistory has all that the refs lead to checked, for a shallow repository whose boundary has moved.
func (m *merge) needWholeHistory() {
	clear(m.known)
	for name, value := range m.refsWithStash(m.next, m.repo) {
		m.need(name, value)
	}
}

func (m *merge) newTips() []string {
	return slices.Compact(slices.Sorted(slices.Values(m.tips)))
}

// checkObjects refuses the merge unless the real repository has all that the new refs and an index lead to.
// With a nil index it checks only the refs.
func (m *merge) checkObjects(tips []string, index snapshot) error {
	var settings git.Settings
	args := []string{"rev-list", "--objects", "--quiet", "--stdin"}
	if m.partial {
		settings = git.Settings{{Key: "remote.origin.promisor", Value: "true"}}
		args = append(args, "--missing=allow-promisor")
	}
	scratch, err := m.newScratch(settings...)
	if err != nil {
		return err
	}
	scratch.Objects = m.view.real(m.in("objects"))
	files := snapshot{}
	files.set("shallow", m.merged(m.in("shallow")))
	if err := errors.Join(files.createIn(scratch.Dir), index.createIn(scratch.Dir)); err != nil {
		return err
	}
	if index != nil {
		args = append(args, "--indexed-objects")
	}
	// What the real refs lead to is there, so git stops at those. If one of them is broken, it goes all the way.
	wanted := strings.Join(append(tips, ""), "\n")
	known := ""
	if len(m.known) > 0 {
		known = "^" + strings.Join(keysOf(m.known), "\n^") + "\n"
	}
	if _, err := scratch.Run(context.Background(), wanted+known, args...); err == nil {
		return nil
	}
	_, err = scratch.Run(context.Background(), wanted, args...)
	if git.Refused(err) {
		return refuse("a ref, a reflog or the index names something that does not exist (%v)", err)
	}
	return err
}
