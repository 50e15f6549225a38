package ask

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrCancelled is returned when the person ends a question with Ctrl-C or Ctrl-D.
var ErrCancelled = errors.New("cancelled")

// Confirm asks a question on the terminal of stdin and stdout until it gets a yes or a no. Enter alone gives the
// answer usual. The question is shown only after a pause in the input, and nothing typed before it is an answer.
func Confirm(question string, usual bool) (yes bool, err error) {
	t := &Terminal{keyboard: keyboard{os.Stdin}}
	restore, err := t.makeRaw()
	if err != nil {
		return false, err
	}
	defer restore()
	prompt := question + " [y/N] "
	if usual {
		prompt = question + " [Y/n] "
	}
	both := struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}
	for {
		if _, err := t.readBurst(pause, always); err != nil {
			return false, ErrCancelled
		}
		editor := term.NewTerminal(both, prompt)
		line, err := editor.ReadLine()
		if err != nil {
			fmt.Fprintln(editor)
			return false, ErrCancelled
		}
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "":
			return usual, nil
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
		fmt.Fprintln(editor, "  Type y or n, then Enter.")
	}
}
