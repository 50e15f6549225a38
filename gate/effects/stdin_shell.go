package effects

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
	"loopsh/internal/lazy"
)

// promptOptions matches a call of a shell that has only options which loopsh's own prompt can honour.
var promptOptions = lazy.Regexp(
	`^\S+( [-+][aefilsuvx]*[oO] \w+| [-+][aefilsuvx]+| --(norc|noprofile|login|noediting|posix))*( --?)?( \w\S*)*$`)

// takeFinalShell sets Shell if the line ends in an interactive shell that loopsh can replace with itself.
// That shell then no longer counts as running unknown code.
func (fx *Effects) takeFinalShell(line script) {
	call := finalCall(line)
	if call == nil || fx.Unexamined != nil {
		return
	}
	at := line.span(call)
	var shells []*Command // one for each state in which the call may be reached
	for _, c := range fx.Commands {
		if c.At != at {
			continue
		}
		shell := unwrapped(c)
		if !replaceable(shell, call) {
			return
		}
		shells = append(shells, shell)
	}
	if len(shells) == 0 {
		return
	}
	for c := range fx.All() {
		if c.Name == "exec" && len(c.Launched) == 0 {
			return // it has changed the streams that the shell would get
		}
	}
	words := call.Args[len(call.Args)-len(shells[0].Words):]
	fx.Shell = &action.InteractiveShell{Start: line.span(words[0]).Start, End: at.End}
	for _, word := range words {
		fx.Shell.Args = append(fx.Shell.Args, word.Lit())
	}
	for _, c := range shells {
		c.Kind = program.Reader
		c.Doubt = ""
		c.TakesInput = false
		c.Launches, c.Launched = nil, nil
	}
}

// finalCall returns the simple command that a line ends with, if that runs on the line's own streams.
func finalCall(line script) *syntax.CallExpr {
	if len(line.stmts) == 0 {
		return nil
	}
	stmt := line.stmts[len(line.stmts)-1]
	for isPlain(stmt) {
		chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(chain) {
			call, _ := stmt.Cmd.(*syntax.CallExpr)
			return call
		}
		stmt = chain.Y
	}
	return nil
}

// unwrapped returns the command behind env, exec and command, which change only its directory and environment.
func unwrapped(c *Command) *Command {
	for len(c.Launched) == 1 && !c.ProjectCode {
		plainBuiltin := (c.Name == "exec" || c.Name == "command") && c.Doubt == ""
		if !plainBuiltin && (c.Name != "env" || c.Launched[0].Via != program.Wrapper) {
			break
		}
		c = c.Launched[0]
	}
	return c
}

// replaceable reports whether c is an installed Bourne shell that reads its input, written out at the end of call.
func replaceable(c *Command, call *syntax.CallExpr) bool {
	first := len(call.Args) - len(c.Words)
	if first < 0 || !c.TakesInput || c.ProjectCode {
		return false
	}
	bourne := slices.Contains([]string{"bash", "sh", "dash", "zsh"}, path.Base(c.Words[0].Text))
	writtenOut := slices.EqualFunc(call.Args[first:], c.Words, func(written *syntax.Word, word program.Word) bool {
		return written.Lit() == word.Text
	})
	return bourne && writtenOut && promptOptions().MatchString(program.Join(c.Words).Text)
}
