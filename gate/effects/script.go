package effects

import (
	"fmt"
	"strings"

	"loopsh/gate/effects/program"
)

// shell walks a script as a whole process: afterwards come its traps, and the
// functions that it never visibly called, which something unseen may call.
func (w *walker) shell(sc script, s state, options []string) {
	defined, traps := w.defined, w.traps
	w.defined, w.traps = nil, nil
	w.subshell(func() {
		w.options(program.Lits(options), &s)
		end := w.after(w.run(sc, s))
		for _, trap := range w.traps {
			for _, s := range end {
				w.evaluate(trap, s)
			}
		}
		for i := 0; i < len(w.defined); i++ {
			if f := w.defined[i]; !f.called {
				w.callFunction(f, []program.Word{program.Unknown(program.Spread)}, f.state)
			}
		}
	})
	w.defined, w.traps = defined, traps
}

// run walks a script in the current shell.
func (w *walker) run(sc script, s state) flow {
	outer := w.script
	w.script = sc
	w.scripts = append(w.scripts, sc)
	f := either(s)
	for _, stmt := range sc.stmts {
		if !w.spend(0) {
			break
		}
		f = w.next(f, stmt)
		f = w.union(f, either(w.aborted...))
	}
	if sc.err != nil {
		w.giveUp(sc.err)
	}
	w.script = outer
	return f
}

// evaluate walks shell text that is itself a word, as eval's is.
func (w *walker) evaluate(text program.Word, s state) flow {
	f := either(s)
	if sc, ok := w.read(text, s); ok {
		w.launches++
		f = w.run(sc, s)
		w.launches--
	}
	return f
}

// read parses shell text that is a word. If parts of it are unknown it may run
// anything, and the rest is still worth showing to the deny rules.
func (w *walker) read(text program.Word, s state) (script, bool) {
	if !text.Known() {
		w.unseen(builtCode, s)
	}
	if text.Text == program.Hole || !w.spend(len(text.Text)/8) {
		return script{}, false
	}
	sc, err := parse(strings.ReplaceAll(text.Text, program.Hole, "${unknown_}"))
	if err != nil || w.launches >= maxLaunches {
		w.giveUp(errIntricate)
		return script{}, false
	}
	if !text.Known() {
		sc.err = nil
	} else if sc.err != nil {
		sc.err = fmt.Errorf("in the nested script, %w", sc.err)
	}
	return sc, true
}
