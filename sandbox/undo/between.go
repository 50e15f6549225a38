package undo

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/process"
	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/undo/internal/snap"
)

// Files also change while no line runs: by the person, by background jobs, and by an agent's own tools. The end
// of each line is a checkpoint too, which the next line compares with the files.

// jobPrefix starts the id of a change that came between lines.
const jobPrefix = "job-"

func newJobID() string {
	var id [3]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return fmt.Sprintf("%s%x", jobPrefix, id)
}

func (n recordName) betweenLines() bool { return strings.HasPrefix(n.id, jobPrefix) }

func (c *Checkpoint) isBetweenLines() bool { return recordName{id: c.work.ID}.betweenLines() }

const (
	betweenCaveat = "this changed between lines, so it is the work of a background job or your own"
	unseenCaveat  = "this changed between lines, and is taken for the work of the agent's own tools"
	cutOffCaveat  = "loopsh was killed while the agent ran, so this is all that changed until loopsh was next used"
)

// A sessionInfo is what the store knows of a session that has had a checkpoint.
type sessionInfo struct {
	ID    string     `json:"id"`
	Owner process.ID `json:"owner"`
	// UnseenEdits is that of its Work, and Jobs that of any of its checkpoints.
	UnseenEdits bool `json:"unseenEdits,omitempty"`
	Jobs        bool `json:"jobs,omitempty"`
}

// cutOff reports whether a session with UnseenEdits has ended without EndSession.
func (info sessionInfo) cutOff() bool { return info.UnseenEdits && !info.Owner.Alive() }

const maxSessions = 12

// noteSession returns the entry for the session of some work, and makes it if need be.
func (s *Store) noteSession(work Work) *sessionInfo {
	sessions := s.state.Sessions
	at := slices.IndexFunc(sessions, func(info sessionInfo) bool { return info.ID == work.Session })
	if at < 0 {
		if len(sessions) >= maxSessions {
			ended := max(0, slices.IndexFunc(sessions, func(info sessionInfo) bool { return !info.Owner.Alive() }))
			sessions = slices.Delete(sessions, ended, ended+1)
		}
		at = len(sessions)
		sessions = append(sessions, sessionInfo{ID: work.Session})
	}
	s.state.Sessions = sessions
	info := &sessions[at]
	if info.Owner.PID != work.Owner && (!info.Jobs || !info.Owner.Alive()) {
		info.Owner, _ = process.Find(work.Owner) // one that has gone is never Alive
	}
	info.UnseenEdits = work.UnseenEdits
	return info
}

func (s *Store) noteJobs(work Work) { s.noteSession(work).Jobs = true }

