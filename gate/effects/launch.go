package effects

import (
	"strings"

	"loopsh/gate/effects/program"
)

// launch walks a command or script that c starts.
func (w *walker) launch(c *Command, s state, l program.Launch, stdin program.Stdin) {
	if s.dir = c.Dir; l.Dir.Text != "" {
		s.dir = w.enter(s.dir, l.Dir)
	}
	// A new process keeps only what is exported, and of that we follow only HOME.
	home := s.scalar("HOME")
	s.vars, s.functions = bindings{}, bindings{}
	if l.Via != program.Elevator || !home.Known() {
		s.set("HOME", home)
	} else {
		s.set("HOME", program.Unknown(program.Single).Plus(home))
	}
	if s.dir != "" {
		s.set("PWD", program.Lit(s.dir))
	}
	assigned := w.setEnv(&s, l.Env)
	switch {
	case l.Script != nil:
		if sc, ok := w.read(*l.Script, s); ok {
			s.begin(l.Args)
			calls := w.calls
			w.calls = nil
			w.shell(sc, s, l.Options)
			w.calls = calls
		}
	case len(l.Args) > 0:
		if l.Via == program.Launcher {
			stdin = program.Stdin{}
		}
		w.invoke(s, invocation{args: l.Args, assigned: assigned, stdin: stdin, via: l.Via})
	}
}

// setEnv exports each NAME=value among the words, and unsets each bare name. It returns those that it could read.
func (w *walker) setEnv(s *state, words []program.Word) (assigned []program.Word) {
	for _, word := range words {
		name, value, assigns := cutAssignment(word)
		if !name.Known() {
			w.variableName(s, name)
			continue
		}
		if assigned = append(assigned, word); !assigns {
			value = program.Unknown(program.Single)
		}
		if strings.HasPrefix(name.Text, "BASH_FUNC_") || name.Text == "SHELLOPTS" || name.Text == "BASHOPTS" {
			w.unseen("the code in $"+name.Text, *s)
		}
		w.assign(s, name.Text, value)
		w.export(s, name.Text, value)
	}
	return assigned
}
