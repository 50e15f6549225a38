package gate

import (
	"slices"
	"sync"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// withoutMoves returns what the line's commands touch, but for the files that they only move
// within the workspace, to where the rest of the line leaves them alone and undo looks.
// Undo moves such a file back, whatever its size.
func (c *trial) withoutMoves(isOutput func(path string) bool) (touches []effects.File) {
	damage := sync.OnceValue(func() damage { return damageOf(c.files) })
	for _, cmd := range c.commands {
		// Both go by the path that a file comes from. A copy deletes none, and is not looked into.
		deleted, arrives := map[string]bool{}, map[string]bool{}
		for _, f := range cmd.Touches {
			if f.Access == program.Delete && f.Path != "" {
				deleted[f.Path] = true
			}
		}
		for _, to := range cmd.Touches {
			if well, seen := arrives[to.From]; deleted[to.From] && (well || !seen) {
				arrives[to.From] = !to.Unknown && c.places.InWorkspace(to.Path) && !isOutput(to.Path) && !damage().disturbs(to)
			}
		}
		touches = append(touches, slices.DeleteFunc(slices.Clone(cmd.Touches), func(f effects.File) bool {
			return f.Access == program.Delete && arrives[f.Path]
		})...)
	}
	return touches
}

// A damage tells by path where a line deletes or overwrites, so that many moves do not cost their square.
type damage struct {
	// deleted has the paths that are deleted, and within all those at or above a destructive access.
	deleted, within origins
}

// origins holds, for each path, up to two of the different places that accesses there come From.
type origins map[string][]string

func (o origins) add(path, from string) {
	if known := o[path]; len(known) < 2 && !slices.Contains(known, from) {
		o[path] = append(known, from)
	}
}

func (o origins) hasOther(path, from string) bool {
	return slices.ContainsFunc(o[path], func(known string) bool { return known != from })
}

func damageOf(files []effects.File) damage {
	d := damage{origins{}, origins{}}
	for _, f := range files {
		if f.Access == program.Delete {
			d.deleted.add(f.Path, f.From)
		}
		if destructive(f) {
			for _, path := range upwards(f.Path) {
				d.within.add(path, f.From)
			}
		}
	}
	return d
}

// disturbs reports whether anything but the move itself destroys what it puts at to.Path.
func (d damage) disturbs(to effects.File) bool {
	return d.within.hasOther(to.Path, to.From) ||
		slices.ContainsFunc(upwards(to.Path), func(path string) bool { return d.deleted.hasOther(path, to.From) })
}

// upwards returns an absolute path and each folder above it.
func upwards(path string) []string { return append([]string{path}, paths.Parents(path)...) }
