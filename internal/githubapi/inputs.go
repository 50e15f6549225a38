package githubapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// An Input is one value that a request to change something carries.
type Input struct {
	// Name is as "gh api" writes it: "title", "input[body]" or "labels[]". A URL's parameter starts with "?".
	Name string
	// Value is a string as it is, or else JSON. An empty list or object is a value too.
	Value string
}

// These limit the memory that a small request can take. Each value's name repeats all that is around it, and a
// mutation can use a variable many times.
const (
	maxNameLength = 256
	maxInputs     = 100_000
)

// Inputs returns all the values in a decoded JSON object, ordered by key. A list keeps its order.
func Inputs(object map[string]any) ([]Input, error) {
	if len(object) == 0 {
		return nil, nil
	}
	return appendInputs(nil, "", object)
}

func appendInputs(inputs []Input, name string, value any) (_ []Input, err error) {
	if len(name) > maxNameLength {
		return nil, errors.New("a field's name is too long, or it is nested too deeply")
	}
	if len(inputs) >= maxInputs {
		return nil, fmt.Errorf("there are over %d values", maxInputs)
	}
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	if len(object)+len(list) == 0 {
		return append(inputs, Input{name, scalarText(value)}), nil
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if inputs, err = appendInputs(inputs, memberName(name, key), object[key]); err != nil {
			return nil, err
		}
	}
	for _, item := range list {
		if inputs, err = appendInputs(inputs, name+"[]", item); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// memberName names a key of an object. A key that could pass for another place is quoted.
func memberName(object, key string) string {
	if key == "" || strings.ContainsAny(key, `[]?{"`) {
		key = strconv.Quote(key)
	}
	if object == "" {
		return key
	}
	return object + "[" + key + "]"
}

func scalarText(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	}
	return fmt.Sprint(value)
}

// BodyInputs returns the values in a body that is empty or one JSON object. It also returns the body encoded
// afresh, in which no other reader can find anything else, as it might where a key comes twice.
func BodyInputs(body []byte) (inputs []Input, encoded []byte, err error) {
	if len(body) == 0 {
		return nil, nil, nil
	}
	var object map[string]any
	if DecodeJSON(body, &object) != nil {
		return nil, nil, errors.New("the body is not a JSON object")
	}
	if inputs, err = Inputs(object); err != nil {
		return nil, nil, err
	}
	encoded, err = json.Marshal(object)
	return inputs, encoded, err
}

// DecodeJSON is json.Unmarshal that keeps numbers as they were written.
func DecodeJSON(text []byte, into any) error {
	if !json.Valid(text) {
		return errors.New("not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// QueryInputs returns the values of a URL's parameters.
func QueryInputs(query url.Values) (inputs []Input) {
	for _, key := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[key] {
			inputs = append(inputs, Input{"?" + key, value})
		}
	}
	return inputs
}

// Selection returns the names of all the fields below a field, as in "thread{id isResolved}".
func (f *Field) Selection() string {
	names := make([]string, len(f.Fields))
	for i, field := range f.Fields {
		names[i] = field.Name
		if len(field.Fields) > 0 {
			names[i] += "{" + field.Selection() + "}"
		}
	}
	return strings.Join(names, " ")
}
