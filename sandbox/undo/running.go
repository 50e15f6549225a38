package undo

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/sandbox/undo/internal/repo"
	"loopsh/sandbox/undo/internal/snap"
)

// Work that is running has a runningInfo in the store, which its process keeps locked.
const (
	infoSuffix = ".json"
	// legacySuffix is that of the file beside it, in which the first release kept the snapshot.
	legacySuffix = ".snapshot"
)

// A runningInfo is all that another process needs to finish a checkpoint.
type runningInfo struct {
	versioned
	Line      string     `json:"line"`
	Session   string     `json:"session,omitempty"`
	Beyond    string     `json:"beyond,omitempty"`
	Named     []jsonPath `json:"named,omitempty"`
	Granted   []jsonPath `json:"granted,omitempty"`
	OnlyNamed bool       `json:"onlyNamed,omitempty"`
	Confined  bool       `json:"confined,omitempty"`
	Before    view       `json:"before"`
	Repos     repo.State `json:"repos,omitzero"`
	// Began is what the first release has in place of Before.
	Began int64 `json:"began,omitempty"`
}

func (s *Store) runningPath(id, suffix string) string {
	return filepath.Join(s.dir, runningFolder, id+suffix)
}

// runningIDs returns the ids of the work that has begun and not finished.
func (s *Store) runningIDs() []string {
	entries, _ := os.ReadDir(filepath.Join(s.dir, runningFolder))
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), infoSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// persist writes the checkpoint's file, and takes its lock. The store must be locked.
func (c *Checkpoint) persist() error {
	w := c.work
	path := c.store.runningPath(w.ID, infoSuffix)
	err := writeJSON(path, runningInfo{
		versioned: versioned{version}, Line: w.Line, Session: w.Session, Beyond: w.Beyond, Before: c.before,
		Named: toJSONPaths(w.Named), Granted: toJSONPaths(w.Granted), OnlyNamed: w.OnlyNamed, Confined: w.Confined,
		Repos: c.repos,
	})
	if err == nil {
		c.lock.Close() // a nil file only returns an error
		c.lock, err = tryLock(path)
	}
	return err
}

// SetBeyond sets Work.Beyond, for work that has not started yet.
func (c *Checkpoint) SetBeyond(beyond string) error {
	c.work.Beyond = beyond
	unlock, err := c.store.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return c.persist()
}

// NoteUnsaved records work that gets no checkpoint, so that no undo passes over it unseen.
// It does without the lock, which may be why there is none. In a store that does not exist, it does nothing.
func (s *Store) NoteUnsaved(work Work) error {
	if !s.Exists() {
		return nil
	}
	h, err := s.history()
	if err := cmp.Or(checkID(work.ID), err); err != nil {
		return err
	}
	r := record{versioned: versioned{version}, Line: work.Line, Session: work.Session, Beyond: work.Beyond}
	return writeJSON(s.recordPath(recordName{time: h.now(), id: work.ID}), r)
}

// readRunning returns the checkpoint of running work. One of the first release has no snapshot until importSnapshot.
func (s *Store) readRunning(id string) (*Checkpoint, error) {
	info, err := readJSON[runningInfo](s.runningPath(id, infoSuffix))
	info.Before.Time = cmp.Or(info.Before.Time, info.Began)
	return &Checkpoint{store: s, before: info.Before, repos: info.Repos, work: Work{
		ID: id, Line: info.Line, Session: info.Session, Beyond: info.Beyond, OnlyNamed: info.OnlyNamed,
		Named: plainPaths(info.Named), Granted: plainPaths(info.Granted), Confined: info.Confined,
	}}, err
}

// importSnapshot reads the snapshot of a checkpoint that the first release took. The store must be locked.
// That snapshot gets no Trees, so it never becomes the latest: it took too much for disposable.
func (c *Checkpoint) importSnapshot() (err error) {
	if !c.before.Snapshot.Exists() {
		c.before.Snapshot, err = c.store.listings.Import(c.store.runningPath(c.work.ID, legacySuffix))
	}
	return err
}

// removeRunning removes the checkpoint of running work.
func (s *Store) removeRunning(id string) error { return os.Remove(s.runningPath(id, infoSuffix)) }

// killedCaveat is the caveat of a change that was recorded late.
const killedCaveat = "loopsh was killed while this ran, so it includes all that changed until loopsh was next used"

// catchUp records what has happened with nobody to report it: the work of processes that have died, and
// that of background jobs and unseen tools. The store must be locked. What fails is tried again next time.
func (s *Store) catchUp() {
	s.finishAbandoned()
	if latest := s.state.Latest; s.state.unseenWriter() != nil {
		changed, token := s.changesSince(latest, plainPaths(latest.Trees))
		s.recordBetweenLines(Work{}, changed, token)
	}
}

// finishAbandoned records the edits that were not reported, and finishes the checkpoints whose processes have died.
func (s *Store) finishAbandoned() {
	s.recordEdits()
	for _, id := range s.runningIDs() {
		if held, err := tryLock(s.runningPath(id, infoSuffix)); err == nil {
			s.finishKilled(id)
			held.Close()
		}
	}
	s.recordLegacyJobs()
}

// finishKilled finishes the checkpoint of a dead process, or removes it if it was recorded already.
// If it is damaged, all that is recorded is that the line ran.
func (s *Store) finishKilled(id string) {
	c, err := s.readRunning(id)
	h, _ := s.historySince(c.before.Time)
	if err != nil || slices.ContainsFunc(h, func(name recordName) bool { return name.id == id }) {
		_ = s.removeRunning(id)
		return
	}
	var change Change
	err = c.importSnapshot()
	if err == nil {
		// Since anyone may have written since the kill, nothing counts as built by the line.
		change, err = c.finish(record{Caveat: killedCaveat}, snap.Writer{})
	}
	if errors.Is(err, snap.ErrDamaged) || errors.Is(err, os.ErrNotExist) {
		const damaged = "was cut short, and its checkpoint is damaged"
		lost := record{Line: c.work.Line, Session: c.work.Session, Beyond: damaged}
		if _, err := s.add(h, id, "", lost); err == nil {
			_ = s.removeRunning(id)
		}
	}
	if err == nil && change.ChangedAnything() && s.Recovered != nil {
		s.Recovered(change)
	}
}
