package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// arithmetic walks an expression whose assignments are not certain to last: it
// may fail half way, be skipped, or be expanded in another process.
func (w *walker) arithmetic(s *state, expr syntax.ArithmExpr) {
	before := *s
	w.arithmeticExpr(s, expr)
	*s = w.join(before, *s)
}

// arithmeticCommand walks an expression that is a command of its own, as in (( )).
func (w *walker) arithmeticCommand(s *state, expr syntax.ArithmExpr) {
	if w.onlyAssignsConstants(expr) {
		w.arithmeticExpr(s, expr)
	} else {
		w.arithmetic(s, expr)
	}
}

// onlyAssignsConstants reports whether an expression only gives variables decimal constants, and so cannot fail.
func (w *walker) onlyAssignsConstants(expr syntax.ArithmExpr) bool {
	binary, ok := expr.(*syntax.BinaryArithm)
	if !ok {
		return false
	}
	if binary.Op == syntax.Comma {
		return w.onlyAssignsConstants(binary.X) && w.onlyAssignsConstants(binary.Y)
	}
	value := arithmeticLiteral(binary.Y)
	n, err := strconv.Atoi(value)
	decimal := err == nil && strconv.Itoa(n) == value
	return binary.Op == syntax.Assgn && decimal && w.assignable(arithmeticLiteral(binary.X))
}

// arithmeticLiteral returns the text of an expression that is a plain name or number, or else "".
func arithmeticLiteral(expr syntax.ArithmExpr) string {
	if word, ok := expr.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

// let walks what the parser takes for arithmetic and bash for an ordinary
// command, in which "1>2" writes a file and "2*3" is a pattern.
func (w *walker) let(s state, clause *syntax.LetClause) flow {
	text := w.script.source(clause)
	isBuiltin := s.functions.function("let") == nil && !w.maybeFunctions["let"]
	if isBuiltin && !strings.ContainsAny(text, `<>&|()*?[{~#\`) {
		for _, expr := range clause.Exprs {
			w.arithmeticCommand(&s, expr)
		}
		return anyStatus(s)
	}
	asCommand := `\` + text // the parser takes "\let" for any other name
	if again, err := parse(asCommand); err != nil || !again.simple() {
		w.giveUp(errAmbiguous)
	}
	return w.eval(program.Lit(asCommand), s)
}

// arithmeticExpr walks an expression, and takes its assignments as certain.
func (w *walker) arithmeticExpr(s *state, expr syntax.ArithmExpr) {
	if expr == nil || !w.spend(1) {
		return
	}
	w.mayAbort(*s)
	switch expr := expr.(type) {
	case *syntax.ParenArithm:
		w.arithmeticExpr(s, expr.X)
	case *syntax.UnaryArithm:
		w.arithmeticExpr(s, expr.X)
		if expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			w.assignNumber(s, expr.X)
		}
	case *syntax.BinaryArithm:
		w.binaryChain(s, expr)
	case *syntax.Word:
		w.arithmeticValue(s, joinPieces(w.expandParts(s, expr.Parts, doubleQuoted)))
	default:
		w.unknownCode("arithmetic that is not understood", *s)
	}
}

// binaryChain walks a chain of binary operators. It does not recurse, since the tree is as deep as the chain is long.
func (w *walker) binaryChain(s *state, last *syntax.BinaryArithm) {
	var chain []*syntax.BinaryArithm
	for link := last; link != nil; link, _ = link.X.(*syntax.BinaryArithm) {
		chain = append(chain, link)
	}
	before := *s
	first := chain[len(chain)-1]
	if first.Op != syntax.Assgn || arithmeticLiteral(first.X) == "" { // "x = 1" does not evaluate x
		w.arithmeticExpr(s, first.X)
	}
	for _, link := range slices.Backward(chain) {
		w.arithmeticExpr(s, link.Y)
		switch op := link.Op.String(); op {
		case "&&", "||", "?", ":":
			*s = w.join(before, *s) // one side may be skipped
		case "==", "!=", "<=", ">=":
		default:
			if strings.HasSuffix(op, "=") {
				w.assignNumber(s, link.X)
			}
		}
	}
}

// arithmeticValue checks a value that bash will evaluate as arithmetic. bash evaluates a variable's value as an
// expression in turn, and runs the substitutions in a subscript there, as in "a[$(cmd)]". So any value that is
// not certain to be a number is unknown code.
func (w *walker) arithmeticValue(s *state, value program.Word) {
	if syntax.ValidName(value.Text) {
		value = w.parameterValues(s, value.Text, nil)[0]
	}
	if isNumeric(value) || hasBase(value) {
		return
	}
	w.unknownCode("arithmetic on a value that can run a command", *s)
	if _, subscript, ok := strings.Cut(value.Text, "["); ok && value.Known() {
		w.evalInSubshell(program.Lit(": "+subscript), *s)
	}
}

// hasBase reports whether a word has the form of a number such as 0xff or 16#ff.
func hasBase(word program.Word) bool {
	if !word.Known() || word.Text == "" || !isNumeric(program.Lit(word.Text[:1])) {
		return false
	}
	return syntax.ValidName("_" + strings.Replace(word.Text, "#", "", 1))
}

// assignNumber records that an expression assigns a number to target.
func (w *walker) assignNumber(s *state, target syntax.ArithmExpr) {
	if name := arithmeticLiteral(target); syntax.ValidName(name) {
		w.assign(s, name, someNumber)
		return
	}
	if word, ok := target.(*syntax.Word); ok && len(word.Parts) == 1 {
		element, ok := word.Parts[0].(*syntax.ParamExp)
		if ok && element.Param != nil && !element.Dollar.IsValid() { // a[i]
			w.assignUnknown(s, program.Lit(element.Param.Value))
			return
		}
	}
	w.unknownCode("an assignment to a variable of unknown name", *s)
}
