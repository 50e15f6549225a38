package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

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

	// Ended, if set, is told the folder in which the line says that it left its shell.
	// It is not called if the line was refused, or ended the shell itself.
	Ended func(dir string)
	// ticket is the one that came with the line, if any.
	ticket string
	// approved is set once that ticket has shown that the person said yes to this very call.
	approved bool
	// onlyFolder lets Ended go uncalled for a line that is sure to stay in its folder.
	onlyFolder bool
	// openInput is set when the caller can write to the line's stdin while it runs.
	openInput bool
	// step is set for a line of a prompt, and for one that may lead to a prompt.
	step *step
}

// setLetters are the options of bash that are passed on to it.
const setLetters = "abefhkmnptuvxBCEHPT"

// startupOptions choose which start-up files bash reads. They are accepted and
// dropped: a function or an alias from such a file would change a judged line.
var startupOptions = []string{"--login", "--norc", "--noprofile", "--noediting"}

// ParseCall reads arguments as bash does, with options in any order. It reads
// the script from its file or from stdin, so that what runs is the text that was judged.
func ParseCall(args []string, stdin *os.File) (Call, error) {
	var call Call
	letters, args, err := call.readOptions(args)
	switch {
	case err != nil:
	case strings.Contains(letters, "c") && len(args) == 0:
		err = errors.New("-c needs a line to run")
	case strings.Contains(letters, "c"):
		call.Line, call.Args, call.openInput = args[0], args[1:], !isNull(stdin)
	case len(args) > 0 && !strings.Contains(letters, "s"):
		call.Script, call.Args, call.openInput = args[0], args, !isNull(stdin)
		call.Line, err = readScript(args[0])
	case strings.Contains(letters, "i") || isTerminal(stdin):
		call.Interactive, call.Args = true, append([]string{"bash"}, args...)
	default:
		if len(args) > 0 {
			call.Args = append([]string{"bash"}, args...)
		}
		call.Line, err = readText(stdin)
	}
	return call, err
}

// readOptions returns the letters that say how bash is called, and the arguments after the options.
func (call *Call) readOptions(args []string) (letters string, rest []string, err error) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || (strings.HasPrefix(args[0], "+") && len(args[0]) > 1)) {
		arg := args[0]
		switch args = args[1:]; {
		case arg == "--" || arg == "-":
			return letters, args, nil
		case slices.Contains(startupOptions, arg):
			continue
		case (arg == "--rcfile" || arg == "--init-file") && len(args) > 0:
			args = args[1:]
			continue
		case arg == "--posix":
			call.Options = append(call.Options, "-o", "posix")
			continue
		case arg == "--verbose":
			arg = "-v"
		case strings.HasPrefix(arg, "--"):
			return "", nil, fmt.Errorf("unknown option %s", arg)
		}
		for _, letter := range arg[1:] {
			option := arg[:1] + string(letter)
			switch {
			case strings.ContainsRune("cils", letter):
				letters += string(letter)
			case strings.ContainsRune(setLetters, letter):
				call.Options = append(call.Options, option)
			case letter != 'o' && letter != 'O':
				return "", nil, fmt.Errorf("unknown option %s", option)
			case len(args) == 0:
				return "", nil, fmt.Errorf("%s needs the name of an option", option)
			default:
				call.Options, args = append(call.Options, option, args[0]), args[1:]
			}
		}
	}
	return letters, args, nil
}

func isNull(file *os.File) bool {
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
