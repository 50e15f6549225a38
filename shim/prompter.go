package shim

import (
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"loopsh/gate/effects"
)

// A prompter reads commands, with editing and history on a terminal. It takes a
// byte at a time, and so leaves the rest of the input for the commands.
type prompter struct {
	stdin  *os.File
	editor *term.Terminal
	// cancelled is set when Ctrl-C was the last key.
	cancelled bool
}

func newPrompter(stdin *os.File) *prompter {
	p := &prompter{stdin: stdin}
	if isTerminal(stdin) {
		p.editor = term.NewTerminal(p, "")
	}
	return p
}

// Read gives the editor Enter in place of Ctrl-C, which it would take for the end of input.
func (p *prompter) Read(key []byte) (int, error) {
	n, err := p.stdin.Read(key[:1])
	if p.cancelled = n == 1 && key[0] == 3; p.cancelled {
		key[0] = '\r'
	}
	return n, err
}

func (p *prompter) Write(text []byte) (int, error) { return os.Stderr.Write(text) }

// command reads lines until they make a whole command.
func (p *prompter) command(prompt string) (string, error) {
	for text := ""; ; prompt = "> " {
		line, err := p.line(prompt)
		if p.cancelled || (err != nil && (text+line == "" || !errors.Is(err, io.EOF))) {
			return "", err
		}
		if text += line; err != nil || !effects.Incomplete(text) {
			return text, nil
		}
		text += "\n"
	}
}

func (p *prompter) line(prompt string) (string, error) {
	if p.editor == nil {
		var line []byte
		for char := [1]byte{}; len(line) <= effects.MaxBytes; line = append(line, char[0]) {
			if _, err := p.stdin.Read(char[:]); err != nil || char[0] == '\n' {
				return string(line), err
			}
		}
		return "", errors.New("a line of input is too long")
	}
	fd := int(p.stdin.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, cooked) }()
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = p.editor.SetSize(width, height)
	}
	p.editor.SetPrompt(prompt)
	return p.editor.ReadLine()
}
