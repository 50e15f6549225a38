package effects

import (
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/lazy"
)

// This file finds the lines that visibly run their own standard input as commands. Whoever can type into such a line
// could run commands that the gate never saw. A value that only run time decides, such as $PYTHON, is taken for a
// shell or a terminal only if the line names one.

// dynamicCode is the name of the command that stands for shell text which only run time decides.
const dynamicCode = "shell code that is built at run time"

// An inputTracker follows the line's own standard input through the walk.
type inputTracker struct {
	// diverted is set while the commands being walked read a pipe or a file instead.
	diverted bool
	// reopened is set once a redirection may lead back to the line's input.
	reopened bool
	// unknownFile is set once a redirection reads a file whose name is expanded.
	unknownFile bool
	// streams has an entry for each command that is invoked. It is nil unless Start.OpenInput is set.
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

// addRedirection records a redirection of descriptor fd. fed says that it gives a plain file or a here-document.
func (t *inputTracker) addRedirection(redir *syntax.Redirect, fd string, fed bool) {
	opensFile := redir.Op == syntax.RdrIn || redir.Op == syntax.RdrInOut
	harmless := []string{"-", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}
	switch {
	case fed || slices.Contains(harmless, redir.Word.Lit()):
	case opensFile && !literalOnly(redir.Word):
		t.unknownFile = true
	default:
		t.reopened = t.reopened || fd == "0" || opensFile || redir.Op == syntax.DplIn
		return
	}
	t.diverted = t.diverted || fd == "0"
}

// addCommand records the streams of a command that is invoked at this point of the walk.
func (t *inputTracker) addCommand(c *Command, substituted bool) {
	if t.streams != nil {
		t.streams[c] = streams{direct: !t.diverted, substituted: substituted}
	}
}

// setUpstream fills in streams.upstream for commands and all that they launch. outer is that of their launcher.
func (t *inputTracker) setUpstream(commands, outer []*Command) {
	for _, c := range commands {
		upstream := c.Upstream
		if len(outer) > 0 {
			upstream = slices.Concat(outer, upstream)
		}
		if own, invoked := t.streams[c]; invoked {
			own.upstream = upstream
			t.streams[c] = own
		}
		t.setUpstream(c.Launched, upstream)
	}
}

// runsInput reports whether the input of a line that has been walked may become commands. It may if a program opens
// a shell on it, or if the line both reads it and runs something that only run time decides.
func (t *inputTracker) runsInput(fx *Effects, line string, environ []string) bool {
	t.setUpstream(fx.Commands, nil)
	names := sync.OnceValue(func() lineNames { return namesIn(line, environ) })
	reads := t.reopened || (t.unknownFile && names().terminal)
	runs := false
	for c := range fx.All() {
		if t.streams[c].direct && program.OpensShell(c.Words) {
			return true
		}
		reads = reads || t.readsInput(c, names)
		runs = runs || t.runsUnknown(c)
	}
	return reads && runs
}

// readsInput reports whether c can pass the line's input to a value, a file or a shell.
func (t *inputTracker) readsInput(c *Command, names func() lineNames) bool {
	own := t.streams[c]
	captured := own.substituted || c.redirectsOutput
	if captured && (t.printsInput(c) || (filtersStdin(c) && t.pipedInput(c))) {
		return true
	}
	return (runsFile(c) && namesInput(c)) || (takesInput(c, names) && (own.direct || t.pipedInput(c)))
}

// runsUnknown reports whether c runs commands that only run time decides.
func (t *inputTracker) runsUnknown(c *Command) bool {
	if _, invoked := t.streams[c]; c.Name == dynamicCode || (invoked && c.NameUnknown()) {
		return true
	}
	return runsFile(c) && (namesInput(c) || slices.Contains(c.Words, program.Lit(substitutedPipe)))
}

// runsFile reports whether c takes a file among its arguments for shell code.
func runsFile(c *Command) bool {
	return program.IsShell(c.Words[0].Text) || c.Name == "source" || c.Name == "."
}

// lineNames is what the words of a line name, in its text or through the variables that it inherits.
type lineNames struct {
	shell, terminal bool
	// set holds the variables that the line may set, and those that it inherits with a value that is no option.
	set map[string]bool
}

func namesIn(line string, environ []string) lineNames {
	n := lineNames{set: map[string]bool{}}
	inherited := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		inherited[name] = value
		n.set[name] = value != "" && value[0] != '-'
	}
	for _, word := range lineWord().FindAllString(line, -1) {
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
	case c.NameUnknown(): // it may be a shell, as in "exec $SHELL -l"
		if !strings.Contains(path.Base(c.Words[0].Text), program.Hole) {
			return false // the walk has followed it under its base name
		}
		asShell := withName("bash", c.Words)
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
		filled[i].Shape = min(word.Shape, program.Single)
	}
	if program.Describe(filled, program.Stdin{}).TakesInput {
		return false
	}
	mayBeUnset := slices.ContainsFunc(c.expands, func(name string) bool { return !names().set[name] })
	return !mayBeUnset && !strings.Contains(c.Source, "$@") && !strings.Contains(c.Source, "$*")
}

// namesInput reports whether one of a command's arguments is a path to the line's input.
func namesInput(c *Command) bool {
	return slices.ContainsFunc(c.Words[1:], func(word program.Word) bool {
		return word.Text != substitutedPipe && inputDevice().MatchString(word.Text)
	})
}

// printsInput reports whether a command visibly passes the line's input on to its output, as cat does.
func (t *inputTracker) printsInput(c *Command) bool {
	return namesInput(c) || (t.streams[c].direct && filtersStdin(c))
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

// pipedInput reports whether an earlier stage of c's pipeline may pass the line's input on to it.
func (t *inputTracker) pipedInput(c *Command) bool {
	isShell := program.IsShell(c.Words[0].Text)
	for source := range withLaunched(t.streams[c].upstream) {
		if t.printsInput(source) || (isShell && t.streams[source].direct && mayFilter(source)) {
			return true
		}
	}
	return false
}

// mayFilter reports whether a program that package program does not describe is called as
// a filter is: with code on its command line, or with no script, file or subcommand.
func mayFilter(c *Command) bool {
	if c.Kind != program.Other || c.Needs != 0 || strings.Contains(c.Words[0].Text, "/") {
		return false
	}
	for _, word := range c.Words[1:] {
		if !strings.HasPrefix(word.Text, "-") {
			return false
		}
		if strings.ContainsAny(word.Text, "ce") { // -c or -e, with the code after it
			break
		}
	}
	return true
}
