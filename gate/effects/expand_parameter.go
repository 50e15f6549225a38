package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/secrets"
)

// expandParameter expands $name and ${name…}.
func (w *walker) expandParameter(s *state, p *syntax.ParamExp, in quoting) []piece {
	if p.Param == nil {
		w.unknownCode("an expansion that is not understood", *s)
		return []piece{{Word: program.Unknown(program.Spread)}}
	}
	name := p.Param.Value
	w.mentionVariable(name)
	if _, tracked := s.vars.value(name); !tracked && secrets.Name(name) {
		w.doubt("$" + name + " may hold a secret")
	}
	elements := w.parameterValues(s, name, p.Index)
	value := program.Join(elements)
	if len(elements) == 1 {
		value = elements[0]
	}
	w.spend(len(elements)/4 + len(value.Text)/256)
	if s.nounset && value.Start() == "" {
		w.expansionRisks++
	}
	hasOperator := p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Exp != nil
	joinsElements := in != unquoted && (name == "*" || arithmeticLiteral(p.Index) == "*")
	switch {
	case hasOperator:
		w.mayAbort(*s)
		value = w.applyOperator(s, p, value, in)
		if allElements(name, p.Index) && !p.Length {
			value = program.Word{Text: program.Hole + value.Text, Shape: program.Spread}
		}
		elements = []program.Word{value}
	case joinsElements:
		if s.scalar("IFS").Text != defaultIFS {
			value = program.Unknown(program.Single)
		}
		elements = []program.Word{value}
	}
	pieces := make([]piece, len(elements))
	for i, element := range elements {
		pieces[i] = piece{Word: element, quoted: in != unquoted, expanded: true, startsField: i > 0}
	}
	return pieces
}

// allElements reports whether an expansion is of a whole list, as $@ and ${a[*]} are.
func allElements(name string, index syntax.ArithmExpr) bool {
	subscript := arithmeticLiteral(index)
	return name == "@" || name == "*" || subscript == "@" || subscript == "*"
}

// numericParameters always hold a number, unless the line has unset them.
var numericParameters = []string{"?", "#", "$", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "BASHPID"}

// parameterValues returns all the elements of a parameter, or the one that is asked for. index may be nil.
func (w *walker) parameterValues(s *state, name string, index syntax.ArithmExpr) []program.Word {
	all := allElements(name, index)
	at := 0 // -1 if it is unknown
	position, err := strconv.Atoi(name)
	switch {
	case name == "*" || name == "@":
		name = "@"
	case err == nil && position > 0:
		name = "@"
		at = position - 1
	case index != nil && !all:
		if digit := arithmeticLiteral(index); len(digit) == 1 && isNumeric(program.Lit(digit)) {
			at = int(digit[0] - '0')
		} else {
			w.arithmetic(s, index)
			at = -1
		}
	case name == "!": // it is empty until there is a background job
		return []program.Word{program.Unknown(program.Number)}
	case slices.Contains(numericParameters, name) && !w.untracked[name]:
		return []program.Word{someNumber}
	}
	values, tracked := s.vars.value(name)
	switch {
	case all && tracked:
		return widenLast(values)
	case all:
		return []program.Word{program.Unknown(program.Spread)}
	case !tracked || at < 0 || slices.ContainsFunc(values[:min(at+1, len(values))], isSpread):
		return []program.Word{program.Unknown(program.Single)}
	case at >= len(values) && len(values) > 0 && values[len(values)-1].Shape == program.Number:
		return []program.Word{program.Unknown(program.Number)} // the last may have been several
	case at >= len(values):
		return []program.Word{{}}
	}
	return values[at : at+1]
}

// widenLast prepares words for others to follow them. If the last is unknown digits or
// letters that may have been no word, or several, it becomes a Spread.
func widenLast(words []program.Word) []program.Word {
	last := len(words) - 1
	if last < 0 || !mayShiftArgs([]piece{{Word: words[last]}}) || words[last].Shape > program.Token {
		return words
	}
	return append(words[:last:last], program.Word{Text: words[last].Text, Shape: program.Spread})
}

