package effects

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

// An invocation is a command whose words have been expanded.
type invocation struct {
	args, assigned []program.Word
	source         string
	stdin          program.Stdin
	via            program.Via
	// shell is set when the shell itself looks the name up, and so finds
	// builtins. With functions it finds those too.
	shell, functions bool
}

// assignments walks a simple command that has nothing else.
func (w *walker) assignments(s state, call *syntax.CallExpr) state {
	defer w.within(call)()
	for _, a := range call.Assigns {
		w.assign(&s, a.Name.Value, w.assignment(&s, a)...)
		w.mention(" " + a.Name.Value + "=")
	}
	return s
}

// simple walks a simple command, with the assignments in front of it.
func (w *walker) simple(s state, call *syntax.CallExpr, args []program.Word, stdin program.Stdin) flow {
	defer w.within(call)()
	inner := s
	in := invocation{args: args, source: w.script.source(call), stdin: stdin, shell: true, functions: true}
	if len(call.Assigns) == 0 {
		return w.invoke(s, in)
	}
	var f flow
	w.scope(func() {
		for _, a := range call.Assigns {
			value := w.assignment(&inner, a)
			w.assign(&inner, a.Name.Value, value...)
			in.assigned = append(in.assigned, program.Lit(a.Name.Value+"=").Plus(program.Join(value)))
			if a.Name.Value != "IFS" || args[0].Text != "read" {
				w.export(&inner, a.Name.Value, program.Join(value))
			}
		}
		f = w.invoke(inner, in)
	}, func(left *state) {
		for _, a := range call.Assigns {
			left.forget(a.Name.Value)
		}
	})
	// The assignments end with the command, unless it is a builtin that keeps them, or a function that calls one.
	ends := !keepsAssignments(args[0].Text) && s.functions.function(args[0].Text) == nil
	undo := func(after *state) {
		for _, a := range call.Assigns {
			old, tracked := s.vars.value(a.Name.Value)
			kept := slices.Equal(after.elements(a.Name.Value), inner.elements(a.Name.Value))
			if after.forget(a.Name.Value); tracked && kept && args[0].Known() && ends {
				after.set(a.Name.Value, old...)
			}
		}
		if slices.Equal(after.variables, inner.variables) && ends {
			after.variables, after.declared = s.variables, s.declared
		}
	}
	return flow{w.inEach(f.ok, undo), w.inEach(f.failed, undo)}
}

func keepsAssignments(name string) bool {
	return slices.Contains([]string{"export", "declare", "typeset", "readonly", "eval", "command", "builtin"}, name)
}

// record adds a command of which nothing is known yet but its words.
func (w *walker) record(words []program.Word, s state) *Command {
	c := &Command{Words: words, At: w.at, Dir: s.dir, Variables: s.variables, Declared: s.declared}
	c.Mentions = slices.Clip(w.mentioned)
	c.Use = program.Use{Name: words[0].String(), Blanked: words, Output: program.Unknown(program.Single)}
	*w.into = append(*w.into, c)
	w.spend(commandWork + len(words))
	return c
}

func (w *walker) invoke(s state, in invocation) flow {
	name := in.args[0]
	if f := s.functions.function(name.Text); f != nil && in.functions {
		w.stdin = program.Stdin{}
		return w.callFunction(f, in.args[1:], s)
	}
	if in.functions && w.disputed[name.Text] {
		w.giveUp(errIntricate)
	}
	c := w.record(in.args, s)
	w.noteStreams(c)
	c.Source, c.Assigned, c.Via = in.source, in.assigned, in.via
	f := either(s)
	if !name.Known() {
		c.Name, c.Unsure, w.changed = "a program whose name is decided at run time", true, true
		w.TestsWritable = true
		c.Touches = w.named(s.dir, in.args[1:])
		if base := path.Base(name.Text); strings.Contains(name.Text, "/") && !strings.Contains(base, program.Hole) {
			// "$DIR/git push" is most likely git, whatever else it may be.
			in.args = append([]program.Word{program.Lit(base)}, in.args[1:]...)
			w.launching(c, func() { w.invoke(s, invocation{args: in.args, stdin: in.stdin}) })
		}
	} else if builtin, ok := w.builtin(c, s, in); ok {
		f = builtin
	} else {
		w.program(c, s, in)
	}
	w.output = c.Output
	return f
}

// launching runs walk with its commands recorded under c.
func (w *walker) launching(c *Command, walk func()) {
	if w.launches >= maxLaunches {
		w.giveUp(errIntricate)
		return
	}
	into := w.into
	w.into = &c.Launched
	w.launches++
	walk()
	w.launches--
	w.into = into
}

// program describes a command from the table, and resolves its files.
func (w *walker) program(c *Command, s state, in invocation) {
	where := w.locate(s.dir, in.args[0].Text, in.shell)
	args := in.args
	if where.alias != "" {
		args = append([]program.Word{program.Lit(where.alias)}, args[1:]...)
	}
	c.Use = program.Describe(args, in.stdin)
	c.Spellings = append(c.Spellings, args)
	w.TestsWritable = w.TestsWritable || testsWritable(c)
	if c.Project = where.project || (in.via == program.Runner && !c.Utility); where.project || where.foreign || in.via == program.Runner {
		if c.Kind != program.Checker || where.foreign {
			c.Kind, c.Output = program.Other, program.Unknown(program.Single)
		}
		if where.project || where.foreign {
			c.Name, c.Doubt, c.Utility = in.args[0].Text+strings.TrimPrefix(c.Name, path.Base(args[0].Text)), "", false
			if len(c.Files) == 0 && len(c.Launches) == 0 {
				c.Touches = w.named(s.dir, args[1:])
			}
		}
	}
	if len(c.Variables) > 0 {
		c.Output = program.Unknown(program.Single)
	}
	if strings.Contains(in.args[0].Text, "/") && (where.project || where.foreign) {
		c.Touches = append(c.Touches, w.resolve(s.dir, program.Operand{Word: in.args[0], Access: program.Read})...)
	}
	if strings.Contains(in.args[0].Text, "/") {
		w.spellScript(c, in.args)
	}
	w.spellScript(c, c.Script)
	for _, dir := range c.Dirs {
		c.Dir = w.enter(c.Dir, dir)
	}
	if c.Git != nil {
		w.git(c)
	}
	if c.Fetches != "" && !w.hasNodePackage(c.Dir, c.Fetches) {
		c.Needs, c.Installs = c.Needs|action.Network, true
		c.Kind, c.Doubt = program.Other, "a package to fetch"
	}
	if c.Interprets && in.stdin.Fed {
		c.Mentions = append(c.Mentions, " "+in.stdin.Text.Text)
	}
	c.Touches = slices.Grow(c.Touches, len(c.Files))
	for _, operand := range c.Files {
		c.Touches = append(c.Touches, w.resolve(c.Dir, operand)...)
	}
	w.spellPaths(c)
	w.changed = w.changed || (c.Kind != program.Reader && c.Kind != program.Inspector)
	for _, launch := range c.Launches {
		w.launching(c, func() { w.launch(c, s, launch, in.stdin) })
	}
}

// enter returns the folder that a program is in after it changes to dir, or "" if that is unknown.
func (w *walker) enter(from string, dir program.Word) string {
	switch {
	case !dir.Known() || (from == "" && !filepath.IsAbs(dir.Text)) || perProcess(absolute(from, dir.Text)):
		return ""
	case filepath.IsAbs(dir.Text):
		return w.real(dir.Text)
	}
	return w.real(from + "/" + dir.Text)
}
