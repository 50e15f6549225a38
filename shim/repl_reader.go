package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"loopsh/gate/effects"
)

// The keys that a commandReader acts on. A Ctrl-D that was typed while a command ran arrives as a NUL.
const (
	earlyCtrlD = 0
	ctrlC      = 3
	ctrlD      = 4
	backspace  = 8
	ctrlU      = 21
	deleteKey  = 127
)

var errCancelled = errors.New("cancelled")

// A commandReader reads the commands of an interactive shell from a pipe or a
// terminal. It takes one byte at a time, so that the rest of the input is left for the commands.
type commandReader struct {
	stdin    *os.File
	terminal bool
	// byPerson is set when a person types the lines.
	byPerson bool
	// editor gives a person at a terminal line editing and history. A program gets none, since
	// an editor would print escape sequences, and would not keep tabs or long lines.
	editor *lineEditor
}

func newCommandReader(stdin *os.File, byPerson bool) commandReader {
	r := commandReader{stdin: stdin, terminal: isTerminal(stdin), byPerson: byPerson}
	if r.terminal && byPerson {
		r.editor = &lineEditor{stdin: stdin}
		r.editor.terminal = term.NewTerminal(r.editor, "")
	}
	return r
}

// read reads lines until they make a whole command. After Ctrl-C it returns an empty one.
func (r commandReader) read(prompt string) (string, error) {
	if r.terminal {
		fd := int(r.stdin.Fd())
		cooked, err := term.MakeRaw(fd) // the terminal's own line editing cuts long lines short
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, cooked) }()
	}
	for text := ""; ; prompt = "> " {
		line, err := r.readLine(prompt, effects.MaxBytes-len(text))
		text += line
		switch {
		case errors.Is(err, errCancelled):
			return "", nil
		case errors.Is(err, io.EOF) && text != "":
			return text, nil
		case err != nil:
			return "", err
		case !effects.Incomplete(text):
			return text, nil
		}
		text += "\n"
	}
}

// readLine reads one line. Past limit bytes it fails, as the rest of the line would be taken for commands.
func (r commandReader) readLine(prompt string, limit int) (string, error) {
	if r.editor != nil {
		return r.editor.readLine(prompt)
	}
	r.echo(prompt)
	var line []byte
	for key := make([]byte, 1); len(line) <= limit; {
		if _, err := r.stdin.Read(key); err != nil {
			return string(line), err
		}
		switch b := key[0]; {
		case b == '\n' || (b == '\r' && r.terminal):
			r.echo("\r\n")
			return string(line), nil
		case !r.terminal:
			line = append(line, b)
		case b == ctrlC:
			r.echo("^C\r\n")
			return "", errCancelled
		case b == ctrlD || b == earlyCtrlD:
			if len(line) == 0 {
				r.echo("\r\n")
				return "", io.EOF
			}
		case b == ctrlU:
			r.echo(strings.Repeat("\b \b", utf8.RuneCount(line)))
			line = nil
		case b == backspace || b == deleteKey:
			_, size := utf8.DecodeLastRune(line)
			r.echo(strings.Repeat("\b \b", min(size, 1)))
			line = line[:len(line)-size]
		default:
			r.echo(string(key))
			line = append(line, b)
		}
	}
	return "", fmt.Errorf("a command is over %d KiB, so the shell ends here", effects.MaxBytes>>10)
}

func (r commandReader) echo(text string) {
	if r.terminal {
		_, _ = os.Stderr.WriteString(text) // if the terminal is gone, the next read says so
	}
}

// A lineEditor connects a term.Terminal to stdin and stderr.
type lineEditor struct {
	stdin    *os.File
	terminal *term.Terminal
	// cancelled is set when Ctrl-C was the last key.
	cancelled bool
}

func (e *lineEditor) readLine(prompt string) (string, error) {
	if width, height, err := term.GetSize(int(e.stdin.Fd())); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height)
	}
	e.terminal.SetPrompt(prompt)
	line, err := e.terminal.ReadLine()
	if e.cancelled {
		return "", errCancelled
	}
	return line, err
}

// Read passes on Enter in place of Ctrl-C, which term.Terminal would take for the end of input.
func (e *lineEditor) Read(key []byte) (int, error) {
	n, err := e.stdin.Read(key[:1])
	e.cancelled = n == 1 && key[0] == ctrlC
	if e.cancelled {
		key[0] = '\r'
	}
	return n, err
}

func (e *lineEditor) Write(text []byte) (int, error) { return os.Stderr.Write(text) }
