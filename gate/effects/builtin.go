package effects

import (
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/effects/program"
)

// builtin walks the builtins that change the shell's own state or run other
// code in it. It reports false for any other command.
func (w *walker) builtin(c *Command, s state, in invocation) (flow, bool) {
	if !in.shell {
		return flow{}, false
	}
	args := c.Words[1:]
	c.Kind, c.Utility, c.Prefix = program.Reader, true, 1
	switch c.Name {
	case "cd", "pushd", "popd":
		return w.changeDir(c, s), true
	case "pwd":
		if s.dir != "" && len(args) == 0 {
			c.Output = program.Lit(s.dir)
		}
	case "exit":
		if w.counts(args, s) {
			return flow{}, true
		}
	case "break", "continue", "return":
		w.counts(args, s)
		w.jumped = w.merge(w.jumped, []state{s})
	case "command", "builtin", "exec":
		return w.passThrough(c, s, in), true
	case "eval":
		var f flow
		c.Blanked, c.Prefix = c.Words[:1], 0
		w.launching(c, func() { f = w.evaluate(program.Join(withoutDashes(args)), s) })
		return f, true
	case "trap":
		return w.trap(c, s), true
	case "source", ".":
		w.source(c, &s, in.stdin)
	case "export", "local", "declare", "typeset", "readonly":
		declare(w, c, &s)
	case "unset":
		w.unset(args, &s)
	case "read", "mapfile", "readarray", "getopts":
		w.readInto(c, &s)
	case "shift":
		if !w.counts(args, s) {
			s.forget("@")
		}
		shift(args, &s)
	case "set":
		w.set(c, &s)
	case "shopt":
		w.shopt(args, &s)
	case "let":
		for _, arg := range args {
			w.operand(&s, arg)
		}
	case "alias":
		for _, arg := range args {
			if _, value, ok := cutAssignment(arg); ok {
				w.launching(c, func() { w.evaluate(value, s) })
			}
		}
		c.Kind = program.Other
	case "umask", "ulimit", "disown", "dirs", "unalias", "fg", "bg", "history":
		c.Kind, c.Touches = program.Other, w.named(s.dir, args)
	case "hash", "enable", "compgen", "complete", "bind", "fc":
		if len(args) > 1 || c.Name == "fc" || (len(args) == 1 && args[0].Text != "-r" && c.Name != "hash") || program.Join(args).Shape > program.Known {
			w.unseen(c.Name+", which can change what a name runs", s)
		}
	default:
		return w.assigningOption(c, s, in)
	}
	return either(s), true
}

// counts reports whether a builtin that takes one number at most is given no
// more. Otherwise it may do nothing, or abandon the rest of the line.
func (w *walker) counts(args []program.Word, s state) bool {
	if len(args) == 0 || (len(args) == 1 && numeric(args[0]) && strings.Trim(args[0].Text, "-") != "") {
		return true
	}
	w.mayAbort(s)
	return false
}

// printf walks what printf assigns: its output with -v, and a count with %n.
func (w *walker) printf(args []program.Word, s *state) {
	for len(args) > 1 && args[0].Text == "-v" {
		w.overwrite(s, args[1])
		args = args[2:]
	}
	if len(args) == 0 {
		return
	}
	if start := args[0].Start(); strings.HasPrefix(start, "-v") || (start == "-" && !args[0].Known()) {
		w.unseen("printf with an option that assigns", *s)
	}
	args = withoutDashes(args)
	if (len(args) > 1 && mayCount(args[0])) || (len(args) == 1 && args[0].Shape == program.Spread) {
		w.unseen("printf with a format that may assign", *s)
	}
}

// mayCount reports whether a format may have the conversion %n.
func mayCount(format program.Word) bool {
	for _, conversion := range strings.Split(strings.ReplaceAll(format.Text, "%%", ""), "%")[1:] {
		if rest := strings.TrimLeft(conversion, "#'-+ 0123456789.*hjlLtz"); rest == "" || rest[0] == 'n' || rest[:1] == program.Hole {
			return true
		}
	}
	return format.Shape > program.Token
}

// assigningOption is for builtins in the table of programs that have one option which the table cannot follow.
func (w *walker) assigningOption(c *Command, s state, in invocation) (flow, bool) {
	option := map[string]string{"printf": "v", "wait": "p", "jobs": "x"}[c.Name]
	if option == "" || len(c.Words) < 2 {
		return flow{}, false
	}
	mayBe := func(arg program.Word) bool {
		return (strings.HasPrefix(arg.Text, "-") && !strings.HasPrefix(arg.Text, "--") && strings.ContainsAny(arg.Text, option+program.Hole)) ||
			(arg.Start() == "" && arg.Shape > program.Token && len(c.Words) > 2)
	}
	if c.Name == "printf" {
		w.printf(c.Words[1:], &s)
	} else if slices.ContainsFunc(c.Words[1:], mayBe) {
		w.unseen(c.Name+" with an option that assigns or runs", s)
	}
	w.program(c, s, in)
	return either(s), true
}

func withoutDashes(args []program.Word) []program.Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}

