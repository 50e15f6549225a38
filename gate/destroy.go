package gate

import (
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// destroys says which file the line visibly deletes or overwrites that undo could not restore, or returns "".
func (c *trial) destroys() string {
	if len(c.doomed(func(string) bool { return true })) == 0 {
		return ""
	}
	undo := c.Undo
	if undo == nil {
		undo = noUndo{}
	}
	foresee := undo.Predict(c.reach().Writes)
	isOutput := func(path string) bool { _, output := foresee(path); return output }
	for _, f := range c.doomed(isOutput) {
		// A tree that is copied over another replaces only what both have.
		from := f.From
		reaches := func(path string) bool {
			return from == "" || kindOf(from+strings.TrimPrefix(path, f.Path)) != "missing"
		}
		lost := func(path string) string { why, _ := foresee(path); return why }
		found := finding{path: f.Path}
		if f.From = ""; lost(f.Path) == "" {
			found = walk{
				trial: c, purpose: "lost " + from, file: f,
				enters: func(dir string) bool { return !isOutput(dir) && reaches(dir) },
				finds:  func(path string, folder bool) bool { return !folder && reaches(path) && lost(path) != "" },
			}.first()
		}
		verb := map[program.Access]string{program.Delete: "deletes", program.Write: "overwrites"}[f.Access]
		switch name := c.places.Display(found.path); {
		case found.incomplete:
			return "the line " + verb + " files in " + name + ", which is too large to check that undo could restore them"
		case found.path != "":
			return "the line " + verb + " " + name + ", which " + lost(found.path) + ", so undo could not restore it"
		}
	}
	return ""
}

// noUndo can restore nothing.
type noUndo struct{}

func (noUndo) Predict([]string) func(string) (string, bool) {
	return func(path string) (lost string, output bool) {
		if kindOf(path) == "file" {
			lost = "has no checkpoint"
		}
		return lost, false
	}
}

// doomed returns the accesses that do away with what a file holds, outside the sandbox's own /tmp.
func (c *trial) doomed(isOutput func(path string) bool) []effects.File {
	doomed := append(c.withoutMoves(isOutput), c.fx.Files...)
	for i, f := range doomed {
		// "rm -r data/$x" may be any of what is in data.
		if f.Unknown && f.Access == program.Delete && f.Under != "" && !slices.Contains(c.places.Workspace(), f.Under) {
			doomed[i] = effects.File{Access: f.Access, Path: f.Under, Tree: true}
		}
	}
	return slices.DeleteFunc(doomed, func(f effects.File) bool { return !destructive(f) || f.Unknown || !c.places.Writable(f.Path) })
}

func destructive(f effects.File) bool {
	return f.Access == program.Delete || (f.Access == program.Write && !f.Keeps)
}
