package rules

import (
	"slices"
	"strings"

	"loopsh/gate/effects"
)

// A link is one command of an allow rule that spells out several, or that has a redirection.
type link struct {
	operator     string
	command      commandPattern
	redirections []effects.Redirection
}

// linksOf splits the inside of an allow rule as the shell would. It returns nil
// for one plain command, and for a text that is no chain of simple commands.
func linksOf(spec string) []link {
	if !strings.ContainsAny(spec, "|&;<>\n") {
		return nil
	}
	// A final ":*" or " *" lets more words follow, unless the star is a whole command or a redirection's target.
	text := spec
	open := parseCommand(spec).prefix
	if open && effects.ChainOf(spec[:len(spec)-len(":*")]) != nil {
		text = spec[:len(spec)-len(":*")]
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
	last.command.prefix = last.command.prefix || open
	return links
}

// Links returns a rule for each command of a line, if r has the same operators
// and redirections as the line. Otherwise it returns nil. So a wildcard never
// reaches from one command into the next.
func (r *Rule) Links(chain []effects.Link) List {
	if r.links == nil || len(chain) == 0 || !slices.EqualFunc(r.links(), chain, link.hasShapeOf) {
		return nil
	}
	var each List
	for _, l := range r.links() {
		each = append(each, Rule{Text: r.Text, Source: r.Source, tool: r.tool, command: l.command})
	}
	return each
}

// LinkFor returns, from the result of Links, a list of the one rule for a command
// of the line, or nil. It also returns the command as that rule is to see it:
// what earlier commands export counts as spelled out if their rules have no wildcard.
func (l List) LinkFor(c *effects.Command, chain []effects.Link) (List, *effects.Command) {
	at := slices.IndexFunc(chain, func(link effects.Link) bool { return link.At == c.At })
	if at < 0 {
		return nil, c
	}
	if !slices.ContainsFunc(l[:at], func(r Rule) bool { return r.HasWildcard() }) {
		c = c.WithoutInheritedVariables()
	}
	return l[at : at+1], c
}

func (l link) hasShapeOf(written effects.Link) bool {
	same := func(wanted, given effects.Redirection) bool {
		target := parseCommand(wanted.Target)
		// With "..", a wildcard would lead out of the folder that the rule names.
		leaves := !target.exact() && strings.Contains(given.Target, "..")
		return wanted.Operator == given.Operator && target.matches(given.Target) && !leaves
	}
	return l.operator == written.Operator && slices.EqualFunc(l.redirections, written.Redirections, same)
}

// HasWildcard reports whether a Bash rule covers more than one line.
func (r *Rule) HasWildcard() bool { return !r.command.exact() }

// OnlyWildcard reports whether a Bash rule says nothing about its command.
func (r *Rule) OnlyWildcard() bool { return r.command.everything() }

// StartsWithWildcard reports whether a Bash rule leaves the program open, as Bash(* --help) does.
func (r *Rule) StartsWithWildcard() bool { return r.command.literals[0] == "" }

// NamesWhatRuns reports whether the text before a Bash rule's first wildcard settles which code c runs.
// Bash(npm run build *) does, and Bash(npm run *) and Bash(python3 *) do not.
func (r *Rule) NamesWhatRuns(c *effects.Command) bool {
	saved, ok := strings.CutPrefix(ForCommand(c), "Bash(")
	if !ok {
		return false
	}
	return strings.HasPrefix(r.command.literals[0], parseCommand(strings.TrimSuffix(saved, ")")).literals[0])
}
