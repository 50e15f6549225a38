package repo

import (
	"context"
	"slices"
)

// Undoable reports whether an undo of some steps has anything to take back. A push is not such a thing.
func Undoable(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.visible() && s.Kind != kindPush })
}

// Overlap reports whether two changes have moved the same thing, as a person would see it.
func Overlap(a, b []Step) bool {
	moved := map[key]bool{}
	for _, s := range where(a, Step.visible) {
		moved[s.key()] = true
	}
	return slices.ContainsFunc(b, func(s Step) bool { return s.visible() && moved[s.key()] })
}

// Taken returns those of a plan's Steps that were applied before it was cut short. In doubt it returns them all.
func (g Git) Taken(ctx context.Context, steps []Step) []Step {
	back, err := g.PlanUndo(ctx, steps, false)
	if err != nil || len(back.Conflicts) > 0 {
		return steps
	}
	taken := map[key]bool{}
	for _, s := range back.Steps {
		taken[s.key()] = true
	}
	return tidy(where(steps, func(s Step) bool { return s.carries() || taken[s.key()] }))
}
