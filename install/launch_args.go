package install

import (
	"slices"
	"strings"
)

// options returns the agent's arguments up to "--".
func (l *Launch) options() []string {
	if at := slices.Index(l.args, "--"); at >= 0 {
		return l.args[:at]
	}
	return l.args
}

// addOptions puts flags last. There they override the user's own, and cannot take the prompt for a value.
func (l *Launch) addOptions(flags ...string) {
	l.args = slices.Insert(l.args, len(l.options()), flags...)
}

// hasOption reports whether any of the words in a list is among the options.
func (l *Launch) hasOption(list string) bool {
	return slices.ContainsFunc(l.options(), func(arg string) bool { return hasWord(list, arg) })
}

// hasSubcommand reports whether the first argument is one of the words in a list.
func (l *Launch) hasSubcommand(list string) bool { return len(l.args) > 0 && hasWord(list, l.args[0]) }

// optionValues returns the value of each use of a flag, which may have several names.
func (l *Launch) optionValues(names ...string) []string {
	values, _ := splitOption(l.options(), names)
	return values
}

// takeOption is optionValues, and removes those uses.
func (l *Launch) takeOption(names ...string) []string {
	values, rest := splitOption(l.options(), names)
	l.args = append(rest, l.args[len(l.options()):]...)
	return values
}

// splitOption separates a flag's values from the other options. It knows
// "--flag value", "--flag=value" and "-fvalue".
func splitOption(options, names []string) (values, rest []string) {
	for i := 0; i < len(options); i++ {
		arg := options[i]
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case slices.Contains(names, arg) && i+1 < len(options):
			i++
			values = append(values, options[i])
		case joined && slices.Contains(names, name):
			values = append(values, value)
		case len(arg) > 2 && slices.Contains(names, arg[:2]):
			values = append(values, arg[2:])
		default:
			rest = append(rest, arg)
		}
	}
	return values, rest
}

// lastOr returns the value that counts when a flag is given several times.
func lastOr(values []string, otherwise string) string {
	if len(values) == 0 {
		return otherwise
	}
	return values[len(values)-1]
}
