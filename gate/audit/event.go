package audit

import (
	"bytes"
	"encoding/json"

	"loopsh/gate/action"
)

const formatVersion = 1

// An eventKind says which of a Row's fields an event has.
type eventKind string

const (
	received  eventKind = "received"  // all: it is a row's first event
	settled   eventKind = "settled"   // the Verdict
	changed   eventKind = "changed"   // the Effect
	contacted eventKind = "contacted" // Contacts
	ended     eventKind = "ended"     // Exit
)

// A header starts each line of a file. The row's id always comes next.
type header struct {
	Version int       `json:"v"`
	Kind    eventKind `json:"event"`
}

// An event is one line of a file, as it is read.
type event struct {
	header
	Row
}

// parseEvent returns the event on a line, or nil if the line is damaged.
func parseEvent(line []byte) *event {
	line = bytes.TrimLeft(line, "\x00") // a crash can leave zeros where a write was lost
	var e event
	if err := json.Unmarshal(line, &e); err != nil || e.ID == "" {
		return nil
	}
	if e.Kind == received && e.Decision == action.Ask {
		e.Question = e.Reason
	}
	return &e
}

// peekEvent returns the kind and id of the event on a line. For a line that starts as
// loopsh writes it, that is far faster than parseEvent, but does not show that the line is whole.
func peekEvent(line []byte) (kind eventKind, id string) {
	rest, hasHeader := bytes.CutPrefix(line, []byte(`{"v":1,"event":"`))
	name, rest, _ := bytes.Cut(rest, []byte(`"`))
	rest, hasID := bytes.CutPrefix(rest, []byte(`,"id":"`))
	if hasHeader && hasID {
		value, _, _ := bytes.Cut(rest, []byte(`"`))
		return eventKind(name), string(value)
	}
	if e := parseEvent(line); e != nil {
		return e.Kind, e.ID
	}
	return "", ""
}

// apply updates the row with a later event. A nil event changes nothing.
func (row *Row) apply(e *event) {
	if e == nil {
		return
	}
	switch e.Kind {
	case settled:
		row.Verdict = e.Verdict
		if e.Decision == action.Ask {
			row.Asked, row.Question = true, e.Reason
		}
	case changed:
		row.Effect = e.Effect
	case contacted:
		row.Contacts = e.Contacts
	case ended:
		row.Exit = e.Exit
	}
}
