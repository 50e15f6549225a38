package rules

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// Exact returns the first of a list of Bash rules that is exactly line, or nil.
func (l List) Exact(line string) *Rule {
	line = strings.Trim(line, whiteSpace)
	return l.first(func(r *Rule) bool { return !r.bare && r.command.exact() && r.command.literals[0] == line })
}

// ExactCommand returns the first of a list of Bash rules that has exactly c's words and variables, or nil.
func (l List) ExactCommand(c *effects.Command) *Rule {
	words := slices.Concat(c.Assigned, c.Words)
	inherited := func(name string) bool { return !c.Assigns(name) }
	inheritsVariables := len(c.Variables) > len(c.Assigned) || slices.ContainsFunc(c.Variables, inherited)
	if inheritsVariables || !program.Join(words).Known() {
		return nil
	}
	// The text as written says what runs only if nothing in it is expanded.
	if !strings.ContainsAny(c.Source, "$`") {
		if r := l.Exact(c.Source); r != nil {
			return r
		}
	}
	// The words can be compared with a rule only if they would mean the same as shell text.
	if text := joinWords(words); !strings.ContainsAny(text, "*?[$`'\"\\;&|<>(){}~#") {
		return l.Exact(text)
	}
	return nil
}

// Wildcard returns the first of a list of Bash rules with wildcards that covers c and all that it launches, or nil.
// The caller must still check what c does to files.
func (l List) Wildcard(c *effects.Command) *Rule {
	rule, obstacle := l.Nearest(c)
	if obstacle != "" {
		return nil
	}
	return rule
}

