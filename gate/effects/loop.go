package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// repeat walks turn until it leads to no new state, and returns every state
// that the loop can be left in. After two turns it widens the states to one, so
// a variable that keeps changing becomes unknown.
func (w *walker) repeat(in []state, turn func([]state) []state) flow {
	for n := 0; w.spend(1); n++ {
		learnt := w.learnt()
		next := w.merge(in, turn(in), w.jumped)
		if n > 0 {
			next = []state{w.join(next)}
		}
		settled := n > 0 || learnt == w.learnt()
		if settled && len(next) == len(in) && !slices.ContainsFunc(next, func(s state) bool { return !slices.ContainsFunc(in, s.equal) }) {
			break
		}
		in = next
	}
	return either(in...)
}

// learnt grows with what the walker knows apart from the states, by which a second turn may differ from the first.
func (w *walker) learnt() int { return len(w.pinned) + len(w.arrays) + w.makings }

func (w *walker) whileLoop(in []state, loop *syntax.WhileClause) flow {
	if len(in) == 0 {
		return flow{}
	}
	return w.repeat(in, func(in []state) []state {
		tested := w.after(w.list(in, loop.Cond))
		return w.merge(tested, w.after(w.list(tested, loop.Do)))
	})
}

func (w *walker) forLoop(s state, loop *syntax.ForClause) flow {
	switch head := loop.Loop.(type) {
	case *syntax.CStyleLoop:
		w.calculate(&s, head.Init)
		return w.repeat([]state{s}, func(in []state) []state {
			in = w.inEach(in, func(s *state) { w.arithmetic(s, head.Cond) })
			out := w.merge(w.after(w.list(in, loop.Do)), w.jumped)
			return w.merge(in, w.inEach(out, func(s *state) { w.arithmetic(s, head.Post) }))
		})
	case *syntax.WordIter:
		items, tracked := s.vars.value("@")
		if head.InPos.IsValid() {
			items = w.fields(&s, head.Items)
		} else if !tracked {
			items = []program.Word{program.Unknown(program.Spread)}
		}
		if loop.Select {
			s.forget("REPLY")
			items = []program.Word{program.Unknown(program.Spread)}
		}
		f := w.forEach(s, head.Name.Value, items, loop.Do)
		if !w.assignable(head.Name.Value) {
			f = w.union(f, either(s)) // the body may never run
		}
		return f
	}
	w.giveUp(errIntricate)
	return either(s)
}

func (w *walker) forEach(s state, name string, items []program.Word, body []*syntax.Stmt) flow {
	turn := func(in []state, item program.Word) []state {
		item.Shape = min(item.Shape, program.Single)
		in = w.inEach(in, func(s *state) { w.assign(s, name, item) })
		return w.merge(w.after(w.list(in, body)), w.jumped)
	}
	if len(items) == 0 {
		w.subshell(func() { turn([]state{s}, program.Unknown(program.Single)) })
		return either(s)
	}
	if w.turns+len(items) > maxTurns {
		items = []program.Word{widest(items)}
	}
	in := []state{s}
	for _, item := range items {
		if w.turns++; item.Known() {
			in = turn(in, item)
		} else if len(in) > 0 {
			// An unknown word may be any number of items.
			in = w.repeat(in, func(in []state) []state { return turn(in, item) }).ok
		}
	}
	return either(in...)
}

// widest returns one word that stands for each of the items.
func widest(items []program.Word) program.Word {
	if !slices.ContainsFunc(items, func(item program.Word) bool { return !numeric(item) }) {
		return program.Unknown(program.Number)
	}
	word := program.Unknown(program.Single)
	for _, item := range items {
		if item.Sweeps != "" {
			word.Sweeps = item.Sweeps
		}
	}
	return word
}

// inEach returns the states with change made to each.
func (w *walker) inEach(states []state, change func(*state)) []state {
	var changed []state
	for _, s := range states {
		change(&s)
		changed = adding(changed, s)
	}
	return changed
}
