package workspace

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// stageGrants lets the line create, replace and remove single paths in folders that it cannot write.
// A mount of the file alone would allow none of that. So another folder stands in for the real one,
// with the real entries mounted in it if the line could see them. It returns the new wanted mounts.
func (v *Survey) stageGrants(l *Layout, wanted []plan.Mount, s Session) ([]plan.Mount, error) {
	byFolder := map[string][]string{}
	for _, path := range append(v.Granted(action.WriteAccess), v.namedBesideProtected(l.Plan, s.Protection)...) {
		dir := existingParent(path)
		if !isRealFolder(path) && isRealFolder(dir) && !writesWithoutStage(l.At(dir).Kind) {
			byFolder[dir] = append(byFolder[dir], path)
		}
	}
	for _, tree := range plan.Outermost(s.Protection.Removable) {
		if dir := filepath.Dir(tree); !writesWithoutStage(l.At(dir).Kind) {
			byFolder[dir] = append(byFolder[dir], tree)
		}
	}
	if len(byFolder) == 0 {
		return wanted, nil
	}
	for dir, granted := range byFolder {
		// The mount point of a mount inside a granted path would be applied with it.
		isGranted := func(m plan.Mount) bool { return plan.Under(granted, m.Path) }
		wanted = slices.DeleteFunc(wanted, func(m plan.Mount) bool {
			stillGuarded := m.Kind == plan.Protected && plan.Under(s.Protection.Removable, m.Path)
			return isGranted(m) && !stillGuarded
		})
		if unix.Access(dir, unix.W_OK) != nil { // nothing could be moved there afterwards
			files := keep(granted, func(path string) bool { return mayExist(path) && !isLink(path) })
			wanted = append(wanted, plan.Mounts(plan.Writable, files...)...)
			continue
		}
		var siblings []plan.Mount
		if l.At(dir).Kind.Reveals() {
			siblings = slices.DeleteFunc(entries(dir), isGranted)
		}
		if len(siblings) > action.MaxSiblings {
			siblings, l.Unlisted = nil, append(l.Unlisted, dir)
		}
		source, err := s.Stage(dir, granted)
		if err != nil {
			return nil, err
		}
		wanted = slices.Concat(siblings, wanted, []plan.Mount{{Path: dir, Kind: plan.Staged, Source: source}})
	}
	l.Plan = plan.Make(wanted, nil)
	return wanted, nil
}

func writesWithoutStage(kind plan.Kind) bool { return kind == plan.Writable || kind == plan.Duplicate }

// namedBesideProtected returns the ordinary paths that the line names for writing in a folder
// such as .claude, which is read-only only so that no protected file can be made in it.
func (v *Survey) namedBesideProtected(p plan.Plan, protection Protection) []string {
	restricted := func(path string) bool { return v.Places.Protected(path) || v.ReadOnly.Covers(path) || v.Hides(path) }
	return keep(v.Reach.Writes, func(path string) bool {
		if !v.Open(path) || restricted(path) {
			return false
		}
		dir := existingParent(path)
		held := p.At(dir) == plan.Mount{Path: dir, Kind: plan.Protected} && len(protectedIn(dir)) > 0
		return held && !restricted(dir) && (!mayExist(path) || slices.Contains(protection.Writable, path))
	})
}

// existingParent returns the nearest path above path that exists.
func existingParent(path string) string {
	for _, dir := range paths.Parents(path) {
		if mayExist(dir) {
			return dir
		}
	}
	return filepath.Dir(path)
}