// Nearest is like Wildcard. If no rule covers c, it returns the first that matches c's words, and an obstacle: a
// phrase for the person that says why the rule does not apply.
func (l List) Nearest(c *effects.Command) (rule *Rule, obstacle string) {
	if isPlainWrapper(c) && !c.Unsure {
		rule, obstacle = l.Nearest(c.Launched[0])
		if rule != nil && obstacle == "" {
			return rule, ""
		}
	}
	words := joinWords(c.Words)
	for i := range l {
		r := &l[i]
		if r.bare || r.command.exact() || !r.command.matchesAsAllow(c, words) {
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

// isPlainWrapper reports whether c only runs another command as it is, as timeout does.
func isPlainWrapper(c *effects.Command) bool {
	return len(c.Launched) == 1 && len(c.Launches) <= 1 && c.Launched[0].Via == program.Wrapper &&
		c.Kind == program.Reader && len(c.Variables) == 0
}

// cutAssignments returns the pattern without its leading NAME=value words, if those match the ones in front of c.
// Otherwise it returns p and false. A wildcard in a value matches only within that value.
func (p commandPattern) cutAssignments(c *effects.Command) (commandPattern, bool) {
	if len(c.Assigned) == 0 || !strings.Contains(p.literals[0], "=") {
		return p, false
	}
	words := splitUnquoted(p.starred(), ' ')
	if len(words) <= len(c.Assigned) {
		return p, false
	}
	for i, assigned := range c.Assigned {
		name, _, _ := strings.Cut(assigned.Text, "=")
		sameName := strings.HasPrefix(words[i], name+"=")
		if !assigned.Known() || !sameName || !starredMatches(quotes.Replace(words[i]), assigned.Text) {
			return p, false
		}
	}
	p.literals = strings.Split(strings.Join(words[len(c.Assigned):], " "), star)
	return p, true
}

// SpellsOutValues reports whether a Bash rule begins with the variables in front of c, with no wildcard in them.
func (r *Rule) SpellsOutValues(c *effects.Command) bool {
	_, spelled := commandPattern{literals: r.command.literals[:1]}.cutAssignments(c)
	return spelled
}

// matchesAsAllow reports whether an allow pattern matches c, whose words are given as text.
func (p commandPattern) matchesAsAllow(c *effects.Command, words string) bool {
	if rest, _ := p.cutAssignments(c); rest.matches(words) || rest.matchesUnquoted(words) {
		return true
	}
	// A pattern with shell syntax in it is also tried on the text as written. There a wildcard in its middle could
	// match from inside a quoted word or a variable's value into the words after it.
	couldSpanWords := !p.anchored() && (len(c.Assigned) > 0 || strings.Contains(words, quotedSpace))
	return p.contains(`~$'"\`) && !couldSpanWords && p.matches(c.Source)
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
	for _, char := range p.starred() {
		switch {
		case quote == 0 && (char == '\'' || char == '"'):
			quote = char
		case quote != 0 && char == quote:
			quote = 0
		case quote != 0 && char == ' ':
			expression.WriteString(quotedSpace)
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
	rest, spelled := p.cutAssignments(c)
	for _, name := range c.Variables {
		if !spelled || !c.Assigns(name) {
			return "the rule does not spell out " + name
		}
	}
	return rest.commandObstacle(c, strings.Fields(rest.literals[0]))
}

// commandObstacle says why a pattern that starts with the fixed words does not cover c or what c launches, or returns
// "". A rule for a Runner covers what it runs. Behind any other wrapper the rule must name the program.
func (p commandPattern) commandObstacle(c *effects.Command, fixed []string) string {
	const launches = " runs a command that the rule does not name"
	switch {
	case c.NameUnknown() || c.Unsure:
		return "a word is decided at run time"
	case c.RunsAnything:
		return "an option of " + c.Name + " can run or delete anything"
	case c.Git != nil && c.Git.Writes && !namesRepoWriter(fixed, c):
		return "the rule does not name " + c.Name + ", which writes to the repository"
	case c.Irreversible != "" && !p.hasWord(c.Irreversible):
		return "the rule does not spell out " + c.Irreversible + ", which undo cannot take back"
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
	at := len(c.Words) - len(inner.Words) // where the launched command starts
	named := at > 0 && at < len(fixed)
	viaRunner := inner.Via == program.Runner && len(inner.Variables) <= len(c.Variables)
	if inner.Via == program.Launcher || (!named && !viaRunner) {
		return c.Name + launches
	}
	return p.commandObstacle(inner, fixed[min(max(at, 0), len(fixed)):])
}

// namesRepoWriter reports whether a rule's fixed words name a command that writes to
// the repository. For git the program is enough. Any other needs its subcommands too.
func namesRepoWriter(fixed []string, c *effects.Command) bool {
	name := strings.Fields(c.Name)
	if len(fixed) == 0 || path.Base(fixed[0]) != path.Base(name[0]) {
		return false
	}
	unnamed := func(subcommand string) bool { return !slices.Contains(fixed, subcommand) }
	return path.Base(fixed[0]) == "git" || !slices.ContainsFunc(name[1:], unnamed)
}

// hasWord reports whether a pattern spells out a word, or its start up to a dash, as "delete-*" does.
func (p commandPattern) hasWord(word string) bool {
	return slices.ContainsFunc(strings.Fields(quotes.Replace(p.starred())), func(written string) bool {
		start, open := strings.CutSuffix(written, star)
		return start == word || (open && strings.HasSuffix(start, "-") && strings.HasPrefix(word, start))
	})
}

// unnamedOption returns an option of c that a rule has to name and p does not, or "".
func (p commandPattern) unnamedOption(c *effects.Command) string {
	for _, option := range program.Canonicalize(c.Words)[0].Options {
		if !option.Guarded {
			continue
		}
		if patterns := canonicalPatternsOf(p); len(patterns) == 0 || !patterns[0].names(option) {
			return option.Names[0]
		}
	}
	return ""
}

// quotedSpace stands for a space inside a word, so that it does not match the space between two.
const quotedSpace = "\x02"

// joinWords joins words with spaces. A space inside a word, and an empty word, become quotedSpace.
func joinWords(words []program.Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = cmp.Or(strings.ReplaceAll(word.Text, " ", quotedSpace), quotedSpace)
	}
	return strings.Join(texts, " ")
}
