package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// testExpr walks the inside of [[ ]].
func (w *walker) testExpr(s *state, expr syntax.TestExpr) {
	switch expr := expr.(type) {
	case *syntax.Word:
		w.expandUnsplit(s, expr)
	case *syntax.ParenTest:
		w.testExpr(s, expr.X)
	case *syntax.UnaryTest:
		w.TestsWritable = w.TestsWritable || expr.Op == syntax.TsWrite
		operand := w.testOperand(s, expr.X)
		if expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar {
			w.variableName(s, operand)
		} else if program.IsFileTest(expr.Op.String()) {
			w.testFile(s, operand)
		}
	case *syntax.BinaryTest:
		w.binaryTest(s, expr)
	default:
		w.unknownCode("a test that is not understood", *s)
	}
}

func (w *walker) binaryTest(s *state, expr *syntax.BinaryTest) {
	left := w.testOperand(s, expr.X)
	pattern, isWord := expr.Y.(*syntax.Word)
	switch {
	case expr.Op == syntax.AndTest || expr.Op == syntax.OrTest:
		before := *s
		w.testExpr(s, expr.Y)
		*s = w.join(before, *s) // the right side may be skipped
	case program.IsFileTest(expr.Op.String()):
		w.testFile(s, left)
		w.testFile(s, w.testOperand(s, expr.Y))
	case strings.HasPrefix(expr.Op.String(), "-"): // -eq, -lt and so on
		w.arithmeticValue(s, left)
		w.arithmeticValue(s, w.testOperand(s, expr.Y))
	case isWord:
		w.expandPattern(s, pattern)
		if expr.Op == syntax.TsReMatch && containsAny(w.script.source(pattern), "<(", ">(") {
			w.unknownCode("a process substitution inside a pattern", *s)
		}
	default:
		w.testExpr(s, expr.Y)
	}
}

// testOperand walks one side of an operator, and returns its value if it is a word.
func (w *walker) testOperand(s *state, operand syntax.TestExpr) program.Word {
	if word, ok := operand.(*syntax.Word); ok {
		return w.expandUnsplit(s, word)
	}
	w.testExpr(s, operand)
	return program.Unknown(program.Single)
}

func (w *walker) testFile(s *state, name program.Word) {
	w.Files = append(w.Files, w.wordFiles(s.dir, name, program.Stat)...)
}
