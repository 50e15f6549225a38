package rules

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// Line returns the first of a list of restricting Bash rules that matches a
// line as a whole, or nil. That takes a bare rule, or one that itself has an
// operator in it, such as Bash(curl * | sh).
func (l List) Line(line string, simple bool) *Rule {
	return l.first(func(r *Rule) bool {
		return r.bare || (!simple && r.command.contains("|&;<>\n") && r.command.matches(strings.Trim(line, blanks)))
	})
}

// Programs returns the names of the programs that a list of Bash rules begin with.
func (l List) Programs() []string {
	var names []string
	for _, r := range l {
		if r.bare {
			continue
		}
		name, _, more := strings.Cut(r.command.literals[0], " ")
		if whole := more || len(r.command.literals) == 1; whole && r.pipeline == nil && name != "" && !strings.ContainsAny(name, "=$'\"") {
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
	forms := formsOf(c)
	for i := range l {
		r := &l[i]
		if r.bare || (r.command.anchored() && c.Source != "" && r.command.matches(c.Source)) {
			return r, nil
		}
		if len(r.pipeline) > 0 && len(c.Upstream) > 0 && endsPipeline(c, r.pipeline) {
			return r, nil
		}
		for _, f := range forms {
			if f.matches(r.command) {
				return r, nil
			}
			if maybe == nil && (c.Hidden() || f.mayMatch(r.command)) {
				maybe = r
			}
		}
	}
	return nil, maybe
}

// Possible returns the maybe of Command, and costs little for a command with no unknown word.
func (l List) Possible(c *effects.Command) *Rule {
	if len(l) == 0 || (!c.Hidden() && commandTexts(c, func(text string) bool { return !strings.Contains(text, program.Hole) })) {
		return nil
	}
	_, maybe := l.Command(c)
	return maybe
}

// endsPipeline reports whether c is the last of the stages, and each of the others is somewhere before it.
func endsPipeline(c *effects.Command, stages []commandPattern) bool {
	var is func(*effects.Command, commandPattern) bool
	is = func(c *effects.Command, stage commandPattern) bool {
		return slices.ContainsFunc(formsOf(c), func(f form) bool { return f.matches(stage) }) ||
			slices.ContainsFunc(c.Launched, func(inner *effects.Command) bool { return is(inner, stage) })
	}
	const reach = 32 // so that a long pipeline costs no more than a short one
	last, upstream := len(stages)-1, c.Upstream[max(0, len(c.Upstream)-reach):]
	return is(c, stages[last]) && !slices.ContainsFunc(stages[:last], func(stage commandPattern) bool {
		return !slices.ContainsFunc(upstream, func(before *effects.Command) bool { return is(before, stage) })
	})
}

// A form is one spelling of a command.
type form struct {
	// words has each argument that is only data blanked out.
	words []string
	// whole is the text with the data, and code the text without.
	whole, code string
}

func formsOf(c *effects.Command) []form {
	spellings := append([][]program.Word{c.Words}, c.Spellings...)
	if name := strings.ToLower(path.Base(c.Words[0].Text)); name != c.Words[0].Text && c.Words[0].Known() {
		spellings = append(spellings, slices.Concat([]program.Word{program.Lit(name)}, c.Words[1:]))
	}
	if len(c.Assigned) > 0 {
		spellings = append(spellings, slices.Concat(c.Assigned, c.Words))
	}
	var forms []form
	for _, spelling := range spellings {
		f := form{whole: program.Join(spelling).Text, words: make([]string, len(spelling))}
		if slices.ContainsFunc(forms, func(other form) bool { return other.whole == f.whole }) {
			continue
		}
		for i, word := range spelling {
			// A spelling keeps the end of the command, so the two line up from there.
			f.words[i] = word.Text
			if at := len(c.Words) - len(spelling) + i; at > 0 && c.Words[at] == word {
				if f.words[i] = program.Blank; at < len(c.Blanked) {
					f.words[i] = c.Blanked[at].Text
				}
			}
		}
		f.code = strings.Join(f.words, " ")
		forms = append(forms, f)
	}
	return forms
}

// matches lets a pattern see data only where the pattern spells out all that comes before it.
func (f form) matches(p commandPattern) bool {
	if p.anchored() {
		return p.matches(f.whole) || f.reordered(p, false)
	}
	return p.matches(f.code)
}

func (f form) mayMatch(p commandPattern) bool {
	start, _, unknown := strings.Cut(f.code, program.Hole)
	return unknown && (p.mayMatch(start) || f.reordered(p, true))
}

// reordered reports whether the command has the options of a prefix rule in any
// order and place, so that Bash(rm -rf:*) is also "rm x -f -r". With lenient,
// the options are taken to be there.
func (f form) reordered(p commandPattern, lenient bool) bool {
	if !p.prefix || len(p.literals) > 1 || !strings.HasPrefix(p.literals[0], f.words[0]) {
		return false
	}
	if rest := p.literals[0][len(f.words[0]):]; !strings.HasPrefix(rest, " ") || !strings.Contains(p.literals[0], " -") {
		return false
	}
	wantOperands, wantOptions := sortWords(strings.Fields(p.literals[0]))
	operands, options := sortWords(f.words)
	if len(operands) < len(wantOperands) || !slices.Equal(operands[:len(wantOperands)], wantOperands) {
		return false
	}
	return lenient || !slices.ContainsFunc(wantOptions, func(option string) bool { return !slices.Contains(options, option) })
}

// sortWords separates operands from options, and takes short bundles apart. A
// longer word after one dash, such as -delete, is an option by itself.
func sortWords(words []string) (operands, options []string) {
	const longestBundle = 4
	for _, word := range words {
		switch {
		case len(word) < 2 || word[0] != '-':
			operands = append(operands, word)
		case word[1] == '-' || len(word) > 1+longestBundle:
			name, _, _ := strings.Cut(word, "=")
			options = append(options, word, name)
		default:
			for _, letter := range word[1:] {
				options = append(options, "-"+string(letter))
			}
		}
	}
	return operands, options
}
