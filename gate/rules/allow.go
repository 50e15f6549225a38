package rules

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// Exact returns the first of a list of Bash rules that is exactly line, or nil.
func (l List) Exact(line string) *Rule {
	line = strings.Trim(line, blanks)
	return l.first(func(r *Rule) bool { return !r.bare && r.command.exact() && r.command.literals[0] == line })
}

// ExactCommand returns the first of a list of Bash rules that has exactly c's words, or nil.
func (l List) ExactCommand(c *effects.Command) *Rule {
	if len(c.Variables) > len(c.Assigned) || slices.ContainsFunc(c.Variables, func(name string) bool { return !assigns(c, name) }) ||
		!program.Join(slices.Concat(c.Assigned, c.Words)).Known() {
		return nil
	}
	if !strings.ContainsAny(c.Source, "$`") {
		if r := l.Exact(c.Source); r != nil {
			return r
		}
	}
	if text := text(slices.Concat(c.Assigned, c.Words)); !strings.ContainsAny(text, "*?[$`'\"\\;&|<>(){}~#") {
		return l.Exact(text)
	}
	return nil
}

// Wildcard returns the first of a list of prefix and wildcard Bash rules whose
// pattern covers c and all that it launches, or nil. What c does to files is for
// the caller to weigh.
func (l List) Wildcard(c *effects.Command) *Rule {
	if c.Hidden() || c.Unsure || c.Acts || len(c.Launched) > 1 || len(c.Launches) > 1 {
		return nil
	}
	if len(c.Launched) == 1 && c.Launched[0].Via == program.Wrapper && c.Kind == program.Reader && len(c.Variables) == 0 {
		// timeout and its like are transparent.
		if r := l.Wildcard(c.Launched[0]); r != nil {
			return r
		}
	}
	assigned, words := text(c.Assigned)+" ", text(c.Words)
	spaced := strings.Contains(assigned+words, innerSpace)
	return l.first(func(r *Rule) bool {
		p := r.command
		if r.bare || p.exact() {
			return false
		}
		// A variable that can change what runs is covered only where the rule spells it out.
		spelled := strings.HasPrefix(p.literals[0], assigned) && len(c.Assigned) > 0
		if slices.ContainsFunc(c.Variables, func(name string) bool { return !spelled || !assigns(c, name) }) {
			return false
		}
		matches := p.matches(words)
		if spelled {
			matches = p.matches(assigned + words)
		}
		matches = matches || (p.contains(`~$'"\`) && (p.anchored() || !spaced) && p.matches(c.Source))
		fixed := strings.Fields(p.literals[0])
		if spelled {
			fixed = fixed[min(len(c.Assigned), len(fixed)):]
		}
		return matches && coversLaunched(c, fixed)
	})
}

// coversLaunched reports whether a rule that matches c, and starts with the
// given words, also answers for what c launches. A rule for a runner covers what
// it runs. Behind any other wrapper the rule must name the program, and so it
// must for git's writes.
func coversLaunched(c *effects.Command, fixed []string) bool {
	if c.Hidden() || c.Unsure || c.Acts {
		return false
	}
	if c.Git != nil && c.Git.Writes && (len(fixed) == 0 || path.Base(fixed[0]) != "git") {
		return false
	}
	if len(c.Launched) == 0 {
		return !slices.ContainsFunc(c.Launches, func(l program.Launch) bool { return l.Script != nil })
	}
	inner := c.Launched[0]
	at := len(c.Words) - len(inner.Words)
	named := at > 0 && at < len(fixed)
	if len(c.Launched) > 1 || inner.Via == program.Launcher || (!named && (inner.Via != program.Runner || len(inner.Variables) > len(c.Variables))) {
		return false
	}
	return coversLaunched(inner, fixed[min(max(at, 0), len(fixed)):])
}

func assigns(c *effects.Command, name string) bool {
	return slices.ContainsFunc(c.Assigned, func(word program.Word) bool { return strings.HasPrefix(word.Text, name+"=") })
}

// innerSpace stands for a space inside a word, which must not pass for the end of one.
const innerSpace = "\x02"

func text(words []program.Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		if texts[i] = strings.ReplaceAll(word.Text, " ", innerSpace); word.Text == "" {
			texts[i] = innerSpace
		}
	}
	return strings.Join(texts, " ")
}

// ForLine returns the text of the rule that allows exactly line.
func ForLine(line string) string { return "Bash(" + escape(strings.Trim(line, blanks)) + ")" }

// ForCommand returns the text of the prefix rule to save for c, or "" if only an exact rule is safe.
func ForCommand(c *effects.Command) string {
	for len(c.Launched) == 1 && c.Launched[0].Via == program.Wrapper && c.Kind == program.Reader && len(c.Variables) == 0 {
		c = c.Launched[0]
	}
	kept := 0
	for inner := c; ; inner = inner.Launched[0] {
		if inner.Prefix == 0 {
			return ""
		}
		if kept = len(c.Words) - len(inner.Words) + inner.Prefix; len(inner.Launched) != 1 {
			break
		}
	}
	if kept < 1 || kept > len(c.Words) {
		return ""
	}
	words := c.Words[:kept]
	if len(c.Variables) > 0 {
		if c.Declared == 0 || len(c.Variables) > 1 {
			return ""
		}
		words = slices.Concat(c.Assigned, words)
	}
	prefix := text(words)
	if strings.ContainsAny(prefix, program.Hole+innerSpace+"\t\n'\"") {
		return ""
	}
	return "Bash(" + escape(prefix) + ":*)"
}
