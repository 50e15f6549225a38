package shim

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/shim/nested"
	"loopsh/shim/wrapper"
)

// maxFunctions is how many functions are kept. It leaves the gate room for those of the next line.
const maxFunctions = 100

// A shellState is what one line at a prompt leaves to the next. Each line runs in a bash of its
// own, under its own verdict, so the state is read from the one and put into the other.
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
	// folders is the stack of pushd, from the top down.
	folders []string
	// exitTrap runs when the session ends, and not when a line does.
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

// script returns the text that gives a new bash this state. The gate knows of it from Shell.Action.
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
	for _, folder := range slices.Backward(s.folders) {
		commands = append(commands, "builtin pushd -n -- "+wrapper.Quote(folder))
	}
	for i := 0; i < len(s.options); i++ {
		command := "builtin set " + s.options[i]
		if shopt := map[string]string{"-O": "-s", "+O": "-u"}[s.options[i]]; shopt != "" {
			command = "builtin shopt " + shopt
		}
		if strings.ContainsAny(s.options[i], "oO") {
			i++
			command += " " + wrapper.Quote(s.options[i])
		}
		commands = append(commands, command)
	}
	commands = append(commands, fmt.Sprintf("(builtin exit %d) && builtin :", s.status))
	// The script is one line, so that it adds little to the line numbers in bash's messages.
	escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`).Replace(strings.Join(definitions, "\n"))
	return fmt.Sprintf("builtin eval -- $'%s' || builtin exit 126; { %s; } >/dev/null 2>&1",
		escaped, strings.Join(commands, "; "))
}

// update takes the state from the reports of a line's start and end. It returns a notice for each thing that is lost.
func (s *shellState) update(before, after *nested.Report, start effects.Start) (notices []string) {
	s.exported = carried(s.exported, before.Env, after.Env)
	s.umask = umaskOf(after)
	s.options = changedOptions(recorded(before, "options"), recorded(after, "options"))
	s.folders = strings.Split(strings.TrimSuffix(recorded(after, "folders"), "\n"), "\n")[1:]
	s.args = s.args[:1:1]
	for _, record := range after.Records {
		if record.Kind == "argument" {
			s.args = append(s.args, string(record.Text))
		}
	}
	s.updateExitTrap(recorded(after, "exit-trap"))
	notices = s.updateDeclarations(after, start)

	passing := strings.Replace(recorded(after, "passing"), recorded(after, "exit-trap"), "", 1)
	if passing != recorded(before, "passing") {
		notices = append(notices, "aliases, and traps other than EXIT, last only for the line that sets them")
	}
	if job := recorded(after, "job"); job != "" {
		notices = append(notices, "the background job is process "+job+"; later lines cannot reach it by $!, % or wait")
	}
	return notices
}

func umaskOf(r *nested.Report) string { return fmt.Sprintf("%04o", r.Umask&0o777) }

// exitsOnError reports whether set -e is in force.
func (s *shellState) exitsOnError() bool {
	return slices.Contains(s.options, "-e") || strings.Contains(strings.Join(s.options, " "), "-o errexit")
}

// updateExitTrap reads what "trap -p EXIT" printed. A line that set no trap still has the one of step.bash.
func (s *shellState) updateExitTrap(printed string) {
	if words := wrapper.Words(strings.TrimSuffix(printed, "\n")); len(words) != 4 {
		s.exitTrap = ""
	} else if !strings.Contains(words[2], "LOOPSH_REPORTER") {
		s.exitTrap = words[2]
	}
}

// isExported reports whether what "declare -p" printed is of an exported variable.
func isExported(printed string) bool {
	attributes, _, _ := strings.Cut(strings.TrimPrefix(printed, "declare "), " ")
	return strings.Contains(attributes, "x")
}

func (s *shellState) updateDeclarations(after *nested.Report, start effects.Start) (notices []string) {
	variables, functions := map[string]declaration{}, map[string]declaration{}
	for _, record := range after.Records {
		name, printed := record.Name, string(record.Text)
		old, kept := s.variables, variables
		if record.Kind == "function" {
			old, kept = s.functions, functions
		} else if record.Kind != "variable" || isExported(printed) {
			continue
		}
		if len(functions) == maxFunctions && !strings.HasPrefix(name, "LOOPSH_") {
			notices = append(notices, fmt.Sprintf("only the first %d functions are kept for later lines", maxFunctions))
			break
		}
		d, err := old[name], error(nil)
		if printed == "" || printed != d.printed {
			text, integer := strings.CutPrefix(printed, "declare -i ")
			if integer {
				text = "declare -- " + text
			}
			d.printed = printed
			if d.command, err = effects.Declaration(name, text, start); integer && err == nil {
				notices = append(notices, name+" keeps its value for later lines, but not its integer attribute")
			}
		}
		if err == nil {
			kept[name] = d
		} else if !errors.Is(err, effects.ErrOwnVariable) {
			notices = append(notices, fmt.Sprintf("the %s %s is not kept for later lines: %v", record.Kind, name, err))
		}
	}
	s.variables, s.functions = variables, functions
	return notices
}

// changedOptions compares two outputs of "set +o; shopt -p", and returns the options that make the second of the first.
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

// recorded returns the text of a report's first record of a kind.
func recorded(report *nested.Report, kind string) string {
	for _, record := range report.Records {
		if record.Kind == kind {
			return string(record.Text)
		}
	}
	return ""
}

// usedBy returns the definitions of the variables and functions that a line names, for whoever is asked about it.
func (s *shellState) usedBy(line string) (used []string) {
	const mostWords = 40
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(line, -1) {
		for _, d := range []declaration{s.variables[name], s.functions[name]} {
			words := strings.Fields(strings.TrimPrefix(d.command, "declare -- "))
			if len(words) > mostWords {
				words = append(words[:mostWords], "…")
			}
			text := strings.Join(words, " ")
			if text != "" && !slices.Contains(used, text) {
				used = append(used, text)
			}
		}
	}
	return used
}
