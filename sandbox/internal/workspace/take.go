package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// take quarantines a finding, and reports whether anything has changed.
// All that a line with the repo need has left is one question.
func (g *Guard) take(f finding, s sweep) bool {
	v := f.watch.survey
	for _, w := range g.watches() {
		w.forget(f.path)
	}
	var err error
	switch {
	case len(f.settings) > 0:
		err = g.takeSettings(f)
	case s.ending != nil && s.ending.checkout != nil:
		err = g.holdInPlace(v.Places, v.Openings, f.path)
	default:
		var q Quarantined
		q, err = QuarantineIn(v.Places.State).take(v, f.path)
		if err == nil {
			g.record(q)
			g.killIfPersistent(v, q.Path)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		const format = "%s is protected and new, and could not be set aside (%v); do not trust it"
		g.note(fmt.Sprintf(format, v.Places.Display(f.path), err))
		return false
	}
	if f.oldLink.text != "" {
		g.putBackLink(f)
	}
	return err == nil
}

// takeSettings leaves only the harmless settings in a new repository's file, and holds back the others.
func (g *Guard) takeSettings(f finding) error {
	v := f.watch.survey
	var held Held
	for _, change := range f.settings {
		held.Settings = append(held.Settings, HeldSetting{f.path, change})
	}
	_ = g.HoldBack(v.Places, held) // a full disk must not leave them in force
	err := inParent(v.Openings, f.path, func(parent *os.Root, name string) error {
		draft := newDraft()
		if filepath.Join(parent.Name(), name) != f.path || createIn(parent, draft, f.plainConfig) != nil {
			return parent.Remove(name)
		}
		return parent.Rename(draft, name)
	})
	g.taken[f.path] = append(g.taken[f.path], Quarantined{})
	g.killIfPersistent(v, f.path)
	return err
}

// record tells the agent and the person of what has gone into quarantine.
func (g *Guard) record(q Quarantined) {
	q.SessionDir = g.sessionDir
	g.taken[q.Path] = append(g.taken[q.Path], q)
	const format = "set aside %s, which a confined command may not create or replace " +
		`(the user can bring it back with "loopsh restore %s"); it is now %s`
	g.note(fmt.Sprintf(format, q.Places.Display(q.Path), q.ID, q.Places.Display(q.Kept)))
	if g.Report != nil {
		g.Report(q)
	}
}

func (g *Guard) putBackLink(f finding) {
	v := f.watch.survey
	err := inParent(v.Openings, f.path, func(parent *os.Root, name string) error {
		return parent.Symlink(f.oldLink.text, name)
	})
	if err != nil {
		return
	}
	g.note("put back the link " + v.Places.Display(f.path) + ", which a confined command may not change")
	for _, w := range g.watches() {
		w.known[f.path], w.links[f.path] = true, f.oldLink
	}
}

// killIfPersistent ends the jobs if path is planted again and again. Otherwise the file would be in
// force for much of the time, and would fill the quarantine.
func (g *Guard) killIfPersistent(v *Survey, path string) {
	limit := 20
	if v.inSettingsFolder(path) {
		limit = 2 // loopsh reads its settings just after a sweep
	}
	if len(g.taken[path]) >= limit {
		g.kill(v.Places.Display(path) + " came back after it was set aside")
	}
}

func (g *Guard) kill(reason string) {
	if !g.jobs.Idle() {
		g.jobs.Kill()
		g.note("ended the session's background jobs: " + reason)
	}
}
