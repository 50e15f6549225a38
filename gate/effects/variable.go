package effects

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

const needsVariable = "LOOPSH_NEEDS"

// harmlessVariables change how a program reports, never what it runs or where it writes.
var harmlessVariables = []string{
	"CI", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "APP_ENV", "DEBUG", "VERBOSE", "LOG_LEVEL", "PORT", "TZ", "TERM", "COLUMNS", "LINES",
	"LANG", "LANGUAGE", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "RUST_BACKTRACE", "RUST_LOG", "CARGO_TERM_COLOR",
	"GOOS", "GOARCH", "CGO_ENABLED", "GO111MODULE", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED",
	"NODE_NO_WARNINGS", "GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS", "DEBIAN_FRONTEND",
}

// shellVariables steer bash itself, exported or not.
var shellVariables = []string{
	"PATH", "HOME", "CDPATH", "ENV", "EXECIGNORE", "GLOBIGNORE", "POSIXLY_CORRECT", "TMPDIR", "TEXTDOMAIN", "TEXTDOMAINDIR",
	"DIRSTACK", "GLOBSORT", "INPUTRC", "HOSTFILE", "LOCPATH", "TERMINFO", "TERMCAP",
}

// actingVariables take effect as they are assigned: the first cuts $HISTFILE short, and the others change how bash goes on.
var actingVariables = []string{"HISTFILESIZE", "FUNCNEST", "BASH_COMPAT", "BASH_XTRACEFD"}

// codeVariables hold code, or arithmetic, that bash evaluates by itself.
var codeVariables = []string{
	"PS4", "BASH_ENV", "BASH_CMDS", "BASH_ALIASES", "RANDOM", "SRANDOM", "OPTIND", "HISTCMD", "SECONDS", "MAILCHECK",
	"BASHPID", "BASH_SUBSHELL", "LINENO", "EPOCHSECONDS", "EPOCHREALTIME", "UID", "EUID", "PPID",
}

// commandVariables hold a command that programs hand to a shell.
var commandVariables = []string{"EDITOR", "VISUAL", "PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER", "GIT_EXTERNAL_DIFF", "GIT_SSH_COMMAND"}

// changingVariables get values from bash, whatever the line assigns.
var changingVariables = []string{
	"_", "REPLY", "MAPFILE", "OPTARG", "OPTIND", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "FUNCNAME", "PIPESTATUS", "DIRSTACK",
	"GROUPS", "HISTCMD", "EPOCHSECONDS", "EPOCHREALTIME", "UID", "EUID", "PPID", "SHELLOPTS", "COPROC", "COMP_WORDBREAKS",
}

func harmless(name string, value program.Word) bool {
	if name == "PAGER" || name == "GIT_PAGER" || name == "GH_PAGER" || name == "GIT_EDITOR" {
		return value.Text == "cat" || value.Text == "true" || value.Text == ""
	}
	locale := name == "LANG" || strings.HasPrefix(name, "LC_")
	if (locale || name == "TZ" || name == "TERM" || name == "LANGUAGE") &&
		(!value.Known() || strings.IndexAny(value.Text, "/:") == 0 || strings.Contains(value.Text, "..") || strings.Contains(value.Text, ":/")) {
		return false // it names a file, which programs then read
	}
	if locale {
		// In some older encodings a backslash can be half of a character, and bash would quote differently.
		text := strings.ToLower(value.Text)
		return value.Known() && (slices.Contains([]string{"", "c", "posix"}, text) || strings.HasSuffix(text, ".utf-8") || strings.HasSuffix(text, ".utf8"))
	}
	return slices.Contains(harmlessVariables, name)
}

// assignable reports whether an assignment to name is certain to succeed, and its value to stay.
func (w *walker) assignable(name string) bool {
	return syntax.ValidName(name) && !w.pinned[name] && !slices.Contains(changingVariables, name) && !strings.HasPrefix(name, "BASH")
}

// assign gives a variable a value. A Spread word stands for an array of unknown length.
func (w *walker) assign(s *state, name string, value ...program.Word) {
	joined := program.Join(value)
	if w.spend(len(value) / 2); w.arrays[name] && len(value) == 1 {
		value = append(slices.Clip(value), program.Unknown(program.Spread)) // a plain assignment changes only the first element
	}
	switch {
	case w.assignable(name):
		s.set(name, value...)
	case name == "BASH_ARGV0":
		s.forget("0")
	case syntax.ValidName(name):
		s.forget(name)
	}
	if slices.Contains(actingVariables, name) {
		w.unseen("the effect of $"+name+" on bash", *s)
	}
	if slices.Contains(codeVariables, name) && !numeric(joined) {
		w.unseen("the code in $"+name, *s)
	}
	s.oddGlobs = s.oddGlobs || name == "GLOBIGNORE"
	if (w.inherited[name] && name != "_") || slices.Contains(shellVariables, name) || strings.HasPrefix(name, "LOOPSH_") ||
		strings.HasPrefix(name, "LC_") || name == "LANG" {
		w.export(s, name, joined)
	}
}

