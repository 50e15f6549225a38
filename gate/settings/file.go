package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sort"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopsh/gate/action"
	"loopsh/gate/rules"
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

// read returns the entries of a layer that can ever count.
func (s *Settings) read(l layer) []Entry {
	if resolved := action.Resolve(l.path); resolved != l.path || l.required {
		s.Places.Own = append(s.Places.Own, resolved)
	}
	d, err := open(l.path, s.Places.Display(l.path))
	if (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) && !l.required {
		return nil
	}
	if err != nil {
		s.fail(err)
		return nil
	}
	r := reader{Settings: s, layer: l, document: d}
	r.members("", d.root)
	return r.entries
}

// A reader turns one document into entries.
type reader struct {
	*Settings
	*document
	layer   layer
	entries []Entry
}

func (r *reader) members(prefix string, v hujson.Value) {
	for _, member := range v.Value.(*hujson.Object).Members {
		name := prefix + member.Name.Value.(hujson.Literal).String()
		k, value := findKey(name), member.Value
		section := slices.ContainsFunc(keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") })
		switch {
		case name == "$schema" || value.Value.Kind() == 'n':
		case k != nil:
			r.key(k, value)
		case section && value.Value.Kind() == '{':
			r.members(name+".", value)
		case section && name != "model": // other tools have a "model" that is a name
			r.fail(fmt.Errorf("%s: %s must be %s", r.position(value), name, object))
		default:
			r.warn(r.position(member.Name), fmt.Sprintf("unknown key %q%s", name, suggestion(name)))
		}
	}
}

// suggestion points to the key that a misplaced or miscased one was meant to be.
func suggestion(name string) string {
	last := strings.ToLower(name[strings.LastIndex(name, ".")+1:])
	for _, k := range keys {
		if strings.HasSuffix("."+strings.ToLower(k.name), "."+last) || strings.EqualFold(k.name, name) {
			return ": did you mean " + k.name + "?"
		}
	}
	return ""
}

func (r *reader) key(k *key, v hujson.Value) {
	shapes := map[hujson.Kind]shape{'t': boolean, 'f': boolean, '"': text, '0': number, '[': list, '{': object}
	switch got := shapes[v.Value.Kind()]; {
	case k.name == serversKey && !r.layer.user:
		r.warn(r.position(v), serversKey+" is ignored: it counts only in ~/"+UserFile)
	case r.layer.shared && k.shared == never:
		r.warn(r.position(v), k.name+" is ignored: it never counts in a project's file")
	case got != k.shape:
		r.fail(fmt.Errorf("%s: %s must be %s", r.position(v), k.name, k.shape))
	case got == list:
		for _, item := range v.Value.(*hujson.Array).Elements {
			if kind := item.Value.Kind(); kind == '"' || kind == '0' {
				r.add(k, item)
			} else {
				r.warn(r.position(item), "an item of "+k.name+" must be a string")
			}
		}
	case got == object:
		for _, member := range v.Value.(*hujson.Object).Members {
			alone := hujson.Value{Value: &hujson.Object{Members: []hujson.ObjectMember{member}}}.Clone()
			alone.Minimize()
			r.entries = append(r.entries, Entry{Key: k.name, Value: alone.String(), Source: r.name, position: r.position(member.Name)})
		}
	default:
		r.add(k, v)
	}
}

func (r *reader) add(k *key, v hujson.Value) {
	e := Entry{
		Key: k.name, Value: strings.TrimSpace(v.Value.(hujson.Literal).String()), Source: r.name, position: r.position(v),
		at: rules.Anchors{Home: r.Places.Home, Root: r.Places.Root, Slash: r.layer.slash},
	}
	if e.Value == "" {
		if k.shape == list {
			r.warn(e.position, "an item of "+k.name+" is empty")
		}
		return
	}
	if r.layer.shared {
		switch k.standing(e.Value) {
		case never:
			r.warn(e.position, fmt.Sprintf("%s %q is ignored: it never counts in a project's file", k.name, e.Value))
			return
		case afterTrust:
			// What could never count is not put up for trust.
			if err := k.apply(&Settings{Places: r.Places}, e); err != nil {
				r.warn(e.position, err.Error())
				return
			}
			r.trustable = append(r.trustable, e)
		}
	}
	r.entries = append(r.entries, e)
}
