package audit

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"loopsh/gate/action"
)

// scanRows puts together the rows that start before a position, newest first. It visits each
// that f matches, with the position of its first event, until visit returns false.
func (s snapshot) scanRows(f Filter, before Cursor, visit func(Row, Cursor) bool) error {
	// updates holds the later events of the rows whose first event is yet to be reached, newest first.
	updates := map[string][][]byte{}
	ahead := lookahead{snapshot: s, at: before, updates: map[string][]*event{}, newer: map[string]bool{}}
	mayMatch := f.prefilter()
	visitLine := func(line []byte, at Cursor) bool {
		kind, id := peekEvent(line)
		if kind != received {
			updates[id] = append(updates[id], bytes.Clone(line))
			return true
		}
		defer delete(updates, id)
		if !mayMatch(line) {
			return true
		}
		first := parseEvent(line)
		if first == nil {
			return true
		}
		for _, later := range slices.Backward(updates[id]) {
			first.apply(parseEvent(later))
		}
		ahead.complete(&first.Row)
		return ahead.err == nil && (!f.matches(&first.Row) || visit(first.Row, at))
	}
	for _, seg := range slices.Backward(s) {
		// Stop at a file that is too old. A file's time may lag a little behind the clock.
		if info, err := seg.Stat(); err == nil && info.ModTime().Add(time.Minute).Before(f.Since) {
			break
		}
		if more, err := seg.readBackward(before, visitLine); !more {
			return cmp.Or(err, ahead.err)
		}
	}
	return nil
}

// A lookahead finds the events that come after the start of a backward scan, but belong to rows before it.
type lookahead struct {
	snapshot
	// at is how far it has read.
	at Cursor
	// updates holds, by id, the events that it has passed in search of another row's.
	updates map[string][]*event
	// newer holds the ids of the rows that start after the scan does, whose events it skips.
	newer map[string]bool
	err   error
}

// complete applies a row's remaining events to it. It reads on only while the row has not ended.
func (a *lookahead) complete(row *Row) {
	for _, e := range a.updates[row.ID] {
		row.apply(e)
	}
	if !row.awaitsEnd() {
		return
	}
	a.at, a.err = a.readForward(a.at, func(line []byte) bool {
		switch kind, id := peekEvent(line); {
		case kind == received:
			a.newer[id] = true
		case a.newer[id]:
		case id == row.ID:
			row.apply(parseEvent(line))
		default:
			a.updates[id] = append(a.updates[id], parseEvent(line))
		}
		return row.awaitsEnd()
	})
}

// awaitsEnd reports whether an ended event is still to come. A nested command that is allowed never gets one.
func (row *Row) awaitsEnd() bool {
	return row.Exit == nil && (row.Parent == "" || row.Decision != action.Allow)
}
