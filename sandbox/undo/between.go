package undo

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/process"
	"loopsh/sandbox/undo/internal/snap"
)

// A job can outlive its line. From then on the end of each line is a checkpoint
// too, which the next use of the store compares with the files.

const betweenPrefix = "job-"

func (n recordName) between() bool { return strings.HasPrefix(n.id, betweenPrefix) }

// A jobNote says that jobs may be running. The snapshot beside it exists while no line is.
type jobNote struct {
	versioned
	// Until is the id of a process that the jobs do not outlive.
	Until int   `json:"until"`
	Began int64 `json:"began"`
}

func (s *Store) betweenPath(suffix string) string { return filepath.Join(s.dir, "between"+suffix) }

// watchJobs keeps a snapshot to compare with, if there may be jobs. until is 0 if there are no new ones.
func (s *Store) watchJobs(now *snap.Entry, until int) error {
	os.Remove(s.betweenPath(snapshotSuffix))
	if until == 0 {
		n, err := readJSON[jobNote](s.betweenPath(noteSuffix))
		if until = n.Until; err != nil || process.Gone(until) {
			os.Remove(s.betweenPath(noteSuffix))
			return nil
		}
	}
	h, err := s.history()
	if err == nil {
		err = writeJSON(s.betweenPath(noteSuffix), jobNote{versioned{version}, until, h.now()})
	}
	for _, id := range s.running() {
		if other, err := s.resume(id); err == nil && !other.work.OnlyNamed {
			return nil // that line's checkpoint sees it all
		}
	}
	if err != nil {
		return err
	}
	return now.Write(s.betweenPath(snapshotSuffix))
}

// recordBetween records what has changed since the last line ended. What fails is tried again next time.
func (s *Store) recordBetween() {
	before, err := snap.Read(s.betweenPath(snapshotSuffix))
	if err != nil {
		return
	}
	n, _ := readJSON[jobNote](s.betweenPath(noteSuffix))
	var id [3]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	// As for any confined work, what is protected is left out.
	work := Work{ID: fmt.Sprintf("%s%x", betweenPrefix, id), Confined: true}
	c := &Checkpoint{store: s, work: work, began: n.Began, before: before}
	if _, after, err := c.record("this changed between lines, so it is the work of a background job or your own"); err == nil {
		_ = s.watchJobs(after, 0)
	}
}
