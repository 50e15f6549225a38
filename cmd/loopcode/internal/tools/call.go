package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/shim"
)

// maxOutput bounds the bytes that one call gives the model, notes aside.
const maxOutput = 60_000

// decode reads a call's input into a struct. An unknown parameter is an error, since
// ignoring one would do something else than the model asked for.
func decode[T any](input json.RawMessage) (T, error) {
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

func success(row *audit.Row, summary, text string) Result {
	return Result{Text: strings.ToValidUTF8(text, "\uFFFD"), Summary: action.Printable(summary), Row: row}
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

// count puts a number before a noun: "1 line", "2 lines".
func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
