package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"

	"loopsh/gate/effects"
)

// A Call is what bash's arguments ask for.
type Call struct {
	// Line is the text to judge and run.
	Line string
	// Args are its $0, $1 and so on.
	Args []string
	// Options are for bash itself, such as "-e" or "-o", "pipefail".
	Options []string
	// Script is the file that Line was read from, if it was.
	Script string
	// Interactive is set when there is no line yet, and each is to be read from stdin.
	Interactive bool

	// openInput is set when the caller can write to the line's stdin while it runs.
	openInput bool
}

// ParseCall reads arguments as bash does, with options in any order. It reads
// a script from its file or from stdin, so that what runs is the text that was judged.
func ParseCall(args []string, stdin *os.File) (Call, error) {
	flags, args, err := parseFlags(args)
	call := Call{Options: flags.options}
	switch {
	case err != nil:
	case flags.has('c') && len(args) == 0:
		err = errors.New("-c needs a line to run")
	case flags.has('c'):
		call.Line, call.Args = args[0], args[1:]
		call.openInput = !isDevNull(stdin)
	case len(args) > 0 && !flags.has('s'):
		call.Script, call.Args = args[0], args
		call.openInput = !isDevNull(stdin)
		call.Line, err = readScript(args[0])
	case flags.has('i') || isTerminal(stdin):
		call.Interactive = true
		call.Args = append([]string{"bash"}, args...)
	default:
		if len(args) > 0 {
			call.Args = append([]string{"bash"}, args...)
		}
		call.Line, err = readText(stdin)
	}
	return call, err
}

// bashFlags are the options on bash's command line.
type bashFlags struct {
	// modes holds those of the letters c, i, s and l that were given. loopsh acts on them itself.
	modes string
	// options are those that are passed on to bash.
	options []string
}

func (flags bashFlags) has(mode rune) bool { return strings.ContainsRune(flags.modes, mode) }

// setLetters are the one-letter options that bash shares with its "set" builtin.
const setLetters = "abefhkmnptuvxBCEHPT"

// startupOptions choose which start-up files bash reads. They are accepted and dropped, as is -l:
// a function or an alias from such a file would change the meaning of a judged line.
var startupOptions = []string{"--login", "--norc", "--noprofile", "--noediting"}

// parseFlags returns the options at the start of args, and the arguments after them.
func parseFlags(args []string) (flags bashFlags, rest []string, err error) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || (strings.HasPrefix(args[0], "+") && args[0] != "+")) {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--" || arg == "-":
			return flags, args, nil
		case slices.Contains(startupOptions, arg):
		case (arg == "--rcfile" || arg == "--init-file") && len(args) > 0:
			args = args[1:]
		case arg == "--posix":
			flags.options = append(flags.options, "-o", "posix")
		case arg == "--verbose":
			flags.options = append(flags.options, "-v")
		case strings.HasPrefix(arg, "--"):
			return flags, nil, fmt.Errorf("unknown option %s", arg)
		default:
			args, err = flags.addLetters(arg, args)
			if err != nil {
				return flags, nil, err
			}
		}
	}
	return flags, args, nil
}

// addLetters adds a group such as -euo. Each o takes its value from args, and the rest of those is returned.
func (flags *bashFlags) addLetters(group string, args []string) (rest []string, err error) {
	for _, letter := range group[1:] {
		option := group[:1] + string(letter)
		switch {
		case strings.ContainsRune("cisl", letter):
			flags.modes += string(letter)
		case strings.ContainsRune(setLetters, letter):
			flags.options = append(flags.options, option)
		case letter != 'o' && letter != 'O':
			return nil, fmt.Errorf("unknown option %s", option)
		case len(args) == 0:
			return nil, fmt.Errorf("%s needs the name of an option", option)
		default:
			flags.options = append(flags.options, option, args[0])
			args = args[1:]
		}
	}
	return args, nil
}

func isTerminal(file *os.File) bool { return isatty.IsTerminal(file.Fd()) }

func isDevNull(file *os.File) bool {
	info, err := file.Stat()
	null, errNull := os.Stat(os.DevNull)
	return err == nil && errNull == nil && os.SameFile(info, null)
}

func readScript(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

// readText reads one byte past the limit, which is enough for the gate to refuse it.
func readText(from io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(from, effects.MaxBytes+1))
	return string(text), err
}
