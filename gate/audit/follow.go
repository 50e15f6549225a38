package audit

import (
	"context"
	"slices"
	"time"

	"loopsh/gate/action"
)

// Follow calls show for each row that f picks and that has news after a place, until
// ctx ends or show fails. A row is shown when it ends, or a second after it was let
// run. In that case it is shown again when it has ended.
func (l Log) Follow(ctx context.Context, f Filter, from Cursor, show func(Row) error) error {
	const poll, patience, most = 50 * time.Millisecond, time.Second, 1000
	type open struct {
		Row
		// allowed is when it was first seen to be settled, and shown is unset when it has news.
		allowed time.Time
		shown   bool
	}
	var rows []*open
	byID := map[string]*open{}
	for {
		v, err := l.view(from)
		if err != nil {
			return err
		}
		if v.end() < from {
			from = v[len(v)-1].start // the log has been emptied
		}
		from, err = v.forward(from, func(line []byte) bool {
			e := parse(line)
			if e == nil {
				return true
			}
			if byID[e.ID] == nil {
				row := e.Row
				if e.Event != received { // it began before the place
					if row, err = l.Find(e.ID); err != nil {
						return true
					}
				}
				byID[e.ID] = &open{Row: row}
				rows = append(rows, byID[e.ID])
			}
			byID[e.ID].take(e)
			byID[e.ID].shown = false
			return true
		})
		if v.close(); err != nil {
			return err
		}
		for _, row := range rows {
			if row.allowed.IsZero() && row.Decision != action.Ask {
				row.allowed = time.Now()
			}
			if due := row.Exit != nil || (row.Decision != action.Ask && time.Since(row.allowed) >= patience); row.shown || !due {
				continue
			}
			if row.shown = true; f.picks(&row.Row) {
				if err := show(row.Row); err != nil {
					return err
				}
			}
		}
		// Some rows never end, so only so many are waited for.
		spare := len(rows) - most
		rows = slices.DeleteFunc(rows, func(row *open) bool {
			spare--
			done := row.shown && (row.Exit != nil || spare >= 0)
			if done {
				delete(byID, row.ID)
			}
			return done
		})
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(poll):
		}
	}
}
