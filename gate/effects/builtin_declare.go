package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// declClause walks export, local, declare, typeset and readonly where the parser has recognised them.
// It turns the clause back into words, so that declare handles it as it does "command export x=1".
func (w *walker) declClause(s state, decl *syntax.DeclClause) flow {
	defer w.enterNode(decl)()
	args := []program.Word{program.Lit(decl.Variant.Value)}
	arrays := map[string][]program.Word{} // a word cannot hold their elements
	for _, a := range decl.Args {
		switch {
		case a.Name == nil:
			args = append(args, w.expandFields(&s, a.Value)...)
		case a.Naked:
			w.subscript(&s, a.Index)
			args = append(args, program.Lit(a.Name.Value))
		default:
			value := w.assignment(&s, a)
			if a.Array != nil || len(value) != 1 || isSpread(value[0]) {
				arrays[a.Name.Value] = value
				args = append(args, program.Lit(a.Name.Value+"=()"))
			} else {
				args = append(args, program.Lit(a.Name.Value+"=").Plus(value[0]))
			}
		}
	}
	f := w.invoke(s, invocation{args: args, source: w.script.source(decl), builtins: true, functions: true})
	assignArrays := func(s *state) {
		for name, value := range arrays {
			w.assign(s, name, value...)
		}
	}
	return anyStatus(mapStates(w.allStates(f), assignArrays)...)
}

// declareOptions say how a builtin of the declare family treats its operands.
type declareOptions struct {
	builtin string
	// letters are those of all the options, whether after "-" or "+".
	letters string
	// plain is set when a variable gets just the value that is written, and can be assigned again.
	plain bool
}

func (o declareOptions) has(letters string) bool { return strings.ContainsAny(o.letters, letters) }

// declare walks export, local, declare, typeset and readonly.
func (w *walker) declare(c *Command, s *state) {
	o := declareOptions{builtin: c.Words[0].Text}
	o.plain = o.builtin != "readonly" && (o.builtin != "local" || len(w.calls) > 0)
	args := c.Words[1:]
	for len(args) > 0 && args[0].Known() && len(args[0].Text) > 1 && strings.IndexAny(args[0].Text, "-+") == 0 {
		option := args[0].Text
		args = args[1:]
		if option == "--" {
			break
		}
		o.letters += option[1:]
		o.plain = o.plain && o.builtin != "export" && option[0] == '-' && strings.Trim(option[1:], "xa") == ""
	}
	for _, arg := range args {
		w.declareOne(c, s, o, arg)
	}
	if (len(args) == 0 || o.has("p")) && c.Kind == program.Reader {
		c.Kind = program.Inspector // it prints variables
	}
}

// declareOne walks one operand: NAME, NAME=value or NAME+=value.
func (w *walker) declareOne(c *Command, s *state, o declareOptions, arg program.Word) {
	target, value, assigns := cutAssignment(arg)
	var appends bool
	target.Text, appends = strings.CutSuffix(target.Text, "+")
	name := w.variableName(s, target)
	if name == "" || o.has("fF") {
		c.Kind = program.Other
		s.addExport("a function")
		return
	}
	if o.has("aA") || value.Text == "()" {
		w.arrays[name] = true
	}
	// bash evaluates what is assigned to a reference or an integer, and parses "(…)" again for an array.
	evaluated := o.builtin != "export" && o.has("ni")
	mayBeList := strings.HasPrefix(value.Text, "(") || (value.Start() == "" && !value.Known())
	reparsed := mayBeList && value.Text != "()" && (w.arrays[name] || setByBash(name))
	if evaluated || reparsed {
		w.unknownCode(o.builtin+" with a value that bash evaluates", *s)
		if program.IsControlVariable(value.Text) {
			w.ControlVariable = value.Text
		}
	}
	hasSubscript := name != target.Text
	if (!o.plain || appends || hasSubscript) && syntax.ValidName(name) {
		w.untracked[name] = true
		s.forget(name)
	}
	local := len(w.calls) > 0 && o.builtin != "export" && o.builtin != "readonly"
	if local {
		call := &w.calls[len(w.calls)-1]
		call.locals = append(call.locals, name)
	}
	if assigns {
		w.assign(s, name, value)
	} else if local {
		w.assign(s, name, program.Unknown(program.Single))
	}
	if o.builtin == "export" || o.has("x") {
		w.export(s, name, s.scalar(name))
	}
}
