package audit

import (
	"bytes"
	"encoding/json"

	"loopsh/gate/action"
)

// An event is one line of a file, with those of a Row's fields that it has.
type event struct {
	header
	Row
}

// parse returns the event on a line, or nil. A line that is not one costs only itself.
func parse(line []byte) *event {
	var e event
	// A crash can leave zeros where a write was lost.
	if json.Unmarshal(bytes.TrimLeft(line, "\x00"), &e) != nil || e.ID == "" {
		return nil
	}
	if e.Event == received && e.Decision == action.Ask {
		e.Question = e.Reason
	}
	return &e
}

// take adds a later event to the row. nil adds nothing.
func (row *Row) take(e *event) {
	if e == nil {
		return
	}
	switch e.Event {
	case settled:
		if row.Verdict = e.Verdict; e.Decision == action.Ask {
			row.Asked, row.Question = true, e.Reason
		}
	case changed:
		row.Effect = e.Effect
	case ended:
		row.Exit = e.Exit
	}
}

// glance returns the kind and id of the event on a line. For one that starts as
// loopsh writes it, that is far faster than parse, and does not show that it is whole.
func glance(line []byte) (kind, id string) {
	rest, ours := bytes.CutPrefix(line, []byte(`{"v":1,"event":"`))
	name, rest, _ := bytes.Cut(rest, []byte(`"`))
	if rest, hasID := bytes.CutPrefix(rest, []byte(`,"id":"`)); ours && hasID {
		value, _, _ := bytes.Cut(rest, []byte(`"`))
		return string(name), string(value)
	}
	if e := parse(line); e != nil {
		return e.Event, e.ID
	}
	return "", ""
}
