package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Amendment is one change to a file of JSON settings, loopsh's or an agent's.
type Amendment struct {
	// Key is the path to a member, with dots between the names.
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	// Item adds Value to the list at Key, unless it is there. Otherwise Value replaces what is there.
	Item bool `json:"item,omitempty"`
}

// Set returns the amendment that gives key a value.
func Set[T any](key string, value T) Amendment {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Amend refuses an empty value
	return Amendment{Key: key, Value: bytes.TrimSpace(text.Bytes())}
}

// Add returns the amendment that adds an item to the list at key.
func Add[T any](key string, item T) Amendment {
	a := Set(key, item)
	a.Item = true
	return a
}

func decode(text []byte, name string) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return parse(text, name)
}

// Unmarshal reads JSON as people save it, with comments, trailing commas or a
// byte-order mark. Errors call the text name.
func Unmarshal[T any](text []byte, name string, into *T) error {
	d, err := decode(text, name)
	if err != nil {
		return err
	}
	d.root.Standardize()
	if err := json.Unmarshal(d.root.Pack(), into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Amend returns text with the amendments made, and its comments and order kept.
// If all are made already, it returns text itself.
func Amend(text []byte, name string, amendments []Amendment) ([]byte, error) {
	d, err := decode(text, name)
	if err != nil {
		return nil, err
	}
	before := d.root.Pack()
	for _, a := range amendments {
		if err := d.amend(a); err != nil {
			return nil, err
		}
	}
	if after := d.root.Pack(); !bytes.Equal(before, after) {
		return after, nil
	}
	return text, nil
}

func (d *document) amend(a Amendment) error {
	value, err := hujson.Parse(a.Value)
	if err != nil {
		return fmt.Errorf("%s: %w", a.Key, err)
	}
	names, at := strings.Split(a.Key, "."), &d.root
	for depth, name := range names {
		if at.Value.Kind() != '{' {
			return fmt.Errorf("%s: %s must be %s", d.position(*at), strings.Join(names[:depth], "."), object)
		}
		// An agent reads only the last, so a change to the first would do nothing.
		if named := slices.DeleteFunc(slices.Clone(at.Value.(*hujson.Object).Members), func(m hujson.ObjectMember) bool {
			return m.Name.Value.(hujson.Literal).String() != name
		}); len(named) > 1 {
			return fmt.Errorf("%s: %s is given twice: merge the two", d.position(named[1].Name), name)
		}
		var empty hujson.ValueTrimmed = &hujson.Object{}
		if depth == len(names)-1 {
			empty = &hujson.Array{}
		}
		at = d.member(at, depth+1, name, empty)
	}
	items, isList := at.Value.(*hujson.Array)
	switch {
	case !a.Item && !same(*at, value):
		at.Value = value.Value
	case a.Item && !isList:
		return fmt.Errorf("%s: %s must be %s", d.position(*at), a.Key, list)
	case a.Item && !slices.ContainsFunc(items.Elements, func(item hujson.Value) bool { return same(item, value) }):
		var last *hujson.Value
		if n := len(items.Elements); n > 0 {
			last = &items.Elements[n-1]
		}
		items.Elements = append(items.Elements, hujson.Value{BeforeExtra: d.makeRoom(last, &items.AfterExtra, len(names)+1), Value: value.Value})
	}
	return nil
}

// same reports whether two values mean the same, however they are laid out.
func same(a, b hujson.Value) bool {
	meaning := func(v hujson.Value) (decoded any) {
		v = v.Clone()
		v.Standardize()
		_ = json.Unmarshal(v.Pack(), &decoded) // it has been parsed once
		return decoded
	}
	return reflect.DeepEqual(meaning(a), meaning(b))
}

// Retract takes out of text the amendments that were made to original, and keeps
// every change that anyone has made since.
func Retract(text, original []byte, name string, amendments []Amendment) ([]byte, error) {
	d, err := decode(text, name)
	if err != nil {
		return nil, err
	}
	old, err := decode(original, name)
	if err != nil {
		return nil, err
	}
	for _, a := range amendments {
		value, err := hujson.Parse(a.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Key, err)
		}
		pointer := "/" + strings.ReplaceAll(a.Key, ".", "/")
		now, was := d.root.Find(pointer), old.root.Find(pointer)
		switch {
		case now == nil:
		case a.Item && indexOf(now, value) >= 0 && indexOf(was, value) < 0:
			d.remove(fmt.Sprintf("%s/%d", pointer, indexOf(now, value)), old)
		case !a.Item && same(*now, value) && was != nil:
			now.Value = was.Value
		case !a.Item && same(*now, value):
			d.remove(pointer, old)
		}
	}
	return d.root.Pack(), nil
}

func indexOf(in *hujson.Value, item hujson.Value) int {
	if in == nil || in.Value.Kind() != '[' {
		return -1
	}
	return slices.IndexFunc(in.Value.(*hujson.Array).Elements, func(v hujson.Value) bool { return same(v, item) })
}

// remove takes out what is at pointer, and the lists and objects that were made only to hold it.
func (d *document) remove(pointer string, old *document) {
	_ = d.root.Patch(fmt.Appendf(nil, `[{"op": "remove", "path": %q}]`, pointer)) // it was found there
	above := pointer[:strings.LastIndexByte(pointer, '/')]
	if above == "" || old.root.Find(above) != nil {
		return
	}
	holder := d.root.Find(above)
	if same(*holder, hujson.Value{Value: &hujson.Object{}}) || same(*holder, hujson.Value{Value: &hujson.Array{}}) {
		d.remove(above, old)
	}
}
