package rules

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/effects/program"
	"loopsh/internal/lazy"
)

// A canonicalPattern is a Bash rule in the form that program.Canonicalize gives the command that it describes. It
// matches whatever the order, bundling and names of the options.
type canonicalPattern struct {
	// words matches the program, its subcommands and its operands, joined by spaces.
	words   commandPattern
	options []program.Option
	// moreOptions is set when a wildcard stands for any further options.
	moreOptions bool
	// matchesData is set when the rule spells out an operand that is free text, as Bash(grep *secret*) does.
	matchesData bool
	// inner are the patterns for the command that a wrapper or a runner is given.
	inner []canonicalPattern
}

// starBeforeOption finds a wildcard that is joined to a long option, as in "git push*--force".
var starBeforeOption = lazy.Regexp(" ?" + star + "--")

// canonicalPatternsOf returns the canonical forms of a pattern, or nil if it does not read as one command.
func canonicalPatternsOf(p commandPattern) []canonicalPattern {
	text := starBeforeOption().ReplaceAllString(p.starred(), " "+star+" --")
	text = strings.TrimPrefix(text, " ")
	if rest, leading := strings.CutPrefix(text, star); leading {
		switch {
		case !strings.HasPrefix(rest, " ") && strings.Contains(rest, " "):
			text = rest // the star may stand for nothing
		case !strings.Contains(rest, " -"):
			return nil // with neither a program nor an option, there is nothing to canonicalize
		}
	}
	var words []program.Word
	for _, word := range splitUnquoted(text, ' ') {
		if !strings.ContainsAny(word, `'"`) && strings.ContainsAny(word, "|&;<>\n") {
			return nil
		}
		if word != "" {
			words = append(words, program.Lit(quotes.Replace(word)))
		}
	}
	if len(words) == 0 {
		return nil
	}
	// A final "-rf*" means the options -r and -f, and any others.
	last := &words[len(words)-1]
	bundle, starred := strings.CutSuffix(last.Text, star)
	if starred && isBundle(bundle) {
		last.Text = bundle
	}
	return patternsForWords(words, p.prefix || starred)
}

func isBundle(word string) bool {
	letters, dashed := strings.CutPrefix(word, "-")
	return dashed && letters != "" && strings.TrimFunc(letters, unicode.IsLetter) == ""
}

