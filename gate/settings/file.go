package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sort"
	"syscall"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a settings file. Counting brackets bounds how deep the parser recurses.
const (
	maxFileSize = 1 << 20
	maxBrackets = 20_000
)

// A document is a parsed settings file.
type document struct {
	// name is its path as a person is shown it.
	name string
	text []byte
	root hujson.Value
	// lines holds the offset at which each line starts.
	lines []int
}

// open parses the file at path. One that is empty, or has only comments, is an empty object.
func open(path, name string) (*document, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not make us wait
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: a settings file must be a regular file of at most %d MiB", name, maxFileSize>>20)
	}
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	return parse(text, name)
}

func parse(text []byte, name string) (*document, error) {
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n') // a comment must end in one
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s: a settings file may open at most %d brackets", name, maxBrackets)
	}
	d := &document{name: name, text: text, lines: []int{0}}
	for i, char := range text {
		if char == '\n' {
			d.lines = append(d.lines, i+1)
		}
	}
	var err error
	if hujson.Extra(text).IsValid() {
		text = append(text, "{}\n"...)
	}
	if d.root, err = hujson.Parse(text); err != nil {
		var line, column int
		if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr == nil && errors.Unwrap(err) != nil {
			return nil, fmt.Errorf("%s:%d:%d: %w", name, line, column, errors.Unwrap(err))
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if d.root.Value.Kind() != '{' {
		return nil, fmt.Errorf("%s: settings must be an object", d.position(d.root))
	}
	return d, nil
}

func (d *document) position(v hujson.Value) string {
	line := sort.SearchInts(d.lines, v.StartOffset+1)
	before := d.text[d.lines[line-1]:min(v.StartOffset, len(d.text))]
	column := len(before)
	if column < 1024 {
		column = utf8.RuneCount(before) // counting a long line for each entry would be quadratic
	}
	return fmt.Sprintf("%s:%d:%d", d.name, line, column+1)
}
