package effects

import (
	"strings"

	"loopsh/gate/effects/program"
)

// launch walks a command or script that c starts in a new process.
func (w *walker) launch(c *Command, s state, l program.Launch, stdin program.Stdin) {
	defer w.enterTurn(0, l.Via == program.Launcher && !program.IsShell(c.Words[0].Text))()
	s.dir = c.Dir
	if l.Dir.Text != "" {
		s.dir = w.chdir(s.dir, l.Dir)
	}
	// A new process keeps only what is exported, and of that the walk follows only HOME.
	home := s.scalar("HOME")
	if l.Via == program.Elevator && home.Known() {
		home = program.Unknown(program.Single).Plus(home) // sudo may change it
	}
	s.vars, s.functions = bindings{}, bindings{}
	s.set("HOME", home)
	if s.dir != "" {
		s.set("PWD", program.Lit(s.dir))
	}
	assigned := w.setEnv(&s, l.Env)
	switch {
	case l.Script != nil:
		if sc, ok := w.parseWord(*l.Script, s); ok {
			s.initShell(l.Args)
			calls := w.calls
			w.calls = nil
			w.runShell(sc, s, l.Options)
			w.calls = calls
		}
	case len(l.Args) > 0:
		if l.Via == program.Launcher {
			stdin = program.Stdin{}
		}
		w.invoke(s, invocation{args: l.Args, assigned: assigned, stdin: stdin, via: l.Via})
	}
}

// recordUnder calls walk, and puts the commands that it records in c.Launched.
func (w *walker) recordUnder(c *Command, walk func()) {
	if w.launchDepth >= maxLaunchDepth {
		w.giveUp(errTooComplex)
		return
	}
	into := w.sink
	w.sink = &c.Launched
	w.launchDepth++
	walk()
	w.launchDepth--
	w.sink = into
}

// evalUnder walks a word as shell code that the builtin c runs in the current shell.
func (w *walker) evalUnder(c *Command, text program.Word, s state) (f flow) {
	w.recordUnder(c, func() { f = w.eval(text, s) })
	return f
}

// setEnv exports each NAME=value among the words, and unsets each bare name.
// It returns the words whose names are known.
func (w *walker) setEnv(s *state, words []program.Word) (assigned []program.Word) {
	for _, word := range words {
		name, value, assigns := cutAssignment(word)
		if !name.Known() {
			w.variableName(s, name)
			continue
		}
		assigned = append(assigned, word)
		if !assigns {
			value = program.Unknown(program.Single)
		}
		if strings.HasPrefix(name.Text, "BASH_FUNC_") || name.Text == "SHELLOPTS" || name.Text == "BASHOPTS" {
			w.unknownCode("the code in $"+name.Text, *s)
		}
		w.assign(s, name.Text, value)
		w.export(s, name.Text, value)
	}
	return assigned
}
