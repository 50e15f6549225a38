package rules

import (
	"cmp"
	"fmt"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
)

// Unusable says why an allow rule for Bash can never apply, or returns "". It makes example lines from the rule's own
// text, and tries the deny and ask rules in restricting on them first. eachCommand is the setting matchEachCommand.
func (r *Rule) Unusable(restricting List, start effects.Start, eachCommand bool) string {
	if r.bare || !r.isFor(action.Bash) {
		return ""
	}
	// With matchEachCommand, "$(cat <<'EOF' …)" is text, and Claude Code saves rules that end inside it.
	if eachCommand && !r.command.exact() && strings.Contains(r.Text, `"$(cat`) {
		return ""
	}
	why := ""
	for _, line := range r.command.examples() {
		fx, err := effects.Of(line, start)
		if err != nil || fx.Unexamined != nil {
			continue
		}
		obstacle := cmp.Or(restricting.restrictionOn(line, fx), r.exampleObstacle(fx))
		if obstacle == "" {
			return ""
		}
		why = cmp.Or(why, fmt.Sprintf("does not allow even %q: %s", line, obstacle))
	}
	return cmp.Or(why, "can never apply: it is not a whole command")
}

// Examples returns lines that a Bash rule matches, made from its own text. Not all of them need be whole commands.
func (r *Rule) Examples() []string {
	lines := r.command.examples()
	if r.command.prefix {
		lines = append(lines, lines[0]+" x y")
	}
	return lines
}

// examples returns lines that the pattern matches. A rule may end inside quotes, so some close them.
func (p commandPattern) examples() []string {
	line := strings.Join(p.literals, "x")
	switch {
	case p.prefix:
		return []string{line, line + " x", line + " x'", line + ` x"`}
	case p.literals[len(p.literals)-1] == "":
		return []string{line, line + " x", line + "'", line + `"`}
	}
	return []string{line}
}

// restrictionOn says which of a list of deny and ask rules matches a line, or returns "".
func (l List) restrictionOn(line string, fx *effects.Effects) string {
	bashRules := l.For(action.Bash)
	rule := bashRules.Line(line, fx)
	for cmd := range fx.All() {
		match, _ := bashRules.Command(cmd)
		rule = cmp.Or(rule, match)
	}
	if rule == nil {
		return ""
	}
	return rule.Text + " in " + rule.Source + " is tried first"
}

// exampleObstacle says why r does not cover one of its bashRules examples, or returns "".
func (r *Rule) exampleObstacle(fx *effects.Effects) string {
	if !r.HasWildcard() {
		return ""
	}
	links := r.Links(fx.Chain)
	if fx.Simple {
		links = List{*r}
	}
	if links == nil || len(fx.Commands) == 0 {
		return "a rule with a wildcard covers only commands that are joined by |, &&, || or ;"
	}
	for _, cmd := range fx.Commands {
		link, subject := links.LinkFor(cmd, fx.Chain)
		if _, obstacle := link.Nearest(subject); obstacle != "" {
			return obstacle
		}
	}
	return ""
}
