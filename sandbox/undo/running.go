package undo

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/sandbox/undo/internal/snap"
)

// Work that is running has two files in the store: its snapshot, and a runningInfo that its process keeps locked.
const (
	snapshotSuffix = ".snapshot"
	infoSuffix     = ".json"
)

// A runningInfo is all that another process needs, besides the snapshot, to finish a checkpoint.
type runningInfo struct {
	versioned
	Line      string     `json:"line"`
	Named     []jsonPath `json:"named,omitempty"`
	OnlyNamed bool       `json:"onlyNamed,omitempty"`
	Confined  bool       `json:"confined,omitempty"`
	Began     int64      `json:"began"`
}

// latestPath is that of the newest snapshot of the whole workspace, from which the next scan starts.
func (s *Store) latestPath() string { return filepath.Join(s.dir, "latest"+snapshotSuffix) }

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

// persist writes the checkpoint's two files, and takes its lock.
// changed says whether its snapshot differs from the one at latestPath.
func (c *Checkpoint) persist(changed bool) error {
	if err := c.writeSnapshot(changed); err != nil {
		return err
	}
	w := c.work
	info := runningInfo{
		versioned: versioned{version}, Line: w.Line, OnlyNamed: w.OnlyNamed, Confined: w.Confined, Began: c.began,
	}
	for _, path := range w.Named {
		info.Named = append(info.Named, jsonPath(path))
	}
	path := c.store.runningPath(w.ID, infoSuffix)
	err := writeJSON(path, info)
	if err == nil {
		c.lock, err = tryLock(path)
	}
	return err
}

func (c *Checkpoint) writeSnapshot(changed bool) error {
	path := c.store.runningPath(c.work.ID, snapshotSuffix)
	if c.work.OnlyNamed {
		return c.before.Write(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if changed {
		if err := c.before.Write(c.store.latestPath()); err != nil {
			return err
		}
	}
	if err := os.Link(c.store.latestPath(), path); err != nil {
		return c.before.Write(path) // the file system may have no hard links
	}
	return nil
}

// readRunning returns the checkpoint of running work, without its snapshot. loadSnapshot adds that.
func (s *Store) readRunning(id string) (*Checkpoint, error) {
	info, err := readJSON[runningInfo](s.runningPath(id, infoSuffix))
	work := Work{ID: id, Line: info.Line, OnlyNamed: info.OnlyNamed, Confined: info.Confined}
	for _, path := range info.Named {
		work.Named = append(work.Named, string(path))
	}
	return &Checkpoint{store: s, work: work, began: info.Began}, err
}

func (c *Checkpoint) loadSnapshot() (err error) {
	if c.before == nil {
		c.before, err = snap.Read(c.store.runningPath(c.work.ID, snapshotSuffix))
	}
	return err
}

// removeRunning removes the checkpoint of running work.
func (s *Store) removeRunning(id string) error {
	return errors.Join(os.Remove(s.runningPath(id, infoSuffix)), os.Remove(s.runningPath(id, snapshotSuffix)))
}

// killedCaveat is the caveat of a change that was recorded late.
const killedCaveat = "loopsh was killed while this ran, so it includes all that changed until loopsh was next used"

// catchUp finishes the checkpoints whose processes have died, and records what
// background jobs have done. The store must be locked. What fails is tried again next time.
func (s *Store) catchUp() {
	s.recordEdits()
	for _, id := range s.runningIDs() {
		if held, err := tryLock(s.runningPath(id, infoSuffix)); err == nil {
			s.finishKilled(id)
			held.Close()
		}
	}
	s.recordJobs()
}

// finishKilled finishes the checkpoint of a dead process, or removes it if it is damaged or was recorded already.
func (s *Store) finishKilled(id string) {
	h, _ := s.history()
	recorded := slices.ContainsFunc(h, func(name recordName) bool { return name.id == id })
	c, err := s.readRunning(id)
	if err == nil {
		err = c.loadSnapshot()
	}
	if recorded || err != nil {
		_ = s.removeRunning(id)
		return
	}
	change, err := c.finish(killedCaveat)
	if err == nil && len(change.Files) > 0 && s.Recovered != nil {
		s.Recovered(change)
	}
}
