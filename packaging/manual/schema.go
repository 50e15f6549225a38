package manual

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
)

// A setting is one key of the JSON Schema.
type setting struct {
	Key               string `json:"-"`
	Type, Description string
	Default           json.RawMessage
	Enum              []string
	Properties        map[string]setting
}

// readSchema returns the keys that take a value, by name. A key that only refers to another is left out.
func readSchema(path string) ([]setting, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var root setting
	if err := json.Unmarshal(text, &root); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return root.leaves(""), nil
}

func (s setting) leaves(prefix string) (all []setting) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		inner := s.Properties[name]
		inner.Key = prefix + name
		if inner.Properties != nil {
			all = append(all, inner.leaves(inner.Key+".")...)
		} else if inner.Type != "" {
			all = append(all, inner)
		}
	}
	return all
}
