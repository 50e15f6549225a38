package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// declClause walks export, local, declare and readonly, as the parser found them.
func (w *walker) declClause(s state, decl *syntax.DeclClause) flow {
	defer w.within(decl)()
	args := []program.Word{program.Lit(decl.Variant.Value)}
	arrays := map[string][]program.Word{}
	for _, a := range decl.Args {
		switch {
		case a.Name == nil:
			args = append(args, w.fields(&s, []*syntax.Word{a.Value})...)
		case a.Naked:
			w.subscript(&s, a.Index)
			args = append(args, program.Lit(a.Name.Value))
		default:
			value := w.assignment(&s, a)
			if a.Array != nil || len(value) != 1 || value[0].Shape == program.Spread {
				arrays[a.Name.Value] = value
				args = append(args, program.Lit(a.Name.Value+"=()"))
			} else {
				args = append(args, program.Lit(a.Name.Value+"=").Plus(value[0]))
			}
		}
	}
	f := w.invoke(s, invocation{args: args, source: w.script.source(decl), shell: true, functions: true})
	return either(w.inEach(w.after(f), func(s *state) {
		for name, value := range arrays {
			w.assign(s, name, value...)
		}
	})...)
}

// declare is export, local, declare, typeset and readonly.
func declare(w *walker, c *Command, s *state) {
	verb, options := c.Words[0].Text, ""
	// plain is set while the options leave the assignments as they are written.
	named, ended, plain := false, false, verb != "readonly" && (verb != "local" || len(w.calls) > 0)
	for _, arg := range c.Words[1:] {
		if !named && !ended && arg.Known() && len(arg.Text) > 1 && (arg.Text[0] == '-' || arg.Text[0] == '+') {
			if ended = arg.Text == "--"; !ended {
				options += arg.Text[1:]
				plain = plain && verb != "export" && arg.Text[0] == '-' && strings.Trim(arg.Text[1:], "xa") == ""
			}
			continue
		}
		named = true
		target, value, assigns := cutAssignment(arg)
		appends := strings.HasSuffix(target.Text, "+")
		target.Text = strings.TrimSuffix(target.Text, "+")
		name := w.variableName(s, target)
		if name == "" || strings.ContainsAny(options, "fF") {
			c.Kind = program.Other
			s.export("a function")
			continue
		}
		if strings.ContainsAny(options, "aA") || value.Text == "()" {
			w.arrays[name] = true
		}
		// A reference or an integer makes later assignments evaluate, and an array's value may be parsed again.
		reparsed := assigns && value.Text != "()" && (strings.HasPrefix(value.Text, "(") || value.Start() == "" && !value.Known()) &&
			(w.arrays[name] || slices.Contains(changingVariables, name) || strings.HasPrefix(name, "BASH"))
		if (verb != "export" && strings.ContainsAny(options, "ni")) || reparsed {
			w.unseen(verb+" with a value that bash evaluates", *s)
			if program.OwnVariable(value.Text) {
				w.Control = value.Text
			}
		}
		if (!plain || appends || name != target.Text) && syntax.ValidName(name) {
			w.pinned[name] = true
			s.forget(name)
		}
		local := len(w.calls) > 0 && verb != "export" && verb != "readonly"
		if local {
			w.calls[len(w.calls)-1].locals = append(w.calls[len(w.calls)-1].locals, name)
		}
		if assigns {
			w.assign(s, name, value)
		} else if local {
			w.assign(s, name, program.Unknown(program.Single))
		}
		if verb == "export" || strings.Contains(options, "x") {
			w.export(s, name, s.scalar(name))
		}
	}
	if (!named || strings.Contains(options, "p")) && c.Kind == program.Reader {
		c.Kind = program.Inspector // it prints variables
	}
}