// EndSession records what has changed since the last checkpoint of a session with
// UnseenEdits, as its work. What changes later is not taken for that. owner is Work.Owner.
func (s *Store) EndSession(session string, owner int) error {
	isIt := func(info sessionInfo) bool { return info.ID == session && info.UnseenEdits }
	if state, _ := s.readState(); state.newestSession(isIt) == nil {
		return nil
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	s.finishAbandoned()
	changed, token := s.changesSince(s.state.Latest, plainPaths(s.state.Latest.Trees))
	s.recordBetweenLines(Work{Session: session, Owner: owner}, changed, token)
	s.state.Sessions = slices.DeleteFunc(s.state.Sessions, isIt)
	return nil
}

// newestSession returns the last session that is wanted, or nil.
func (state *storeState) newestSession(wanted func(sessionInfo) bool) *sessionInfo {
	for i, info := range slices.Backward(state.Sessions) {
		if wanted(info) {
			return &state.Sessions[i]
		}
	}
	return nil
}

// unseenWriter returns a session that can have changed files with no line running, or nil.
func (state *storeState) unseenWriter() *sessionInfo {
	return state.newestSession(func(info sessionInfo) bool {
		return info.UnseenEdits || (info.Jobs && info.Owner.Alive())
	})
}

// betweenLinesRecord starts the record of what has changed before the next work, if that matters to any session.
func (state *storeState) betweenLinesRecord(next Work) (r record, matters bool) {
	isNext := func(info sessionInfo) bool { return next.Session != "" && info.ID == next.Session }
	// A session can be resumed by a new process. What changed while it had none is not its work.
	editor := cmp.Or(
		state.newestSession(func(i sessionInfo) bool {
			return i.UnseenEdits && isNext(i) && i.Owner.PID == next.Owner
		}),
		state.newestSession(func(i sessionInfo) bool { return i.UnseenEdits && i.Owner.Alive() }),
	)
	if editor != nil {
		return record{Session: editor.ID, Own: true, Caveat: unseenCaveat}, true
	}
	if killed := state.newestSession(sessionInfo.cutOff); killed != nil {
		return record{Session: killed.ID, Own: true, Mixed: true, Caveat: cutOffCaveat}, true
	}
	session := state.newestSession(isNext)
	if session == nil {
		session = state.newestSession(func(info sessionInfo) bool { return info.Owner.Alive() })
	}
	if session == nil {
		return record{}, false
	}
	return record{Session: session.ID, Caveat: betweenCaveat}, true
}

// recordBetweenLines records what has changed since the latest snapshot, less what other records explain. It
// reports whether it has brought that snapshot up to date. next is the work that is about to begin, if any.
func (s *Store) recordBetweenLines(next Work, changed []string, token fsmonitor.Token) bool {
	s.recordKilledUndos("")
	defer func() { s.state.Sessions = slices.DeleteFunc(s.state.Sessions, sessionInfo.cutOff) }()
	latest := s.state.Latest
	if len(changed) == 0 || !latest.Snapshot.Exists() {
		return false
	}
	r, matters := s.state.betweenLinesRecord(next)
	if !matters || s.hasRunningLine() {
		return false // a running line's checkpoint will record it
	}
	jobs := s.state.newestSession(func(info sessionInfo) bool { return info.Jobs && info.Owner.Alive() }) != nil
	after, err := s.recordSince(latest, r, changed, snap.Writer{Jobs: jobs})
	if err != nil {
		return false
	}
	s.state.Latest = latest.updated(after, token, s.now())
	return true
}

// recordSince completes r with what has changed in the workspace since a view, and returns the new snapshot.
func (s *Store) recordSince(before view, r record, changed []string, writer snap.Writer) (snap.Snapshot, error) {
	passes := 0
	after, err := s.scan(scan{
		scope: s.scope(nil, nil), previous: before.Snapshot, changed: changed, sameScope: true, writer: writer,
		// The rest is left to the next checkpoint, which keeps its progress if it is killed.
		goOn: func(snap.Snapshot) bool { passes++; return passes < 2 },
	})
	if err != nil {
		return after, err
	}
	pairs, err := s.listings.Compare(before.Snapshot, after)
	if err != nil {
		return after, err
	}
	// The snapshot may also have what the last line named or was granted.
	pairs = slices.DeleteFunc(pairs, func(pair snap.Pair) bool { return !s.places.InWorkspace(pair.Path) })
	// A background job is confined, so what is protected is left out. An agent's own tools are not.
	c := &Checkpoint{store: s, work: Work{ID: newJobID(), Confined: !r.Own}, before: before}
	_, err = c.record(r, pairs)
	return after, err
}

func (s *Store) hasRunningLine() bool {
	return slices.ContainsFunc(s.runningIDs(), func(id string) bool {
		other, err := s.readRunning(id)
		return err == nil && !other.work.OnlyNamed
	})
}

// legacyJobsPath is that of the files in which the first release kept a checkpoint for background jobs.
func (s *Store) legacyJobsPath(suffix string) string { return filepath.Join(s.dir, "between"+suffix) }

func (s *Store) hasLegacyJobs() bool { return exists(s.legacyJobsPath(legacySuffix)) }

func (s *Store) recordLegacyJobs() {
	if !s.hasLegacyJobs() {
		return
	}
	info, _ := readJSON[runningInfo](s.legacyJobsPath(infoSuffix)) // it has Began too
	before, err := s.listings.Import(s.legacyJobsPath(legacySuffix))
	if err == nil {
		since := view{Snapshot: before, Time: info.Began}
		_, err = s.recordSince(since, record{Caveat: betweenCaveat}, []string{"/"}, snap.Writer{})
	}
	if err == nil || errors.Is(err, snap.ErrDamaged) {
		os.Remove(s.legacyJobsPath(legacySuffix))
		os.Remove(s.legacyJobsPath(infoSuffix))
	}
}
