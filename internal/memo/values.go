package memo

import (
	"os"
	"path/filepath"
	"strings"
)

// Save records values, and the grounds on which they were found. No text may hold a NUL.
// Another process reads all of them or none.
func (m Memo) Save(grounds string, values []string) {
	dir := filepath.Dir(string(m))
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	draft, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return
	}
	_, err = draft.WriteString(header + strings.Join(append([]string{grounds}, values...), "\x00") + end)
	if draft.Close() != nil || err != nil || os.Rename(draft.Name(), string(m)) != nil {
		os.Remove(draft.Name())
	}
}

// end follows the last value, so that a file that was cut short is not believed.
const end = "\x00\x00"

// Load returns what Save recorded, less any empty texts. It returns nothing if the memo is missing or damaged.
func (m Memo) Load() (grounds string, values []string) {
	data, _ := os.ReadFile(string(m))
	text, starts := strings.CutPrefix(string(data), header)
	text, ends := strings.CutSuffix(text, end)
	if !starts || !ends {
		return "", nil
	}
	grounds, text, _ = strings.Cut(text, "\x00")
	return grounds, strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
