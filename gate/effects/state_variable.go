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
	"CI", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "APP_ENV", "DEBUG", "VERBOSE", "LOG_LEVEL", "PORT",
	"TZ", "TERM", "COLUMNS", "LINES", "LANG", "LANGUAGE", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE",
	"RUST_BACKTRACE", "RUST_LOG", "CARGO_TERM_COLOR", "GOOS", "GOARCH", "CGO_ENABLED", "GO111MODULE",
	"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED",
	"NODE_NO_WARNINGS", "GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS", "DEBIAN_FRONTEND",
}

// shellVariables change what bash itself does, exported or not.
var shellVariables = []string{
	"PATH", "HOME", "CDPATH", "ENV", "EXECIGNORE", "GLOBIGNORE", "POSIXLY_CORRECT", "TMPDIR", "TEXTDOMAIN",
	"TEXTDOMAINDIR", "DIRSTACK", "GLOBSORT", "INPUTRC", "HOSTFILE", "LOCPATH", "TERMINFO", "TERMCAP",
}

// immediateVariables take effect as they are assigned. The first truncates $HISTFILE, and
// the others change how bash runs the rest of the line.
var immediateVariables = []string{"HISTFILESIZE", "FUNCNEST", "BASH_COMPAT", "BASH_XTRACEFD"}

// codeVariables hold code, or arithmetic, that bash evaluates by itself.
var codeVariables = []string{
	"PS4", "BASH_ENV", "BASH_CMDS", "BASH_ALIASES", "RANDOM", "SRANDOM", "OPTIND", "HISTCMD", "SECONDS", "MAILCHECK",
	"BASHPID", "BASH_SUBSHELL", "LINENO", "EPOCHSECONDS", "EPOCHREALTIME", "UID", "EUID", "PPID",
}

// commandVariables hold a command that programs hand to a shell.
var commandVariables = []string{
	"EDITOR", "VISUAL", "PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER", "GIT_EXTERNAL_DIFF",
	"GIT_SSH_COMMAND",
}

// dynamicVariables get values from bash, whatever the line assigns.
var dynamicVariables = []string{
	"_", "REPLY", "MAPFILE", "OPTARG", "OPTIND", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "FUNCNAME", "PIPESTATUS",
	"DIRSTACK", "GROUPS", "HISTCMD", "EPOCHSECONDS", "EPOCHREALTIME", "UID", "EUID", "PPID", "SHELLOPTS", "COPROC",
	"COMP_WORDBREAKS",
}

// harmlessValue reports whether exporting name with this value cannot change what a program runs or touches.
func harmlessValue(name string, value program.Word) bool {
	switch {
	case name == "PAGER" || name == "GIT_PAGER" || name == "GH_PAGER" || name == "GIT_EDITOR":
		return value.Text == "cat" || value.Text == "true" || value.Text == ""
	case name == "TZ" || name == "TERM" || name == "LANGUAGE":
		return !mayNameFile(value)
	case isLocaleVariable(name):
		// In some older encodings a backslash can be half of a character, and bash would quote differently.
		text := strings.ToLower(value.Text)
		utf8 := strings.HasSuffix(text, ".utf-8") || strings.HasSuffix(text, ".utf8")
		return !mayNameFile(value) && (utf8 || text == "" || text == "c" || text == "posix")
	}
	return slices.Contains(harmlessVariables, name)
}

func isLocaleVariable(name string) bool { return name == "LANG" || strings.HasPrefix(name, "LC_") }

// mayNameFile reports whether a time zone, terminal or locale may be a path, which programs would then read.
func mayNameFile(value program.Word) bool {
	return !value.Known() || strings.IndexAny(value.Text, "/:") == 0 ||
		strings.Contains(value.Text, "..") || strings.Contains(value.Text, ":/")
}

// setByBash reports whether bash may give a variable a value of its own.
func setByBash(name string) bool {
	return slices.Contains(dynamicVariables, name) || strings.HasPrefix(name, "BASH")
}

// assignable reports whether an assignment to name is certain to succeed, and its value to stay.
func (w *walker) assignable(name string) bool {
	return syntax.ValidName(name) && !w.untracked[name] && !setByBash(name)
}

// assign gives a variable its elements. A Spread word stands for an array of unknown length.
func (w *walker) assign(s *state, name string, value ...program.Word) {
	joined := program.Join(value)
	w.spend(len(value) / 2)
	if w.arrays[name] && len(value) == 1 {
		// A plain assignment changes only the first element.
		value = append(slices.Clip(value), program.Unknown(program.Spread))
	}
	switch {
	case w.assignable(name):
		s.set(name, value...)
	case name == "BASH_ARGV0":
		s.forget("0")
	case syntax.ValidName(name):
		s.forget(name)
	}
	if slices.Contains(immediateVariables, name) {
		w.unknownCode("the effect of $"+name+" on bash", *s)
	}
	if slices.Contains(codeVariables, name) && !isNumeric(joined) {
		w.unknownCode("the code in $"+name, *s)
	}
	s.customGlobs = s.customGlobs || name == "GLOBIGNORE"
	readByShell := slices.Contains(shellVariables, name) || isLocaleVariable(name) || strings.HasPrefix(name, "LOOPSH_")
	if readByShell || (w.exported[name] && name != "_") {
		w.export(s, name, joined)
	}
}

