package tools

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/settings"
	"loopsh/internal/display"
	"loopsh/internal/paths"
)

// A target is a file or folder that the model named.
type target struct {
	// name is the absolute path as the model gave it, and path is name with its
	// symlinks resolved. Only path is ever opened, and never through a symlink.
	name, path string
	settings   *settings.Settings
}

func (s *Set) resolve(ctx context.Context, name string) (target, error) {
	t := target{settings: s.gate.Settings(ctx)}
	switch {
	case name == "":
		return t, errors.New("file_path is required")
	case len(name) > 4096 || strings.Contains(name, "\x00"):
		return t, errors.New("the path is too long or has a NUL in it")
	}
	name = t.settings.Places.Absolute(s.dir, name)
	t.name, t.path = filepath.Clean(name), paths.Resolve(name)
	if paths.Resolve(t.name) != t.path { // cleaning "symlink/.." has changed where it leads
		t.name = t.path
	}
	return t, nil
}

// relative returns a path in a short form that the model can pass back.
func (s *Set) relative(path string) string {
	if rest, ok := strings.CutPrefix(path, s.dir+"/"); ok && !strings.HasPrefix(rest, "~") {
		return rest
	}
	return path
}

// label is relative for a path that must stay on one line of a result.
func (s *Set) label(path string) string {
	path = s.relative(path)
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }) {
		return display.Printable(path)
	}
	return path
}

// predict returns what the gate would decide without the person or the reviewer. It logs nothing.
func predict(ctx context.Context, s *settings.Settings, tool action.Tool, path string) action.Decision {
	return gate.Gate{Settings: s}.Judge(ctx, action.Action{Tool: tool, Input: path, Dir: "/"}).Decision
}

// read calls work if the gate lets a file or folder be read, and returns the call's result.
func (s *Set) read(ctx context.Context, name string, work func(target) (output, error)) Result {
	t, err := s.resolve(ctx, name)
	if err != nil {
		return failure(nil, err)
	}
	var out output
	row, err := s.access(ctx, action.Read, t, "", func() (err error) {
		out, err = work(t)
		return err
	})
	if err != nil {
		return failure(row, err)
	}
	return success(row, out)
}

// access calls work if the gate allows tool on t. For an edit, text is what the reviewer is shown.
//
// The gate resolves symlinks itself, and a background job could have changed one since t was resolved. So t.name is
// judged alone only if t.path needs no approval. Otherwise t.path is judged, after t.name if that is restricted too.
func (s *Set) access(
	ctx context.Context, tool action.Tool, t target, text string, work func() error,
) (*audit.Row, error) {
	judge := func(path string, work func() error) (*audit.Row, error) {
		return s.throughGate(ctx, action.Action{Tool: tool, Input: s.relative(path), Text: text, Dir: s.dir}, work)
	}
	if t.name == t.path {
		return judge(t.path, work)
	}
	switch decision := predict(ctx, t.settings, tool, t.path); {
	case decision == action.Allow:
		return judge(t.name, work)
	case decision == action.Ask && t.nameRestricted(tool):
		if row, err := judge(t.name, func() error { return nil }); err != nil {
			return row, err
		}
	}
	return judge(t.path, work)
}

func (t target) nameRestricted(tool action.Tool) bool {
	s := t.settings
	ruled := s.Deny.For(action.Read, tool).Path(t.name) != nil || s.Ask.For(tool).Path(t.name) != nil
	return ruled || s.Places.Sensitive(t.name) || (tool == action.Edit && s.Places.Protected(t.name))
}

// throughGate is Gate.Do, but skips the work if the call was interrupted while it waited for its verdict.
func (s *Set) throughGate(ctx context.Context, a action.Action, work func() error) (*audit.Row, error) {
	row, err := s.gate.Do(ctx, a, func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return work()
	})
	if row.ID == "" {
		return nil, err
	}
	return &row, err
}
