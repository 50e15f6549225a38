package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// someNumber is digits that are certain to be there, unlike those that a command may fail to print.
var someNumber = program.Word{Text: program.Hole + "0", Shape: program.Number}

// parameter expands $name and ${name…}.
func (w *walker) parameter(s *state, p *syntax.ParamExp, in quoting) []piece {
	if p.Param == nil {
		w.unseen("an expansion that is not understood", *s)
		return []piece{{Word: program.Unknown(program.Spread)}}
	}
	name := p.Param.Value
	w.mention(" $" + name)
	if _, own := s.vars.value(name); !own && paths.SecretVariable(name) {
		w.doubt("$" + name + " may hold a secret")
	}
	index, _ := p.Index.(*syntax.Word)
	all := name == "@" || name == "*" || (index != nil && (index.Lit() == "@" || index.Lit() == "*"))
	elements := w.elements(s, p, all)
	value := program.Join(elements)
	if len(elements) == 1 {
		value = elements[0]
	}
	w.spend(len(elements)/4 + len(value.Text)/256)
	if s.strict && value.Start() == "" {
		w.lapses++
	}
	if p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		w.mayAbort(*s)
		elements = []program.Word{w.modified(s, p, value, in)}
		if all && !p.Length {
			elements[0] = program.Word{Text: program.Hole + elements[0].Text, Shape: program.Spread}
		}
	} else if all && in != bare && (name == "*" || index != nil && index.Lit() == "*") {
		if elements = []program.Word{value}; s.scalar("IFS").Text != defaultIFS {
			elements[0] = program.Unknown(program.Single)
		}
	}
	pieces := make([]piece, len(elements))
	for i, element := range elements {
		pieces[i] = piece{Word: element, quoted: in != bare, expanded: true, starts: i > 0}
	}
	return pieces
}

// elements returns the parameter's value: all its elements, or the one that is asked for.
func (w *walker) elements(s *state, p *syntax.ParamExp, all bool) []program.Word {
	name := p.Param.Value
	at, err := strconv.Atoi(name)
	switch {
	case name == "*" || name == "@":
		name = "@"
	case err == nil && at > 0:
		name, at = "@", at-1
	case p.Index != nil && !all:
		if index, ok := p.Index.(*syntax.Word); ok && len(index.Lit()) == 1 && numeric(program.Lit(index.Lit())) {
			at = int(index.Lit()[0] - '0')
		} else {
			w.arithmetic(s, p.Index)
			at = -1
		}
	case slices.Contains([]string{"?", "#", "$", "!", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "BASHPID"}, name) && !w.pinned[name]:
		if name == "!" {
			return []program.Word{program.Unknown(program.Number)}
		}
		return []program.Word{someNumber}
	}
	values, tracked := s.vars.value(name)
	switch {
	case all && tracked:
		return openEnded(values)
	case all:
		return []program.Word{program.Unknown(program.Spread)}
	case !tracked || at < 0 || slices.ContainsFunc(values[:min(at+1, len(values))], func(v program.Word) bool { return v.Shape == program.Spread }):
		return []program.Word{program.Unknown(program.Single)}
	case at >= len(values) && len(values) > 0 && values[len(values)-1].Shape == program.Number:
		return []program.Word{program.Unknown(program.Number)} // it may have been several
	case at >= len(values):
		return []program.Word{{}}
	}
	return values[at : at+1]
}

// openEnded returns the words ready for others to follow them. Unknown digits or
// letters at the end may have come to no word, or to several.
func openEnded(words []program.Word) []program.Word {
	last := len(words) - 1
	if last < 0 || !displaces([]piece{{Word: words[last]}}) || words[last].Shape > program.Token {
		return words
	}
	return append(words[:last:last], program.Word{Text: words[last].Text, Shape: program.Spread})
}

// modified applies the operator in ${name…} to value.
func (w *walker) modified(s *state, p *syntax.ParamExp, value program.Word, in quoting) program.Word {
	unknown := program.Unknown(program.Single)
	operand := func(word *syntax.Word) program.Word {
		if word == nil {
			return program.Word{}
		}
		// Here the parser takes a process substitution for text.
		if slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			lit, ok := part.(*syntax.Lit)
			return ok && (strings.Contains(lit.Value, "<(") || strings.Contains(lit.Value, ">("))
		}) {
			w.unseen("a process substitution inside an expansion", *s)
		}
		if in == bare {
			return w.literal(s, word)
		}
		return w.single(w.parts(s, word.Parts, in))
	}
	// ${!name} expands the variable that name holds, subscript and all. ${!name[@]} only lists indices.
	if p.Excl && p.Names == 0 && !strings.HasSuffix(w.script.source(p), "[@]}") {
		if w.doubt("an indirect expansion"); p.Index != nil || !syntax.ValidName(value.Text) {
			w.unseen("an indirect expansion, which can run a command", *s)
		}
	}
	if p.Slice != nil {
		w.arithmetic(s, p.Slice.Offset)
		w.arithmetic(s, p.Slice.Length)
	}
	if p.Repl != nil {
		operand(p.Repl.Orig)
		operand(p.Repl.With)
	}
	if p.Exp == nil {
		if p.Length {
			return someNumber
		}
		return unknown
	}
	// The operand may not be expanded at all, so what it assigns is unsure.
	before := *s
	argument := operand(p.Exp.Word)
	*s = w.join([]state{before, *s})
	certain := value.Start() != "" && !p.Excl
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if certain {
			return value
		}
		fallback := program.Word{Text: program.Hole + argument.Text, Shape: program.Single}
		if numeric(value) && numeric(argument) {
			fallback.Shape = program.Number
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			if p.Excl {
				w.unseen("an indirect assignment", *s)
			}
			if w.assign(s, p.Param.Value, fallback); p.Index != nil {
				s.forget(p.Param.Value)
			}
		}
		return fallback
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if certain {
			return value
		}
		if p.Exp.Op == syntax.ErrorUnsetOrNull {
			return unknown.Plus(program.Lit(p.Param.Value)) // it cannot be empty
		}
	case syntax.OtherParamOps:
		if argument.Text == "P" {
			w.unseen("a prompt expansion, which can run a command", *s)
		}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if value.Known() && !p.Excl && p.Exp.Word != nil && plainPattern(p.Exp.Word.Lit()) && len(value.Text) < 4096 &&
			(ascii(value.Text) || !strings.Contains(p.Exp.Word.Lit(), "?")) { // the locale says what one character is
			return trimmed(value.Text, p.Exp)
		}
	}
	return unknown
}

func plainPattern(text string) bool {
	return text != "" && len(text) < 64 && !strings.ContainsAny(text, `\[~('"`+carriageReturn)
}

// trimmed returns text less the prefix or suffix that an expansion removes.
func trimmed(text string, removal *syntax.Expansion) program.Word {
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.ParamExp{Param: &syntax.Lit{Value: "v"}, Exp: removal}}}
	result, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("v=" + text)}, word)
	if err != nil {
		return program.Unknown(program.Single)
	}
	return program.Lit(result)
}
