package rules

import (
	"maps"
	"slices"
	"strings"

	"loopsh/gate/effects"
)

// A restrictedLink is one command of a deny or ask rule that joins several, such as Bash(cd * && git *).
// Matching these one by one sees through the quotes and wrappers that the line's text would hide them in.
type restrictedLink struct {
	link
	restriction *restriction
}

// parseRestrictedChain returns the commands of a specifier, or nil unless it has several.
func parseRestrictedChain(spec string) []restrictedLink {
	links := parseChain(spec)
	if len(links) < 2 {
		return nil
	}
	links[len(links)-1].command.prefix = true
	chain := make([]restrictedLink, len(links))
	for i, l := range links {
		chain[i] = restrictedLink{l, newRestriction(l.command)}
	}
	return chain
}

// matchesChain reports whether commands that follow one another anywhere in the line match the chain.
func matchesChain(chain []restrictedLink, line string, fx *effects.Effects) bool {
	if chain == nil {
		return false
	}
	// One command of the text may run in several states.
	runs := map[int][]*effects.Command{}
	for _, c := range fx.Commands {
		runs[c.At.Start] = append(runs[c.At.Start], c)
	}
	starts := append(slices.Sorted(maps.Keys(runs)), len(line))
	matchesFrom := func(start int) bool {
		for i, l := range chain {
			if !slices.ContainsFunc(runs[start], func(c *effects.Command) bool { return isStage(c, l.restriction) }) {
				return false
			}
			// The next command is the first after this one's end, which skips its substitutions.
			end := runs[start][0].At.End
			next, _ := slices.BinarySearch(starts, end)
			start = starts[next]
			between := line[end:start]
			isLast := i == len(chain)-1
			if !hasRedirections(between, l.redirections) || (!isLast && !hasOperator(between, chain[i+1].operator)) {
				return false
			}
		}
		return true
	}
	return slices.ContainsFunc(starts, matchesFrom)
}

// hasRedirections reports whether the text between two commands has each of the redirections.
func hasRedirections(between string, wanted []effects.Redirection) bool {
	between = strings.ReplaceAll(quotes.Replace(between), " ", "")
	return !slices.ContainsFunc(wanted, func(r effects.Redirection) bool {
		return !parseCommand("*" + r.Operator + r.Target + "*").matches(between)
	})
}

// hasOperator reports whether the text between two commands has the operator.
func hasOperator(between, operator string) bool {
	switch operator {
	case ";":
		return strings.ContainsAny(between, ";\n")
	case "|":
		return strings.Contains(strings.ReplaceAll(between, "||", ""), "|")
	}
	return strings.Contains(between, operator)
}
