package rules

import (
	"maps"
	"slices"
	"strings"

	"loopsh/gate/effects"
)

// A restrictedLink is one command of a deny or ask rule that joins several, such as Bash(cd * && git *).
// Each is matched against a parsed command, so quotes and wrappers in the line cannot hide it.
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

// positionedCommands are the commands of a line, by where they start in its text.
type positionedCommands struct {
	line string
	// at has several commands at one offset if that command may run in several states.
	at map[int][]*effects.Command
	// starts are the offsets in order, and then the end of the line.
	starts []int
}

func positionCommands(line string, fx *effects.Effects) positionedCommands {
	at := map[int][]*effects.Command{}
	for _, c := range fx.Commands {
		at[c.At.Start] = append(at[c.At.Start], c)
	}
	return positionedCommands{line, at, append(slices.Sorted(maps.Keys(at)), len(line))}
}

// contain reports whether commands that follow one another, anywhere in the line, match the chain.
func (p positionedCommands) contain(chain []restrictedLink) bool {
	return slices.ContainsFunc(p.starts, func(start int) bool { return p.matchFrom(start, chain) })
}

func (p positionedCommands) matchFrom(start int, chain []restrictedLink) bool {
	for i, l := range chain {
		if !slices.ContainsFunc(p.at[start], func(c *effects.Command) bool { return isStage(c, l.restriction) }) {
			return false
		}
		// The next command is the first after this one's end, which skips its substitutions.
		end := p.at[start][0].At.End
		next, _ := slices.BinarySearch(p.starts, end)
		start = p.starts[next]
		between := p.line[end:start]
		isLast := i == len(chain)-1
		if !hasRedirections(between, l.redirections) || (!isLast && !hasOperator(between, chain[i+1].operator)) {
			return false
		}
	}
	return true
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
