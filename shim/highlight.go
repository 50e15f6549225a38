package shim

import (
	"context"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/effects"
)

// A Part is a piece of a line's text. It is Risky if it would not be allowed as a line of its own.
type Part struct {
	Text  string `json:"text"`
	Risky bool   `json:"risky,omitempty"`
}

// SplitRisky cuts a line at the spans that gate.Gate.Risky returned for it.
func SplitRisky(line string, risky []effects.Span) (parts []Part) {
	start := 0
	add := func(end int, isRisky bool) {
		if end > start {
			parts = append(parts, Part{line[start:end], isRisky})
			start = end
		}
	}
	for _, span := range risky {
		add(span.Start, false)
		add(span.End, true)
	}
	add(len(line), false)
	return parts
}

// MarkRisky splits the line of a request for display. It marks all that would ask
// in the default mode, whichever mode the request's session is in.
func MarkRisky(ctx context.Context, options Options, r ask.Request) []Part {
	if r.Action != "" {
		return SplitRisky(r.Line, nil)
	}
	options.Say = nil
	sh, err := Open(ctx, options)
	if err != nil {
		return SplitRisky(r.Line, nil)
	}
	sh.Settings.Mode = action.Default
	g, _ := sh.Gate() // without a sandbox, more is marked
	return SplitRisky(r.Line, g.Risky(ctx, action.Action{Tool: action.Bash, Input: r.Line, Dir: r.Dir, Args: r.Args}))
}
