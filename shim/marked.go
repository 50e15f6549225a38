package shim

import (
	"context"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/effects"
)

// A Part is a stretch of a line. It is Risky if it would hold the line up by itself.
type Part struct {
	Text  string `json:"text"`
	Risky bool   `json:"risky,omitempty"`
}

// Split cuts a line at the spans that gate.Gate.Risky returned for it.
func Split(line string, risky []effects.Span) (parts []Part) {
	done := 0
	add := func(end int, isRisky bool) {
		if end > done {
			parts, done = append(parts, Part{line[done:end], isRisky}), end
		}
	}
	for _, span := range risky {
		add(span.Start, false)
		add(span.End, true)
	}
	add(len(line), false)
	return parts
}

// Marked returns the line of a request from any session in a workspace. It marks all
// that would ask in the default mode, whichever mode that session is in.
func Marked(ctx context.Context, workspace string, r ask.Request) []Part {
	return MarkRisky(ctx, Options{Workspace: workspace}, r)
}

// MarkRisky is Marked under the settings that options lead to.
func MarkRisky(ctx context.Context, options Options, r ask.Request) []Part {
	options.Say = nil
	if r.Action != "" {
		return Split(r.Line, nil)
	}
	sh, err := Open(ctx, options)
	if err != nil {
		return Split(r.Line, nil)
	}
	sh.Settings.Mode = action.Default
	g, _ := sh.Gate() // without a sandbox, more is marked
	return Split(r.Line, g.Risky(ctx, action.Action{Tool: action.Bash, Input: r.Line, Dir: r.Dir, Args: r.Args}))
}
