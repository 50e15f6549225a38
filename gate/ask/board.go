package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	// maxNotices bounds the board. The oldest go first.
	maxNotices = 200
	version    = 1
)

// A Queue holds the requests that no terminal could be asked about. It is a
// folder in loopsh's state, so no confined command can read or answer it.
type Queue struct{ folder string }

// QueueIn returns the board of a state folder.
func QueueIn(state string) Queue { return Queue{filepath.Join(state, "requests")} }

// A Pending is a request on the board.
type Pending struct {
	Version int `json:"version"`
	Request
	// Binding is what an answer holds for: one line, in one folder and session, with the same needs and files.
	Binding string `json:"binding"`
	// Workspace and SessionKey say where a lasting answer is kept.
	Workspace  string `json:"workspace"`
	SessionKey string `json:"sessionKey"`
	// Waiter is the process whose line waits for the answer, if one does.
	Waiter int `json:"waiter,omitempty"`
	// Client is the agent's process, if that puts the request to its own person. The
	// line then waits for as long as the host runs.
	Client int     `json:"host,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
}

// Waiting reports whether the line would resume if it were answered now.
func (n Pending) Waiting() bool {
	if n.Client > 0 {
		return running(n.Waiter) && running(n.Client)
	}
	return running(n.Waiter) && time.Since(n.Time) < Timeout
}

// running differs from !process.Gone: a number that another user's process has taken is no line of ours.
func running(pid int) bool { return pid > 0 && unix.Kill(pid, 0) == nil }

func (b Queue) path(id string) string { return filepath.Join(b.folder, id+".json") }

func (b Queue) read(id string) (Pending, error) {
	var n Pending
	data, err := os.ReadFile(b.path(id))
	if err == nil {
		err = json.Unmarshal(data, &n)
	}
	if err != nil || n.Version != version || n.ID != id || (time.Since(n.Time) > lifetime && !n.Waiting()) {
		return Pending{}, fmt.Errorf("there is no open request %q", id)
	}
	return n, nil
}

// write needs the lock.
func (b Queue) write(n Pending) error {
	n.Version = version
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return renameio.WriteFile(b.path(n.ID), data, 0o600, renameio.WithTempDir(b.folder))
}

// all returns the notices, oldest first, and the names of the files that hold none any more.
func (b Queue) all() (notices []Pending, spent []string) {
	entries, _ := os.ReadDir(b.folder) // with no folder, there are none
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".json" {
			id := name[:len(name)-len(".json")]
			if n, err := b.read(id); err == nil {
				notices = append(notices, n)
			} else {
				spent = append(spent, name)
			}
		} else if name[0] == '.' {
			spent = append(spent, name) // to the holder of the lock, the draft of a writer that was killed
		}
	}
	slices.SortFunc(notices, func(a, b Pending) int { return a.Time.Compare(b.Time) })
	return notices, spent
}

// Open returns the requests that have no answer, oldest first. Of a line that
// was sent and denied several times, only the latest is listed.
func (b Queue) Open() []Pending {
	notices, _ := b.all()
	var open []Pending
	for i, n := range notices {
		if n.Answer == nil && (n.Waiting() || !slices.ContainsFunc(notices[i+1:], func(later Pending) bool { return later.Binding == n.Binding })) {
			open = append(open, n)
		}
	}
	return open
}

// Post puts up a request.
func (b Queue) Post(n Pending) error {
	unlock, err := lock.Folder(b.folder, 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	return b.write(n)
}

// Answered reports whether Take would find an answer for a line.
func (b Queue) Answered(binding string) bool {
	notices, _ := b.all()
	return slices.ContainsFunc(notices, func(n Pending) bool { return n.Binding == binding && n.Answer != nil && !n.Waiting() })
}

// Take uses up the answer that was left for a line, if there is one. It also clears old requests away.
func (b Queue) Take(binding string) (answer *Answer) {
	unlock, err := lock.Folder(b.folder, 0o700)
	if err != nil {
		return nil
	}
	defer unlock()
	notices, spent := b.all()
	for _, n := range notices[:max(0, len(notices)-maxNotices)] {
		if !n.Waiting() {
			spent = append(spent, filepath.Base(b.path(n.ID)))
		}
	}
	same := slices.DeleteFunc(notices, func(n Pending) bool { return n.Binding != binding || n.Waiting() })
	for _, n := range same {
		// Where the answers differ, a denial wins.
		if n.Answer != nil && (answer == nil || n.Answer.Choice == Deny) {
			answer = n.Answer
		}
	}
	for _, n := range same {
		if answer != nil && os.Remove(b.path(n.ID)) != nil {
			return nil // an answer that cannot be used up is not used
		}
	}
	for _, name := range spent {
		os.Remove(filepath.Join(b.folder, name))
	}
	return answer
}

// Withdraw takes a request down, with any answer to it. A line that waits for it gives up.
func (b Queue) Withdraw(id string) {
	if unlock, err := lock.Folder(b.folder, 0o700); err == nil {
		defer unlock()
		os.Remove(b.path(id))
	}
}

// Wait returns the answer to a posted request. It returns nil once the request is no
// longer Waiting, ctx has ended or no approver is left, and the request then stays open.
func (b Queue) Wait(ctx context.Context, id string) (*Answer, error) {
	for n, err := b.read(id); err == nil && n.Answer == nil && n.Waiting() && (n.Client > 0 || b.Watched()) && ctx.Err() == nil; n, err = b.read(id) {
		time.Sleep(20 * time.Millisecond)
	}
	unlock, err := lock.Folder(b.folder, 0o700)
	if err != nil {
		return nil, err
	}
	defer unlock()
	n, err := b.read(id)
	if err != nil {
		return nil, err
	}
	if n.Answer != nil {
		return n.Answer, os.Remove(b.path(id))
	}
	n.Waiter = 0
	return nil, b.write(n)
}

// A Saver makes an answer last before the line is given it, and reports whether it has saved the
// answer's rules. late is set if the line is no longer waiting.
type Saver func(n Pending, late bool) (saved bool, err error)

// Give answers a request, once. If save fails, the request stays open.
func (b Queue) Give(id string, answer Answer, save Saver) (Receipt, error) {
	unlock, err := lock.Folder(b.folder, 0o700)
	if err != nil {
		return Receipt{}, err
	}
	defer unlock()
	n, err := b.read(id)
	switch {
	case err != nil:
		return Receipt{}, err
	case n.Answer != nil:
		return Receipt{}, fmt.Errorf("request %s already has its answer: %s", id, n.Answer.Choice)
	case !n.Offers(answer.Choice):
		return Receipt{}, fmt.Errorf("request %s can only be allowed once: %s", id, n.Verdict.Reason)
	}
	receipt := Receipt{Request: n.Request, Choice: answer.Choice, Late: !n.Waiting()}
	answer.Saved, err = save(n, receipt.Late)
	if err != nil {
		return Receipt{}, err
	}
	if answer.Saved && receipt.Late {
		return receipt, os.Remove(b.path(id)) // the rules let the line through
	}
	n.Answer = &answer
	return receipt, b.write(n)
}

func (b Queue) approvers() string { return filepath.Join(b.folder, "approvers") }

// Attend marks this process as an approver, for whom lines wait, until it calls leave or ends.
func (b Queue) Attend() (leave func(), err error) {
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(b.approvers(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", file.Name(), err), file.Close())
	}
	return func() { file.Close() }, nil
}

// Watched reports whether another process is an approver.
func (b Queue) Watched() bool {
	file, err := os.Open(b.approvers())
	if err != nil {
		return false
	}
	defer file.Close()
	held := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &held) == nil && held.Type != unix.F_UNLCK
}
