package rules

import (
	"slices"
	"strings"

	"loopsh/gate/effects"
)

// A link is one command of a rule that has several, such as Bash(make * | tail *), or that has a redirection.
type link struct {
	operator     string
	command      commandPattern
	redirections []effects.Redirection
}

// parseChain splits the specifier of a rule as the shell would. It returns nil for one plain command, and for
// anything but simple commands joined by operators.
func parseChain(spec string) []link {
	if !strings.ContainsAny(spec, "|&;<>\n") {
		return nil
	}
	// A final ":*" or " *" lets more words follow, unless the star is a whole command or a redirection's target.
	text := spec
	prefix := parseCommand(spec).prefix
	if prefix {
		if shorter := spec[:len(spec)-len(":*")]; effects.ChainOf(shorter) != nil {
			text = shorter
		}
	}
	chain := effects.ChainOf(text)
	if len(chain) == 0 || (len(chain) == 1 && len(chain[0].Redirections) == 0) {
		return nil
	}
	links := make([]link, len(chain))
	for i, written := range chain {
		command := parseCommand(text[written.At.Start:written.At.End])
		links[i] = link{operator: written.Operator, command: command, redirections: written.Redirections}
	}
	last := &links[len(links)-1]
	last.command.prefix = last.command.prefix || prefix
	return links
}

// Links returns a rule for each command of a line, if r has the same operators and redirections as the line.
// Otherwise it returns nil. Matching them one by one keeps a wildcard from reaching into the next command.
func (r *Rule) Links(chain []effects.ChainCommand) List {
	if r.links == nil || len(chain) == 0 || !slices.EqualFunc(r.links(), chain, link.sameOperators) {
		return nil
	}
	var each List
	for _, l := range r.links() {
		each = append(each, Rule{Text: r.Text, Source: r.Source, tool: r.tool, command: l.command})
	}
	return each
}

// LinkFor picks from the result of Links the rule for one command of the line, as a list, or nil. It also returns the
// command to try that rule on. This lacks the variables that earlier commands exported if their rules have no
// wildcard, since those rules spell the variables out.
func (l List) LinkFor(c *effects.Command, chain []effects.ChainCommand) (List, *effects.Command) {
	at := slices.IndexFunc(chain, func(link effects.ChainCommand) bool { return link.At == c.At })
	if at < 0 {
		return nil, c
	}
	if !slices.ContainsFunc(l[:at], func(r Rule) bool { return r.HasWildcard() }) {
		c = c.WithoutInheritedVariables()
	}
	return l[at : at+1], c
}

// sameOperators reports whether a command of a line is joined and redirected as the link says.
func (l link) sameOperators(written effects.ChainCommand) bool {
	same := func(wanted, given effects.Redirection) bool {
		target := parseCommand(wanted.Target)
		// With "..", a wildcard would lead out of the directory that the rule names.
		escapes := !target.exact() && strings.Contains(given.Target, "..")
		return wanted.Operator == given.Operator && target.matches(given.Target) && !escapes
	}
	return l.operator == written.Operator && slices.EqualFunc(l.redirections, written.Redirections, same)
}

// HasWildcard reports whether a Bash rule covers more than one line.
func (r *Rule) HasWildcard() bool { return !r.command.exact() }

// OnlyWildcard reports whether a Bash rule says nothing about its command.
func (r *Rule) OnlyWildcard() bool { return r.command.everything() }

// StartsWithWildcard reports whether a Bash rule escapes the program prefix, as Bash(* --help) does.
func (r *Rule) StartsWithWildcard() bool { return r.command.literals[0] == "" }

// NamesWhatRuns reports whether the text before a Bash rule's first wildcard settles which code c runs.
// Bash(npm run build *) does, and Bash(npm run *) and Bash(python3 *) do not.
func (r *Rule) NamesWhatRuns(c *effects.Command) bool {
	prefix := safePrefix(c)
	return prefix != "" && strings.HasPrefix(r.command.literals[0], prefix)
}
