package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// HoldBack puts changes by a line into quarantine. It moves each file from its Kept, which no process
// of the line may still be able to write. Once it has returned nil, the changes outlast a killed daemon.
//
// The next End, Check, Tick, Recover or Close tells the agent and asks the person. All that was held back until then,
// and what that End finds of the same line, is one question.
func (g *Guard) HoldBack(places paths.Places, changes Held) error {
	if changes.Empty() {
		return nil
	}
	return QuarantineIn(places.State).hold(g.heldIn(places), changes)
}

// holdInPlace moves what is at path, in one of tops, to what is being held back.
func (g *Guard) holdInPlace(places paths.Places, tops []string, path string) error {
	return inParent(tops, path, func(parent *os.Root, name string) error {
		return QuarantineIn(places.State).holdFrom(g.heldIn(places), parent, name, filepath.Join(parent.Name(), name))
	})
}

// heldIn returns the entry that collects what is being held back.
func (g *Guard) heldIn(places paths.Places) *Quarantined {
	if g.held != nil && g.held.Workspace != places.Root {
		g.reportHeld()
	}
	if g.held == nil {
		entry := QuarantineIn(places.State).newHeld(places.Root)
		entry.Places, entry.SessionDir = places, g.sessionDir
		g.held = &entry
	}
	return g.held
}

// reportHeld tells the agent and the person of what has been held back.
func (g *Guard) reportHeld() {
	if len(g.kept) > 0 {
		g.note("kept " + summary(g.kept) + ", which a confined command may not remove unless the line names it")
		g.kept = nil
	}
	entry := g.held
	g.held = nil
	if entry == nil || entry.Held.Empty() {
		return
	}
	const format = "held back %s: a confined command may not change what makes programs run code; " +
		`the user has been asked, and can apply it with "loopsh restore %s"`
	note := fmt.Sprintf(format, summary(entry.Held.Describe(entry.Places)), entry.ID)
	if slices.ContainsFunc(entry.Held.Files, func(file HeldFile) bool { return !git.InDotGit(file.Path) }) {
		note += "; until then git status may show such a file as changed, which is nothing to stage or to repair"
	}
	g.notes = append(g.notes, note)
	if g.Report != nil {
		g.Report(*entry)
	}
}

// summary names the first few items, and counts the rest.
func summary(items []string) string {
	const most = 4
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
