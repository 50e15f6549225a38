package shim

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// What undo has no copy of is read-only to a line. The person is asked where that would not do: if the
// line visibly changes such a path, or is not confined. Only their yes to a prompt that said so opens it.

// checkpoint takes the checkpoint of a row, if it needs one, and returns what its line must not change.
// It may ask the person, and so turn the row into a denial. An error is a *Refusal.
func (p pipeline) checkpoint(
	ctx context.Context, r request, row *audit.Row,
) (checkpoint *undo.Checkpoint, readOnly []sandbox.Unsaved, err error) {
	c := p.checkpoints
	checkpoint, unsaved := c.begin(row)
	// It is asked again if, meanwhile, more has come to be at risk than the prompt said.
	for atRisk := c.atRisk(*row, unsaved); len(atRisk) > 0; atRisk = c.atRisk(*row, unsaved) {
		r.unsavedWarning = c.warning(atRisk)
		if row.Stage == action.ByPerson && strings.HasSuffix(row.Reason, r.unsavedWarning) {
			c.noteRisk(checkpoint, *row, atRisk)
			unsaved = slices.DeleteFunc(unsaved, func(u undo.Unsaved) bool { return slices.Contains(atRisk, u) })
			break
		}
		if checkpoint != nil {
			checkpoint.Drop() // or what the person does while they are asked would count as the line's work
		}
		if err := p.askAboutUnsaved(ctx, r, row); err != nil {
			return nil, nil, err
		}
		checkpoint, unsaved = c.begin(row)
	}
	for _, u := range unsaved {
		readOnly = append(readOnly, sandbox.Unsaved{Path: u.Path, Why: c.store().Describe([]undo.Unsaved{u})})
	}
	return checkpoint, readOnly, nil
}

// askAboutUnsaved turns an allowed row into a question, and puts the answer in it. An error is a *Refusal.
func (p pipeline) askAboutUnsaved(ctx context.Context, r request, row *audit.Row) error {
	row.Decision, row.Stage, row.Asked = action.Ask, action.BySandbox, true
	row.Reason = "the line changes what it names" + r.unsavedWarning
	if isUnconfinedLine(*row) {
		row.Reason = "the line is not confined" + r.unsavedWarning
	}
	row.Remember, row.RememberEach, row.RememberReads = []string{}, nil, nil // no setting would spare the next one
	row.Reviewable = false
	if err := p.logAndAsk(ctx, &r, row, p.log.Settle); err != nil {
		return err
	}
	if err := p.log.addToHistory(r, row.Verdict); err != nil {
		return cannotLog(err)
	}
	return nil
}

// atRisk returns those of some unsaved paths that a row cannot be kept from, or that it is meant to change.
func (c checkpointer) atRisk(row audit.Row, unsaved []undo.Unsaved) []undo.Unsaved {
	if isUnconfinedLine(row) {
		return unsaved
	}
	written := slices.Concat(row.Reach.Writes, writeGrants(row.Verdict))
	return slices.DeleteFunc(slices.Clone(unsaved), func(u undo.Unsaved) bool {
		return !slices.ContainsFunc(written, func(path string) bool {
			// A formatter that is pointed at the whole workspace means no file in particular.
			return paths.Within(u.Path, path) || (paths.Within(path, u.Path) && path != c.settings.Places.Root)
		})
	})
}

// warning returns the end of a prompt's reason.
func (c checkpointer) warning(atRisk []undo.Unsaved) string {
	if len(atRisk) == 0 {
		return ""
	}
	return "; undo could not restore all that it may change: " + c.store().Describe(atRisk)
}

// expectedWarning returns the warning for a row that is about to be asked about, so that one answer can do.
func (c checkpointer) expectedWarning(row audit.Row, r request) string {
	if !c.settings.Undo || r.parentLine != "" || !mayWrite(row) {
		return ""
	}
	return c.warning(c.atRisk(row, append(c.store().ExpectUnsaved(row.Reach.Writes), c.neverSaved(row)...)))
}

// noteRisk puts in the history that the person has let a row change what undo has no copy of.
func (c checkpointer) noteRisk(checkpoint *undo.Checkpoint, row audit.Row, atRisk []undo.Unsaved) {
	beyond := "could change what undo had no copy of: " + c.store().Describe(atRisk)
	if checkpoint == nil {
		c.noteUnsaved(row, beyond)
	} else {
		_ = checkpoint.SetBeyond(beyond) // it is stored only in case this process is killed
	}
}

// neverSaved returns the folders that a row can write, and that no checkpoint covers since they hold the home folder.
// A confined line cannot write such a workspace.
func (c checkpointer) neverSaved(row audit.Row) (unsaved []undo.Unsaved) {
	places := c.settings.Places
	folders := writeGrants(row.Verdict)
	if isUnconfinedLine(row) {
		folders = places.Workspace()
	}
	for _, folder := range folders {
		if paths.Within(folder, places.Home) {
			const why = "is or holds the home folder, of which only the files that a line names are saved"
			unsaved = append(unsaved, undo.Unsaved{Path: folder, Example: folder, Why: why})
		}
	}
	return unsaved
}

// allUnsaved returns all that a row can write, for when taking its checkpoint has failed.
func (c checkpointer) allUnsaved(row audit.Row, failure error) (unsaved []undo.Unsaved) {
	places := c.settings.Places
	writable := slices.Concat(places.WritableFolders(), writeGrants(row.Verdict))
	if !row.Sandboxed {
		writable = slices.Concat([]string{places.Root}, writable, row.Reach.Writes)
	}
	// The error's own text may name a temporary file, and an answer holds only for the same prompt.
	why := "has no checkpoint"
	if errno, ok := errors.AsType[syscall.Errno](failure); ok {
		why += " (" + errno.Error() + ")"
	} else {
		why += " (" + failure.Error() + ")"
	}
	for _, path := range writable {
		if !slices.ContainsFunc(unsaved, func(u undo.Unsaved) bool { return paths.Within(u.Path, path) }) {
			unsaved = append(unsaved, undo.Unsaved{Path: path, Example: path, Why: why})
		}
	}
	return unsaved
}
