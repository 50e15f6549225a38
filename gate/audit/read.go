package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
)

// A Filter picks rows. Each field that is set must hold.
type Filter struct {
	ID, Session, Workspace string
	// Text is part of the line, in any case.
	Text string
	// Decision is the outcome, but Ask picks all that asked, however it was answered.
	Decision action.Decision
	// Since and Until bound the time at which a row was received. Until itself is left out.
	Since, Until time.Time
}

func (f Filter) picks(row *Row) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(f.ID, row.ID) && is(f.Session, row.Session) && is(f.Workspace, row.Workspace) &&
		(is(string(f.Decision), string(row.Decision)) || (f.Decision == action.Ask && row.Asked)) &&
		(f.Text == "" || strings.Contains(strings.ToLower(row.Line), strings.ToLower(f.Text))) &&
		!row.Time.Before(f.Since) && (f.Until.IsZero() || row.Time.Before(f.Until))
}

// texts returns what must stand in the first event of a row that is picked.
func (f Filter) texts() (texts [][]byte) {
	for _, value := range []string{f.ID, f.Session, f.Workspace} {
		if text, err := json.Marshal(value); err == nil && value != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// A Page is a run of rows, oldest first.
type Page struct {
	Rows []Row
	// Older leads to the page before this one, and is 0 if there is none.
	Older Cursor
	// End is where the log ended, to Follow it from.
	End Cursor
}

// Page returns the last n rows that f picks before a place, or with 0 before the
// end. It reads back no further than it must.
func (l Log) Page(f Filter, before Cursor, n int) (Page, error) {
	v, err := l.view(0)
	if err != nil {
		return Page{}, err
	}
	defer v.close()
	page := Page{End: v.end()}
	if before == 0 {
		before = page.End
	}
	last := before
	err = v.rows(f, before, func(row Row, at Cursor) bool {
		if len(page.Rows) >= n {
			page.Older = last
			return false
		}
		page.Rows, last = append(page.Rows, row), at
		return true
	})
	slices.Reverse(page.Rows)
	return page, err
}

// Tail returns the last n rows, oldest first, and where the log ended.
func (l Log) Tail(n int) ([]Row, Cursor, error) {
	page, err := l.Page(Filter{}, 0, n)
	return page.Rows, page.End, err
}

// ErrNoRow is in the error for an id that the log does not have.
var ErrNoRow = errors.New("no row of the log")

// Find returns the row with an id.
func (l Log) Find(id string) (found Row, err error) {
	if id != "" {
		err = l.each(Filter{ID: id}, func(row Row) bool { found = row; return false })
	}
	if err == nil && found.ID == "" {
		err = fmt.Errorf("%w has the id %q", ErrNoRow, id)
	}
	return found, err
}

// each hands over the rows that f picks, newest first, until visit returns false.
func (l Log) each(f Filter, visit func(Row) bool) error {
	v, err := l.view(0)
	if err != nil {
		return err
	}
	defer v.close()
	return v.rows(f, math.MaxInt64, func(row Row, _ Cursor) bool { return visit(row) })
}