// patternsForWords returns the patterns for a rule's words. With open, more words may follow them.
func patternsForWords(words []program.Word, open bool) []canonicalPattern {
	hasWildcard := strings.Contains(program.Join(words).Text, star)
	spellsOutData := func(word program.Argument) bool { return word.Data && word.Text != star }
	// Bash(rm -rf) and Bash(git reset --hard) are meant for whatever operands follow.
	lacksOperands := strings.HasPrefix(words[len(words)-1].Text, "-")
	var patterns []canonicalPattern
	for _, form := range program.Canonicalize(words) {
		p := canonicalPattern{options: form.Options, moreOptions: open || (hasWildcard && len(form.Options) > 0)}
		p.matchesData = slices.ContainsFunc(form.Words, spellsOutData)
		text, anyMore := strings.CutSuffix(joinArguments(form.Words, true), " "+star)
		p.words = fromStarred(text)
		p.words.prefix = open || anyMore || lacksOperands
		if len(form.Command) > 0 {
			p.inner = patternsForWords(form.Command, open)
			p.moreOptions = true
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// joinArguments joins words with spaces. Without withData, each word of free text becomes program.Blank.
func joinArguments(words []program.Argument, withData bool) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
		if word.Data && !withData {
			texts[i] = program.Blank
		}
	}
	return strings.Join(texts, " ")
}

// A matchFunc is canonicalPattern.matches or canonicalPattern.mayMatch.
type matchFunc func(canonicalPattern, program.Canonical) bool

// anyMatches reports whether one of the patterns passes the test on one of the forms.
func anyMatches(patterns []canonicalPattern, forms []program.Canonical, test matchFunc) bool {
	for _, p := range patterns {
		for _, form := range forms {
			if test(p, form) {
				return true
			}
		}
	}
	return false
}

func (p canonicalPattern) matches(form program.Canonical) bool {
	if !p.matchesWords(form) || !p.matchesOptions(form) {
		return false
	}
	if p.inner == nil {
		return len(form.Command) == 0 || p.words.prefix
	}
	if len(form.Command) == 0 || !form.Command[0].Known() {
		return false
	}
	forms := program.Canonicalize(form.Command)
	if name := path.Base(form.Command[0].Text); name != form.Command[0].Text {
		byName := append([]program.Word{program.Lit(name)}, form.Command[1:]...)
		forms = append(forms, program.Canonicalize(byName)...)
	}
	return anyMatches(p.inner, forms, canonicalPattern.matches)
}

// matchesWords also tries each of several files alone, so that Bash(rm -rf .git) matches "rm -rf dist .git".
func (p canonicalPattern) matchesWords(form program.Canonical) bool {
	if p.words.matches(joinArguments(form.Words, p.matchesData)) {
		return true
	}
	const longestStart = 256 // the start is copied for each file, so this keeps matching linear
	first := len(form.Words) - form.Files
	start := joinArguments(form.Words[:first], p.matchesData)
	if form.Files < 2 || len(start) > longestStart {
		return false
	}
	return slices.ContainsFunc(form.Words[first:], func(file program.Argument) bool {
		return p.words.matches(start + " " + file.Text)
	})
}

// mayMatch reports whether a command with an unknown word could match, once that word has its value.
func (p canonicalPattern) mayMatch(form program.Canonical) bool {
	text := joinArguments(form.Words, false)
	start, _, unknown := strings.Cut(text, program.Hole)
	if unknown && p.words.mayMatch(start) {
		return true
	}
	// The unknown word may be any of the options.
	return len(p.options) > 0 && p.words.matches(text)
}

// matchesOptions reports whether the command has all of the pattern's options, and no other that rules a match out.
func (p canonicalPattern) matchesOptions(form program.Canonical) bool {
	given := form.Options
	for _, wanted := range p.options {
		if !slices.ContainsFunc(given, func(o program.Option) bool { return p.matchesOption(wanted, o) }) {
			return false
		}
	}
	// Bash(cat .env) is about the file, whatever the options.
	onlyFiles := form.Files > 0 && form.Files == len(form.Words)-1
	if p.moreOptions || onlyFiles {
		return true
	}
	for _, o := range given {
		named := slices.ContainsFunc(p.options, func(wanted program.Option) bool { return p.matchesOption(wanted, o) })
		if !named && p.isRuledOutBy(o) {
			return false
		}
	}
	return true
}

// incidentalOptions are options that leave a command doing the same thing, or more of it.
var incidentalOptions = []string{
	"--", "--force", "--force-with-lease", "--no-verify", "--quiet", "--set-upstream", "--verbose", "--yes",
}

// isRuledOutBy reports whether an option that a rule without wildcards does not name keeps it from matching.
// A rule that names an option is about that option, so only a dry run or a call for help escapes it.
func (p canonicalPattern) isRuledOutBy(o program.Option) bool {
	if len(p.options) > 0 {
		return o.Is("--dry-run") || o.Is("--help")
	}
	return !o.Global && !slices.ContainsFunc(incidentalOptions, o.Is)
}

// matchesOption compares the values even if they are free text, since the rule names the option.
func (p canonicalPattern) matchesOption(wanted, given program.Option) bool {
	anyValue := wanted.Value == "" && p.moreOptions
	return sameOption(wanted, given) && (anyValue || starredMatches(wanted.Value, given.Value))
}

func sameOption(wanted, given program.Option) bool {
	for _, pattern := range wanted.Names {
		if slices.ContainsFunc(given.Names, func(name string) bool { return starredMatches(pattern, name) }) {
			return true
		}
	}
	return false
}

// names reports whether the pattern spells out an option. A wildcard such as "--*" or "--f*" does not.
func (p canonicalPattern) names(option program.Option) bool {
	const shortestStart = len("--force")
	spellsOut := func(wanted program.Option) bool {
		start, _, wild := strings.Cut(wanted.Names[0], star)
		return sameOption(wanted, option) && (!wild || len(start) >= shortestStart || option.Is(start))
	}
	if slices.ContainsFunc(p.options, spellsOut) {
		return true
	}
	return len(p.inner) > 0 && p.inner[0].names(option)
}
