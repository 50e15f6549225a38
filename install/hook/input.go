package hook

import "encoding/json"

// An input holds a tool's arguments, whose names and types differ from tool to tool.
type input map[string]json.RawMessage

// text returns the string at key, or nothing.
func (in input) text(key string) (value string) {
	_ = json.Unmarshal(in[key], &value)
	return value
}

// list returns the strings at key.
func (in input) list(key string) (values []string) {
	if json.Unmarshal(in[key], &values) != nil && in.text(key) != "" {
		return []string{in.text(key)}
	}
	return values
}
