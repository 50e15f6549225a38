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
	args []program.Word
	// assigned, source and via become the Command's fields of those names.
	assigned []program.Word
	source   string
	via      program.Via
	stdin    program.Stdin
	// builtins and functions say what the name may be besides a program.
	builtins, functions bool
}

// assignments walks a simple command that has nothing but assignments.
func (w *walker) assignments(s state, call *syntax.CallExpr) state {
	defer w.enterNode(call)()
	for _, a := range call.Assigns {
		w.assign(&s, a.Name.Value, w.assignment(&s, a)...)
		w.mention(" " + a.Name.Value + "=")
	}
	return s
}

// simpleCommand walks a command whose words have expanded to args, with the assignments in front of it.
func (w *walker) simpleCommand(s state, call *syntax.CallExpr, args []program.Word, stdin program.Stdin) flow {
	defer w.enterNode(call)()
	in := invocation{args: args, source: w.script.source(call), stdin: stdin, builtins: true, functions: true}
	if len(call.Assigns) == 0 {
		return w.invoke(s, in)
	}
	forgetAssigned := func(s *state) {
		for _, a := range call.Assigns {
			s.forget(a.Name.Value)
		}
	}
	during := s
	var f flow
	w.scope(forgetAssigned, func() {
		for _, a := range call.Assigns {
			in.assigned = append(in.assigned, w.prefixAssignment(&during, a, args[0].Text))
		}
		f = w.invoke(during, in)
	})

	// The assignments end with the command, unless it is a builtin that keeps them, or a function that may call one.
	temporary := !slices.Contains(keepAssignments, args[0].Text) && s.functions.function(args[0].Text) == nil
	undo := func(after *state) {
		for _, a := range call.Assigns {
			name := a.Name.Value
			unchanged := slices.Equal(after.elements(name), during.elements(name))
			after.forget(name)
			if old, tracked := s.vars.value(name); tracked && unchanged && temporary && args[0].Known() {
				after.set(name, old...)
			}
		}
		if temporary && slices.Equal(after.exports, during.exports) {
			after.exports = s.exports
			after.needs = s.needs
		}
	}
	return flow{mapStates(f.ok, undo), mapStates(f.failed, undo)}
}

// keepAssignments are the builtins after which an assignment in front of them may last.
var keepAssignments = []string{"export", "declare", "typeset", "readonly", "eval", "command", "builtin"}

// prefixAssignment makes an assignment that is in front of a command, and returns it as NAME=value.
func (w *walker) prefixAssignment(s *state, a *syntax.Assign, command string) program.Word {
	name := a.Name.Value
	elements := w.assignment(s, a)
	w.assign(s, name, elements...)
	value := program.Join(elements)
	if name != "IFS" || command != "read" { // "IFS= read" only says how to split the input
		w.export(s, name, value)
	}
	return program.Lit(name + "=").Plus(value)
}

// record adds a command of which nothing is known yet but its words.
func (w *walker) record(words []program.Word, s state) *Command {
	c := &Command{
		Use:   program.Use{Name: words[0].String(), Blanked: words, Output: program.Unknown(program.Single)},
		Words: words, At: w.at, Dir: s.dir, Variables: s.exports, DeclaredNeeds: s.needs,
		Turn: w.turn, Repeats: w.repeats,

		Mentions:        slices.Clip(w.mentioned.texts),
		expands:         w.mentioned.variables,
		redirectsOutput: w.mentioned.outputFile,
	}
	*w.sink = append(*w.sink, c)
	w.spend(commandWork + len(words))
	return c
}

// invoke walks a call of a function, a builtin or a program, whichever the name turns out to be.
func (w *walker) invoke(s state, in invocation) flow {
	name := in.args[0]
	if f := s.functions.function(name.Text); f != nil && in.functions {
		w.stdin = program.Stdin{}
		return w.callFunction(f, in.args[1:], s)
	}
	if in.functions && w.maybeFunctions[name.Text] {
		w.giveUp(errTooComplex)
	}
	c := w.record(in.args, s)
	c.Source = in.source
	c.Assigned = in.assigned
	c.Via = in.via
	w.input.addCommand(c, w.substitutions > 0)

	f := anyStatus(s)
	switch {
	case !name.Known():
		w.unknownProgram(c, s, in.stdin)
	case in.builtins:
		f = w.builtinOrProgram(c, s, in)
	default:
		w.describe(c, s, in)
	}
	w.output = c.Output
	return f
}

