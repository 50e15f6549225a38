package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

// A changeTool is Write or Edit. They differ only in how they read their input.
type changeTool struct {
	*Set
	parse func(json.RawMessage) (change, error)
}

// A change is what a call of Write or Edit asks for.
type change struct {
	name string
	// text is what the model wrote, for the reviewer.
	text string
	// creates is set if the file need not exist.
	creates bool
	// apply returns the new text for the old, whose lines end in LF.
	apply func(old string) (string, error)
}

func (t changeTool) propose(ctx context.Context, input json.RawMessage) string {
	c, err := t.parse(input)
	if err != nil {
		return ""
	}
	file, err := t.resolve(ctx, c.name)
	if err != nil {
		return ""
	}
	plan, err := t.planChange(file, c)
	if err != nil {
		return ""
	}
	return plan.diff(t.label(file.path))
}

// run makes one change at a time, so that each is worked out on top of the last.
func (t changeTool) run(ctx context.Context, input json.RawMessage) Result {
	c, err := t.parse(input)
	switch {
	case err != nil:
		return failure(nil, err)
	case len(c.text) > disk.MaxSize:
		return failure(nil, fmt.Errorf("the new text %w", disk.ErrHuge))
	case strings.HasSuffix(c.name, "/"):
		return failure(nil, errors.New("file_path ends in a slash: name a file"))
	}
	select {
	case t.changeLock <- struct{}{}:
		defer func() { <-t.changeLock }()
		return t.makeChange(ctx, c)
	case <-ctx.Done():
		return failure(nil, ctx.Err())
	}
}

func (s *Set) makeChange(ctx context.Context, c change) Result {
	t, err := s.resolve(ctx, c.name)
	if err != nil {
		return failure(nil, err)
	}
	// Nobody is asked about a change that cannot be made. It still goes to the gate if that would deny it,
	// since the denial is the more useful error, or if the error would reveal whether a credential exists.
	plan, planErr := s.planChange(t, c)
	if planErr != nil && !t.settings.Places.Credential(t.path) {
		if predict(ctx, t.settings, action.Edit, t.name) != action.Deny {
			return failure(nil, planErr)
		}
	}
	row, err := s.access(ctx, action.Edit, t, c.text, func() error {
		if planErr != nil {
			return planErr
		}
		return s.save(t, plan)
	})
	if err != nil {
		return failure(row, err)
	}
	name, diff := s.relative(t.name), plan.diff(s.label(t.path))
	stat := diffStat(diff)
	out := output{fmt.Sprintf("Changed %s: %s.", name, stat), stat}
	if plan.old == nil {
		out.text = fmt.Sprintf("Created %s: %s.", name, stat)
	} else if diff == "" {
		out = output{name + " already had that text.", "no change"}
	}
	check := s.checkAfterChange(ctx, t, plan.after)
	result := success(row, output{out.text + check.text, out.summary + check.summary})
	result.Diff = diff
	return result
}

// A plannedChange is a change worked out against the file as it is now.
type plannedChange struct {
	// old is nil if there is no file.
	old           *disk.File
	before, after string
	// data is after, in the file's encoding.
	data []byte
}

// planChange runs before the verdict, so it opens only a file that the gate has already let be read or written.
func (s *Set) planChange(t target, c change) (plan plannedChange, err error) {
	name := s.relative(t.name)
	hash, wasRead := s.hashes.Load(t.path)
	switch err := disk.Check(t.path); {
	case errors.Is(err, fs.ErrNotExist) && c.creates:
		plan.after, err = c.apply("")
		plan.data = []byte(plan.after)
		return plan, err
	case errors.Is(err, fs.ErrNotExist):
		return plan, fmt.Errorf("%s does not exist: Glob finds files by name, and Write makes a new one", name)
	case err != nil:
		return plan, fileError(name, err)
	case !wasRead:
		return plan, fmt.Errorf("%s exists and has not been read: Read it first", name)
	}
	file, before, err := s.load(t)
	if err != nil {
		return plan, err
	}
	if hash != sha256.Sum256(file.Data) {
		return plan, fileError(name, disk.ErrChanged)
	}
	after, err := c.apply(withLF(before))
	if err == nil {
		plan = plannedChange{old: &file, before: before, after: withEndingsOf(before, after)}
		plan.data, err = encodedLike(file.Data, before, plan.after)
	}
	if err != nil {
		return plan, fmt.Errorf("%s was not changed: %w", name, err)
	}
	return plan, nil
}

func (s *Set) save(t target, plan plannedChange) error {
	if plan.old != nil && plan.before == plan.after {
		return nil
	}
	write := disk.Replace
	if places := t.settings.Places; plan.old != nil && (places.Protected(t.path) || places.Sensitive(t.path)) {
		write = disk.Overwrite
	}
	if err := write(t.path, plan.old, plan.data); err != nil {
		return fileError(s.relative(t.name), err)
	}
	s.hashes.Store(t.path, sha256.Sum256(plan.data))
	return nil
}

func (p plannedChange) diff(name string) string {
	name = strings.TrimPrefix(name, "/")
	switch {
	case p.old != nil:
		return display.UnifiedDiff("a/"+name, "b/"+name, p.before, p.after)
	case p.after == "":
		return "--- /dev/null\n+++ b/" + name + "\n"
	}
	return display.UnifiedDiff("/dev/null", "b/"+name, "", p.after)
}

// diffStat counts the lines that a unified diff of one file adds and removes.
func diffStat(diff string) string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	added, removed := strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
	return fmt.Sprintf("%s added, %d removed", display.Count(added, "line"), removed)
}
