package effects

import (
	"slices"
	"strings"

	"loopsh/gate/effects/program"
)

// builtinOrProgram walks the builtins that change the shell's state or run other code in it.
// It leaves any other command to describe.
func (w *walker) builtinOrProgram(c *Command, s state, in invocation) flow {
	args := c.Words[1:]
	// Most of these builtins touch no file.
	c.Kind = program.Reader
	c.Utility = true
	c.Prefix = 1
	switch c.Name {
	case "cd", "pushd", "popd":
		return w.changeDir(c, s)
	case "pwd":
		if s.dir != "" && len(args) == 0 {
			c.Output = program.Lit(s.dir)
		}
	case "exit":
		if w.checkNumberArg(args, s) {
			return flow{}
		}
	case "break", "continue", "return":
		w.checkNumberArg(args, s)
		w.jumped = w.merge(w.jumped, []state{s})
	case "command", "builtin", "exec":
		return w.wrapperBuiltin(c, s, in)
	case "eval":
		c.Blanked = c.Words[:1]
		c.Prefix = 0
		return w.evalUnder(c, program.Join(withoutDashes(args)), s)
	case "trap":
		w.trap(c, s)
	case "source", ".":
		w.source(c, &s, in.stdin)
	case "export", "local", "declare", "typeset", "readonly":
		w.declare(c, &s)
	case "unset":
		w.unset(args, &s)
	case "read", "mapfile", "readarray", "getopts":
		w.readBuiltin(c, &s)
	case "shift":
		w.shift(args, &s)
	case "set":
		w.setBuiltin(c, &s)
	case "shopt":
		w.shopt(args, &s)
	case "let":
		for _, arg := range args {
			w.arithmeticValue(&s, arg)
		}
	case "alias":
		c.Kind = program.Other
		for _, arg := range args {
			if _, value, ok := cutAssignment(arg); ok {
				w.evalUnder(c, value, s)
			}
		}
	case "umask", "ulimit", "disown", "dirs", "unalias", "fg", "bg", "history":
		c.Kind = program.Other
		c.Touches = w.guessFiles(s.dir, args)
	case "hash", "enable", "compgen", "complete", "bind", "fc":
		if mayRedefine(c.Name, args) {
			w.unknownCode(c.Name+", which can change what a name runs", s)
		}
	case "printf":
		w.printf(args, &s)
		w.describe(c, s, in)
	case "wait":
		w.checkOption(c, "p", s)
		w.describe(c, s, in)
	case "jobs":
		w.checkOption(c, "x", s)
		w.describe(c, s, in)
	default:
		w.describe(c, s, in)
	}
	return anyStatus(s)
}

// mayRedefine reports whether a builtin such as hash or enable may do more than list, look up or reset.
func mayRedefine(name string, args []program.Word) bool {
	if name == "fc" || len(args) > 1 {
		return true
	}
	return len(args) == 1 && (!args[0].Known() || (name != "hash" && args[0].Text != "-r"))
}

// checkNumberArg reports whether a builtin that takes at most one number is given no more than that.
// If not, it may do nothing, or abort the rest of the line.
func (w *walker) checkNumberArg(args []program.Word, s state) bool {
	if len(args) == 0 || (len(args) == 1 && isNumeric(args[0]) && strings.Trim(args[0].Text, "-") != "") {
		return true
	}
	w.mayAbort(s)
	return false
}

// checkOption records unknown code if the builtin c may be given the option letter, which the walk does not follow.
func (w *walker) checkOption(c *Command, letter string, s state) {
	args := c.Words[1:]
	mayBeIt := func(arg program.Word) bool {
		if arg.Start() == "" {
			return arg.Shape > program.Token && len(args) > 1
		}
		short := strings.HasPrefix(arg.Text, "-") && !strings.HasPrefix(arg.Text, "--")
		return short && strings.ContainsAny(arg.Text, letter+program.Hole)
	}
	if slices.ContainsFunc(args, mayBeIt) {
		w.unknownCode(c.Name+" with an option that assigns or runs", s)
	}
}

// wrapperBuiltin walks command, builtin and exec, which run the rest of their arguments.
func (w *walker) wrapperBuiltin(c *Command, s state, in invocation) flow {
	args := c.Words[1:]
	mayRefuse := false // bash may reject an option, and run nothing
	for len(args) > 0 && isOption(args[0]) {
		option := args[0].Text
		args = args[1:]
		if option == "--" {
			break
		}
		if c.Name == "command" && strings.ContainsAny(option, "vV") {
			return anyStatus(s) // it only looks names up
		}
		mayRefuse = mayRefuse || c.Name != "command" || option != "-p"
		if c.Name == "exec" {
			c.demote(program.Other, option)
			if strings.HasSuffix(option, "a") && len(args) > 0 {
				args = args[1:] // the value of -a
			}
		}
	}
	f := anyStatus(s)
	if len(args) > 0 {
		c.Prefix = len(c.Words) - len(args) + 1
		c.Blanked = c.Words[:c.Prefix]
		inner := invocation{args: args, stdin: in.stdin, via: program.Wrapper, builtins: c.Name != "exec"}
		w.recordUnder(c, func() { f = w.invoke(s, inner) })
	}
	if mayRefuse {
		return w.union(f, anyStatus(s))
	}
	return f
}

// trap walks a handler where it is set. runShell walks it again at the end of the shell.
func (w *walker) trap(c *Command, s state) {
	args := withoutDashes(c.Words[1:])
	if len(args) == 0 {
		return
	}
	handler, signals := args[0], args[1:]
	if handler.Known() && (len(signals) == 0 || slices.Contains([]string{"", "-", "-p", "-l"}, handler.Text)) {
		return // it ignores, resets or prints
	}
	c.Kind = program.Other
	c.Prefix = 0
	c.Blanked = c.Words[:1]
	var handled flow
	w.subshell(func() { handled = w.evalUnder(c, handler, s) })
	if len(w.traps) >= maxFunctions {
		w.giveUp(errTooComplex)
	} else if !slices.Contains(w.traps, handler) {
		w.traps = append(w.traps, handler)
	}
	beforeExit := func(signal program.Word) bool { return signal.Text != "EXIT" && signal.Text != "0" }
	differs := func(after state) bool { return !s.equal(after) }
	if slices.ContainsFunc(signals, beforeExit) && slices.ContainsFunc(w.allStates(handled), differs) {
		w.giveUp(errTooComplex) // it may change the shell between any two commands
	}
}

// source walks the builtin that runs a file in this shell. The file is not examined, and may export anything.
func (w *walker) source(c *Command, s *state, stdin program.Stdin) {
	c.Kind = program.Other
	c.Utility = false
	c.Prefix = 0
	w.fs.changed = true
	args := withoutDashes(c.Words[1:])
	if len(args) == 0 {
		return
	}
	file := args[0]
	c.Touches = append(w.wordFiles(s.dir, file, program.Read), w.guessFiles(s.dir, args[1:])...)
	if len(c.Touches) == 0 || strings.HasPrefix(file.Text, "/dev/") { // a stream, so the code is in no file
		text := program.Unknown(program.Single)
		if file.Text == "/dev/stdin" && stdin.Redirected {
			text = stdin.Text
		}
		w.evalUnder(c, text, *s)
	}
	c.Unsure = !file.Known()
	w.addScriptSpellings(c, args)
	s.addExport("what " + file.String() + " sets")
}