// unknownProgram fills in a command whose name only run time decides.
func (w *walker) unknownProgram(c *Command, s state, stdin program.Stdin) {
	w.markUnknown(c, "a program whose name is decided at run time")
	c.Touches = w.guessFiles(s.dir, c.Words[1:])
	name := c.Words[0].Text
	if base := path.Base(name); strings.Contains(name, "/") && !strings.Contains(base, program.Hole) {
		// "$DIR/git push" is most likely git, whatever else it may be.
		w.recordUnder(c, func() { w.invoke(s, invocation{args: withName(base, c.Words), stdin: stdin}) })
	}
}

// describedBuiltins are described by package program, but bash does not look for them on PATH.
var describedBuiltins = []string{
	"echo", "printf", "test", "[", "true", "false", ":", "type", "help", "wait", "jobs", "times", "kill", "pwd",
}

// describe fills in c from what package program knows of it, resolves its files, and walks what it launches.
func (w *walker) describe(c *Command, s state, in invocation) {
	name := in.args[0]
	var where location
	if !in.builtins || !slices.Contains(describedBuiltins, name.Text) {
		where = w.programs.locate(s.dir, name.Text)
	}
	args := in.args
	if where.alias != "" {
		args = withName(where.alias, args)
	}
	c.Use = program.Describe(args, in.stdin)
	c.Spellings = append(c.Spellings, args)
	w.TestsWritable = w.TestsWritable || testsWritable(c)
	if c.GH != nil {
		describeGH(c, s, where)
	}
	w.limitTrust(c, where, args[0].Text)
	if strings.Contains(name.Text, "/") {
		if !where.installed() {
			c.Touches = append(c.Touches, w.wordFiles(s.dir, name, program.Read)...)
		}
		w.addScriptSpellings(c, in.args)
	}
	w.addScriptSpellings(c, c.Script)
	if c.Interprets && in.stdin.Redirected {
		c.Mentions = append(c.Mentions, " "+in.stdin.Text.Text)
	}

	for _, dir := range c.Dirs {
		c.Dir = w.chdir(c.Dir, dir)
	}
	if c.Git != nil {
		w.describeGit(c)
	}
	if c.GH != nil {
		c.GH.ForgetOperands(w.staleMatches)
	}
	if c.Fetches != "" && !w.programs.hasNodePackage(c.Dir, c.Fetches) {
		c.Needs |= action.Network
		c.Installs = true
		c.demote(program.Other, "a package to fetch")
	}
	c.Touches = slices.Grow(c.Touches, len(c.Files))
	for _, operand := range c.Files {
		c.Touches = append(c.Touches, w.operandFiles(c.Dir, operand)...)
	}
	for i := range c.Touches {
		c.Touches[i].MakesSiblings = c.MakesSiblings && c.Touches[i].Access == program.Write
	}
	w.addPathSpelling(c)
	if c.Kind != program.Reader && c.Kind != program.Inspector {
		w.fs.changed = true
	}
	for _, launch := range c.Launches {
		w.recordUnder(c, func() { w.launch(c, s, launch, in.stdin) })
	}
}

// limitTrust takes back what c's description promises, where c may not be the installed program that
// the name describedAs usually means, or runs with variables that may change it.
func (w *walker) limitTrust(c *Command, where location, describedAs string) {
	viaRunner := c.Via == program.Runner
	c.ProjectCode = where.project || (viaRunner && !c.Utility)
	// A test runner or linter that belongs to the project is still a check of the project.
	if where.foreign || ((where.project || viaRunner) && c.Kind != program.Checker) {
		c.Kind = program.Other
		c.Output = program.Unknown(program.Single)
	}
	if !where.installed() {
		subcommands := strings.TrimPrefix(c.Name, path.Base(describedAs))
		c.Name = c.Words[0].Text + subcommands
		c.Doubt = ""
		c.Utility = false
		if len(c.Files) == 0 && len(c.Launches) == 0 {
			c.Touches = w.guessFiles(c.Dir, c.Words[1:])
		}
	}
	if len(c.Variables) > 0 {
		c.Output = program.Unknown(program.Single)
	}
}

// demote gives c a kind that is trusted less, with the reason.
func (c *Command) demote(kind program.Kind, doubt string) {
	c.Kind = kind
	c.Doubt = doubt
}

// chdir returns the directory that a program is in after it changes to dir, or "" if that is unknown.
func (w *walker) chdir(from string, dir program.Word) string {
	target := absolute(from, dir.Text)
	if !dir.Known() || (from == "" && !filepath.IsAbs(dir.Text)) || perProcess(target) {
		return ""
	}
	return w.fs.resolve(target)
}
