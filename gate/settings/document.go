package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sort"
	"strings"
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
	// name is its path as the person is shown it.
	name string
	// stored is the file's bytes, and text is those in UTF-8, with no byte-order mark.
	stored, text []byte
	root         hujson.Value
	// lineStarts holds the offset at which each line starts.
	lineStarts []int
}

// Unmarshal reads JSON as people save it, with comments, trailing commas or a
// byte-order mark. name is what errors call the text.
func Unmarshal[T any](text []byte, name string, into *T) error {
	d, err := parseDocument(text, name)
	if err != nil {
		return err
	}
	d.root.Standardize()
	if err := json.Unmarshal(d.root.Pack(), into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func openDocument(path, name string) (*document, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not make us wait
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: a settings file must be a regular file of at most %d MiB", name, maxFileSize>>20)
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return parseDocument(text, name)
}

// parseDocument parses an object, in UTF-8 or UTF-16. Text that is empty, or has only comments, is an empty object.
func parseDocument(stored []byte, name string) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), stored)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, newlineOf(text)...) // a comment must end in one
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s: a settings file may open at most %d brackets", name, maxBrackets)
	}
	d := &document{name: name, stored: stored, text: text, lineStarts: []int{0}}
	for i, char := range text {
		if char == '\n' {
			d.lineStarts = append(d.lineStarts, i+1)
		}
	}
	if hujson.Extra(text).IsValid() {
		text = append(text, "{}"+newlineOf(text)...)
	}
	d.root, err = hujson.Parse(text)
	if err != nil {
		return nil, syntaxError(name, err)
	}
	if typeOf(d.root) != jsonObject {
		return nil, fmt.Errorf("%s: settings must be an object", d.position(d.root))
	}
	return d, nil
}

// newlineOf returns what ends the lines of a text.
func newlineOf(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// pack returns the document as it is now, in the encoding that it was stored in.
// It fails if bytes of the file could not be decoded, since they would be lost.
func (d *document) pack() ([]byte, error) {
	encoding := unicode.UTF8
	switch {
	case bytes.HasPrefix(d.stored, []byte("\xef\xbb\xbf")):
		encoding = unicode.UTF8BOM
	case bytes.HasPrefix(d.stored, []byte("\xff\xfe")):
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(d.stored, []byte("\xfe\xff")):
		encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	if again, _ := encoding.NewEncoder().Bytes(d.text); !bytes.HasPrefix(again, d.stored) {
		at := hujson.Value{StartOffset: max(bytes.IndexRune(d.text, utf8.RuneError), 0)}
		return nil, fmt.Errorf("%s: this character is not in UTF-8: save the file in that encoding", d.position(at))
	}
	return encoding.NewEncoder().Bytes(d.root.Pack())
}

// syntaxError rewrites an error of hujson's as file:line:column. hujson gives the position only in the error's text.
func syntaxError(name string, err error) error {
	var line, column int
	_, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	if cause := errors.Unwrap(err); cause != nil && scanErr == nil {
		return fmt.Errorf("%s:%d:%d: %w", name, line, column, cause)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// position returns file:line:column.
func (d *document) position(v hujson.Value) string {
	line := sort.SearchInts(d.lineStarts, v.StartOffset+1)
	before := d.text[d.lineStarts[line-1]:min(v.StartOffset, len(d.text))]
	column := len(before)
	if column < 1024 { // to count a long line's runes for each entry would be quadratic
		column = utf8.RuneCount(before)
	}
	return fmt.Sprintf("%s:%d:%d", d.name, line, column+1)
}

// find returns the members with a name. There are several if the document repeats it.
func (d *document) find(name keyName) []hujson.ObjectMember {
	found := []hujson.ObjectMember{{Value: d.root}}
	for _, part := range name.parts() {
		var children []hujson.ObjectMember
		for _, parent := range found {
			for _, member := range membersOf(parent.Value) {
				if nameOf(member) == part {
					children = append(children, member)
				}
			}
		}
		found = children
	}
	return found
}

// strings returns the strings that the document gives for a key, alone or in a list.
func (d *document) strings(name keyName) []string {
	var all []string
	for _, member := range d.find(name) {
		all = append(all, stringsOf(member.Value)...)
	}
	return all
}

// A jsonType is the type of a JSON value, in the words that messages use.
type jsonType string

const (
	jsonNull   jsonType = "null"
	jsonBool   jsonType = "true or false"
	jsonString jsonType = "a string"
	jsonNumber jsonType = "a number"
	jsonList   jsonType = "a list"
	jsonObject jsonType = "an object"
)

func typeOf(v hujson.Value) jsonType {
	switch v.Value.Kind() {
	case 't', 'f':
		return jsonBool
	case '"':
		return jsonString
	case '0':
		return jsonNumber
	case '[':
		return jsonList
	case '{':
		return jsonObject
	}
	return jsonNull
}

// membersOf returns the members of an object, and none for another value.
func membersOf(v hujson.Value) []hujson.ObjectMember {
	if object, ok := v.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

// itemsOf returns the items of a list, or else the value itself.
func itemsOf(v hujson.Value) []hujson.Value {
	if list, ok := v.Value.(*hujson.Array); ok {
		return list.Elements
	}
	return []hujson.Value{v}
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// literalOf returns a string, number or boolean as trimmed text, and "" for a list or an object.
func literalOf(v hujson.Value) string {
	if literal, ok := v.Value.(hujson.Literal); ok {
		return strings.TrimSpace(literal.String())
	}
	return ""
}

// stringsOf returns the strings among a value's items, less the empty ones.
func stringsOf(v hujson.Value) []string {
	var all []string
	for _, item := range itemsOf(v) {
		if typeOf(item) == jsonString && literalOf(item) != "" {
			all = append(all, literalOf(item))
		}
	}
	return all
}

func isFalse(v hujson.Value) bool { return v.Value.Kind() == 'f' }

// isEmpty reports whether a value is null, false, or has nothing in it.
func isEmpty(v hujson.Value) bool {
	switch typeOf(v) {
	case jsonObject:
		return len(membersOf(v)) == 0
	case jsonList:
		return len(itemsOf(v)) == 0
	}
	return typeOf(v) == jsonNull || isFalse(v) || literalOf(v) == ""
}

// equalJSON reports whether two values mean the same, however they are laid out.
func equalJSON(a, b hujson.Value) bool {
	decode := func(v hujson.Value) (decoded any) {
		v = v.Clone()
		v.Standardize()
		_ = json.Unmarshal(v.Pack(), &decoded) // it has been parsed once
		return decoded
	}
	return reflect.DeepEqual(decode(a), decode(b))
}
