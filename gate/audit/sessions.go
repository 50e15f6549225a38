package audit

import (
	"slices"
	"time"
)

// A Session sums up the rows of one run of an agent in one workspace.
type Session struct {
	Name      string    `json:"session"`
	Workspace string    `json:"workspace"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
	Rows      int       `json:"rows"`
	// Changes counts the rows that changed files.
	Changes int `json:"changes"`
}

// Sessions returns the sessions of the rows that f matches, with the one that was logged last at the end.
// The rows that the person is behind, such as undos, do not count.
func (l Log) Sessions(f Filter) ([]Session, error) {
	type key struct{ name, workspace string }
	index := map[key]int{}
	var sessions []Session
	err := l.scan(f, func(row Row) bool {
		if row.Tool == Undo || row.Tool == Quarantine {
			return true
		}
		i, seen := index[key{row.Session, row.Workspace}]
		if !seen {
			i = len(sessions)
			index[key{row.Session, row.Workspace}] = i
			sessions = append(sessions, Session{Name: row.Session, Workspace: row.Workspace, Last: row.Time})
		}
		sessions[i].First = row.Time
		sessions[i].Rows++
		if row.ChangedAnything() {
			sessions[i].Changes++
		}
		return true
	})
	slices.Reverse(sessions)
	return sessions, err
}
