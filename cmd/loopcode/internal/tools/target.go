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
	"loopsh/internal/paths"
)

// A target is a path that the model named, pinned to where it led at that moment.
// Only path is ever opened, and never through a link.
type target struct {
	name, path string
	settings   *settings.Settings
}

func (s *Set) locate(ctx context.Context, name string) (target, error) {
	t := target{settings: s.gate.Settings(ctx)}
	switch {
	case name == "":
		return t, errors.New("file_path is required")
	case len(name) > 4096 || strings.Contains(name, "\x00"):
		return t, errors.New("the path is too long or has a NUL in it")
	}
	name = t.settings.Places.Absolute(s.dir, name)
	t.name, t.path = filepath.Clean(name), paths.Resolve(name)
	if paths.Resolve(t.name) != t.path { // "link/.." is not where the link stands
		t.name = t.path
	}
	return t, nil
}

// show returns a path in a form that the model can pass back.
func (s *Set) show(path string) string { return relative(s.dir, path) }

func relative(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, dir+"/"); ok && !strings.HasPrefix(rest, "~") {
		return rest
	}
	return path
}

// foresee returns what the gate would say without a person or the reviewer. It logs nothing.
func foresee(ctx context.Context, in *settings.Settings, tool action.Tool, path string) action.Decision {
	return gate.Gate{Settings: in}.Judge(ctx, action.Action{Tool: tool, Input: path, Dir: "/"}).Decision
}

// do takes an access through the gate, with text for the reviewer if it is an edit.
//
// The gate follows links by itself, and a background job could show it another file
// than the pinned one. So a link's name is judged alone only if the pinned path needs
// nobody's leave. Otherwise that path is judged, after the name if the name is restricted too.
func (s *Set) do(ctx context.Context, tool action.Tool, t target, text string, work func() error) (*audit.Row, error) {
	pass := func(path string, work func() error) (*audit.Row, error) {
		return s.pass(ctx, action.Action{Tool: tool, Input: s.show(path), Text: text, Dir: s.dir}, work)
	}
	if t.name == t.path {
		return pass(t.path, work)
	}
	switch decision := foresee(ctx, t.settings, tool, t.path); {
	case decision == action.Allow:
		return pass(t.name, work)
	case decision == action.Ask && t.nameRestricted(tool):
		if row, err := pass(t.name, func() error { return nil }); err != nil {
			return row, err
		}
	}
	return pass(t.path, work)
}

func (t target) nameRestricted(tool action.Tool) bool {
	in := t.settings
	return in.Deny.For(action.Read, tool).Path(t.name) != nil || in.Ask.For(tool).Path(t.name) != nil ||
		in.Places.Sensitive(t.name) || (tool == action.Edit && in.Places.Protected(t.name))
}

// pass is Gate.Do, but does no work for a call that was interrupted while it waited.
func (s *Set) pass(ctx context.Context, a action.Action, work func() error) (*audit.Row, error) {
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
