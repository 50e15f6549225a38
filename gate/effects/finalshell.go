package effects

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
	"loopsh/internal/lazy"
)

// promptOptions matches the arguments of a shell that loopsh's own prompt can honour.
var promptOptions = lazy.Regexp(
	`^\S+( [-+][aefilsuvx]*[oO] \w+| [-+][aefilsuvx]+| --(norc|noprofile|login|noediting|posix))*( --?)?( \w\S*)*$`)

// takeFinalShell sets Shell if the line ends in a shell that loopsh can stand in for.
// That shell then no longer counts as running code that cannot be seen.
func (w *walker) takeFinalShell(line script) {
	call := finalCall(line)
	if call == nil || w.Unread != nil {
		return
	}
	at := Span{line.offset(call.Pos()), line.offset(call.End())}
	var shells []*Command // one for each state in which the call may be reached
	for _, c := range w.Commands {
		if c.At == at {
			shells = append(shells, unwrapped(c))
		}
	}
	if len(shells) == 0 || slices.ContainsFunc(shells, func(c *Command) bool { return !replaceable(c, call) }) {
		return
	}
	for c := range w.All() {
		if c.Name == "exec" && len(c.Launched) == 0 {
			return // it has changed the streams that the shell would get
		}
	}
	words := call.Args[len(call.Args)-len(shells[0].Words):]
	w.Shell = &action.InteractiveShell{Start: line.offset(words[0].Pos()), End: at.End}
	for _, word := range words {
		w.Shell.Args = append(w.Shell.Args, word.Lit())
	}
	for _, c := range shells {
		c.Kind, c.Doubt, c.TakesInput, c.Launches, c.Launched = program.Reader, "", false, nil, nil
	}
}

// finalCall returns the simple command that a line ends with, if that runs on the line's own streams.
func finalCall(line script) *syntax.CallExpr {
	if len(line.stmts) == 0 {
		return nil
	}
	stmt := line.stmts[len(line.stmts)-1]
	for !stmt.Background && !stmt.Negated && len(stmt.Redirs) == 0 {
		chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(chain) {
			call, _ := stmt.Cmd.(*syntax.CallExpr)
			return call
		}
		stmt = chain.Y
	}
	return nil
}

// unwrapped returns the command behind env, exec and command, which change only its folder and environment.
func unwrapped(c *Command) *Command {
	for len(c.Launched) == 1 && !c.Project {
		plainBuiltin := (c.Name == "exec" || c.Name == "command") && c.Doubt == ""
		if !plainBuiltin && (c.Name != "env" || c.Launched[0].Via != program.Wrapper) {
			break
		}
		c = c.Launched[0]
	}
	return c
}

// replaceable reports whether c is an installed Bourne shell, written out at the end of call, that reads its input.
func replaceable(c *Command, call *syntax.CallExpr) bool {
	first := len(call.Args) - len(c.Words)
	bourne := slices.Contains([]string{"bash", "sh", "dash", "zsh"}, path.Base(c.Words[0].Text))
	honoured := promptOptions().MatchString(program.Join(c.Words).Text)
	return bourne && honoured && c.TakesInput && !c.Project && first >= 0 &&
		slices.EqualFunc(call.Args[first:], c.Words, func(written *syntax.Word, word program.Word) bool {
			return written.Lit() == word.Text
		})
}
