package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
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
	_ = encoder.Encode(value) // a failure leaves the value empty, which Amend refuses
	return Amendment{Key: key, Value: bytes.TrimSpace(text.Bytes())}
}

// Add returns the amendment that adds an item to the list at key.
func Add[T any](key string, item T) Amendment {
	a := Set(key, item)
	a.Item = true
	return a
}

// Amend returns text with the amendments made, and its comments, layout and encoding kept.
// If all are made already, it returns text itself. name is what errors call the text.
func Amend(text []byte, name string, amendments []Amendment) ([]byte, error) {
	d, err := parseDocument(text, name)
	if err != nil {
		return nil, err
	}
	before := d.root.Pack()
	for _, a := range amendments {
		if err := d.amend(a); err != nil {
			return nil, err
		}
	}
	if bytes.Equal(before, d.root.Pack()) {
		return text, nil
	}
	return d.pack()
}

// has reports whether an amendment is made already.
func (d *document) has(a Amendment) bool {
	value, err := hujson.Parse(a.Value)
	return err == nil && slices.ContainsFunc(d.find(keyName(a.Key)), func(member hujson.ObjectMember) bool {
		if a.Item {
			return indexOf(&member.Value, value) >= 0
		}
		return equalJSON(member.Value, value)
	})
}

func (d *document) amend(a Amendment) error {
	value, err := hujson.Parse(a.Value)
	if err != nil {
		return fmt.Errorf("%s: %w", a.Key, err)
	}
	// An agent reads only the last of a repeated member, so a change to the first would do nothing.
	var name keyName
	for _, part := range keyName(a.Key).parts() {
		name = name.child(part)
		if found := d.find(name); len(found) > 1 {
			return fmt.Errorf("%s: %s is given twice: merge the two", d.position(found[1].Name), part)
		}
	}
	if !a.Item {
		return d.set(name, value)
	}
	list, err := d.ensureList(name)
	if err == nil && indexOf(&hujson.Value{Value: list}, value) < 0 {
		d.appendItem(name, list, value.Value)
	}
	return err
}

// set gives a member a value. An equal value stays as it is written.
func (d *document) set(name keyName, value hujson.Value) error {
	v, err := d.ensure(name, value.Value)
	if err == nil && !equalJSON(*v, value) {
		v.Value = value.Value
	}
	return err
}

func (d *document) ensureList(name keyName) (*hujson.Array, error) {
	v, err := d.ensure(name, &hujson.Array{})
	if err != nil {
		return nil, err
	}
	list, ok := v.Value.(*hujson.Array)
	if !ok {
		return nil, fmt.Errorf("%s: %s must be %s", d.position(*v), name, jsonList)
	}
	return list, nil
}

// ensure returns the value of a member. One that is missing or null is
// given the value initial, and any missing objects above it are added.
func (d *document) ensure(name keyName, initial hujson.ValueTrimmed) (*hujson.Value, error) {
	v, parts := &d.root, name.parts()
	for depth, part := range parts {
		object, ok := v.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("%s: %s must be %s", d.position(*v), strings.Join(parts[:depth], "."), jsonObject)
		}
		v = d.ensureMember(object, part, depth+1)
		if typeOf(*v) == jsonNull {
			v.Value = &hujson.Object{}
			if depth == len(parts)-1 {
				v.Value = initial
			}
		}
	}
	return v, nil
}

// ensureMember returns the value of an object's first member with a name. If there is none, it adds a null one.
func (d *document) ensureMember(object *hujson.Object, name string, depth int) *hujson.Value {
	var last *hujson.Value
	for i, member := range object.Members {
		if nameOf(member) == name {
			return &object.Members[i].Value
		}
		last = &member.Name
	}
	space := d.spaceAfter(last, &object.AfterExtra, depth)
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: space, Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
	})
	return &object.Members[len(object.Members)-1].Value
}

// appendItem appends to the list that ensureList returned for name.
func (d *document) appendItem(name keyName, list *hujson.Array, item hujson.ValueTrimmed) {
	var last *hujson.Value
	if n := len(list.Elements); n > 0 {
		last = &list.Elements[n-1]
	}
	space := d.spaceAfter(last, &list.AfterExtra, len(name.parts())+1)
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: space, Value: item})
}

// spaceAfter returns what goes between the last element of a list or object, which is nil if there
// is none, and a new one that is laid out like it. closing is the text before the closing bracket.
// Its comments are about the last element, so they are moved from there to the result.
func (d *document) spaceAfter(last *hujson.Value, closing *hujson.Extra, depth int) hujson.Extra {
	newline := newlineOf(d.text)
	indent := strings.Repeat(d.indent(), depth)
	if last != nil {
		lineStart := bytes.LastIndexByte(last.BeforeExtra, '\n') + 1
		startsLine := lineStart > 0
		if !startsLine && len(bytes.TrimSpace(*closing)) == 0 {
			return hujson.Extra(" ")
		}
		if before := string(last.BeforeExtra[lineStart:]); startsLine && strings.TrimSpace(before) == "" {
			indent = before
		}
	}
	comments := strings.TrimRight(string(*closing), " \t\r\n")
	*closing = (*closing)[len(comments):]
	if !bytes.Contains(*closing, []byte("\n")) {
		*closing = hujson.Extra(newline + strings.Repeat(d.indent(), depth-1))
	}
	return hujson.Extra(comments + newline + indent)
}

// indent returns one level of the document's indentation: that of its first member, or else two spaces.
func (d *document) indent() string {
	if members := membersOf(d.root); len(members) > 0 {
		before := members[0].Name.BeforeExtra
		lineStart := bytes.LastIndexByte(before, '\n') + 1
		if lineStart > 0 && len(bytes.TrimSpace(before[lineStart:])) == 0 {
			return string(before[lineStart:])
		}
	}
	return "  "
}

// Retract takes out of text the amendments that were made to original, and keeps
// every change that anyone has made since.
func Retract(text, original []byte, name string, amendments []Amendment) ([]byte, error) {
	d, err := parseDocument(text, name)
	if err != nil {
		return nil, err
	}
	old, err := parseDocument(original, name)
	if err != nil {
		return nil, err
	}
	for _, a := range amendments {
		value, err := hujson.Parse(a.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Key, err)
		}
		pointer := keyName(a.Key).pointer()
		now, was := d.root.Find(pointer), old.root.Find(pointer)
		switch {
		case now == nil:
		case a.Item && indexOf(now, value) >= 0 && indexOf(was, value) < 0:
			d.remove(fmt.Sprintf("%s/%d", pointer, indexOf(now, value)), old)
		case !a.Item && equalJSON(*now, value) && was != nil:
			now.Value = was.Value
		case !a.Item && equalJSON(*now, value):
			d.remove(pointer, old)
		}
	}
	return d.pack()
}

// indexOf returns the index of item in list. It returns -1 if item is not there, or list is nil or no list.
func indexOf(list *hujson.Value, item hujson.Value) int {
	if list == nil || typeOf(*list) != jsonList {
		return -1
	}
	return slices.IndexFunc(itemsOf(*list), func(v hujson.Value) bool { return equalJSON(v, item) })
}

// remove takes out what is at a JSON pointer, and each list or object that this leaves empty, unless old has it.
func (d *document) remove(pointer string, old *document) {
	_ = d.root.Patch(fmt.Appendf(nil, `[{"op": "remove", "path": %q}]`, pointer)) // the caller found it there
	parent := pointer[:strings.LastIndexByte(pointer, '/')]
	if parent != "" && old.root.Find(parent) == nil && isEmpty(*d.root.Find(parent)) {
		d.remove(parent, old)
	}
}
