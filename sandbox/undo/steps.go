package undo

import (
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// A step takes one path from one state to another. If From is set, the file or folder was moved from there.
type step struct {
	Path   jsonPath   `json:"path"`
	From   jsonPath   `json:"from,omitempty"`
	Before snap.State `json:"before,omitzero"`
	After  snap.State `json:"after,omitzero"`
	// KeepReason says why undo must leave the path as it is, or is "".
	KeepReason string `json:"stays,omitempty"`
}

// lost says why undo cannot restore all that was at the path, or returns "".
func (st step) lost() string {
	restorable := st.From != "" || st.Before.Skipped == snap.NotSkipped || st.Before.SameContents(st.After)
	if st.KeepReason != "" || restorable {
		return st.KeepReason
	}
	return st.Before.Skipped.String()
}

func (st step) file() File {
	f := File{Path: string(st.Path), From: string(st.From), Op: Modified, Folder: st.After.IsFolder(), Lost: st.lost()}
	switch {
	case st.From != "":
		f.Op = Moved
	case !st.Before.Exists():
		f.Op = Added
	case !st.After.Exists():
		f.Op = Deleted
		f.Folder = st.Before.IsFolder()
	}
	return f
}

// visibleSteps returns the steps that a person is shown. A folder that came or went is implied by what is in it.
func visibleSteps(steps []step) []step {
	hasSteps := map[string]bool{}
	for _, st := range steps {
		hasSteps[st.Path.folder()] = true
		hasSteps[st.From.folder()] = true
	}
	return slices.DeleteFunc(slices.Clone(steps), func(st step) bool {
		f := st.file()
		return f.Folder && (f.Op == Added || f.Op == Deleted) && f.Lost == "" && hasSteps[f.Path]
	})
}

// steps turns the differences between two snapshots into the steps to record.
func (c *Checkpoint) steps(pairs []snap.Pair) []step {
	var steps []step
	for _, pair := range pairs {
		st := step{Path: jsonPath(pair.Path), Before: pair.Before, After: pair.After}
		// A confined line cannot write a protected path. So the person changed it, or the
		// sandbox has quarantined what the line created. Undo must not bring that back.
		notTheLines := c.work.Confined && c.store.places.Protected(pair.Path)
		if !notTheLines && !st.Before.Same(st.After) {
			steps = append(steps, st)
		}
	}
	steps = withoutPlaceholders(steps)
	c.keepMovedIn(steps)
	steps = joinMoves(steps)
	noLoss := func(state snap.State) bool { return !state.Exists() || state.Skipped.Disposable() }
	steps = slices.DeleteFunc(steps, func(st step) bool {
		return st.From == "" && noLoss(st.Before) && noLoss(st.After)
	})
	keepRemains(steps)
	for i, st := range steps {
		// Undo does not restore build output, so what has replaced it counts as new.
		if st.From == "" && st.Before.Skipped.Disposable() && !st.Before.SameContents(st.After) {
			steps[i].Before = snap.State{}
		}
	}
	return steps
}

// withoutPlaceholders drops the steps of the settings folders that the sandbox
// makes to mount over, and removes again. Each holds nothing but an ignore file.
func withoutPlaceholders(steps []step) []step {
	cameOrWent := func(st step, folder string) bool {
		name := filepath.Base(folder)
		return (name == paths.SettingsFolder || name == paths.ClaudeFolder) && st.Before.Exists() != st.After.Exists()
	}
	steps = slices.DeleteFunc(steps, func(st step) bool {
		isOurs := st.Before.Size+st.After.Size == int64(len(paths.PlaceholderText))
		return st.Path.name() == git.IgnoreFile && cameOrWent(st, st.Path.folder()) && isOurs
	})
	hasSteps := map[string]bool{}
	for _, st := range steps {
		hasSteps[st.Path.folder()] = true
	}
	return slices.DeleteFunc(steps, func(st step) bool {
		path := string(st.Path)
		// Undo must not try to remove a new one, as the sandbox still holds it.
		return cameOrWent(st, path) && (st.After.IsFolder() || (st.Before.IsFolder() && !hasSteps[path]))
	})
}

// keepMovedIn marks the new paths whose files are older than the work and were in
// no snapshot. They were moved from where undo does not look, and may be the only copies.
func (c *Checkpoint) keepMovedIn(steps []step) {
	began := time.Unix(0, c.before.Time).Add(-snap.ClockLag)
	seen := map[uint64]bool{}
	for _, st := range steps {
		seen[st.Before.Inode] = true
	}
	for i, st := range steps {
		file := st.After
		if st.Before.Exists() || file.Kind() != unix.S_IFREG || file.Skipped.Disposable() || seen[file.Inode] {
			continue
		}
		if file.Modified < began.UnixNano() && snap.Predates(string(st.Path), began) {
			steps[i].KeepReason = "was moved here from a place that undo does not cover"
		}
	}
}

// keepRemains marks the new files that are not saved, if a file that was not saved either
// has been deleted. After "gzip big", the new file is all that is left of the old one.
func keepRemains(steps []step) {
	if !slices.ContainsFunc(steps, func(st step) bool { return st.lost() != "" && !st.After.Exists() }) {
		return
	}
	for i, st := range steps {
		if !st.Before.Exists() && !st.After.IsFolder() && !st.After.Saved() {
			steps[i].KeepReason = "may be all that is left of what could not be kept"
		}
	}
}

// joinMoves joins the two steps of each path that was not saved and has turned up
// elsewhere. Undo can then move it back, where it would have removed the only copy.
func joinMoves(steps []step) []step {
	type identity struct {
		inode          uint64
		size, modified int64
	}
	identityOf := func(s snap.State) identity { return identity{s.Inode, s.Size, s.Modified} }
	sources := map[identity]*step{}
	for i, st := range steps {
		skipped := st.Before.Skipped != snap.NotSkipped && st.Before.Skipped != snap.OutsideWorkspace
		if skipped && !st.Before.SameContents(st.After) {
			sources[identityOf(st.Before)] = &steps[i]
		}
	}
	var movedFolders []string
	for i := range steps {
		to := &steps[i]
		from := sources[identityOf(to.After)]
		switch {
		case from == nil || from == to || !to.After.SameFile(from.Before):
		case to.Before.Exists() || from.After.Exists() || to.After.Mode != from.Before.Mode:
			to.KeepReason = "holds the only copy of " + from.Path.name()
		case !newPathSet(movedFolders).includes(string(to.Path)):
			to.From = from.Path
			to.Before = from.Before
			from.Before = snap.State{}
			delete(sources, identityOf(to.After))
			if to.After.IsFolder() {
				movedFolders = append(movedFolders, string(to.Path), string(to.From))
			}
		}
	}
	// What is in a moved folder goes back with it.
	moved := newPathSet(movedFolders)
	return slices.DeleteFunc(steps, func(st step) bool { return moved.includes(st.Path.folder()) })
}
