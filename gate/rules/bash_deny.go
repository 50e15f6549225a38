package rules

import (
	"path"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// A restriction is one variant of a deny or ask rule for Bash, or one stage of a rule for a pipeline.
type restriction struct {
	commandPattern
	// canonical returns the pattern's canonical forms. Most rules never need them.
	canonical func() []canonicalPattern
	// stages are those of a pipeline, as in Bash(curl * | sh).
	stages []*restriction
	// sequences match a rule such as Bash(cd * && git *) anywhere in a line that normalizeSeparators has rewritten.
	sequences []commandPattern
	// chain has the commands of such a rule, to be matched one by one. That finds only the line's
	// own commands, so sequences are still needed for the text of "bash -c" and eval.
	chain []restrictedLink
	// workspace is set in the variant that has home's path for the "~/*" of a rule, if the workspace is in home. It
	// is the workspace's path with a final slash. Bash(rm ~/*) is not meant for the project's files, so it skips them.
	workspace string
}

// parseRestrictions returns a restriction for each variant of the specifier of a deny or ask rule.
func parseRestrictions(spec string, at Anchors) []*restriction {
	var all []*restriction
	for _, text := range variantsOf(spec, at.Home) {
		r := newRestriction(parseCommand(text))
		expandsHome := hasWildcardInHome(text, at.Home) && !hasWildcardInHome(spec, at.Home)
		if expandsHome && strings.HasPrefix(at.Root, at.Home+"/") {
			r.workspace = at.Root + "/"
		}
		stages := splitUnquoted(text, '|')
		if strings.Contains(text, "&&") || strings.Contains(text, "||") || strings.Contains(text, ";") {
			for _, separator := range []string{";", "&&", "||"} {
				r.sequences = append(r.sequences, parsePrefix("*"+normalizeSeparators(separator+text)))
			}
		} else if len(stages) > 1 && !strings.Contains(text, "&") {
			for _, stage := range stages {
				r.stages = append(r.stages, newRestriction(parsePrefix(strings.TrimSpace(stage))))
			}
		}
		if r.stages == nil {
			r.chain = parseRestrictedChain(text)
		}
		all = append(all, r)
	}
	return all
}

// parsePrefix parses a pattern that more words may follow, since a rule for "| bash" is also meant for "| bash -s".
func parsePrefix(text string) commandPattern {
	p := parseCommand(text)
	p.prefix = true
	return p
}

// hasWildcardInHome reports whether a wildcard follows home's path directly in a rule's text.
func hasWildcardInHome(text, home string) bool {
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

// normalizeSeparators returns shell text with one space between words and around each separator of commands.
func normalizeSeparators(text string) string {
	return strings.Join(strings.Fields(separators.Replace(text)), " ")
}

// restrictions returns the variants of a deny or ask rule for Bash, and nil for any other rule.
func (r *Rule) restrictions() []*restriction {
	if r.variants == nil {
		return nil
	}
	return r.variants()
}

func newRestriction(p commandPattern) *restriction {
	canonical := sync.OnceValue(func() []canonicalPattern { return canonicalPatternsOf(p) })
	return &restriction{commandPattern: p, canonical: canonical}
}

// Line returns the first of a list of deny or ask rules for Bash that matches the line as a whole, or nil. It finds
// what Command cannot see in any one command: the line's start, its operators, a variable or a redirection.
func (l List) Line(line string, fx *effects.Effects) *Rule {
	texts := sync.OnceValue(func() []string { return slices.Collect(fx.Texts()) })
	sequence := sync.OnceValue(func() string { return normalizeSeparators(";" + strings.Join(texts(), ";")) })
	commands := sync.OnceValue(func() positionedCommands { return positionCommands(line, fx) })
	matches := func(p *restriction) bool {
		if slices.ContainsFunc(p.sequences, func(s commandPattern) bool { return s.matches(sequence()) }) {
			return true
		}
		if p.chain != nil && commands().contain(p.chain) {
			return true
		}
		matchesText := func(text string) bool { return p.matches(p.relative(text)) }
		matchesStart := p.anchored() && matchesText(strings.Trim(line, whiteSpace))
		if matchesStart || slices.ContainsFunc(fx.Mentions, matchesText) {
			return true
		}
		return p.contains("|&;<>(`\n") && slices.ContainsFunc(texts(), matchesText)
	}
	return l.first(func(r *Rule) bool { return r.bare || slices.ContainsFunc(r.restrictions(), matches) })
}

// Programs returns the names of the programs that a list of deny or ask rules for Bash begin with.
func (l List) Programs() []string {
	var names []string
	for _, r := range l {
		if r.bare || len(r.restrictions()) == 0 || r.restrictions()[0].stages != nil {
			continue
		}
		name, _, more := strings.Cut(r.command.literals[0], " ")
		noWildcard := more || len(r.command.literals) == 1
		if noWildcard && name != "" && !strings.ContainsAny(name, "=$'\"") {
			names = append(names, path.Base(name))
		}
	}
	return names
}

// Command returns the first of a list of deny or ask rules for Bash that matches c, however it is spelled. If none
// does, maybe is the first that could, once c's unknown words have their values.
func (l List) Command(c *effects.Command) (match, maybe *Rule) {
	if len(l) == 0 {
		return nil, nil
	}
	s := subjectOf(c)
	matches := func(p *restriction) bool { return s.matches(p) || endsPipeline(c, p.stages) }
	for i := range l {
		r := &l[i]
		if r.bare || slices.ContainsFunc(r.restrictions(), matches) {
			return r, nil
		}
		if maybe == nil && (c.NameUnknown() || slices.ContainsFunc(r.restrictions(), s.mayMatch)) {
			maybe = r
		}
	}
	return nil, maybe
}

// MaybeCommand returns the maybe of Command, and costs little for a command with no unknown word.
func (l List) MaybeCommand(c *effects.Command) *Rule {
	hasHole := func(text string) bool { return strings.Contains(text, program.Hole) }
	if len(l) == 0 || (!c.NameUnknown() && !slices.ContainsFunc(appendWords(nil, c), hasHole)) {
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
	const maxDistance = 32 // this keeps matching linear in the length of the pipeline
	upstream := c.Upstream[max(0, len(c.Upstream)-maxDistance):]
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
	isName := func(word string) bool {
		name := strings.NewReplacer("${HOME}", "", "$HOME", "").Replace(word)
		return !strings.HasPrefix(word, "-") && strings.Trim(name, `./~'"`+star) != ""
	}
	var kept List
	for _, r := range l {
		words := strings.Fields(r.command.starred())
		programAt := slices.IndexFunc(words, isName)
		if programAt >= 0 && slices.ContainsFunc(words[programAt+1:], isName) {
			kept = append(kept, r)
		}
	}
	return kept
}
