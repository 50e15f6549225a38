package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// fixedPoint calls iterate until it leads to no new state, and returns every state that the loop can be left in.
// From the second iteration on it joins the states into one, so a variable that keeps changing becomes unknown.
func (w *walker) fixedPoint(in []state, iterate func([]state) []state) flow {
	defer w.enterTurn(0, true)()
	for n := 0; w.spend(1); n++ {
		factsBefore := w.factCount()
		next := w.merge(in, iterate(in), w.jumped)
		if n > 0 {
			next = []state{w.join(next...)}
		}
		settled := n > 0 || factsBefore == w.factCount()
		if settled && sameStates(in, next) {
			break
		}
		in = next
	}
	return anyStatus(in...)
}

// sameStates reports whether two lists of distinct states hold the same ones, in any order.
func sameStates(a, b []state) bool {
	notInA := func(s state) bool { return !slices.ContainsFunc(a, s.equal) }
	return len(a) == len(b) && !slices.ContainsFunc(b, notInA)
}

// factCount grows with what the walker knows outside the states, which can make a second iteration differ.
func (w *walker) factCount() int { return len(w.untracked) + len(w.arrays) + w.fs.version }

func (w *walker) whileLoop(in []state, loop *syntax.WhileClause) flow {
	if len(in) == 0 {
		return flow{}
	}
	return w.fixedPoint(in, func(in []state) []state {
		tested := w.allStates(w.list(in, loop.Cond))
		return w.merge(tested, w.allStates(w.list(tested, loop.Do)))
	})
}

func (w *walker) forLoop(s state, loop *syntax.ForClause) flow {
	switch head := loop.Loop.(type) {
	case *syntax.CStyleLoop:
		w.arithmeticCommand(&s, head.Init)
		return w.fixedPoint([]state{s}, func(in []state) []state {
			in = mapStates(in, func(s *state) { w.arithmetic(s, head.Cond) })
			out := w.merge(w.allStates(w.list(in, loop.Do)), w.jumped)
			return w.merge(in, mapStates(out, func(s *state) { w.arithmetic(s, head.Post) }))
		})
	case *syntax.WordIter:
		items, tracked := s.vars.value("@")
		if head.InPos.IsValid() {
			items = w.expandFields(&s, head.Items...)
		} else if !tracked {
			items = []program.Word{program.Unknown(program.Spread)}
		}
		if loop.Select {
			s.forget("REPLY")
			items = []program.Word{program.Unknown(program.Spread)}
		}
		f := w.forEach(s, head.Name.Value, items, loop.Do)
		if !w.assignable(head.Name.Value) {
			f = w.union(f, anyStatus(s)) // the body may never run
		}
		return f
	}
	w.giveUp(errTooComplex)
	return anyStatus(s)
}

// forEach walks the body once for each item, with the variable name set to it.
func (w *walker) forEach(s state, name string, items []program.Word, body []*syntax.Stmt) flow {
	iterate := func(in []state, item program.Word) []state {
		item.Shape = min(item.Shape, program.Single)
		in = mapStates(in, func(s *state) { w.assign(s, name, item) })
		return w.merge(w.allStates(w.list(in, body)), w.jumped)
	}
	in := []state{s}
	if len(items) == 0 {
		// The body does not run, but the rules are to see it.
		w.subshell(func() { iterate(in, program.Unknown(program.Single)) })
		return anyStatus(s)
	}
	if w.iterations+len(items) > maxIterations {
		items = []program.Word{summarize(items)}
	}
	for i, item := range items {
		w.iterations++
		leave := w.enterTurn(uint(i), w.staleMatches[item.Text])
		if item.Known() {
			in = iterate(in, item)
		} else if len(in) > 0 {
			// An unknown word may be any number of items.
			in = w.fixedPoint(in, func(in []state) []state { return iterate(in, item) }).ok
		}
		leave()
	}
	return anyStatus(in...)
}

// summarize returns one unknown word that stands for each of the items.
func summarize(items []program.Word) program.Word {
	if !slices.ContainsFunc(items, func(item program.Word) bool { return !isNumeric(item) }) {
		return program.Unknown(program.Number)
	}
	word := program.Unknown(program.Single)
	for _, item := range items {
		if item.WholeDir != "" {
			word.WholeDir = item.WholeDir
		}
	}
	return word
}