// export records that programs will see a variable.
func (w *walker) export(s *state, name string, value program.Word) {
	if name == "PATH" {
		w.recordPathFolders(value)
	}
	switch {
	case program.IsControlVariable(name):
		w.ControlVariable = name
	case name == needsVariable:
		needs, err := action.ParseNeeds(value.Text)
		if err != nil {
			w.giveUp(fmt.Errorf("%s has an %w", needsVariable, err))
		}
		s.needs |= needs
		s.addExport(name)
	case !harmlessValue(name, value):
		if slices.Contains(commandVariables, name) && value.Known() && !slices.Contains(s.exports, name) {
			w.evalInSubshell(value, *s)
		}
		s.addExport(name)
	default:
		w.exported[name] = true // a later value may not be harmless
	}
}

func (w *walker) recordPathFolders(list program.Word) {
	const maxFolders = 32
	for dir := range strings.SplitSeq(list.Text, ":") {
		known := strings.HasPrefix(dir, "/") && !strings.Contains(dir, program.Hole)
		if known && len(w.PathFolders) < maxFolders && !slices.Contains(w.PathFolders, dir) {
			w.PathFolders = append(w.PathFolders, dir)
		}
	}
}

// variableName checks a word that a builtin takes as a variable's name, whose
// subscript bash would evaluate. It returns the name, or "" if that is unknown.
func (w *walker) variableName(s *state, word program.Word) string {
	name, subscript, indexed := strings.Cut(word.Text, "[")
	if !word.Known() {
		w.unknownCode("a variable whose name is decided at run time", *s)
		if strings.HasPrefix(word.Text, "LOOPSH_") {
			w.ControlVariable = word.String()
		}
		return ""
	}
	if indexed {
		w.arithmeticValue(s, program.Lit(strings.TrimSuffix(subscript, "]")))
		w.evalInSubshell(program.Lit(": "+subscript), *s)
	}
	return name
}

// assignUnknown gives an unknown value, perhaps an array, to the variable that word names.
func (w *walker) assignUnknown(s *state, word program.Word) {
	if name := w.variableName(s, word); name != "" {
		w.arrays[name] = true
		w.assign(s, name, program.Unknown(program.Spread))
	}
}

// assignment expands NAME=value and returns the elements that the variable is to have. It does not assign them.
func (w *walker) assignment(s *state, a *syntax.Assign) []program.Word {
	name := a.Name.Value
	unknown := []program.Word{program.Unknown(program.Spread)}
	value := []program.Word{w.expandUnsplit(s, a.Value)}
	old, tracked := s.vars.value(name)
	if a.Array != nil || a.Index != nil {
		w.arrays[name] = true
	}
	if !w.assignable(name) {
		w.mayAbort(*s)
	}
	if a.Array != nil {
		value = w.arrayElements(s, a.Array)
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
		start := s.scalar(name)
		w.spend(len(start.Text) / 64)
		return []program.Word{joinPieces([]piece{{Word: start}, {Word: value[0]}})}
	}
	return value
}

// arrayElements expands the list in NAME=(…).
func (w *walker) arrayElements(s *state, array *syntax.ArrayExpr) []program.Word {
	if w.script.textFollows(array) {
		w.giveUp(errAmbiguous)
	}
	var elements []program.Word
	for _, element := range array.Elems {
		if element.Index != nil {
			// With [index]=value, no element is at a certain place.
			w.arithmetic(s, element.Index)
			w.expandUnsplit(s, element.Value)
			elements = slices.Insert(elements, 0, program.Unknown(program.Spread))
		} else if element.Value != nil {
			elements = append(elements, widenLast(w.expandFields(s, element.Value))...)
		}
	}
	return elements
}

// subscript walks the index in NAME[index]=value. Only at the very start of a
// command does bash keep it in one word; elsewhere "a[1>2]=x" writes a file.
func (w *walker) subscript(s *state, index syntax.ArithmExpr) {
	if index != nil && hasShellOperator(index) {
		w.giveUp(errAmbiguous)
	}
	w.arithmetic(s, index)
}

// cutAssignment splits NAME=value. If the word is not certain to be one, it is returned as the name.
func cutAssignment(word program.Word) (name, value program.Word, assigns bool) {
	before, _, found := strings.Cut(word.Start(), "=")
	inSubscript := strings.Count(before, "[") != strings.Count(before, "]")
	if !found || inSubscript || isSpread(word) {
		return word, program.Word{}, false
	}
	return program.Lit(before), program.Word{Text: word.Text[len(before)+1:], Shape: word.Shape}, true
}
