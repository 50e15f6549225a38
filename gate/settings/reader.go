package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/tailscale/hujson"

	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// read returns the entries of a layer that can ever count.
func (s *Settings) read(ctx context.Context, l layer) []Entry {
	if resolved := paths.Resolve(l.path); resolved != l.path || l.required {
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
	return s.entriesOf(ctx, l, d)
}

func (s *Settings) entriesOf(ctx context.Context, l layer, d *document) []Entry {
	r := reader{Settings: s, document: d, layer: l, given: map[string]hujson.Value{}}
	r.slashes = slashFinder(ctx, s.Places, l)
	r.members(scope{guessed: l.misnamed}, d.root)
	return r.entries
}

// A reader turns one document into entries.
type reader struct {
	*Settings
	*document
	layer   layer
	entries []Entry
	// given holds the value that each key had when it was last seen.
	given map[string]hujson.Value
	// slashes returns the other rule that a path rule with one leading slash was meant as, or "".
	slashes func(rule string) string
}

// A scope is the object that a member is in.
type scope struct {
	// prefix is the object's key with a final dot, and empty at the top.
	prefix string
	// guessed is set when the object or its file was mistyped. Only restrictions count there.
	guessed bool
}

func (r *reader) failAt(v hujson.Value, text string) { r.fail(errors.New(r.position(v) + ": " + text)) }

func (r *reader) members(in scope, v hujson.Value) {
	for _, member := range membersOf(v) {
		name, value := in.prefix+nameOf(member), member.Value
		switch k := findKey(name); {
		case name == "$schema" || shapeOf(value) == "":
		case k != nil && in.guessed && !k.restricts(value):
			// The warning about the mistyped name says that only restrictions count.
		case k != nil:
			r.key(k, value, in.guessed)
		case isSection(name) && shapeOf(value) == object:
			r.members(scope{name + ".", in.guessed}, value)
		case isSection(name) && name != "model": // other tools have a "model" that is a name
			r.failAt(value, name+" must be "+string(object))
		default:
			r.unknown(in, member)
		}
	}
}

func (r *reader) key(k *key, v hujson.Value, guessed bool) {
	switch got := shapeOf(v); {
	case k.name == serversKey && !r.layer.user:
		r.warn(r.position(v), serversKey+" is ignored: it counts only in ~/"+UserFile)
	case r.layer.shared && k.shared == never:
		r.warn(r.position(v), k.name+" is ignored: it never counts in a project's file")
	case got != k.shape:
		r.failAt(v, k.name+" must be "+string(k.shape)+reshaped(v, k.shape))
	case r.contradicts(k, v):
	case got == list:
		for _, item := range itemsOf(v) {
			r.item(k, item)
		}
	case got == object:
		for _, member := range membersOf(v) {
			alone := hujson.Value{Value: &hujson.Object{Members: []hujson.ObjectMember{member}}}.Clone()
			alone.Minimize()
			e := Entry{Key: k.name, Value: alone.String(), Source: r.name, position: r.position(member.Name)}
			r.entries = append(r.entries, e)
		}
	case literalOf(v) != "":
		e := r.entry(k, v)
		e.guessed = guessed
		r.add(k, e)
	}
}

// reshaped suggests how a string would be written with the wanted shape, if that is plain.
func reshaped(v hujson.Value, want shape) string {
	switch value := literalOf(v); {
	case shapeOf(v) == text && want == list:
		return fmt.Sprintf(": did you mean [%q]?", value)
	case want == boolean && (value == "true" || value == "false"):
		return ": did you mean " + value + ", without quotes?"
	}
	return ""
}

// contradicts breaks the settings if the file gives a key two values, of which one restricts.
// A repeated list is no contradiction, since all of its items count.
func (r *reader) contradicts(k *key, v hujson.Value) bool {
	earlier, repeated := r.given[k.name]
	r.given[k.name] = v
	if !repeated || k.shape == list || same(earlier, v) || (!k.restricts(earlier) && !k.restricts(v)) {
		return false
	}
	r.failAt(v, fmt.Sprintf("%s is %s here and %s at %s: which did you mean?",
		k.name, literalOf(v), literalOf(earlier), r.position(earlier)))
	return true
}

func (r *reader) item(k *key, v hujson.Value) {
	restricts := k.shared == atOnce
	switch got := shapeOf(v); {
	case got == "" || (got == text && literalOf(v) == ""):
		r.warn(r.position(v), "an item of "+k.name+" is empty")
	case got == text && restricts:
		r.restriction(r.entry(k, v))
	case restricts:
		r.failAt(v, "an item of "+k.name+" must be a string")
	case k.name == allowKey && restrictsAmongAllows(v):
		r.failAt(v, "an item of "+allowKey+" seems to restrict: did you mean to put it in "+denyKey+" or "+askKey+"?")
	case got == text || got == number:
		r.add(k, r.entry(k, v))
		if k.name == allowKey {
			r.explainSlash(r.entry(k, v), r.warn)
		}
	default:
		r.warn(r.position(v), "an item of "+k.name+" must be a string")
	}
}

func (r *reader) entry(k *key, v hujson.Value) Entry {
	return Entry{
		Key: k.name, Value: literalOf(v), Source: r.name, position: r.position(v),
		at: rules.Anchors{Home: r.Places.Home, Root: r.Places.Root, Slash: r.layer.slash},
	}
}

func (r *reader) add(k *key, e Entry) {
	if r.layer.shared && !e.guessed {
		switch k.standing(e.Value) {
		case never:
			r.warn(e.position, fmt.Sprintf("%s %q is ignored: it never counts in a project's file", k.name, e.Value))
			return
		case afterTrust:
			// What could never count is not put up for trust. An unknown mode may have been meant to restrict.
			if err := k.apply(&Settings{Places: r.Places}, e); err != nil && k.name == modeKey && mayRestrict(e.Value) {
				r.fail(fmt.Errorf("%s: %w", e.position, err))
				return
			} else if err != nil {
				r.warn(e.position, err.Error())
				return
			}
			r.trustable = append(r.trustable, e)
		}
	}
	r.entries = append(r.entries, e)
}
