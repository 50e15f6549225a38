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

// A commandReader reads from stdin until it has a whole command, and leaves the rest for the commands.
type commandReader interface {
	command(prompt string) (string, error)
}

// The keys that an agentReader acts on. A Ctrl-D that was typed while a command ran arrives as a NUL.
const (
	earlyCtrlD = 0
	ctrlC      = 3
	ctrlD      = 4
	backspace  = 8
	ctrlU      = 21
	deleteKey  = 127
)

var errCancelled = errors.New("cancelled")

// An agentReader reads the commands that a program sends, through a pipe or a terminal.
// Unlike a line editor, it keeps tabs and long lines, and prints no escape sequences.
type agentReader struct {
	stdin    *os.File
	terminal bool
}

func newAgentReader(stdin *os.File) agentReader { return agentReader{stdin, isTerminal(stdin)} }

func (r agentReader) command(prompt string) (string, error) {
	if r.terminal {
		fd := int(r.stdin.Fd())
		cooked, err := term.MakeRaw(fd) // a terminal that edits lines itself cuts long ones short
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, cooked) }()
	}
	for text := ""; ; prompt = "> " {
		r.echo(prompt)
		line, err := r.line(effects.MaxBytes - len(text))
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

// line reads one line of at most room bytes. Past that it fails, as the rest would be taken for commands.
func (r agentReader) line(room int) (string, error) {
	var line []byte
	for key := make([]byte, 1); len(line) <= room; {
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

func (r agentReader) echo(text string) {
	if r.terminal {
		_, _ = os.Stderr.WriteString(text) // if the terminal is gone, the next read says so
	}
}
