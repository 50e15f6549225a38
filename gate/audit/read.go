package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
)

// A Filter selects rows. A row must match each field that is set.
type Filter struct {
	ID, Session, Workspace string
	// Text is part of the line, in any case.
	Text string
	// Decision is the final one, but Ask matches every row that asked, however it was answered.
	Decision action.Decision
	// Since and Until bound the time at which a row was received. Until itself is left out.
	Since, Until time.Time
}

func (f Filter) matches(row *Row) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(f.ID, row.ID) && is(f.Session, row.Session) && is(f.Workspace, row.Workspace) &&
		(is(string(f.Decision), string(row.Decision)) || (f.Decision == action.Ask && row.Asked)) &&
		(f.Text == "" || strings.Contains(strings.ToLower(row.Line), strings.ToLower(f.Text))) &&
		!row.Time.Before(f.Since) && (f.Until.IsZero() || row.Time.Before(f.Until))
}

// prefilter returns a test that rules out most rows by their first event, without the cost of parsing it.
func (f Filter) prefilter() func(line []byte) bool {
	var required [][]byte
	for _, value := range []string{f.ID, f.Session, f.Workspace} {
		if text, err := json.Marshal(value); err == nil && value != "" {
			required = append(required, text)
		}
	}
	return func(line []byte) bool {
		return !slices.ContainsFunc(required, func(text []byte) bool { return !bytes.Contains(line, text) })
	}
}

// A Page is a run of rows, oldest first.
type Page struct {
	Rows []Row
	// Older is the position to pass to Log.Page for the page before this one. It is 0 if there is none.
	Older Cursor
	// End is where the log ended, which is where to Follow it from.
	End Cursor
}

// Page returns the last n rows that f matches before a position, or with 0 before the
// end. It reads back no further than it must.
func (l Log) Page(f Filter, before Cursor, n int) (Page, error) {
	s, err := l.snapshot(0)
	if err != nil {
		return Page{}, err
	}
	defer s.close()
	page := Page{End: s.end()}
	before = cmp.Or(before, page.End)
	oldest := before
	err = s.scanRows(f, before, func(row Row, at Cursor) bool {
		if len(page.Rows) >= n {
			page.Older = oldest
			return false
		}
		page.Rows = append(page.Rows, row)
		oldest = at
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
		err = l.scan(Filter{ID: id}, func(row Row) bool {
			found = row
			return false
		})
	}
	if err == nil && found.ID == "" {
		err = fmt.Errorf("%w has the id %q", ErrNoRow, id)
	}
	return found, err
}

// scan visits the rows that f matches, newest first, until visit returns false.
func (l Log) scan(f Filter, visit func(Row) bool) error {
	s, err := l.snapshot(0)
	if err != nil {
		return err
	}
	defer s.close()
	return s.scanRows(f, s.end(), func(row Row, _ Cursor) bool { return visit(row) })
}