// applyOperator returns what the operator in ${name…} makes of value.
func (w *walker) applyOperator(s *state, p *syntax.ParamExp, value program.Word, in quoting) program.Word {
	// ${!name} expands the variable that name holds, subscript and all. ${!name[@]} only lists indices.
	if p.Excl && p.Names == 0 && !strings.HasSuffix(w.script.source(p), "[@]}") {
		w.doubt("an indirect expansion")
		if p.Index != nil || !syntax.ValidName(value.Text) {
			w.unknownCode("an indirect expansion, which can run a command", *s)
		}
	}
	if p.Slice != nil {
		w.arithmetic(s, p.Slice.Offset)
		w.arithmetic(s, p.Slice.Length)
	}
	if p.Repl != nil {
		w.expandOperand(s, p.Repl.Orig, in)
		w.expandOperand(s, p.Repl.With, in)
	}
	switch {
	case p.Exp != nil:
		return w.applyWordOperator(s, p, value, in)
	case p.Length:
		return someNumber
	}
	return program.Unknown(program.Single)
}

// expandOperand expands a word inside ${name…}, which may be nil.
func (w *walker) expandOperand(s *state, word *syntax.Word, in quoting) program.Word {
	if word == nil {
		return program.Word{}
	}
	// Here the parser takes a process substitution for text.
	substitutes := slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && containsAny(lit.Value, "<(", ">(")
	})
	if substitutes {
		w.unknownCode("a process substitution inside an expansion", *s)
	}
	if in == unquoted {
		return w.expandUnsplit(s, word)
	}
	return joinPieces(w.expandParts(s, word.Parts, in))
}

// applyWordOperator is applyOperator for those that take one word, such as ${name:-word} and ${name%word}.
func (w *walker) applyWordOperator(s *state, p *syntax.ParamExp, value program.Word, in quoting) program.Word {
	before := *s
	operand := w.expandOperand(s, p.Exp.Word, in)
	*s = w.join(before, *s) // bash may not expand it at all

	unknown := program.Unknown(program.Single)
	nonEmpty := value.Start() != "" && !p.Excl
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if nonEmpty {
			return value
		}
		fallback := program.Word{Text: program.Hole + operand.Text, Shape: program.Single}
		if isNumeric(value) && isNumeric(operand) {
			fallback.Shape = program.Number
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			if p.Excl {
				w.unknownCode("an indirect assignment", *s)
			}
			w.assign(s, p.Param.Value, fallback)
			if p.Index != nil {
				s.forget(p.Param.Value)
			}
		}
		return fallback
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if nonEmpty {
			return value
		}
		if p.Exp.Op == syntax.ErrorUnsetOrNull {
			return unknown.Plus(program.Lit(p.Param.Value)) // it cannot be empty, so neither is the guess
		}
	case syntax.OtherParamOps:
		if operand.Text == "P" {
			w.unknownCode("a prompt expansion, which can run a command", *s)
		}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if !p.Excl && p.Exp.Word != nil && canTrim(value, p.Exp.Word.Lit()) {
			return trimmed(value.Text, p.Exp)
		}
	}
	return unknown
}

// canTrim reports whether the library removes a pattern from value just as bash does, and quickly.
func canTrim(value program.Word, pattern string) bool {
	plain := pattern != "" && len(pattern) < 64 && !strings.ContainsAny(pattern, `\[~('"`+crPlaceholder)
	if !plain || !value.Known() || len(value.Text) >= 4096 {
		return false
	}
	return isASCII(value.Text) || !strings.Contains(pattern, "?") // the locale says what one character is
}

// trimmed returns text without the prefix or suffix that an expansion removes.
func trimmed(text string, removal *syntax.Expansion) program.Word {
	expansion := &syntax.ParamExp{Param: &syntax.Lit{Value: "v"}, Exp: removal}
	config := &expand.Config{Env: expand.ListEnviron("v=" + text)}
	result, err := expand.Literal(config, &syntax.Word{Parts: []syntax.WordPart{expansion}})
	if err != nil {
		return program.Unknown(program.Single)
	}
	return program.Lit(result)
}
