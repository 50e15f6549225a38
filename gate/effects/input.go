package effects

// This file finds the lines that visibly run their own standard input as commands. A value that only
// run time decides, such as $PYTHON, is taken for a shell or a terminal only if the line names one.

import (
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/lazy"
)

// builtCode names the command that stands for shell text which only run time decides.
const builtCode = "shell code that is built at run time"

// inputUse records what a line does with its own standard input, where its caller may type.
type inputUse struct {
	// diverted is set while the commands being walked read a pipe or a file of the line's making.
	diverted bool
	// reopened is set once a redirection may lead back to the line's input.
	reopened bool
	// unknownFile is set once a redirection reads a file whose name is expanded.
	unknownFile bool
	// streams has an entry for each command that is invoked. It is nil unless the input is open.
	streams map[*Command]streams
}

// streams says where a command's input comes from, and where its output goes.
type streams struct {
	// direct is set when it has the line's input as its own.
	direct bool
	// substituted is set when its output goes to a command or process substitution.
	substituted bool
	// upstream are the earlier stages of its pipeline, and of the pipelines of the commands that launch it.
	upstream []*Command
}

var (
	// inputDevice matches the paths by which a process can reach its own input or terminal.
	inputDevice = lazy.Regexp(`(^|=)/+(dev/+(stdin|tty|fd/+[03-9]|pts/)|proc/.*/fd/)`)
	// lineWord matches a name or a path in a line's text, with the $ of an expansion.
	lineWord = lazy.Regexp(`(\$\{?)?[\w./]+`)
)

// noteRedirection records where a redirection of descriptor fd leaves the input. fed says that it gives a plain file.
func (u *inputUse) noteRedirection(redir *syntax.Redirect, fd string, fed bool) {
	opensFile := redir.Op == syntax.RdrIn || redir.Op == syntax.RdrInOut
	harmless := []string{"-", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}
	switch {
	case fed || slices.Contains(harmless, redir.Word.Lit()):
	case opensFile && !literalOnly(redir.Word):
		u.unknownFile = true
	default:
		u.reopened = u.reopened || fd == "0" || opensFile || redir.Op == syntax.DplIn
		return
	}
	u.diverted = u.diverted || fd == "0"
}

func (w *walker) noteStreams(c *Command) {
	if w.input.streams != nil {
		w.input.streams[c] = streams{direct: !w.input.diverted, substituted: w.substitutions > 0}
	}
}

func (w *walker) noteUpstream(commands, outer []*Command) {
	for _, c := range commands {
		upstream := c.Upstream
		if len(outer) > 0 {
			upstream = slices.Concat(outer, upstream)
		}
		if own, invoked := w.input.streams[c]; invoked {
			own.upstream = upstream
			w.input.streams[c] = own
		}
		w.noteUpstream(c.Launched, upstream)
	}
}

// followInput fills in Shell and RunsInput once the whole line has been walked.
func (w *walker) followInput(line script, environ []string) {
	w.takeFinalShell(line)
	w.noteUpstream(w.Commands, nil)
	names := sync.OnceValue(func() lineNames { return namesIn(line.text, environ) })
	// reads is set if the input can reach a value, a file or a shell, and runs if run time decides some command.
	reads, runs := w.input.reopened || (w.input.unknownFile && names().terminal), false
	for c := range w.All() {
		own, invoked := w.input.streams[c]
		runsFile := program.IsShell(c.Words[0].Text) || c.Name == "source" || c.Name == "."
		runsPipe := runsFile && slices.Contains(c.Words, program.Lit(substitutedPipe))
		runs = runs || c.Name == builtCode || (invoked && c.Hidden()) || runsPipe || (runsFile && namesInput(c))

		redirected := slices.ContainsFunc(c.Mentions, func(m string) bool { return strings.HasPrefix(m, " >") })
		if own.substituted || redirected {
			reads = reads || w.printsInput(c) || (filtersStdin(c) && w.relayed(c))
		}
		reads = reads || (runsFile && namesInput(c))
		if takesInput(c, names) {
			reads = reads || own.direct || w.relayed(c)
		}
		w.RunsInput = w.RunsInput || (own.direct && program.OpensShell(c.Words))
	}
	w.RunsInput = w.RunsInput || (reads && runs)
}

