package settings

import (
	"strings"

	"github.com/tailscale/hujson"
)

// shapeOf returns the type of a value, or "" for null.
func shapeOf(v hujson.Value) shape {
	switch v.Value.Kind() {
	case 't', 'f':
		return boolean
	case '"':
		return text
	case '0':
		return number
	case '[':
		return list
	case '{':
		return object
	}
	return ""
}

// membersOf returns the members of an object, and none for another value.
func membersOf(v hujson.Value) []hujson.ObjectMember {
	if obj, ok := v.Value.(*hujson.Object); ok {
		return obj.Members
	}
	return nil
}

// itemsOf returns the items of a list, or else the value itself.
func itemsOf(v hujson.Value) []hujson.Value {
	if array, ok := v.Value.(*hujson.Array); ok {
		return array.Elements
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
		if shapeOf(item) == text && literalOf(item) != "" {
			all = append(all, literalOf(item))
		}
	}
	return all
}

// isEmpty reports whether a value is null, false, or has nothing in it.
func isEmpty(v hujson.Value) bool {
	switch shapeOf(v) {
	case object:
		return len(membersOf(v)) == 0
	case list:
		return len(itemsOf(v)) == 0
	}
	return v.Value.Kind() == 'n' || v.Value.Kind() == 'f' || literalOf(v) == ""
}
