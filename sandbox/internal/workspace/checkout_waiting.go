package workspace

// When a pull brings a change to a protected file, the index has it at once, and the work tree only after a yes.
// Until then git takes the old file for an edit. This file keeps later lines from committing that by accident.

import (
	"maps"
	"slices"
	"strings"

	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// findWaiting returns the files whose held-back change is the one in the index, by whether it removes them.
// It leaves out those that the line was granted.
func (c *checkout) findWaiting() (changed, removed []string) {
	entries, _ := QuarantineIn(c.Places.State).List() // what cannot be listed cannot be applied either
	var held []HeldFile
	var places []string
	for _, entry := range entries {
		for _, file := range entry.Held.Files {
			if plan.Under(c.Openings, file.Path) && !plan.Under(c.Granted, file.Path) {
				held, places = append(held, file), append(places, file.Path)
			}
		}
	}
	staged := c.staged(places)
	for _, file := range held {
		if _, tracked := staged[file.Path]; file.Kept == "" && !tracked && mayExist(file.Path) {
			removed = append(removed, file.Path)
		}
		for path, entry := range staged {
			differs := file.Kept != "" && entry.changed && paths.Within(file.Path, path)
			if differs && matchesOneOf([]blob{entry.blob}, file.Kept+strings.TrimPrefix(path, file.Path)) {
				changed = append(changed, path)
			}
		}
	}
	return changed, removed
}

// noteStagedAgain tells of files that the line has staged while their removal waits. No mark can prevent that.
func (g *Guard) noteStagedAgain(c *checkout) {
	for _, path := range slices.Sorted(maps.Keys(c.staged(c.waitingRemovals))) {
		g.note(c.Places.Display(path) + " is in git's index again, although it is there only because its removal " +
			"was held back; unless that is meant, take it out with git rm --cached")
	}
}
