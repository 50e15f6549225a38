package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/shim"
)

// maxOutput is the most bytes that one call gives the model, not counting notes.
const maxOutput = 60_000

// A Result is the outcome of a call.
type Result struct {
	// Text goes to the model. It is bounded and valid UTF-8. After a failure it says what to do instead.
	Text   string
	Failed bool
	// Denied is set if the gate or the person said no. Text then has the reason and hint.
	Denied bool
	// Summary is one printable line for the person.
	Summary string
	// Row is the last verdict that was logged, or nil if the call did not reach the gate.
	Row *audit.Row
	// Diff is the change that a Write or Edit made, as a unified diff. It is not escaped.
	Diff string
}

// An output is the text and summary of a Result, before they are made safe to pass on.
type output struct{ text, summary string }

// Mistake returns the result of a call that failed before anything was judged or done.
func Mistake(err error) Result {
	return Result{Text: err.Error(), Summary: display.Printable(err.Error()), Failed: true}
}

func success(row *audit.Row, out output) Result {
	return Result{Text: strings.ToValidUTF8(out.text, "\uFFFD"), Summary: display.Printable(out.summary), Row: row}
}

func failure(row *audit.Row, err error) Result {
	text := err.Error()
	refusal, denied := errors.AsType[*shim.Refusal](err)
	if denied {
		text = "denied: " + refusal.Reason
		if refusal.Hint != "" {
			text += "\nhint: " + refusal.Hint
		}
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	result := success(row, output{truncate(text, maxOutput), truncate(firstLine, 200)})
	result.Failed, result.Denied = true, denied
	return result
}

// truncate shortens text to about limit bytes, and says so.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s… [%d more bytes]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
}

// fileError adds a file's name to an error, and what the model can do about it.
func fileError(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist: Glob finds files by name", name)
	case errors.Is(err, disk.ErrFolder):
		return fmt.Errorf("%s %w: Glob lists the files in it", name, err)
	case errors.Is(err, disk.ErrHuge):
		return fmt.Errorf("%s %w: use head, tail, sed or grep in Bash", name, err)
	case errors.Is(err, disk.ErrChanged):
		return fmt.Errorf("%s %w, and was left as it is: Read it again", name, err)
	case errors.Is(err, errBinary):
		return fmt.Errorf("%s %w: use a program that knows its format, in Bash", name, err)
	case errors.Is(err, disk.ErrLink), errors.Is(err, disk.ErrSpecial):
		return fmt.Errorf("%s %w", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
