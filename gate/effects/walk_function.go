package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// A frame is one call of a function.
type frame struct {
	function *function
	// forks is the walker's count at the time of the call.
	forks  int
	locals []string
}

// A function is the definition of a shell function.
type function struct {
	name string
	body *syntax.Stmt
	// script is the text that it is in, and state is the one in which it was defined.
	script script
	state  state
	called bool
}

func (w *walker) defineFunction(s *state, decl *syntax.FuncDecl) {
	if decl.Name == nil || len(w.defined) >= maxFunctions {
		w.giveUp(errTooComplex)
		return
	}
	name := restoreCR(decl.Name.Value)
	at := slices.IndexFunc(w.defined, func(f *function) bool { return f.body == decl.Body })
	if at < 0 {
		at = len(w.defined)
		w.defined = append(w.defined, &function{name: name, body: decl.Body, script: w.script})
	}
	if len(s.functions.entries) >= maxFunctions {
		w.giveUp(errTooComplex)
	}
	s.functions = s.functions.with(binding{name: name, function: w.defined[at]}, maxFunctions)
	w.defined[at].state = *s
	if strings.ContainsAny(name, `\$`) {
		w.unknownCode("a function whose name bash may refuse", *s)
	}
}

// commonFunctions returns the functions that two states share. The others go to maybeFunctions.
func (w *walker) commonFunctions(a, b bindings) bindings {
	if a.equal(b) {
		return a
	}
	common, _ := a.common(b)
	w.spend(len(a.entries) + len(b.entries))
	for _, entry := range slices.Concat(a.entries, b.entries) {
		if common.function(entry.name) == nil {
			w.maybeFunctions[entry.name] = true
		}
	}
	return common
}

// callFunction walks a function's body. A recursive call is not followed.
func (w *walker) callFunction(f *function, args []program.Word, s state) flow {
	f.called = true
	if at := slices.IndexFunc(w.calls, func(call frame) bool { return call.function == f }); at >= 0 {
		forked := w.forks > w.calls[at].forks
		// Arguments that change may be counting down to an end.
		endless := len(args) == 0 || (program.Join(args).Known() && slices.Equal(args, s.elements("@")))
		w.ForkBomb = w.ForkBomb || (forked && endless)
		w.unknownCode("the recursive function "+f.name, s)
		return anyStatus(s)
	}
	outerArgs, tracked := s.vars.value("@")
	leave := func(s *state) {
		for _, name := range w.calls[len(w.calls)-1].locals {
			s.forget(name)
		}
		s.forget("@")
		if tracked {
			s.set("@", outerArgs...)
		}
	}
	outerScript := w.script
	w.script = f.script
	w.calls = append(w.calls, frame{function: f, forks: w.forks})
	var out []state
	w.scope(leave, func() {
		s.set("@", args...)
		body := w.statementIn(s, f.body)
		out = mapStates(w.merge(body.ok, body.failed, w.jumped), leave)
		w.jumped = nil // return ends here
	})
	w.calls = w.calls[:len(w.calls)-1]
	w.script = outerScript
	return anyStatus(out...)
}
