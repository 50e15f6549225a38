package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// chainLinks returns the operators of a pipeline, or of a chain of && and ||, from the last to the first.
// The tree leans left and is as deep as the chain is long, so recursion could exhaust the stack.
func chainLinks(last *syntax.BinaryCmd) []*syntax.BinaryCmd {
	chain := []*syntax.BinaryCmd{last}
	for {
		left := chain[len(chain)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) || left.Negated || len(left.Redirs) > 0 {
			return chain
		}
		chain = append(chain, link)
	}
}

// pipeline walks each stage in a subshell, with the output of the stage before as its input.
func (w *walker) pipeline(in []state, last *syntax.BinaryCmd) {
	chain := chainLinks(last)
	start := len(*w.sink)
	w.fork(in, chain[len(chain)-1].X)
	outerDiverted := w.input.diverted
	w.input.diverted = true
	for _, link := range slices.Backward(chain) {
		if len(in) > 1 || link.Op == syntax.PipeAll {
			w.output = program.Unknown(program.Single)
		}
		w.stdin = program.Stdin{Redirected: true, Text: w.output}
		end := len(*w.sink)
		stage, certain := timeAsProgram(link.Y)
		if !certain {
			w.giveUp(errAmbiguous)
		}
		w.fork(in, stage)
		for _, c := range (*w.sink)[end:] {
			c.Upstream = (*w.sink)[start:end:end]
		}
	}
	w.input.diverted = outerDiverted
}

// andOr walks a chain of && and ||.
func (w *walker) andOr(in []state, last *syntax.BinaryCmd) flow {
	chain := chainLinks(last)
	f := w.statement(in, chain[len(chain)-1].X)
	for _, link := range slices.Backward(chain) {
		if link.Op == syntax.AndStmt {
			f = w.union(flow{failed: f.failed}, w.conditional(f.ok, f.failed, link.Y))
		} else {
			f = w.union(flow{ok: f.ok}, w.conditional(f.failed, f.ok, link.Y))
		}
	}
	return f
}

// conditional walks statements that are reached in the states taken. If there are
// none, it walks them in the other states and drops the result, so that the rules still see them.
func (w *walker) conditional(taken, others []state, stmts ...*syntax.Stmt) flow {
	if len(taken) == 0 {
		w.subshell(func() { w.list(others, stmts) })
		return flow{}
	}
	return w.list(taken, stmts)
}

func (w *walker) ifClause(in []state, clause *syntax.IfClause) flow {
	var f flow
	for ; clause != nil && len(clause.Cond) > 0; clause = clause.Else {
		cond := w.list(in, clause.Cond)
		f = w.union(f, w.conditional(cond.ok, cond.failed, clause.Then...))
		in = cond.failed
		if len(in) == 0 {
			in = cond.ok
		}
	}
	if clause != nil { // else
		return w.union(f, w.list(in, clause.Then))
	}
	return w.union(f, flow{ok: in})
}

// caseClause walks every item, since any of them may match, or none.
func (w *walker) caseClause(s state, clause *syntax.CaseClause) flow {
	w.expandUnsplit(&s, clause.Word)
	var f flow
	in := []state{s}
	for _, item := range clause.Items {
		in = mapStates(in, func(s *state) {
			for _, pattern := range item.Patterns {
				w.expandPattern(s, pattern)
			}
		})
		body := w.list(in, item.Stmts)
		f = w.union(f, body)
		if item.Op != syntax.Break { // ";&" and ";;&" go on to the next item
			in = w.merge(in, body.ok, body.failed)
		}
	}
	return w.union(f, flow{ok: w.merge(in, []state{s})})
}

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
