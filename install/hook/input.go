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

// matches returns the files that a pattern or a folder's name stands for. A folder
// that exists, such as app/[id], is no pattern, and nor is the working folder.
func (e Event) matches(pattern string) []string {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(e.Cwd, path)
	}
	base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	if info, err := os.Stat(absolute(pattern)); err == nil && info.IsDir() {
		base, rest = pattern, "**"
	} else if err == nil {
		return []string{absolute(pattern)}
	}
	base = absolute(base)
	files, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithCaseInsensitive())
	for i, name := range files {
		files[i] = filepath.Join(base, name)
	}
	return files
}
