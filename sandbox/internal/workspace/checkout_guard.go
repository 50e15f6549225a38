package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// checkEdits settles what the line of w has done to protected files, as far as that is due.
func (g *Guard) checkEdits(w *Watch, s sweep) {
	c := w.checkout
	if c == nil {
		return
	}
	edits := c.edits()
	if w.ended {
		c.lookUpEdits(edits)
	}
	now := sync.OnceValue(func() *activity { return readActivity(g.jobs) })
	for _, e := range edits {
		f := finding{path: e.path, entry: e.path, watch: w}
		byPerson := !e.Private && (g.broughtBack(f, versionOf(e.path)) ||
			(s.ending != nil && s.ending != w && g.madeBy(s.ending, f)) ||
			(w.ended && s.ending != w && g.baseline != nil && g.baseline.rulesOut(now(), e.path, version{})))
		if !byPerson && g.editMustWait(w, s, e) {
			continue
		}
		allowed, err := g.settleEdit(c, e, byPerson)
		g.noteUnsettled(c, e, err)
		if allowed && e.Private && (e.after == missing || e.after == wholeFolder) {
			w.forget(e.path) // the sweep judges whatever has taken its place
		}
		if allowed && e.after == wholeFolder {
			w.protection.Writable = append(w.protection.Writable, e.path) // the sweep looks into it
		}
	}
	if w.ended {
		g.breakHardLinks(c)
	}
	if len(edits) > 0 {
		_ = c.save() // with the older record, another daemon would find these edits already made
	}
	if s.ending == w {
		c.recordProvenance(false)
		c.refreshRealIndexes()
		g.noteClosed(c, w.survey)
	}
}

// editMustWait reports whether an edit is left for a later sweep.
func (g *Guard) editMustWait(w *Watch, s sweep, e edit) bool {
	c := w.checkout
	switch {
	case !e.Private && g.anotherLineMayWrite(s, e.path):
		return true
	case w.ended:
		return false
	case e.Private, e.after == missing, !c.Places.Protected(e.path) && !c.Implied.Covers(e.path):
		return true // it makes nothing run, and git may be only half way
	}
	obeyedAtOnce := c.Implied.Covers(e.path) || filepath.Base(e.path) == git.DotGit ||
		finding{path: e.path, watch: w}.urgent()
	return s.patient && w.inForeground() && !obeyedAtOnce
}

// breakHardLinks replaces each real file to which the line has given a second
// name. A job whose mounts are older than that name could write through it.
func (g *Guard) breakHardLinks(c *checkout) {
	for _, item := range c.Copies {
		for path, original := range item.Digests {
			if !item.Private && hasOtherNames(path) && digestOf(path) == original {
				g.noteUnsettled(c, edit{path: path}, g.putBack(c, path))
			}
		}
	}
}

func (g *Guard) noteUnsettled(c *checkout, e edit, err error) {
	if err == nil {
		return
	}
	c.failed = true
	const format = "the line's change to %s could not be checked or made (%v); do not trust that file, and see %s"
	g.note(fmt.Sprintf(format, c.Places.Display(e.path), err, c.Places.Display(c.placeIfFailed())))
}

// drop ends a watch, of whose line no process is left.
func (g *Guard) drop(w *Watch) {
	w.close()
	if w.checkout == nil {
		return
	}
	// A job has lost its mount on a file that was replaced, so from now on a change to that is judged.
	for _, item := range w.checkout.Copies {
		if item.Private {
			continue
		}
		g.accepted[item.Path] = versionOf(w.checkout.backupRoot() + item.Path)
		for _, other := range g.watches() {
			if other != w && !other.stillHas(item.Path) {
				other.forget(item.Path)
			}
		}
	}
	w.checkout.close()
}

// outliveDaemon is ample time for the kernel to end a session's processes, once their daemon has been killed.
const outliveDaemon = 200 * time.Millisecond

// Recover finishes the checks of the lines whose daemon was killed, in any session.
func (g *Guard) Recover(state string) {
	defer g.reportHeld()
	abandoned := abandonedCheckouts(state)
	if len(abandoned) > 0 {
		time.Sleep(outliveDaemon)
	}
	for _, c := range abandoned {
		for _, e := range c.edits() {
			if e.after == wholeFolder { // nothing would look into it
				c.Implied = append(c.Implied, literals([]string{e.path})...)
			}
			_, err := g.settleEdit(c, e, false)
			g.noteUnsettled(c, e, err)
		}
		c.recordProvenance(true)
		c.refreshRealIndexes()
		c.close()
	}
}

// removable returns the work trees that the line may remove or move whole.
func (v *Survey) removable() []string {
	return keep(v.Reach.RemovedTrees, func(tree string) bool {
		return v.Open(tree) && !paths.Within(tree, v.Places.Root) && git.IsGitFile(filepath.Join(tree, git.DotGit))
	})
}

// checkedOut reports whether a finding is a version of the person's, which a line with the repo need has checked out.
func (g *Guard) checkedOut(f finding) bool {
	return slices.ContainsFunc(g.running, func(w *Watch) bool { return w.checkout != nil && w.checkout.mayStay(f) })
}

// inCheckout reports whether a checkout checks the real file at path, so that a sweep leaves it alone.
func (g *Guard) inCheckout(path string) bool {
	return slices.ContainsFunc(g.watches(), func(w *Watch) bool { return w.checkout.inPlace(path) })
}

// awaitsRepository reports whether path is the pointer of a work tree or submodule that a running line has made.
// What it points to gets there when that line ends.
func (g *Guard) awaitsRepository(s sweep, path string) bool {
	if filepath.Base(path) != git.DotGit || !git.IsGitFile(path) {
		return false
	}
	gitDir, _ := git.Dir(filepath.Dir(path))
	return !mayExist(gitDir) && slices.ContainsFunc(g.running, func(w *Watch) bool {
		return w != s.ending && plan.Under(w.survey.gitDirs(), gitDir)
	})
}

// exposed reports whether a process of another line can write the real file at path, and no checkout checks it.
func (g *Guard) exposed(path string) bool {
	return !g.inCheckout(path) && slices.ContainsFunc(g.watches(), func(w *Watch) bool {
		known := slices.ContainsFunc(append(paths.Parents(path), path), func(at string) bool { return w.known[at] })
		return !known && !w.keptOut(path) && w.survey.Open(path)
	})
}
