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

// Risky returns the parts of a line that keep it from passing: the commands and redirections that would
// get the line's decision if each stood alone. They are in order and do not overlap. They are meant for
// highlighting, and decide nothing. There are none if the line passes, or is held up only as a whole.
func (g Gate) Risky(ctx context.Context, act action.Action) []effects.Span {
	j, a, err := g.analyze(ctx, act)
	if err != nil || len(a.fx.Commands)+len(a.fx.Files) > maxParts {
		return nil
	}
	decision := j.decide(a).decision
	if decision == action.Allow {
		return nil
	}
	spans := partsWithDecision(j, a, decision)
	if len(spans) == 0 {
		// Rules may cover each command, but not the line that joins them.
		spans = partsWithDecision(j.withAllowRules(nil, false), a, decision)
	}
	return mergeSpans(spans)
}

func partsWithDecision(j judge, line *analysis, decision action.Decision) []effects.Span {
	var spans []effects.Span
	try := func(at effects.Span, fx *effects.Effects) {
		if at.End > at.Start && !slices.Contains(spans, at) && j.decide(j.needs.alone(line, fx)).decision == decision {
			spans = append(spans, at)
		}
	}
	for _, cmd := range line.fx.Commands {
		try(cmd.At, commandAlone(cmd))
	}
	for _, f := range line.fx.Files {
		try(f.At, &effects.Effects{Files: []effects.File{f}})
	}
	return spans
}

// mergeSpans joins the spans that overlap, as a substitution does with its command.
func mergeSpans(spans []effects.Span) []effects.Span {
	slices.SortFunc(spans, func(a, b effects.Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []effects.Span
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
