package rules

import (
	"path"
	"regexp"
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
	if len(c.Variables) > len(c.Assigned) || slices.ContainsFunc(c.Variables, func(name string) bool { return !c.Assigns(name) }) ||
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
	rule, obstacle := l.Nearest(c)
	if obstacle != "" {
		return nil
	}
	return rule
}

// Nearest returns the rule that Wildcard does. If there is none, it returns the
// first rule that matches c's words, and the obstacle that keeps it from covering c.
func (l List) Nearest(c *effects.Command) (rule *Rule, obstacle string) {
	if isTransparent(c) && !c.Unsure {
		rule, obstacle = l.Nearest(c.Launched[0])
		if rule != nil && obstacle == "" {
			return rule, ""
		}
	}
	words := text(c.Words)
	for i := range l {
		r := &l[i]
		if r.bare || r.command.exact() || !r.command.matchesAllowed(c, words) {
			continue
		}
		why := r.command.obstacle(c)
		if why == "" {
			return r, ""
		}
		if rule == nil {
			rule, obstacle = r, why
		}
	}
	return rule, obstacle
}

// isTransparent reports whether c only runs another command as it is, as timeout does.
func isTransparent(c *effects.Command) bool {
	return len(c.Launched) == 1 && len(c.Launches) <= 1 && c.Launched[0].Via == program.Wrapper &&
		c.Kind == program.Reader && len(c.Variables) == 0
}

// afterAssignments returns the rest of a pattern that begins with the variables
// in front of c. It reports false, and returns p, if the pattern does not spell them out.
// A wildcard may stand in a value, and then stays within it.
func (p commandPattern) afterAssignments(c *effects.Command) (commandPattern, bool) {
	if len(c.Assigned) == 0 || !strings.Contains(p.literals[0], "=") {
		return p, false
	}
	words := splitUnquoted(strings.Join(p.literals, star), ' ')
	if len(words) <= len(c.Assigned) {
		return p, false
	}
	for i, assigned := range c.Assigned {
		name, _, _ := strings.Cut(assigned.Text, "=")
		if !assigned.Known() || !strings.HasPrefix(words[i], name+"=") || !globMatches(quotes.Replace(words[i]), assigned.Text) {
			return p, false
		}
	}
	rest := strings.Join(words[len(c.Assigned):], " ")
	return commandPattern{literals: strings.Split(rest, star), prefix: p.prefix}, true
}

// SpellsOutValues reports whether a Bash rule begins with the variables in front of c, with no wildcard in them.
func (r *Rule) SpellsOutValues(c *effects.Command) bool {
	_, spelled := commandPattern{literals: r.command.literals[:1]}.afterAssignments(c)
	return spelled
}

// matchesAllowed reports whether an allow pattern matches c, whose words are given as text.
func (p commandPattern) matchesAllowed(c *effects.Command, words string) bool {
	if rest, _ := p.afterAssignments(c); rest.matches(words) || rest.matchesUnquoted(words) {
		return true
	}
	// In the text as written, a wildcard could run on from a quoted space or from a variable's value.
	exposed := len(c.Assigned) > 0 || strings.Contains(words, innerSpace)
	return p.contains(`~$'"\`) && (p.anchored() || !exposed) && p.matches(c.Source)
}

// matchesUnquoted reads the pattern's quotes as the shell would. A wildcard between
// quotes stays within its word, and so does the end of Bash(git commit -m ':*).
func (p commandPattern) matchesUnquoted(words string) bool {
	quoteAt := strings.IndexAny(p.literals[0]+"'", `'"`)
	if !p.contains(`'"`) || !strings.HasPrefix(words, p.literals[0][:quoteAt]) {
		return false
	}
	var expression strings.Builder
	var quote rune
	for _, char := range strings.Join(p.literals, star) {
		switch {
		case quote == 0 && (char == '\'' || char == '"'):
			quote = char
		case quote != 0 && char == quote:
			quote = 0
		case quote != 0 && char == ' ':
			expression.WriteString(innerSpace)
		case quote != 0 && string(char) == star:
			expression.WriteString("[^ ]*")
		case string(char) == star:
			expression.WriteString(".*")
		default:
			expression.WriteString(regexp.QuoteMeta(string(char)))
		}
	}
	if p.prefix && quote != 0 {
		expression.WriteString("[^ ]*")
	}
	if p.prefix {
		expression.WriteString("( .*)?")
	}
	matched, err := regexp.MatchString("(?s)^"+expression.String()+"$", words)
	return err == nil && matched
}

// obstacle says why an allow pattern that matches c's words does not cover c, or returns "".
func (p commandPattern) obstacle(c *effects.Command) string {
	rest, spelled := p.afterAssignments(c)
	for _, name := range c.Variables {
		if !spelled || !c.Assigns(name) {
			return "the rule does not spell out " + name
		}
	}
	return rest.commandObstacle(c, strings.Fields(rest.literals[0]))
}

// commandObstacle says why a pattern that starts with the fixed words does not
// answer for c or for what c launches, or returns "". A rule for a runner covers
// what it runs. Behind any other wrapper the rule must name the program.
func (p commandPattern) commandObstacle(c *effects.Command, fixed []string) string {
	const launches = " runs a command that the rule does not name"
	switch {
	case c.Hidden() || c.Unsure:
		return "a word is decided at run time"
	case c.Acts:
		return "an option of " + c.Name + " can run or delete anything"
	case c.Git != nil && c.Git.Writes && !namesWriter(fixed, c):
		return "the rule does not name " + c.Name + ", which writes to the repository"
	}
	if option := p.unnamedOption(c); option != "" {
		return "the rule does not spell out " + option
	}
	hasScript := slices.ContainsFunc(c.Launches, func(l program.Launch) bool { return l.Script != nil })
	if len(c.Launched) > 1 || len(c.Launches) > 1 || (len(c.Launched) == 0 && hasScript) {
		return c.Name + launches
	}
	if len(c.Launched) == 0 {
		return ""
	}
	inner := c.Launched[0]
	at := len(c.Words) - len(inner.Words)
	named := at > 0 && at < len(fixed)
	runs := inner.Via == program.Runner && len(inner.Variables) <= len(c.Variables)
	if inner.Via == program.Launcher || (!named && !runs) {
		return c.Name + launches
	}
	return p.commandObstacle(inner, fixed[min(max(at, 0), len(fixed)):])
}

// namesWriter reports whether a rule's fixed words name a command that writes to
// the repository. For git the program is enough. Any other needs its subcommands too.
func namesWriter(fixed []string, c *effects.Command) bool {
	name := strings.Fields(c.Name)
	if len(fixed) == 0 || path.Base(fixed[0]) != path.Base(name[0]) {
		return false
	}
	return path.Base(fixed[0]) == "git" || !slices.ContainsFunc(name[1:], func(verb string) bool { return !slices.Contains(fixed, verb) })
}

// unnamedOption returns an option of c that a rule has to name and p does not, or "".
func (p commandPattern) unnamedOption(c *effects.Command) string {
	for _, option := range program.Canonicalize(c.Words)[0].Options {
		if !option.Guarded {
			continue
		}
		if calls := callPatterns(p); len(calls) == 0 || !calls[0].names(option) {
			return option.Names[0]
		}
	}
	return ""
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
	for isTransparent(c) {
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
