package effects

import (
	"fmt"
	"strings"

	"loopsh/gate/effects/program"
)

// runShell walks a script as a process of its own. After it come its traps, and
// the functions that it never visibly called, since unknown code may call them.
func (w *walker) runShell(sc script, s state, options []string) {
	defined, traps := w.defined, w.traps
	w.defined, w.traps = nil, nil
	w.subshell(func() {
		w.applyOptions(program.Lits(options), &s)
		end := w.allStates(w.runScript(sc, s))
		for _, trap := range w.traps {
			for _, s := range end {
				w.eval(trap, s)
			}
		}
		for i := 0; i < len(w.defined); i++ { // a call may define more
			if f := w.defined[i]; !f.called {
				w.callFunction(f, []program.Word{program.Unknown(program.Spread)}, f.state)
			}
		}
	})
	w.defined, w.traps = defined, traps
}

// runScript walks a script in the current shell.
func (w *walker) runScript(sc script, s state) flow {
	outer := w.script
	w.script = sc
	w.scripts = append(w.scripts, sc)
	f := anyStatus(s)
	for _, stmt := range sc.stmts {
		if !w.spend(0) {
			break
		}
		f = w.statement(w.allStates(f), stmt)
		f = w.union(f, anyStatus(w.aborted...))
	}
	if sc.err != nil {
		w.giveUp(sc.err)
	}
	w.script = outer
	return f
}

// eval walks a word as shell code in the current shell.
func (w *walker) eval(text program.Word, s state) flow {
	f := anyStatus(s)
	if sc, ok := w.parseWord(text, s); ok {
		w.launchDepth++
		f = w.runScript(sc, s)
		w.launchDepth--
	}
	return f
}

// evalInSubshell walks a word as shell code that has no effect on this shell's state.
func (w *walker) evalInSubshell(text program.Word, s state) {
	w.subshell(func() { w.eval(text, s) })
}

// parseWord parses a word as shell code, and reports whether there is any to walk. If parts of it are unknown
// it may run anything, but the deny rules should still see the rest.
func (w *walker) parseWord(text program.Word, s state) (script, bool) {
	if !text.Known() {
		w.unknownCode(dynamicCode, s)
	}
	if text.Text == program.Hole || !w.spend(len(text.Text)/8) {
		return script{}, false
	}
	sc, err := parse(strings.ReplaceAll(text.Text, program.Hole, "${unknown_}"))
	if err != nil || w.launchDepth >= maxLaunchDepth {
		w.giveUp(errTooComplex)
		return script{}, false
	}
	if !text.Known() {
		sc.err = nil // the missing parts may complete it
	} else if sc.err != nil {
		sc.err = fmt.Errorf("in the nested script, %w", sc.err)
	}
	return sc, true
}
