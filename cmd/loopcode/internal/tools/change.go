package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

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

// A draft is a change worked out against the file as it stands.
type draft struct {
	// old is nil if there is no file.
	old           *disk.File
	before, after string
	data          []byte
}

// draft opens only a file that the gate has already let be read or written.
func (s *Set) draft(t target, c change) (draft, error) {
	var d draft
	name := s.show(t.name)
	switch err := disk.Check(t.path); {
	case errors.Is(err, fs.ErrNotExist) && c.creates:
		d.after, err = c.apply("")
		d.data = []byte(d.after)
		return d, err
	case errors.Is(err, fs.ErrNotExist):
		return d, fmt.Errorf("%s does not exist: Glob finds files by name, and Write makes a new one", name)
	case err != nil:
		return d, explain(name, err)
	case !s.seen.has(t.path):
		return d, fmt.Errorf("%s exists and has not been read: Read it first", name)
	}
	file, before, err := s.load(t)
	if err != nil {
		return d, err
	}
	if !s.seen.holds(t.path, file.Data) {
		return d, explain(name, disk.ErrChanged)
	}
	after, err := c.apply(withLF(before))
	if err == nil {
		d = draft{old: &file, before: before, after: withEndingsOf(before, after)}
		d.data, err = encodedLike(file.Data, before, d.after)
	}
	if err != nil {
		return d, fmt.Errorf("%s was not changed: %w", name, err)
	}
	return d, nil
}

func (d draft) diff(name string) string {
	name = strings.TrimPrefix(name, "/")
	if d.old == nil {
		if d.after == "" {
			return "--- /dev/null\n+++ b/" + name + "\n"
		}
		return udiff.Unified("/dev/null", "b/"+name, "", d.after)
	}
	return udiff.Unified("a/"+name, "b/"+name, d.before, d.after)
}

func (s *Set) propose(ctx context.Context, c change) string {
	t, err := s.locate(ctx, c.name)
	if err != nil {
		return ""
	}
	d, err := s.draft(t, c)
	if err != nil {
		return ""
	}
	return d.diff(s.label(t.path))
}

// commit makes a change. Changes take turns, so that each is worked out on top of the last.
func (s *Set) commit(ctx context.Context, c change) Result {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return failure(nil, ctx.Err())
	}
	defer func() { <-s.turn }()
	switch {
	case len(c.text) > disk.MaxSize:
		return failure(nil, fmt.Errorf("the new text %w", disk.ErrHuge))
	case strings.HasSuffix(c.name, "/"):
		return failure(nil, errors.New("file_path ends in a slash: name a file"))
	}
	t, err := s.locate(ctx, c.name)
	if err != nil {
		return failure(nil, err)
	}
	// Nobody is asked about a change that cannot be made. But a denial says more than
	// the mistake, and whether a credential exists is not told without the gate's leave.
	d, mistake := s.draft(t, c)
	if mistake != nil && !t.settings.Places.Credential(t.path) && foresee(ctx, t.settings, action.Edit, t.name) != action.Deny {
		return failure(nil, mistake)
	}
	row, err := s.do(ctx, action.Edit, t, c.text, func() error {
		if mistake != nil || (d.old != nil && d.before == d.after) {
			return mistake
		}
		save := disk.Replace
		if places := t.settings.Places; d.old != nil && (places.Protected(t.path) || places.Sensitive(t.path)) {
			save = disk.Overwrite
		}
		if err := save(t.path, d.old, d.data); err != nil {
			return explain(s.show(t.name), err)
		}
		s.seen.note(t.path, d.data)
		return nil
	})
	if err != nil {
		return failure(row, err)
	}
	diff := d.diff(s.label(t.path))
	summary := tally(diff)
	text := fmt.Sprintf("Changed %s: %s.", s.show(t.name), summary)
	if d.old == nil {
		text = fmt.Sprintf("Created %s: %s.", s.show(t.name), summary)
	} else if diff == "" {
		summary, text = "no change", s.show(t.name)+" already had that text."
	}
	added, found := s.afterChange(ctx, t, d.after)
	result := success(row, summary+found, text+added)
	result.Diff = diff
	return result
}

// tally counts the lines of a unified diff of one file.
func tally(diff string) string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	return fmt.Sprintf("%s added, %d removed", display.Count(strings.Count(hunks, "\n+"), "line"), strings.Count(hunks, "\n-"))
}
