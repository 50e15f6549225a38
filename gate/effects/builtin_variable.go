package effects

import (
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/effects/program"
)

// This file has the builtins that change variables, apart from set and those of the declare family.

func (w *walker) unset(args []program.Word, s *state) {
	// Any other use of options is taken as none, which is the cautious reading.
	oneOption := len(args) > 1 && args[1].Start() != "" && args[1].Text[0] != '-'
	variablesOnly := oneOption && args[0].Text == "-v"
	functionsOnly := oneOption && args[0].Text == "-f"
	for _, arg := range args {
		if isOption(arg) {
			continue
		}
		if s.functions.function(arg.Text) != nil && !variablesOnly {
			if !functionsOnly {
				w.giveUp(errTooComplex) // bash removes the function only if no variable has the name
			}
			s.functions = s.functions.without(arg.Text)
		}
		name := w.variableName(s, arg)
		if name == "" || functionsOnly {
			continue
		}
		w.assign(s, name, program.Word{})
		s.forget(name)
		if slices.Contains(dynamicVariables, name) || name == "BASHPID" {
			w.untracked[name] = true // it has lost its special meaning
		}
	}
}

// readBuiltin walks read, mapfile, readarray and getopts, which fill variables from input.
func (w *walker) readBuiltin(c *Command, s *state) {
	args := c.Words[1:]
	var takeValue string // the letters of the options that take a value
	switch c.Name {
	case "read":
		takeValue = "adinNptu"
	case "mapfile", "readarray":
		takeValue = "dnOsuCc"
	case "getopts":
		if len(args) > 1 && !isSpread(args[0]) {
			args = args[1:2]
		}
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !isOption(arg) {
			w.assignUnknown(s, arg)
			continue
		}
		at := strings.IndexAny(arg.Text, takeValue)
		if at < 0 {
			continue
		}
		value := program.Lit(arg.Text[at+1:])
		if value.Text == "" && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch letter := arg.Text[at]; {
		case letter == 'a' || isSpread(value):
			w.assignUnknown(s, value)
		case letter == 'C': // a callback, to which mapfile adds arguments
			w.evalUnder(c, value.Plus(program.Lit(" ")).Plus(program.Unknown(program.Single)), *s)
		}
	}
}

func (w *walker) shift(args []program.Word, s *state) {
	if !w.checkNumberArg(args, *s) {
		s.forget("@")
		return
	}
	n := 1
	var err error
	if len(args) > 0 {
		n, err = strconv.Atoi(args[0].Text)
	}
	values, tracked := s.vars.value("@")
	if !tracked || err != nil || n < 0 || slices.ContainsFunc(values[:min(n, len(values))], isUnknown) {
		s.forget("@")
	} else if n <= len(values) {
		s.set("@", values[n:]...)
	}
}

// printf walks what printf assigns: its output with -v, and a count with %n.
func (w *walker) printf(args []program.Word, s *state) {
	for len(args) > 1 && args[0].Text == "-v" {
		w.assignUnknown(s, args[1])
		args = args[2:]
	}
	if len(args) == 0 {
		return
	}
	if start := args[0].Start(); strings.HasPrefix(start, "-v") || (start == "-" && !args[0].Known()) {
		w.unknownCode("printf with an option that assigns", *s)
	}
	args = withoutDashes(args)
	if (len(args) > 1 && mayHavePercentN(args[0])) || (len(args) == 1 && isSpread(args[0])) {
		w.unknownCode("printf with a format that may assign", *s)
	}
}

// mayHavePercentN reports whether a format may have the conversion %n.
func mayHavePercentN(format program.Word) bool {
	conversions := strings.Split(strings.ReplaceAll(format.Text, "%%", ""), "%")[1:]
	for _, conversion := range conversions {
		verb := strings.TrimLeft(conversion, "#'-+ 0123456789.*hjlLtz")
		if verb == "" || verb[0] == 'n' || verb[:1] == program.Hole {
			return true
		}
	}
	return format.Shape > program.Token
}