// lineNames is what the words of a line name, in its text or through the variables that it inherits.
type lineNames struct {
	shell, terminal bool
	// set holds the variables that the line may set, and those that it inherits with a value that is no option.
	set map[string]bool
}

func namesIn(text string, environ []string) lineNames {
	n, inherited := lineNames{set: map[string]bool{}}, map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		inherited[name], n.set[name] = value, value != "" && value[0] != '-'
	}
	for _, word := range lineWord().FindAllString(text, -1) {
		name := strings.TrimLeft(word, "${")
		if name == word {
			n.set[name] = true
		} else {
			word = inherited[name]
			n.shell = n.shell || name == "0"
		}
		n.shell = n.shell || name == "SHELL" || name == "BASH" || program.IsShell(word)
		n.terminal = n.terminal || inputDevice().MatchString(word) || strings.Contains(strings.ToLower(name), "tty")
	}
	return n
}

// takesInput reports whether a command makes commands, arguments or variables of its standard input.
func takesInput(c *Command, names func() lineNames) bool {
	switch {
	case c.Hidden(): // it may be a shell, as in "exec $SHELL -l"
		if !strings.Contains(path.Base(c.Words[0].Text), program.Hole) {
			return false // the walk has followed it under that name
		}
		asShell := append([]program.Word{program.Lit("bash")}, c.Words[1:]...)
		interactive := slices.ContainsFunc(c.Words, func(word program.Word) bool {
			return slices.Contains([]string{"-i", "-il", "-li", "--login"}, word.Text)
		})
		return program.Describe(asShell, program.Stdin{}).TakesInput && (interactive || names().shell)
	case c.TakesInput && program.IsShell(c.Words[0].Text):
		return !namesScript(c, names)
	}
	return c.TakesInput || slices.Contains([]string{"read", "mapfile", "readarray"}, c.Name)
}

// namesScript reports whether a shell is given a script through an unquoted expansion, as in "bash $f".
// It is not if a variable there is unset, which leaves the shell with no operand.
func namesScript(c *Command, names func() lineNames) bool {
	filled := slices.Clone(c.Words)
	for i, word := range filled {
		if word.Shape == program.Spread {
			filled[i].Shape = program.Single
		}
	}
	if program.Describe(filled, program.Stdin{}).TakesInput {
		return false
	}
	return !slices.ContainsFunc(c.Mentions, func(mention string) bool {
		name, expanded := strings.CutPrefix(mention, " $")
		return expanded && !names().set[name]
	}) && !strings.Contains(c.Source, "$@") && !strings.Contains(c.Source, "$*")
}

// namesInput reports whether one of a command's arguments is a path to the line's input.
func namesInput(c *Command) bool {
	return slices.ContainsFunc(c.Words[1:], func(word program.Word) bool {
		return word.Text != substitutedPipe && inputDevice().MatchString(word.Text)
	})
}

// printsInput reports whether a command visibly passes the line's input on to its output, as cat does.
func (w *walker) printsInput(c *Command) bool {
	return namesInput(c) || (w.input.streams[c].direct && filtersStdin(c))
}

// filtersStdin reports whether a command is a filter that is given no file, or the file "-".
func filtersStdin(c *Command) bool {
	if !program.IsFilter(c.Words[0].Text) {
		return false
	}
	readsFile := slices.ContainsFunc(c.Files, func(o program.Operand) bool {
		return o.Access == program.Read || o.Access == program.Search
	})
	return !readsFile || slices.Contains(c.Words, program.Lit("-"))
}

// relayed reports whether an earlier stage of c's pipeline may pass the line's input on to it.
func (w *walker) relayed(c *Command) bool {
	shell := program.IsShell(c.Words[0].Text)
	return !each(w.input.streams[c].upstream, func(source *Command) bool {
		return !w.printsInput(source) && (!shell || !w.input.streams[source].direct || !mayFilter(source))
	})
}

// mayFilter reports whether a program that the table does not describe is called as
// a filter is: with code on its command line, or with no script, file or subcommand.
func mayFilter(c *Command) bool {
	if c.Kind != program.Other || c.Needs != 0 || strings.Contains(c.Words[0].Text, "/") {
		return false
	}
	for _, word := range c.Words[1:] {
		if !strings.HasPrefix(word.Text, "-") {
			return false
		} else if strings.ContainsAny(word.Text, "ce") {
			break
		}
	}
	return true
}
