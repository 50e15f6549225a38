package settings

import (
	"context"
	"fmt"

	"github.com/tailscale/hujson"
)

// A reader turns one document into entries, and reports its faults to the Settings.
type reader struct {
	*Settings
	*document
	ctx     context.Context
	layer   layer
	entries []Entry
	// seen holds the value that each key last had in the document.
	seen map[keyName]hujson.Value
}

func (s *Settings) readDocument(ctx context.Context, l layer, d *document) []Entry {
	r := reader{Settings: s, document: d, ctx: ctx, layer: l, seen: map[keyName]hujson.Value{}}
	r.readSection("", d.root, l.misnamed)
	return r.entries
}

// readSection reads the members of an object. guessed is set when the name of
// the object, or of its file, was mistyped. Only restrictions count there.
func (r *reader) readSection(section keyName, object hujson.Value, guessed bool) {
	for _, member := range membersOf(object) {
		name, value := section.child(nameOf(member)), member.Value
		switch k := findKey(name); {
		case name == "$schema" || typeOf(value) == jsonNull:
		case k != nil && guessed && !k.restricts(value):
			// The warning about the mistyped name says that only restrictions count.
		case k != nil:
			r.readKey(k, value, guessed)
		case isSection(name) && typeOf(value) == jsonObject:
			r.readSection(name, value, guessed)
		case isSection(name) && name != "model": // other tools have a "model" that is a string
			r.failf(r.position(value), "%s must be %s", name, jsonObject)
		default:
			r.readUnknown(name, member)
		}
	}
}

func (r *reader) readKey(k *key, v hujson.Value, guessed bool) {
	switch position := r.position(v); {
	case k.name == serversKey && !r.layer.user:
		r.warnf(position, "%s is ignored: it counts only in ~/%s", k.name, UserFile)
	case r.layer.project && k.trust == never:
		r.warnf(position, "%s is ignored: it never counts in a project's file", k.name)
	case typeOf(v) != k.jsonType:
		r.failf(position, "%s must be %s%s", k.name, k.jsonType, typeHint(v, k.jsonType))
	case k.jsonType == jsonList: // a repeated list is no conflict, since all of its items count
		for _, item := range itemsOf(v) {
			r.readItem(k, item)
		}
	default:
		r.readValue(k, v, guessed)
	}
}

// typeHint suggests how a string would be written with the wanted type, if that is plain.
func typeHint(v hujson.Value, want jsonType) string {
	switch value := literalOf(v); {
	case typeOf(v) == jsonString && want == jsonList:
		return fmt.Sprintf(": did you mean [%q]?", value)
	case want == jsonBool && (value == "true" || value == "false"):
		return ": did you mean " + value + ", without quotes?"
	}
	return ""
}

// readValue reads a key that is not a list. It breaks the settings if
// the file has given the key another value, and one of the two restricts.
func (r *reader) readValue(k *key, v hujson.Value, guessed bool) {
	earlier, repeated := r.seen[k.name]
	r.seen[k.name] = v
	switch {
	case repeated && !equalJSON(earlier, v) && (k.restricts(earlier) || k.restricts(v)):
		r.failf(r.position(v), "%s is %s here and %s at %s: which did you mean?",
			k.name, literalOf(v), literalOf(earlier), r.position(earlier))
	case k.jsonType == jsonObject:
		// Each member is an entry, whose value is an object with that member alone.
		for _, member := range membersOf(v) {
			alone := hujson.Value{Value: &hujson.Object{Members: []hujson.ObjectMember{member}}}.Clone()
			alone.Minimize()
			r.entries = append(r.entries, k.entry(alone.String(), r.name, r.position(member.Name)))
		}
	case literalOf(v) != "":
		e := r.entry(k, v)
		e.guessed = guessed
		r.add(e)
	}
}

func (r *reader) readItem(k *key, item hujson.Value) {
	e := r.entry(k, item)
	restricts := k.trust == atOnce
	switch got := typeOf(item); {
	case got == jsonNull || (got == jsonString && e.Value == ""):
		r.warnf(e.position, "an item of %s is empty", k.name)
	case got == jsonString && restricts:
		r.addRestriction(e)
	case restricts:
		r.failf(e.position, "an item of %s must be a string", k.name)
	case k.name == allowKey && isMisplacedRestriction(item):
		r.failf(e.position, "an item of %s seems to restrict: did you mean to put it in %s or %s?",
			allowKey, denyKey, askKey)
	case got == jsonString || got == jsonNumber:
		r.add(e)
		if k.name == allowKey && r.slashMisleads(e.Value) {
			r.warnf(e.position, "rule %q starts at %s: %s", e.Value, r.slashRootName(), slashAdvice)
		}
	default:
		r.warnf(e.position, "an item of %s must be a string", k.name)
	}
}

func (r *reader) entry(k *key, v hujson.Value) Entry {
	e := k.entry(literalOf(v), r.name, r.position(v))
	e.anchors = anchorsAt(r.Places, r.layer.slashRoot)
	e.managed = r.layer.managed
	return e
}

// add adds an entry, subject to its key's trust rule. A guessed one needs no trust, as it can only tighten.
func (r *reader) add(e Entry) {
	trust := atOnce
	if r.layer.project && !e.guessed {
		trust = e.key.trustFor(e.Value)
	}
	switch trust {
	case atOnce:
		r.entries = append(r.entries, e)
	case afterTrust:
		r.addForTrust(e)
	default:
		r.warnf(e.position, "%s %q is ignored: it never counts in a project's file", e.Key, e.Value)
	}
}

// addForTrust adds an entry that needs trust. The person is not asked to trust an invalid one.
func (r *reader) addForTrust(e Entry) {
	switch err := e.validate(r.Places); {
	case err == nil:
		r.needTrust = append(r.needTrust, e)
		r.entries = append(r.entries, e)
	case e.key.name == modeKey && modeMayRestrict(e.Value):
		r.failf(e.position, "%w", err)
	default:
		r.warnf(e.position, "%v", err)
	}
}
