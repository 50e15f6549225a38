package hook

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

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

// matches returns the files that a pattern or a folder's name stands for.
func (e Event) matches(pattern string) []string {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(e.Cwd, pattern)
	}
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		pattern = filepath.Join(pattern, "**")
	} else if err == nil {
		return []string{pattern}
	}
	files, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithCaseInsensitive())
	return files
}
