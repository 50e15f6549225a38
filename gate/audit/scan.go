package audit

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"loopsh/gate/action"
)

// rows hands over those that f picks before a place, newest first, each with the place of its first event.
func (v view) rows(f Filter, before Cursor, visit func(Row, Cursor) bool) error {
	// later holds the events of the rows that have yet to be come to, newest first.
	later, texts := map[string][][]byte{}, f.texts()
	beyond := overhang{view: v, at: before, events: map[string][]*event{}, begun: map[string]bool{}}
	each := func(line []byte, at Cursor) bool {
		kind, id := glance(line)
		if kind != received {
			later[id] = append(later[id], bytes.Clone(line))
			return true
		}
		events := later[id]
		if delete(later, id); slices.ContainsFunc(texts, func(text []byte) bool { return !bytes.Contains(line, text) }) {
			return true
		}
		first := parse(line)
		if first == nil {
			return true
		}
		for _, line := range slices.Backward(events) {
			first.take(parse(line))
		}
		return beyond.complete(&first.Row) && (!f.picks(&first.Row) || visit(first.Row, at))
	}
	for _, p := range slices.Backward(v) {
		// A file's time may lag a little behind the clock.
		if info, err := p.Stat(); err == nil && info.ModTime().Add(time.Minute).Before(f.Since) {
			break
		}
		if more, err := p.backward(before, each); !more {
			return cmp.Or(err, beyond.err)
		}
	}
	return nil
}

// An overhang finds the events after a place that belong to rows before it. It reads on only for a row that has not ended.
type overhang struct {
	view
	at     Cursor
	events map[string][]*event
	// begun are the rows that are not of interest, as they start after the place.
	begun map[string]bool
	err   error
}

func (o *overhang) complete(row *Row) (ok bool) {
	// A nested command that is allowed has no end of its own.
	open := func() bool { return row.Exit == nil && (row.Parent == "" || row.Decision != action.Allow) }
	for _, e := range o.events[row.ID] {
		row.take(e)
	}
	if open() {
		o.at, o.err = o.forward(o.at, func(line []byte) bool {
			switch kind, id := glance(line); {
			case kind == received:
				o.begun[id] = true
			case o.begun[id]:
			case id == row.ID:
				row.take(parse(line))
			default:
				o.events[id] = append(o.events[id], parse(line))
			}
			return open()
		})
	}
	return o.err == nil
}
