// Package linetest serves the tests that check the gate against real bash. It has sample lines,
// generators of more, a tracer that runs them, and the comparison of a predicted call with a real one.
package linetest

import (
	"math/rand/v2"
	"path/filepath"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// A Grammar gives the choices for each «symbol». The first choice must not recurse without end.
type Grammar map[string][]string

// Expand replaces each «symbol» in text by one of its choices, until none is left.
func (g Grammar) Expand(random *rand.Rand, text string) string {
	const maxDepth = 9
	var out strings.Builder
	var expand func(text string, depth int)
	expand = func(text string, depth int) {
		for {
			before, rest, found := strings.Cut(text, "«")
			out.WriteString(before)
			if !found {
				return
			}
			var symbol string
			symbol, text, _ = strings.Cut(rest, "»")
			choices := g[symbol]
			if len(choices) == 0 {
				panic("the grammar has no symbol " + symbol)
			}
			if depth > maxDepth {
				choices = choices[:1]
			}
			expand(choices[random.IntN(len(choices))], depth+1)
		}
	}
	expand(text, 0)
	return out.String()
}

// Mutate returns line with a few bytes cut or repeated, or with part put among them or in their place.
func Mutate(random *rand.Rand, line, part string) string {
	from := random.IntN(len(line) + 1)
	to := min(len(line), from+1+random.IntN(4))
	switch random.IntN(6) {
	case 0:
		return line[:from] + line[to:]
	case 1:
		return line[:to] + line[from:]
	case 2:
		return line[:from] + part + line[to:]
	case 3:
		from += max(0, strings.IndexByte(line[from:], ' '))
		return line[:from] + " " + part + line[from:]
	}
	return line[:from] + part + line[from:]
}

// Predicts reports whether c could be the call args, its unknown words standing for anything of their shape.
func Predicts(c *effects.Command, args []string) bool {
	return filepath.Base(c.Words[0].Text) == filepath.Base(args[0]) && fits(c.Words[1:], args[1:])
}

func fits(words []program.Word, args []string) bool {
	if len(words) == 0 {
		return len(args) == 0
	}
	word := words[0]
	switch {
	case word.Shape == program.Spread:
		return true
	case word.Shape == program.Number || word.Shape == program.Token || word.Found != nil:
		return fits(words[1:], args) || (len(args) > 0 && fits(words, args[1:]))
	case len(args) == 0:
		return false
	}
	// Package effects gives every process substitution the same descriptor.
	piped := strings.Contains(word.Text, "/dev/fd/") && strings.Contains(args[0], "/dev/fd/")
	couldBe := !word.Known() && strings.HasPrefix(args[0], word.Start())
	return (args[0] == word.Text || piped || couldBe) && fits(words[1:], args[1:])
}
