package repo

import "slices"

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
