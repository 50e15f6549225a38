package rules

import (
	"path"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// A restriction is one spelling of a deny or ask rule for Bash, or of a stage of one.
type restriction struct {
	commandPattern
	// calls returns the pattern's canonical forms. Most rules never need them.
	calls func() []callPattern
	// stages are those of a pipeline, as in Bash(curl * | sh).
	stages []*restriction
	// sequences find a rule such as Bash(cd * && git *) after any separator, in a text from withEvenSeparators.
	sequences []commandPattern
	// workspace is set where "~/*" has been written out as home's path. It is the workspace's
	// path with a final slash. Files in there are in home only by chance, so the rule skips them.
	workspace string
}

// restrictionsOf returns every spelling of the inside of a deny or ask rule.
func restrictionsOf(spec string, at Anchors) []*restriction {
	var all []*restriction
	for _, text := range spellings(spec, at.Home) {
		r := newRestriction(parseCommand(text))
		if coversHome(text, at.Home) && !coversHome(spec, at.Home) && strings.HasPrefix(at.Root, at.Home+"/") {
			r.workspace = at.Root + "/"
		}
		stages := splitUnquoted(text, '|')
		if len(stages) > 1 && !strings.Contains(text, "||") && !strings.ContainsAny(text, ";&") {
			for _, stage := range stages {
				pattern := parseCommand(strings.TrimSpace(stage))
				pattern.prefix = true // "| bash" is also "| bash -s"
				r.stages = append(r.stages, newRestriction(pattern))
			}
		}
		if strings.Contains(text, "&&") || strings.Contains(text, "||") || strings.Contains(text, ";") {
			for _, before := range []string{";", "&&", "||"} {
				sequence := parseCommand("*" + withEvenSeparators(before+text))
				sequence.prefix = true
				r.sequences = append(r.sequences, sequence)
			}
		}
		all = append(all, r)
	}
	return all
}

// coversHome reports whether a wildcard follows home's path directly in a rule's text.
func coversHome(text, home string) bool {
	return strings.Contains(text, escape(home)+"*") || strings.Contains(text, escape(home)+"/*")
}

// relative returns text with the paths in the restriction's workspace made relative.
func (p *restriction) relative(text string) string {
	if p.workspace == "" {
		return text
	}
	return strings.ReplaceAll(text, p.workspace, "./")
}

var separators = strings.NewReplacer("&&", " && ", "||", " || ", ";", " ; ", "\n", " ; ")

// withEvenSeparators returns shell text with one space between words and around each separator of commands.
func withEvenSeparators(text string) string {
	return strings.Join(strings.Fields(separators.Replace(text)), " ")
}

// spellings returns the restrictions of a deny or ask rule for Bash, and nil for any other rule.
func (r *Rule) spellings() []*restriction {
	if r.restrictions == nil {
		return nil
	}
	return r.restrictions()
}

func newRestriction(p commandPattern) *restriction {
	return &restriction{commandPattern: p, calls: sync.OnceValue(func() []callPattern { return callPatterns(p) })}
}

// Line returns the first of a list of restricting Bash rules that matches what
// belongs to no one command of a line: its start, its operators, a variable or a redirection.
func (l List) Line(line string, fx *effects.Effects) *Rule {
	line = strings.Trim(line, blanks)
	texts := sync.OnceValue(func() []string { return slices.Collect(fx.Texts()) })
	sequence := sync.OnceValue(func() string { return withEvenSeparators(";" + strings.Join(texts(), ";")) })
	matches := func(p *restriction) bool {
		if slices.ContainsFunc(p.sequences, func(s commandPattern) bool { return s.matches(sequence()) }) {
			return true
		}
		matchesText := func(text string) bool { return p.matches(p.relative(text)) }
		if (p.anchored() && matchesText(line)) || slices.ContainsFunc(fx.Mentions, matchesText) {
			return true
		}
		hasOperator := p.contains("|&;<>(`\n")
		return hasOperator && slices.ContainsFunc(texts(), matchesText)
	}
	return l.first(func(r *Rule) bool { return r.bare || slices.ContainsFunc(r.spellings(), matches) })
}

// Programs returns the names of the programs that a list of restricting Bash rules begin with.
func (l List) Programs() []string {
	var names []string
	for _, r := range l {
		if r.bare || len(r.spellings()) == 0 || r.spellings()[0].stages != nil {
			continue
		}
		name, _, more := strings.Cut(r.command.literals[0], " ")
		if whole := more || len(r.command.literals) == 1; whole && name != "" && !strings.ContainsAny(name, "=$'\"") {
			names = append(names, path.Base(name))
		}
	}
	return names
}

// Command returns the first of a list of restricting Bash rules that matches c,
// however it is spelled. If none does, maybe is the first that could, once c's
// unknown words have their values.
func (l List) Command(c *effects.Command) (match, maybe *Rule) {
	if len(l) == 0 {
		return nil, nil
	}
	s := subjectOf(c)
	matches := func(p *restriction) bool { return s.matches(p) || endsPipeline(c, p.stages) }
	for i := range l {
		r := &l[i]
		if r.bare || slices.ContainsFunc(r.spellings(), matches) {
			return r, nil
		}
		if maybe == nil && (c.Hidden() || slices.ContainsFunc(r.spellings(), s.mayMatch)) {
			maybe = r
		}
	}
	return nil, maybe
}

// Possible returns the maybe of Command, and costs little for a command with no unknown word.
func (l List) Possible(c *effects.Command) *Rule {
	known := func(text string) bool { return !strings.Contains(text, program.Hole) }
	if len(l) == 0 || (!c.Hidden() && commandTexts(c, known)) {
		return nil
	}
	_, maybe := l.Command(c)
	return maybe
}

// endsPipeline reports whether c is the last of the stages, and each of the others is somewhere before it.
func endsPipeline(c *effects.Command, stages []*restriction) bool {
	last := len(stages) - 1
	if last < 0 || len(c.Upstream) == 0 || !isStage(c, stages[last]) {
		return false
	}
	const reach = 32 // so that a long pipeline costs no more than a short one
	upstream := c.Upstream[max(0, len(c.Upstream)-reach):]
	for _, stage := range stages[:last] {
		if !slices.ContainsFunc(upstream, func(before *effects.Command) bool { return isStage(before, stage) }) {
			return false
		}
	}
	return true
}

func isStage(c *effects.Command, stage *restriction) bool {
	return subjectOf(c).matches(stage) ||
		slices.ContainsFunc(c.Launched, func(inner *effects.Command) bool { return isStage(inner, stage) })
}

// NamingFiles returns the Bash rules that spell out a file's name after their
// program. Bash(rm -rf dist*) does. Bash(rm -rf *) and Bash(rm -rf ~/*) do not.
func (l List) NamingFiles() List {
	namesFile := func(word string) bool {
		name := strings.NewReplacer("${HOME}", "", "$HOME", "").Replace(word)
		return !strings.HasPrefix(word, "-") && strings.Trim(name, `./~'"`+star) != ""
	}
	var kept List
	for _, r := range l {
		words := strings.Fields(strings.Join(r.command.literals, star))
		if program := slices.IndexFunc(words, namesFile); program >= 0 && slices.ContainsFunc(words[program+1:], namesFile) {
			kept = append(kept, r)
		}
	}
	return kept
}
