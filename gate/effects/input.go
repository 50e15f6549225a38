package effects

import (
	"path"
	"regexp"
	"slices"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

// builtCode names the command that stands for shell text which only run time decides.
const builtCode = "shell code that is built at run time"

// inputUse records what a line does with its own standard input, where its caller may type.
type inputUse struct {
	// diverted is set while the commands being walked read a pipe or a file of the line's making.
	diverted bool
	// reopened is set once a redirection may lead back to the line's input.
	reopened bool
	// direct says of each command whether it has the line's input as its own. It is nil unless the input is open.
	direct map[*Command]bool
}

// lazyRegexp compiles an expression on first use, so that lines which do not need it start no slower.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// inputDevice matches the paths by which a process can reach its own input or terminal.
var inputDevice = lazyRegexp(`(^|=)/+(dev/+(stdin|tty|fd/+[03-9]|pts/)|proc/.*/fd/)`)

// noteRedirection records where a redirection of descriptor fd leaves the input. fed says that it gives a plain file.
func (u *inputUse) noteRedirection(redir *syntax.Redirect, fd string, fed bool) {
	if fed || redir.Word.Lit() == "/dev/null" || redir.Word.Lit() == "-" {
		u.diverted = u.diverted || fd == "0"
	} else if fd == "0" || redir.Op == syntax.RdrIn || redir.Op == syntax.RdrInOut || redir.Op == syntax.DplIn {
		u.reopened = true
	}
}

func (u *inputUse) noteCommand(c *Command) {
	if u.direct != nil {
		u.direct[c] = !u.diverted
	}
}

// followInput fills in Shell and RunsInput once the whole line has been walked.
func (w *walker) followInput(line script) {
	w.takeFinalShell(line)
	reads, runs := w.input.reopened, false
	for c := range w.All() {
		direct := w.input.direct[c]
		namesDevice := slices.ContainsFunc(c.Words[1:], func(word program.Word) bool {
			return inputDevice().MatchString(word.Text)
		})
		runsFile := program.IsShell(c.Words[0].Text) || c.Name == "source" || c.Name == "."
		_, invoked := w.input.direct[c]

		reads = reads || namesDevice || (direct && readsInput(c)) || (c.TakesInput && w.relayed(c))
		runs = runs || c.Name == builtCode || (invoked && c.Hidden()) || (namesDevice && runsFile)
		w.RunsInput = w.RunsInput || (direct && program.OpensShell(c.Words))
	}
	w.RunsInput = w.RunsInput || (reads && runs)
}

// readsInput reports whether a command visibly reads its standard input.
func readsInput(c *Command) bool {
	if c.Hidden() { // it may be a shell, as in "exec $SHELL -l"
		asShell := append([]program.Word{program.Lit("bash")}, c.Words[1:]...)
		return program.Describe(asShell, program.Stdin{}).TakesInput
	}
	if !program.IsFilter(c.Words[0].Text) {
		return c.TakesInput || slices.Contains([]string{"read", "mapfile", "readarray"}, c.Name)
	}
	readsFile := slices.ContainsFunc(c.Files, func(o program.Operand) bool {
		return (o.Access == program.Read || o.Access == program.Search) && o.Word.Shape != program.Spread
	})
	return !readsFile || slices.Contains(c.Words, program.Lit("-"))
}

// relayed reports whether a shell in a pipeline is fed by an unknown program, which may pass the line's input on.
func (w *walker) relayed(c *Command) bool {
	if !program.IsShell(c.Words[0].Text) {
		return false
	}
	for _, source := range c.Upstream {
		if !w.input.direct[source] {
			break // only the first stage has the line's input
		}
		if !each([]*Command{source}, func(c *Command) bool { return c.Kind != program.Other || c.Needs != 0 }) {
			return true
		}
	}
	return false
}

// promptOptions matches the arguments of a shell that loopsh's own prompt can honour.
var promptOptions = lazyRegexp(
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
	w.Shell = &action.Shell{Start: line.offset(words[0].Pos()), End: at.End}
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
