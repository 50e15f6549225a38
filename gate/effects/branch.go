package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// links returns the links of a pipeline, or of a chain of && and ||, from the last
// to the first. The tree leans left, as deep as the chain is long.
func links(last *syntax.BinaryCmd) []*syntax.BinaryCmd {
	for chain := []*syntax.BinaryCmd{last}; ; {
		left := chain[len(chain)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) || left.Negated || len(left.Redirs) > 0 {
			return chain
		}
		chain = append(chain, link)
	}
}

func (w *walker) pipeline(in []state, last *syntax.BinaryCmd) {
	chain, start := links(last), len(*w.into)
	w.fork(in, chain[len(chain)-1].X)
	defer func(diverted bool) { w.input.diverted = diverted }(w.input.diverted)
	w.input.diverted = true
	for _, link := range slices.Backward(chain) {
		if len(in) > 1 || link.Op == syntax.PipeAll {
			w.output = program.Unknown(program.Single)
		}
		w.stdin = program.Stdin{Fed: true, Text: w.output}
		end := len(*w.into)
		stage, certain := asProgram(link.Y)
		if !certain {
			w.giveUp(errAmbiguous)
		}
		w.fork(in, stage)
		for _, c := range (*w.into)[end:] {
			c.Upstream = (*w.into)[start:end:end]
		}
	}
}

func (w *walker) andOr(in []state, last *syntax.BinaryCmd) flow {
	chain := links(last)
	f := w.branch(in, chain[len(chain)-1].X)
	for _, link := range slices.Backward(chain) {
		if link.Op == syntax.AndStmt {
			f = w.union(flow{failed: f.failed}, w.possibly(f.ok, f.failed, link.Y))
		} else {
			f = w.union(flow{ok: f.ok}, w.possibly(f.failed, f.ok, link.Y))
		}
	}
	return f
}

// possibly walks statements that are reached in the states taken. If there are
// none, the statements are still shown to the rules, as if in the other states.
func (w *walker) possibly(taken, others []state, stmts ...*syntax.Stmt) flow {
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
		f = w.union(f, w.possibly(cond.ok, cond.failed, clause.Then...))
		if in = cond.failed; len(in) == 0 {
			in = cond.ok
		}
	}
	if clause != nil {
		return w.union(f, w.list(in, clause.Then))
	}
	return w.union(f, flow{ok: in})
}

func (w *walker) caseClause(s state, clause *syntax.CaseClause) flow {
	w.literal(&s, clause.Word)
	in, f := []state{s}, flow{}
	for _, item := range clause.Items {
		in = w.inEach(in, func(s *state) {
			for _, pattern := range item.Patterns {
				w.pattern(s, pattern)
			}
		})
		body := w.list(in, item.Stmts)
		if f = w.union(f, body); item.Op == syntax.Break {
			body = flow{}
		}
		in = w.merge(in, body.ok, body.failed)
	}
	return w.union(f, flow{ok: w.merge(in, []state{s})})
}
