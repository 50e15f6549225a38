package undo

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/sandbox/undo/internal/snap"
)

// Work that is going on has two files in the store: its snapshot, and a note that its process keeps locked.
const (
	snapshotSuffix = ".snapshot"
	noteSuffix     = ".json"
)

type note struct {
	versioned
	Line      string   `json:"line"`
	Named     []quoted `json:"named,omitempty"`
	OnlyNamed bool     `json:"onlyNamed,omitempty"`
	Confined  bool     `json:"confined,omitempty"`
	Began     int64    `json:"began"`
}

func (s *Store) latestPath() string { return filepath.Join(s.dir, "latest"+snapshotSuffix) }

func (s *Store) runningPath(id, suffix string) string {
	return filepath.Join(s.dir, "running", id+suffix)
}

// running returns the ids of the work that has begun and not finished.
func (s *Store) running() []string {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "running"))
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), noteSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// keep stores the checkpoint. With no news, the latest snapshot in the store is the same as it.
func (c *Checkpoint) keep(news bool) (err error) {
	s, w := c.store, c.work
	snapshot := s.runningPath(w.ID, snapshotSuffix)
	if err := os.MkdirAll(filepath.Dir(snapshot), 0o700); err != nil {
		return err
	}
	if news && !w.OnlyNamed {
		if err := c.before.Write(s.latestPath()); err != nil {
			return err
		}
	}
	if w.OnlyNamed || os.Link(s.latestPath(), snapshot) != nil {
		if err := c.before.Write(snapshot); err != nil {
			return err
		}
	}
	n := note{versioned: versioned{version}, Line: w.Line, OnlyNamed: w.OnlyNamed, Confined: w.Confined, Began: c.began}
	for _, path := range w.Named {
		n.Named = append(n.Named, quoted(path))
	}
	if err = writeJSON(s.runningPath(w.ID, noteSuffix), n); err == nil {
		c.held, err = tryLock(s.runningPath(w.ID, noteSuffix))
	}
	return err
}

// resume returns the checkpoint of running work, as yet without its snapshot.
func (s *Store) resume(id string) (*Checkpoint, error) {
	n, err := readJSON[note](s.runningPath(id, noteSuffix))
	c := &Checkpoint{store: s, began: n.Began, work: Work{ID: id, Line: n.Line, OnlyNamed: n.OnlyNamed, Confined: n.Confined}}
	for _, path := range n.Named {
		c.work.Named = append(c.work.Named, string(path))
	}
	return c, err
}

func (c *Checkpoint) load() (err error) {
	c.before, err = snap.Read(c.store.runningPath(c.work.ID, snapshotSuffix))
	return err
}

// killed is the caveat of a change that was recorded late.
const killed = "loopsh was killed while this ran, so it includes all that changed until loopsh was next used"

// recover finishes the checkpoints whose processes have died, and records what jobs have done. The store must be locked.
func (s *Store) recover() {
	for _, id := range s.running() {
		held, err := tryLock(s.runningPath(id, noteSuffix))
		if err != nil {
			continue
		}
		h, _ := s.history()
		recorded := slices.ContainsFunc(h, func(name recordName) bool { return name.id == id })
		if c, err := s.resume(id); recorded || err != nil || c.load() != nil {
			_ = s.drop(id) // it is tried again next time
		} else if change, err := c.finish(killed); err == nil && len(change.Files) > 0 && s.Recovered != nil {
			s.Recovered(change)
		}
		held.Close()
	}
	s.recordBetween()
}

// drop forgets the checkpoint of running work.
func (s *Store) drop(id string) error {
	return errors.Join(os.Remove(s.runningPath(id, noteSuffix)), os.Remove(s.runningPath(id, snapshotSuffix)))
}

// own leaves out the steps that belong to work that ran at the same time: those
// that it has recorded, and those on paths that it names and this work does not.
func (c *Checkpoint) own(h history, steps []step) []step {
	s, at := c.store, map[quoted]*step{}
	for i := range steps {
		at[steps[i].Path] = &steps[i]
	}
	for _, name := range h {
		if name.time < c.began {
			continue
		}
		theirs, _ := readJSON[record](s.recordPath(name))
		for _, done := range theirs.Steps {
			if st := at[done.Path]; st != nil && st.From == done.From && st.Before.Same(done.Before) {
				st.Before, st.From = done.After, ""
			}
		}
	}
	mine := setOf(c.work.Named)
	for _, id := range s.running() {
		other, err := s.resume(id)
		if id == c.work.ID || err != nil {
			continue
		}
		theirs := setOf(other.work.Named)
		for i, st := range steps {
			path := string(st.Path)
			// Its checkpoint must be from before the change, or nobody would record it.
			if theirs.paths[path] && !mine.covers(path) && st.From == "" && (other.before != nil || other.load() == nil) && other.before.At(path).Same(st.Before) {
				steps[i].Before = st.After
			}
		}
	}
	return slices.DeleteFunc(steps, func(st step) bool { return st.From == "" && st.Before.Same(st.After) })
}
