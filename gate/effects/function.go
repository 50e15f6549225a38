package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// A frame is a call of a function.
type frame struct {
	function *function
	forks    int
	locals   []string
}

func (w *walker) define(s *state, decl *syntax.FuncDecl) {
	if decl.Name == nil || len(w.defined) >= maxFunctions {
		w.giveUp(errIntricate)
		return
	}
	name := restore(decl.Name.Value)
	at := slices.IndexFunc(w.defined, func(f *function) bool { return f.body == decl.Body })
	if at < 0 {
		at = len(w.defined)
		w.defined = append(w.defined, &function{name: name, body: decl.Body, script: w.script})
	}
	if len(s.functions.entries) >= maxFunctions {
		w.giveUp(errIntricate)
	}
	s.functions = s.functions.with(binding{name: name, function: w.defined[at]}, maxFunctions)
	w.defined[at].state = *s
	if strings.ContainsAny(name, `\$`) {
		w.unseen("a function whose name bash may refuse", *s)
	}
}

// agreedFunctions returns the functions that two states share. The others become disputed.
func (w *walker) agreedFunctions(a, b bindings) bindings {
	if a.equal(b) {
		return a
	}
	agreed, _ := a.common(b)
	w.spend(len(a.entries) + len(b.entries))
	for _, entry := range slices.Concat(a.entries, b.entries) {
		if agreed.function(entry.name) == nil {
			w.disputed[entry.name] = true
		}
	}
	return agreed
}

func (w *walker) callFunction(f *function, args []program.Word, s state) flow {
	f.called = true
	if at := slices.IndexFunc(w.calls, func(call frame) bool { return call.function == f }); at >= 0 {
		w.ForkBomb = w.ForkBomb || (w.forks > w.calls[at].forks && (len(args) == 0 || (program.Join(args).Known() && slices.Equal(args, s.elements("@")))))
		w.unseen("the recursive function "+f.name, s)
		return either(s)
	}
	outerArgs, tracked := s.vars.value("@")
	outerScript := w.script
	w.script = f.script
	w.calls = append(w.calls, frame{function: f, forks: w.forks})
	leave := func(s *state) {
		for _, name := range w.calls[len(w.calls)-1].locals {
			s.forget(name)
		}
		if s.forget("@"); tracked {
			s.set("@", outerArgs...)
		}
	}
	var out []state
	w.scope(func() {
		s.set("@", args...)
		body := w.stmt(s, f.body)
		out, w.jumped = w.inEach(w.merge(body.ok, body.failed, w.jumped), leave), nil
	}, leave)
	w.script, w.calls = outerScript, w.calls[:len(w.calls)-1]
	return either(out...)
}
