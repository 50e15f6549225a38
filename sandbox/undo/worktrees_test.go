package undo_test

import (
	"testing"

	"loopsh/internal/git"
	"loopsh/sandbox/undo"
)

func TestUndoReachesAnotherWorkTreeAndSparesThoseWhoWorkThere(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Git("worktree", "add", "-q", "../hot")
	b.Store = undo.Open(git.WithWorktrees(b.Places))
	const edit = "echo mine > README.md; echo theirs > ../hot/README.md"
	original := b.Read("README.md")
	undoChange := func(id, wantThere string) {
		t.Helper()
		change, err := b.Change(id)
		must(t, err)
		_, err = b.Undo(change.ID, b.work())
		must(t, err)
		if here, there := b.Read("README.md"), b.Read("../hot/README.md"); here != original || there != wantThere {
			t.Errorf("after the undo: %q here and %q there", here, there)
		}
	}
	b.line(edit)
	undoChange("", original)

	// Another session has taken a checkpoint in that tree.
	theirs := b.Places
	theirs.Root = b.Path("../hot")
	point, err := undo.Open(theirs).Begin(undo.Work{ID: "theirs"})
	must(t, err)
	b.finish(point)
	b.line(edit, "../hot/README.md")
	undoChange("", original)
	b.line(edit)
	undoChange("", "theirs\n")

	changes, err := b.Changes()
	must(t, err)
	for _, change := range changes {
		if change.Between {
			undoChange(change.ID, original)
			return
		}
	}
	t.Error("the change in the other tree was not recorded")
}
