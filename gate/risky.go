package gate

import (
	"cmp"
	"context"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
)

// maxParts bounds the commands and redirections that Risky tries one by one.
const maxParts = 500

// Risky returns the parts of a line that keep it from passing, in order and apart
// from each other: the commands and redirections that would get its decision if each
// stood alone. It is for the person's eye, and decides nothing. It returns none
// for a line that passes, or that is held up only as a whole.
func (g Gate) Risky(ctx context.Context, a action.Action) []effects.Span {
	c, err := g.open(ctx, a)
	if err != nil || len(c.fx.Commands)+len(c.fx.Files) > maxParts {
		return nil
	}
	decision := c.decide().decision
	if decision == action.Allow {
		return nil
	}
	spans := c.partsWith(decision)
	if len(spans) == 0 {
		// Rules cover each command, but not the line that joins them.
		c.allow = newAllowance(nil, c.places)
		spans = c.partsWith(decision)
	}
	return merged(spans)
}

func (c *trial) partsWith(decision action.Decision) (spans []effects.Span) {
	try := func(at effects.Span, fx *effects.Effects) {
		if at.End > at.Start && !slices.Contains(spans, at) && c.about(fx).decide().decision == decision {
			spans = append(spans, at)
		}
	}
	for _, cmd := range c.fx.Commands {
		try(cmd.At, &effects.Effects{Commands: []*effects.Command{cmd}, Simple: true})
	}
	for _, f := range c.fx.Files {
		try(f.At, &effects.Effects{Files: []effects.File{f}})
	}
	return spans
}

// merged joins the spans that overlap, as a substitution does with its command.
func merged(spans []effects.Span) (apart []effects.Span) {
	slices.SortFunc(spans, func(a, b effects.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		if last := len(apart) - 1; last >= 0 && span.Start <= apart[last].End {
			apart[last].End = max(apart[last].End, span.End)
		} else {
			apart = append(apart, span)
		}
	}
	return apart
}
