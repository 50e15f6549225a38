package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/shim"
)

// maxOutput bounds the bytes that one call gives the model, notes aside.
const maxOutput = 60_000

// Decode reads a call's input into a struct. An unknown parameter is an error, since
// ignoring one would do something else than the model asked for.
func Decode[T any](input json.RawMessage) (T, error) {
	var parameters T
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&parameters)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		kinds := map[reflect.Kind]string{reflect.String: "a string", reflect.Int: "a whole number", reflect.Bool: "true or false"}
		return parameters, fmt.Errorf("%s must be %s", wrong.Field, kinds[wrong.Type.Kind()])
	}
	if err != nil {
		var names []string
		for field := range reflect.TypeFor[T]().Fields() {
			names = append(names, field.Tag.Get("json"))
		}
		return parameters, fmt.Errorf("the input does not fit the tool's schema: %s; its parameters are %s", strings.TrimPrefix(err.Error(), "json: "), strings.Join(names, ", "))
	}
	return parameters, nil
}

// Mistake returns the result of a call that failed before anything was judged or done.
func Mistake(err error) Result {
	return Result{Text: err.Error(), Summary: display.Printable(err.Error()), Failed: true}
}

func success(row *audit.Row, summary, text string) Result {
	return Result{Text: strings.ToValidUTF8(text, "\uFFFD"), Summary: display.Printable(summary), Row: row}
}

func failure(row *audit.Row, err error) Result {
	text := err.Error()
	refusal, refused := errors.AsType[*shim.Refusal](err)
	if refused {
		if text = "denied: " + refusal.Reason; refusal.Hint != "" {
			text += "\nhint: " + refusal.Hint
		}
	}
	first, _, _ := strings.Cut(text, "\n")
	result := success(row, clip(first, 200), clip(text, maxOutput))
	result.Failed, result.Refusal = true, refusal
	return result
}

// clip shortens text to about most bytes, and says so.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%s… [%d more bytes]", strings.ToValidUTF8(text[:most], ""), len(text)-most)
}

// explain turns the trouble with a file into words that the model can act on.
func explain(name string, err error) error {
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
