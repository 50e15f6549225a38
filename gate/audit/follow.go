package audit

import (
	"context"
	"slices"
	"time"

	"loopsh/gate/action"
)

const (
	pollInterval = 50 * time.Millisecond
	// showDelay is how long Follow waits for a row to end before it shows the row anyway.
	showDelay = time.Second
	// maxFollowed bounds the rows whose end Follow waits for, since some never end.
	maxFollowed = 1000
)

// Follow calls show for each row that f matches and that has an event after a position, until
// ctx ends or show fails. A row is shown when it ends, or a second after it was decided.
// In that case it is shown again when it has ended.
func (l Log) Follow(ctx context.Context, f Filter, from Cursor, show func(Row) error) error {
	state := follower{log: l, at: from, byID: map[string]*followedRow{}}
	for {
		if err := state.readNewEvents(); err != nil {
			return err
		}
		for _, row := range state.takeDue() {
			if !f.matches(&row) {
				continue
			}
			if err := show(row); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollInterval):
		}
	}
}

// A follower holds the rows that are yet to be shown, or yet to end.
type follower struct {
	log  Log
	at   Cursor
	rows []*followedRow // oldest first
	byID map[string]*followedRow
}

type followedRow struct {
	Row
	// decided is when its decision was first seen to be other than to ask.
	decided time.Time
	// shown is set when it has been shown since its last event.
	shown bool
}

func (f *follower) readNewEvents() error {
	s, err := f.log.snapshot(f.at)
	if err != nil {
		return err
	}
	defer s.close()
	if s.end() < f.at { // the log has been emptied
		f.at = s[len(s)-1].start
	}
	f.at, err = s.readForward(f.at, func(line []byte) bool {
		if e := parseEvent(line); e != nil {
			f.add(e)
		}
		return true
	})
	return err
}

func (f *follower) add(e *event) {
	row := f.byID[e.ID]
	if row == nil {
		row = &followedRow{Row: e.Row}
		if e.Kind != received { // the row started before the follower did
			found, err := f.log.Find(e.ID)
			if err != nil {
				return
			}
			row.Row = found
		}
		f.byID[e.ID] = row
		f.rows = append(f.rows, row)
	}
	row.apply(e)
	row.shown = false
}

// takeDue returns the rows that are to be shown now, and forgets those that need not be shown again.
func (f *follower) takeDue() (due []Row) {
	for i, row := range f.rows {
		isDecided := row.Decision != action.Ask
		if isDecided && row.decided.IsZero() {
			row.decided = time.Now()
		}
		if !row.shown && (row.Exit != nil || (isDecided && time.Since(row.decided) >= showDelay)) {
			row.shown = true
			due = append(due, row.Row)
		}
		if row.shown && (row.Exit != nil || i < len(f.rows)-maxFollowed) {
			delete(f.byID, row.ID)
		}
	}
	f.rows = slices.DeleteFunc(f.rows, func(row *followedRow) bool { return f.byID[row.ID] == nil })
	return due
}
