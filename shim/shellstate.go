package shim

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects"
	"loopsh/shim/nested"
	"loopsh/shim/wrapper"
)

// maxFunctions is how many functions are kept. It leaves the gate room for those of the next line.
const maxFunctions = 100

// A shellState is what one line of a repl leaves to the next. Each line runs in a bash of its
// own, under its own verdict, so the state is read from one bash and restored in the next.
type shellState struct {
	// exported holds the changes to the environment: NAME=value, or a bare name that was unset.
	exported []string
	// variables are those that are not exported.
	variables, functions map[string]declaration
	// options are as on bash's command line, such as "-e" or "-O", "globstar".
	options []string
	// args are $0, $1 and so on, and status is $?.
	args   []string
	status int
	// umask is in octal, or empty until a line has reported it.
	umask string
	// dirStack is the stack of pushd, from the top down.
	dirStack []string
	// exitTrap runs when the repl ends, and not when a line does.
	exitTrap string
}

// A declaration is a variable or a function as bash printed it, and the command that defines it again.
type declaration struct{ printed, command string }

// declarations returns the commands that define the variables and the functions.
func (s *shellState) declarations() (commands []string) {
	for _, group := range []map[string]declaration{s.variables, s.functions} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			commands = append(commands, group[name].command)
		}
	}
	return commands
}

// definitions returns a clause that shows the person the variables and functions which a line names, or "".
func (s *shellState) definitions(line string) string {
	const maxWords = 40
	var used []string
	outsideName := func(r rune) bool { return !syntax.ValidName("_" + string(r)) }
	for name := range strings.FieldsFuncSeq(line, outsideName) {
		for _, d := range []declaration{s.variables[name], s.functions[name]} {
			words := strings.Fields(strings.TrimPrefix(d.command, "declare -- "))
			if len(words) > maxWords {
				words = append(words[:maxWords], "…")
			}
			text := strings.Join(words, " ")
			if text != "" && !slices.Contains(used, text) {
				used = append(used, text)
			}
		}
	}
	if len(used) == 0 {
		return ""
	}
	return "; earlier lines defined " + strings.Join(used, ", ")
}

