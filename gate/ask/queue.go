package ask

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"loopsh/internal/lock"
)

const (
	// Timeout is how long a line waits for an approver. Agents give up on a command at 120 s.
	Timeout = 100 * time.Second
	// lifetime is how long a request can be answered, and its answer used.
	lifetime = 24 * time.Hour
	// maxPending bounds the queue. The oldest requests are removed first.
	maxPending    = 200
	formatVersion = 1
)

// A Queue holds the requests that are not asked on the line's own terminal, one file for each.
// It is a folder in loopsh's state, so no confined command can read or answer it.
//
// A request stays when its line stops waiting and is denied. A later
// answer is then kept until the agent sends the same line again.
type Queue struct{ folder string }

// QueueIn returns the queue of a state folder.
func QueueIn(state string) Queue { return Queue{filepath.Join(state, "requests")} }

// A Pending is a request in the queue.
type Pending struct {
	Version int `json:"version"`
	Request
	// Fingerprint identifies what an answer is valid for: one line, in one
	// folder and session, with the same needs and files.
	Fingerprint string `json:"binding"`
	// Workspace and SessionKey say where the rules of an answer are saved.
	Workspace  string `json:"workspace"`
	SessionKey string `json:"sessionKey"`
	// Waiter is the id of the process that waits for the answer, or 0.
	Waiter int `json:"waiter,omitempty"`
	// Client is the id of the agent's process, if the agent asks the person itself.
	// The line then waits for as long as that process runs, with no timeout.
	Client int     `json:"host,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
}

// Waiting reports whether the line would resume if it were answered now.
func (p Pending) Waiting() bool {
	if p.Client > 0 {
		return running(p.Waiter) && running(p.Client)
	}
	return running(p.Waiter) && time.Since(p.Time) < Timeout
}

// running reports whether a process of ours has the id. Unlike process.Gone, it does not count another user's.
func running(pid int) bool { return pid > 0 && unix.Kill(pid, 0) == nil }

func (q Queue) lock() (unlock func(), err error) { return lock.Folder(q.folder, 0o700) }

func (q Queue) path(id string) string { return filepath.Join(q.folder, id+".json") }

// read returns a request, unless it is missing, damaged or expired.
func (q Queue) read(id string) (Pending, error) {
	var p Pending
	data, err := os.ReadFile(q.path(id))
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	expired := time.Since(p.Time) > lifetime && !p.Waiting()
	if err != nil || p.Version != formatVersion || p.ID != id || expired {
		return Pending{}, fmt.Errorf("there is no open request %q", id)
	}
	return p, nil
}

// write stores a request. The caller holds the lock.
func (q Queue) write(p Pending) error {
	p.Version = formatVersion
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return renameio.WriteFile(q.path(p.ID), data, 0o600, renameio.WithTempDir(q.folder))
}

// readAll returns the requests, oldest first, and the paths of the stale files, which the holder of
// the lock may remove: those that read refuses, and the temporary files of writers that were killed.
func (q Queue) readAll() (all []Pending, stale []string) {
	entries, _ := os.ReadDir(q.folder) // with no folder, there are none
	for _, entry := range entries {
		id, isRequest := strings.CutSuffix(entry.Name(), ".json")
		if p, err := q.read(id); isRequest && err == nil {
			all = append(all, p)
		} else if isRequest || strings.HasPrefix(entry.Name(), ".") {
			stale = append(stale, filepath.Join(q.folder, entry.Name()))
		}
	}
	slices.SortFunc(all, func(a, b Pending) int { return a.Time.Compare(b.Time) })
	return all, stale
}

// Unanswered returns the requests that have no answer, oldest first. Of a line that
// was sent and denied several times, only the latest is listed.
func (q Queue) Unanswered() (open []Pending) {
	all, _ := q.readAll()
	for i, p := range all {
		sameLine := func(later Pending) bool { return later.Fingerprint == p.Fingerprint }
		if p.Answer == nil && (p.Waiting() || !slices.ContainsFunc(all[i+1:], sameLine)) {
			open = append(open, p)
		}
	}
	return open
}

// Add stores a request, in place of any with the same id.
func (q Queue) Add(p Pending) error {
	unlock, err := q.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return q.write(p)
}

// HasAnswer reports whether an answer is being kept for a line.
func (q Queue) HasAnswer(fingerprint string) bool {
	all, _ := q.readAll()
	return slices.ContainsFunc(all, func(p Pending) bool {
		return p.Fingerprint == fingerprint && p.Answer != nil && !p.Waiting()
	})
}

// TakeAnswer removes and returns the answer that was kept for a line, or nil. It also removes old requests.
func (q Queue) TakeAnswer(fingerprint string) (answer *Answer) {
	unlock, err := q.lock()
	if err != nil {
		return nil
	}
	defer unlock()
	all, stale := q.readAll()
	var matching []string
	for i, p := range all {
		if p.Waiting() {
			continue
		}
		if i < len(all)-maxPending {
			stale = append(stale, q.path(p.ID))
		}
		if p.Fingerprint == fingerprint {
			matching = append(matching, q.path(p.ID))
			if p.Answer != nil && (answer == nil || p.Answer.Choice == Deny) { // of several answers, a denial wins
				answer = p.Answer
			}
		}
	}
	if answer != nil {
		for _, path := range matching {
			if err := os.Remove(path); err != nil {
				return nil // it could otherwise be used twice
			}
		}
	}
	for _, path := range stale {
		os.Remove(path)
	}
	return answer
}

// Remove deletes a request, with any answer to it. A line that waits for it gives up.
func (q Queue) Remove(id string) {
	if unlock, err := q.lock(); err == nil {
		defer unlock()
		os.Remove(q.path(id))
	}
}

// Wait returns the answer to a request, and removes the request. It returns nil once the request
// is no longer Waiting, ctx has ended or nobody is left to answer. The request then stays open.
func (q Queue) Wait(ctx context.Context, id string) (*Answer, error) {
	for ctx.Err() == nil {
		p, err := q.read(id)
		if err != nil || p.Answer != nil || !p.Waiting() || (p.Client <= 0 && !q.HasApprover()) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	unlock, err := q.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := q.read(id)
	if err != nil {
		return nil, err
	}
	if p.Answer != nil {
		return p.Answer, os.Remove(q.path(id))
	}
	p.Waiter = 0
	return nil, q.write(p)
}

// A SaveFunc stores what is to last of an answer, before the line gets the answer. It reports
// whether it has saved the answer's rules. late is set if the line is no longer waiting.
type SaveFunc func(p Pending, late bool) (saved bool, err error)

// Answer settles a request, which can be done only once. If save fails, the request stays open.
func (q Queue) Answer(id string, answer Answer, save SaveFunc) (Confirmation, error) {
	unlock, err := q.lock()
	if err != nil {
		return Confirmation{}, err
	}
	defer unlock()
	p, err := q.read(id)
	switch {
	case err != nil:
		return Confirmation{}, err
	case p.Answer != nil:
		return Confirmation{}, fmt.Errorf("request %s already has its answer: %s", id, p.Answer.Choice)
	case answer.Choice == Reads && !p.Offers(Reads):
		return Confirmation{}, fmt.Errorf("allowReads would not let request %s through: %s", id, p.Verdict.Reason)
	case !p.Offers(answer.Choice):
		return Confirmation{}, fmt.Errorf("request %s can only be allowed once: %s", id, p.Verdict.Reason)
	}
	result := Confirmation{Request: p.Request, Choice: answer.Choice, Late: !p.Waiting()}
	answer.Saved, err = save(p, result.Late)
	if err != nil {
		return Confirmation{}, err
	}
	if (answer.Saved && result.Late) || p.Action == Restore {
		return result, os.Remove(q.path(id)) // no line needs the answer
	}
	p.Answer = &answer
	return result, q.write(p)
}