// export notes that programs will see a variable.
func (w *walker) export(s *state, name string, value program.Word) {
	switch {
	case program.OwnVariable(name):
		w.Control = name
	case name == needsVariable:
		needs, err := action.ParseNeeds(value.Text)
		if err != nil {
			w.giveUp(fmt.Errorf("%s has an %w", needsVariable, err))
		}
		s.declared |= needs
		s.export(name)
	case !harmless(name, value):
		if slices.Contains(commandVariables, name) && value.Known() && !slices.Contains(s.variables, name) {
			w.subshell(func() { w.evaluate(value, *s) })
		}
		s.export(name)
	default:
		w.inherited[name] = true // a later value may not be harmless
	}
}

// variableName checks a word that a builtin takes as a variable's name, whose
// subscript bash would evaluate. It returns the name, or "" if that is unknown.
func (w *walker) variableName(s *state, word program.Word) string {
	name, subscript, indexed := strings.Cut(word.Text, "[")
	if !word.Known() {
		w.unseen("a variable whose name is decided at run time", *s)
		if strings.HasPrefix(word.Text, "LOOPSH_") {
			w.Control = word.String()
		}
		return ""
	}
	if indexed {
		w.operand(s, program.Lit(strings.TrimSuffix(subscript, "]")))
		w.subshell(func() { w.evaluate(program.Lit(": "+subscript), *s) })
	}
	return name
}

// overwrite gives an unknown value to the variable that word names.
func (w *walker) overwrite(s *state, word program.Word) {
	if name := w.variableName(s, word); name != "" {
		w.arrays[name] = true
		w.assign(s, name, program.Unknown(program.Spread))
	}
}

// assignment walks NAME=value and returns the value's elements.
func (w *walker) assignment(s *state, a *syntax.Assign) []program.Word {
	unknown := []program.Word{program.Unknown(program.Spread)}
	value := []program.Word{w.literal(s, a.Value)}
	old, tracked := s.vars.value(a.Name.Value)
	if a.Array != nil || a.Index != nil {
		w.arrays[a.Name.Value] = true
	}
	if !w.assignable(a.Name.Value) {
		w.mayAbort(*s)
	}
	if a.Array != nil {
		if value = nil; w.script.runsOn(a.Array) {
			w.giveUp(errAmbiguous)
		}
		for _, element := range a.Array.Elems {
			if element.Index != nil {
				w.arithmetic(s, element.Index)
				w.literal(s, element.Value)
				value = append(unknown, value...)
			} else if element.Value != nil {
				value = append(value, openEnded(w.fields(s, []*syntax.Word{element.Value}))...)
			}
		}
	}
	switch {
	case a.Index != nil:
		w.subscript(s, a.Index)
		return unknown
	case a.Append && a.Array != nil && tracked:
		return slices.Concat(old, value)
	case a.Append && (a.Array != nil || len(old) > 1):
		return unknown
	case a.Append:
		w.spend(len(s.scalar(a.Name.Value).Text) / 64)
		return []program.Word{w.single([]piece{{Word: s.scalar(a.Name.Value)}, {Word: value[0]}})}
	}
	return value
}

// subscript walks the index in NAME[index]=value. Only at the very start of a
// command does bash keep it in one word; elsewhere "a[1>2]=x" writes a file.
func (w *walker) subscript(s *state, index syntax.ArithmExpr) {
	if index != nil && hasShellOperator(index) {
		w.giveUp(errAmbiguous)
	}
	w.arithmetic(s, index)
}

// cutAssignment splits NAME=value.
func cutAssignment(word program.Word) (name, value program.Word, assigns bool) {
	at := strings.Index(word.Start(), "=")
	if at < 0 || word.Shape == program.Spread || strings.Count(word.Text[:at], "[") != strings.Count(word.Text[:at], "]") {
		return word, program.Word{}, false
	}
	return program.Lit(word.Text[:at]), program.Word{Text: word.Text[at+1:], Shape: word.Shape}, true
}
