package rules

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// A subject is a command in all the forms that deny and ask rules are tried on.
type subject struct {
	forms []*form
	// sources are its text as written, with and without quotes.
	sources []string
	// hasData is set when some of its words are free text, such as a commit message.
	hasData bool
	// mentions each hold the command followed by one of its variables or redirections.
	mentions []string
	// relative is the subject with relative paths into the workspace. It is filled in when it is first needed.
	relative *subject
}

// A form is one spelling of a command.
type form struct {
	words []program.Word
	// whole is the words joined by spaces. code is the same with program.Blank for each word of free text.
	whole, code string
	// canonical is filled in when it is first needed.
	canonical []program.Canonical
}

func subjectOf(c *effects.Command) *subject {
	s := &subject{forms: formsOf(c), hasData: !slices.Equal(c.Words, c.Blanked)}
	if c.Source != "" {
		s.sources = slices.Compact([]string{c.Source, unquoted(c.Source)})
	}
	// The mentions are tried together, and only the last few alone, which keeps matching linear.
	const few = 8
	code := s.forms[0].code
	if len(c.Mentions) > 1 {
		s.mentions = append(s.mentions, code+strings.Join(c.Mentions, ""))
	}
	for _, mention := range c.Mentions[max(0, len(c.Mentions)-few):] {
		s.mentions = append(s.mentions, code+mention)
	}
	return s
}

// formsOf returns c as it is, in its other spellings, by its program's base name, and with its variables in front.
func formsOf(c *effects.Command) []*form {
	spellings := append([][]program.Word{c.Words}, c.Spellings...)
	if name := strings.ToLower(path.Base(c.Words[0].Text)); name != c.Words[0].Text && c.Words[0].Known() {
		spellings = append(spellings, slices.Concat([]program.Word{program.Lit(name)}, c.Words[1:]))
	}
	if len(c.Assigned) > 0 {
		spellings = append(spellings, slices.Concat(c.Assigned, c.Words))
	}
	var forms []*form
	for _, spelling := range spellings {
		whole := program.Join(spelling).Text
		if !slices.ContainsFunc(forms, func(other *form) bool { return other.whole == whole }) {
			forms = append(forms, &form{words: spelling, whole: whole, code: codeOf(c, spelling)})
		}
	}
	return forms
}

// codeOf returns a spelling of c with program.Blank for each word of free text.
func codeOf(c *effects.Command, spelling []program.Word) string {
	texts := make([]string, len(spelling))
	for i, word := range spelling {
		// A spelling keeps the end of the command, so the two line up from there.
		at := len(c.Words) - len(spelling) + i
		switch {
		case at <= 0 || c.Words[at] != word:
			texts[i] = word.Text
		case at < len(c.Blanked):
			texts[i] = c.Blanked[at].Text
		default:
			texts[i] = program.Blank
		}
	}
	return strings.Join(texts, " ")
}

// rewritten returns a copy of the subject with each of its texts passed through rewrite.
func (s *subject) rewritten(rewrite func(string) string) *subject {
	changed := &subject{hasData: s.hasData}
	for _, source := range s.sources {
		changed.sources = append(changed.sources, rewrite(source))
	}
	for _, mention := range s.mentions {
		changed.mentions = append(changed.mentions, rewrite(mention))
	}
	for _, f := range s.forms {
		words := slices.Clone(f.words)
		for i := range words {
			words[i].Text = rewrite(words[i].Text)
		}
		changed.forms = append(changed.forms, &form{words: words, whole: rewrite(f.whole), code: rewrite(f.code)})
	}
	return changed
}

// matches reports whether the command matches one variant of a rule.
func (s *subject) matches(p *restriction) bool {
	if p.workspace != "" {
		if s.relative == nil {
			s.relative = s.rewritten(p.relative)
		}
		s = s.relative
	}
	// Free text is matched only by what comes before the first wildcard. So Bash(*rm -rf*) does not match a commit
	// message that mentions it.
	if (p.anchored() || !s.hasData) && slices.ContainsFunc(s.sources, p.matches) {
		return true
	}
	if slices.ContainsFunc(s.mentions, p.matches) {
		return true
	}
	return slices.ContainsFunc(s.forms, func(f *form) bool {
		matchesText := p.matches(f.code) || (p.anchored() && p.matches(f.whole))
		return matchesText || f.inCanonicalForm(p, canonicalPattern.matches)
	})
}

// mayMatch reports whether the command could match, once its unknown words have their values.
func (s *subject) mayMatch(p *restriction) bool {
	return slices.ContainsFunc(s.forms, func(f *form) bool {
		start, _, unknown := strings.Cut(f.code, program.Hole)
		return unknown && (p.mayMatch(start) || f.inCanonicalForm(p, canonicalPattern.mayMatch))
	})
}

func (f *form) inCanonicalForm(p *restriction, test matchFunc) bool {
	// Most rules are about another program, and that is cheap to see.
	name, start := f.words[0].Text, p.literals[0]
	if !strings.HasPrefix(start, name) && !strings.HasPrefix(name, start) {
		return false
	}
	return len(p.canonical()) > 0 && anyMatches(p.canonical(), f.canonicalForms(), test)
}

func (f *form) canonicalForms() []program.Canonical {
	if f.canonical == nil && f.words[0].Known() {
		f.canonical = program.Canonicalize(f.words)
	}
	return f.canonical
}
