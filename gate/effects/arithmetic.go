package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// numeric reports whether a word is digits, or nothing.
func numeric(word program.Word) bool {
	return word.Shape <= program.Number && strings.Trim(strings.TrimPrefix(word.Text, "-"), "0123456789"+program.Hole) == ""
}

// eitherNumber returns a word that stands for both of two numeric ones.
func eitherNumber(a, b program.Word) program.Word {
	if a.Guess() != "" && b.Guess() != "" {
		return someNumber
	}
	return program.Unknown(program.Number)
}

// arithmetic walks an expression whose assignments are not certain to last: it
// may fail half way, be skipped, or be expanded in another process.
func (w *walker) arithmetic(s *state, expr syntax.ArithmExpr) {
	before := *s
	w.term(s, expr)
	*s = w.join([]state{before, *s})
}

// calculate walks an expression that is a command of its own.
func (w *walker) calculate(s *state, expr syntax.ArithmExpr) {
	if w.initializes(expr) {
		w.term(s, expr)
	} else {
		w.arithmetic(s, expr)
	}
}

// initializes reports whether an expression only gives variables decimal constants, and so cannot fail.
func (w *walker) initializes(expr syntax.ArithmExpr) bool {
	binary, ok := expr.(*syntax.BinaryArithm)
	if !ok || binary.Op == syntax.Comma {
		return ok && w.initializes(binary.X) && w.initializes(binary.Y)
	}
	name, named := binary.X.(*syntax.Word)
	value, plain := binary.Y.(*syntax.Word)
	if binary.Op != syntax.Assgn || !named || !plain || !w.assignable(name.Lit()) {
		return false
	}
	n, err := strconv.Atoi(value.Lit())
	return err == nil && strconv.Itoa(n) == value.Lit()
}

// let walks what the parser takes for arithmetic and bash for an ordinary
// command, in which "1>2" writes a file and "2*3" is a pattern.
func (w *walker) let(s state, clause *syntax.LetClause) flow {
	text := w.script.source(clause)
	if s.functions.function("let") == nil && !w.disputed["let"] && !strings.ContainsAny(text, "<>&|()*?[{~#\\") {
		for _, expr := range clause.Exprs {
			w.calculate(&s, expr)
		}
		return either(s)
	}
	if again, err := parse(`\` + text); err != nil || !again.simple() {
		w.giveUp(errAmbiguous)
	}
	return w.evaluate(program.Lit(`\`+text), s)
}

// term walks a part of an expression. bash evaluates a variable's value as an
// expression in turn, and runs the substitutions in a subscript there, so any
// operand that is not certain to be a number is unseen code.
func (w *walker) term(s *state, expr syntax.ArithmExpr) {
	if expr == nil || !w.spend(1) {
		return
	}
	w.mayAbort(*s)
	switch expr := expr.(type) {
	case *syntax.ParenArithm:
		w.term(s, expr.X)
	case *syntax.UnaryArithm:
		if w.term(s, expr.X); expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			w.count(s, expr.X)
		}
	case *syntax.BinaryArithm:
		w.operations(s, expr)
	case *syntax.Word:
		w.operand(s, w.single(w.parts(s, expr.Parts, doubleQuoted)))
	default:
		w.unseen("arithmetic that is not understood", *s)
	}
}

// operations walks a chain of binary operators. Its tree leans left, as deep as it is long.
func (w *walker) operations(s *state, last *syntax.BinaryArithm) {
	var chain []*syntax.BinaryArithm
	for link := last; link != nil; link, _ = link.X.(*syntax.BinaryArithm) {
		chain = append(chain, link)
	}
	before, first := *s, chain[len(chain)-1]
	if target, ok := first.X.(*syntax.Word); !ok || first.Op != syntax.Assgn || target.Lit() == "" {
		w.term(s, first.X)
	}
	for _, link := range slices.Backward(chain) {
		w.term(s, link.Y)
		switch op := link.Op.String(); op {
		case "&&", "||", "?", ":":
			*s = w.join([]state{before, *s}) // one side may be skipped
		case "==", "!=", "<=", ">=":
		default:
			if strings.HasSuffix(op, "=") {
				w.count(s, link.X)
			}
		}
	}
}

// operand checks a value that bash will evaluate as arithmetic.
func (w *walker) operand(s *state, value program.Word) {
	if syntax.ValidName(value.Text) {
		value = w.elements(s, &syntax.ParamExp{Param: &syntax.Lit{Value: value.Text}}, false)[0]
	}
	based := value.Known() && value.Text != "" && numeric(program.Lit(value.Text[:1])) && syntax.ValidName("_"+strings.Replace(value.Text, "#", "", 1))
	if !numeric(value) && !based {
		w.unseen("arithmetic on a value that can run a command", *s)
		if _, code, ok := strings.Cut(value.Text, "["); ok && value.Known() {
			w.subshell(func() { w.evaluate(program.Lit(": "+code), *s) })
		}
	}
}

// count notes that an expression assigns a number to target.
func (w *walker) count(s *state, target syntax.ArithmExpr) {
	word, ok := target.(*syntax.Word)
	if ok && syntax.ValidName(word.Lit()) {
		w.assign(s, word.Lit(), someNumber)
		return
	}
	if ok && len(word.Parts) == 1 {
		if element, ok := word.Parts[0].(*syntax.ParamExp); ok && element.Param != nil && !element.Dollar.IsValid() {
			w.overwrite(s, program.Lit(element.Param.Value))
			return
		}
	}
	w.unseen("an assignment to a variable of unknown name", *s)
}

// test walks the inside of [[ ]].
func (w *walker) test(s *state, expr syntax.TestExpr) {
	value := func(operand syntax.TestExpr) program.Word {
		if word, ok := operand.(*syntax.Word); ok {
			return w.literal(s, word)
		}
		w.test(s, operand)
		return program.Unknown(program.Single)
	}
	stat := func(word program.Word) {
		w.Files = append(w.Files, w.resolve(s.dir, program.Operand{Word: word, Access: program.Stat})...)
	}
	switch expr := expr.(type) {
	case *syntax.Word:
		value(expr)
	case *syntax.ParenTest:
		w.test(s, expr.X)
	case *syntax.UnaryTest:
		w.TestsWritable = w.TestsWritable || expr.Op == syntax.TsWrite
		switch operand := value(expr.X); {
		case expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar:
			w.variableName(s, operand)
		case program.FileTest(expr.Op.String()):
			stat(operand)
		}
	case *syntax.BinaryTest:
		left := value(expr.X)
		switch right, _ := expr.Y.(*syntax.Word); {
		case expr.Op == syntax.AndTest || expr.Op == syntax.OrTest:
			before := *s
			w.test(s, expr.Y)
			*s = w.join([]state{before, *s})
		case program.FileTest(expr.Op.String()):
			stat(left)
			stat(value(expr.Y))
		case strings.HasPrefix(expr.Op.String(), "-"):
			w.operand(s, left)
			w.operand(s, value(expr.Y))
		case right != nil:
			w.pattern(s, right)
			if text := w.script.source(right); expr.Op == syntax.TsReMatch && (strings.Contains(text, "<(") || strings.Contains(text, ">(")) {
				w.unseen("a process substitution inside a pattern", *s)
			}
		default:
			w.test(s, expr.Y)
		}
	default:
		w.unseen("a test that is not understood", *s)
	}
}