// passThrough is command, builtin and exec.
func (w *walker) passThrough(c *Command, s state, in invocation) flow {
	args, refusable := c.Words[1:], false
	for len(args) > 0 && args[0].Known() && strings.HasPrefix(args[0].Text, "-") {
		option := args[0].Text
		if args = args[1:]; option == "--" {
			break
		}
		if c.Name == "command" && strings.ContainsAny(option, "vV") {
			return either(s) // it only looks names up
		}
		if refusable = refusable || c.Name != "command" || option != "-p"; c.Name == "exec" {
			c.Kind, c.Doubt = program.Other, option
			if strings.HasSuffix(option, "a") && len(args) > 0 {
				args = args[1:]
			}
		}
	}
	f := either(s)
	if len(args) > 0 {
		c.Prefix = len(c.Words) - len(args) + 1
		c.Blanked = c.Words[:c.Prefix]
		w.launching(c, func() {
			f = w.invoke(s, invocation{args: args, stdin: in.stdin, via: program.Wrapper, shell: c.Name != "exec"})
		})
	}
	if refusable {
		return w.union(f, either(s))
	}
	return f
}

// trap walks a handler where it is set, and again at the end of the shell.
func (w *walker) trap(c *Command, s state) flow {
	args := withoutDashes(c.Words[1:])
	if len(args) == 0 || (args[0].Known() && (len(args) == 1 || slices.Contains([]string{"", "-", "-p", "-l"}, args[0].Text))) {
		return either(s)
	}
	c.Kind, c.Prefix, c.Blanked = program.Other, 0, c.Words[:1]
	handled := either(s)
	w.launching(c, func() { w.subshell(func() { handled = w.evaluate(args[0], s) }) })
	if len(w.traps) >= maxFunctions {
		w.giveUp(errIntricate)
	} else if !slices.Contains(w.traps, args[0]) {
		w.traps = append(w.traps, args[0])
	}
	atExit := !slices.ContainsFunc(args[1:], func(signal program.Word) bool { return signal.Text != "EXIT" && signal.Text != "0" })
	if !atExit && slices.ContainsFunc(w.after(handled), func(t state) bool { return !s.equal(t) }) {
		w.giveUp(errIntricate) // it may change the shell between any two commands
	}
	return either(s)
}

// source runs a file in this shell. It is project code, and may export anything.
func (w *walker) source(c *Command, s *state, stdin program.Stdin) {
	c.Kind, c.Utility, c.Prefix, w.changed = program.Other, false, 0, true
	args := withoutDashes(c.Words[1:])
	if len(args) == 0 {
		return
	}
	c.Touches = append(w.resolve(s.dir, program.Operand{Word: args[0], Access: program.Read}), w.named(s.dir, args[1:])...)
	if len(c.Touches) == 0 || strings.HasPrefix(args[0].Text, "/dev/") {
		text := program.Unknown(program.Single)
		if args[0].Text == "/dev/stdin" && stdin.Fed {
			text = stdin.Text
		}
		w.launching(c, func() { w.evaluate(text, *s) })
	}
	c.Unsure = !args[0].Known()
	w.spellScript(c, args)
	s.export("what " + args[0].String() + " sets")
}

func (w *walker) unset(args []program.Word, s *state) {
	// Any other use of options is taken as none, which is the cautious reading.
	plain := len(args) > 1 && args[1].Start() != "" && args[1].Text[0] != '-'
	variablesOnly, functionsOnly := plain && args[0].Text == "-v", plain && args[0].Text == "-f"
	for _, arg := range args {
		if arg.Known() && strings.HasPrefix(arg.Text, "-") {
			continue
		}
		if s.functions.function(arg.Text) != nil && !variablesOnly {
			if !functionsOnly {
				w.giveUp(errIntricate) // it goes only if no variable has the name
			}
			s.functions = s.functions.without(arg.Text)
		}
		if name := w.variableName(s, arg); name != "" && !functionsOnly {
			w.assign(s, name, program.Word{})
			s.forget(name)
			if slices.Contains(changingVariables, name) || name == "BASHPID" {
				w.pinned[name] = true
			}
		}
	}
}

// readInto is the builtins that fill variables from input.
func (w *walker) readInto(c *Command, s *state) {
	valued := map[string]string{"read": "adinNptu", "mapfile": "dnOsuCc", "readarray": "dnOsuCc"}[c.Name]
	args := c.Words[1:]
	if c.Name == "getopts" && len(args) > 1 && args[0].Shape != program.Spread {
		args = args[1:2]
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !arg.Known() || !strings.HasPrefix(arg.Text, "-") {
			w.overwrite(s, arg)
			continue
		}
		at := strings.IndexAny(arg.Text, valued)
		if at < 0 {
			continue
		}
		value := program.Lit(arg.Text[at+1:])
		if value.Text == "" && i+1 < len(args) {
			i++
			value = args[i]
		}
		if arg.Text[at] == 'a' || value.Shape == program.Spread {
			w.overwrite(s, value)
		} else if arg.Text[at] == 'C' {
			w.launching(c, func() { w.evaluate(value.Plus(program.Lit(" ")).Plus(program.Unknown(program.Single)), *s) })
		}
	}
}

func shift(args []program.Word, s *state) {
	n, err := 1, error(nil)
	if len(args) > 0 {
		n, err = strconv.Atoi(args[0].Text)
	}
	values, tracked := s.vars.value("@")
	if !tracked || err != nil || n < 0 || slices.ContainsFunc(values[:min(n, len(values))], func(v program.Word) bool { return !v.Known() }) {
		s.forget("@")
	} else if n <= len(values) {
		s.set("@", values[n:]...)
	}
}