// script returns the text that gives a new bash this state. The gate learns of the state from the line's Action.
func (s *shellState) script() string {
	// A function may need extglob to parse. If a definition fails, the line must not run, as it was judged with it.
	definitions := []string{"builtin shopt -s extglob"}
	for _, command := range s.declarations() {
		definitions = append(definitions, command+" || builtin exit 126")
	}
	commands := []string{"builtin shopt -u extglob"}
	if s.umask != "" {
		commands = append(commands, "builtin umask "+s.umask)
	}
	for _, dir := range slices.Backward(s.dirStack) {
		commands = append(commands, "builtin pushd -n -- "+wrapper.Quote(dir))
	}
	commandWithName := map[string]string{"-o": "set -o", "+o": "set +o", "-O": "shopt -s", "+O": "shopt -u"}
	for i := 0; i < len(s.options); i++ {
		if command, named := commandWithName[s.options[i]]; named {
			i++
			commands = append(commands, "builtin "+command+" "+wrapper.Quote(s.options[i]))
		} else {
			commands = append(commands, "builtin set "+s.options[i])
		}
	}
	commands = append(commands, fmt.Sprintf("(builtin exit %d) && builtin :", s.status))
	// The script is one line, so that it adds little to the line numbers in bash's messages.
	escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`).Replace(strings.Join(definitions, "\n"))
	return fmt.Sprintf("builtin eval -- $'%s' || builtin exit 126; { %s; } >/dev/null 2>&1",
		escaped, strings.Join(commands, "; "))
}

// exitsOnError reports whether set -e is in force.
func (s *shellState) exitsOnError() bool {
	return slices.Contains(s.options, "-e") || strings.Contains(strings.Join(s.options, " "), "-o errexit")
}

// update takes the state from the reports of a line's start and end. It returns a notice for each thing that is lost.
func (s *shellState) update(from *step, start effects.Start) (notices []string) {
	before, after := from.before, from.after
	s.updateInherited(from, after)
	s.options = changedOptions(before.Text(nested.Options), after.Text(nested.Options))
	s.dirStack = strings.Split(strings.TrimSuffix(after.Text(nested.DirStack), "\n"), "\n")[1:]
	s.args = s.args[:1:1]
	for _, record := range after.Records {
		if record.Kind == nested.Argument {
			s.args = append(s.args, string(record.Text))
		}
	}
	s.updateExitTrap(after.Text(nested.ExitTrap))
	notices = s.updateDeclarations(after, start)

	withoutExitTrap := strings.Replace(after.Text(nested.TrapsAndAliases), after.Text(nested.ExitTrap), "", 1)
	if withoutExitTrap != before.Text(nested.TrapsAndAliases) {
		notices = append(notices, "aliases, and traps other than EXIT, last only for the line that sets them")
	}
	if job := after.Text(nested.LastJob); job != "" {
		notices = append(notices, "the background job is process "+job+"; later lines cannot reach it by $!, % or wait")
	}
	return notices
}

// updateInherited takes from a report what a child process inherits: the umask, and the environment's changes
// since the start of the line.
func (s *shellState) updateInherited(from *step, report *nested.Report) {
	s.umask = fmt.Sprintf("%04o", report.Umask&0o777)
	s.exported = slices.Clone(s.exported)
	before, after := from.before.Env, report.Env
	for _, pair := range after {
		if !slices.Contains(before, pair) {
			if strings.HasPrefix(pair, "PATH=") {
				pair = strings.ReplaceAll(pair, from.shims+":", "") // each line gets its own
			}
			s.export(pair)
		}
	}
	for _, pair := range before {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(after, concerns(name)) {
			s.export(name)
		}
	}
}

// concerns returns a test for the entries that set or unset a variable.
func concerns(name string) func(entry string) bool {
	return func(entry string) bool { return entry == name || strings.HasPrefix(entry, name+"=") }
}

// export records a change to the environment: NAME=value, or a bare name that was unset.
func (s *shellState) export(change string) {
	name, value, _ := strings.Cut(change, "=")
	setForEachLine := strings.HasPrefix(name, "LOOPSH_") || slices.Contains([]string{"PWD", "SHLVL", "_"}, name)
	switch {
	case setForEachLine || !syntax.ValidName(name):
	case name == "OLDPWD":
		os.Setenv(name, value) // the gate need not know: this steers only "cd -", which it takes as unknown
	default:
		s.exported = append(slices.DeleteFunc(s.exported, concerns(name)), change)
	}
}

// updateExitTrap reads what "trap -p EXIT" printed. A line that set no trap still has the one of repl_step.bash.
func (s *shellState) updateExitTrap(printed string) {
	if words := wrapper.Words(strings.TrimSuffix(printed, "\n")); len(words) != 4 {
		s.exitTrap = ""
	} else if !strings.Contains(words[2], "LOOPSH_REPORTER") {
		s.exitTrap = words[2]
	}
}

func (s *shellState) updateDeclarations(after *nested.Report, start effects.Start) (notices []string) {
	variables, functions := map[string]declaration{}, map[string]declaration{}
	for _, record := range after.Records {
		name, printed := record.Name, string(record.Text)
		old, kept := s.variables, variables
		if record.Kind == nested.Function {
			old, kept = s.functions, functions
		} else if record.Kind != nested.ShellVariable || isExported(printed) {
			continue
		}
		if len(functions) == maxFunctions && !strings.HasPrefix(name, "LOOPSH_") {
			notices = append(notices, fmt.Sprintf("only the first %d functions are kept for later lines", maxFunctions))
			break
		}
		if printed != "" && printed == old[name].printed {
			kept[name] = old[name]
			continue
		}
		text, integer := strings.CutPrefix(printed, "declare -i ")
		if integer {
			text = "declare -- " + text
		}
		command, err := effects.Declaration(name, text, start)
		if err == nil {
			kept[name] = declaration{printed, command}
		}
		if err == nil && integer {
			notices = append(notices, name+" keeps its value for later lines, but not its integer attribute")
		} else if err != nil && !errors.Is(err, effects.ErrReservedVariable) {
			notices = append(notices, fmt.Sprintf("the %s %s is not kept for later lines: %v", record.Kind, name, err))
		}
	}
	s.variables, s.functions = variables, functions
	return notices
}

// isExported reports whether what "declare -p" printed is an exported variable.
func isExported(printed string) bool {
	attributes, _, _ := strings.Cut(strings.TrimPrefix(printed, "declare "), " ")
	return strings.Contains(attributes, "x")
}

// changedOptions compares two outputs of "set +o; shopt -p". It returns the options that make the difference.
func changedOptions(before, after string) (options []string) {
	flags := map[string]string{"set -o": "-o", "set +o": "+o", "shopt -s": "-O", "shopt -u": "+O"}
	for line := range strings.Lines(after) {
		words := strings.Fields(line)
		if len(words) != 3 || strings.Contains(before, line) {
			continue
		}
		if flag := flags[words[0]+" "+words[1]]; flag != "" {
			options = append(options, flag, words[2])
		}
	}
	return options
}
