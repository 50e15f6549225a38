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

// A background job can outlive its line. From then on the end of each line is a
// checkpoint too, which the next use of the store compares with the files.

// jobPrefix starts the id of a change that came between lines.
const jobPrefix = "job-"

func newJobID() string {
	var id [3]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return fmt.Sprintf("%s%x", jobPrefix, id)
}

func (n recordName) betweenLines() bool { return strings.HasPrefix(n.id, jobPrefix) }

// A jobsInfo says that jobs may be running. The snapshot beside it exists only while no line is running.
type jobsInfo struct {
	versioned
	// Until is the id of a process that the jobs do not outlive.
	Until int   `json:"until"`
	Began int64 `json:"began"`
}

func (s *Store) jobsPath(suffix string) string { return filepath.Join(s.dir, "between"+suffix) }

// watchJobs keeps a snapshot to compare with, if there may be jobs. until is 0 if there are no new ones.
func (s *Store) watchJobs(now *snap.Entry, until int) error {
	os.Remove(s.jobsPath(snapshotSuffix))
	if until == 0 {
		info, err := readJSON[jobsInfo](s.jobsPath(infoSuffix))
		if err != nil || process.Gone(info.Until) {
			os.Remove(s.jobsPath(infoSuffix))
			return nil
		}
		until = info.Until
	}
	h, err := s.history()
	if err == nil {
		err = writeJSON(s.jobsPath(infoSuffix), jobsInfo{versioned{version}, until, h.now()})
	}
	for _, id := range s.runningIDs() {
		if other, err := s.readRunning(id); err == nil && !other.work.OnlyNamed {
			return nil // that line's checkpoint will record what the jobs do
		}
	}
	if err != nil {
		return err
	}
	return now.Write(s.jobsPath(snapshotSuffix))
}

// recordJobs records what has changed since the last line ended. What fails is tried again next time.
func (s *Store) recordJobs() {
	const caveat = "this changed between lines, so it is the work of a background job or your own"
	before, err := snap.Read(s.jobsPath(snapshotSuffix))
	if err != nil {
		return
	}
	info, _ := readJSON[jobsInfo](s.jobsPath(infoSuffix))
	// As for any confined work, what is protected is left out.
	work := Work{ID: newJobID(), Confined: true}
	c := &Checkpoint{store: s, work: work, began: info.Began, before: before}
	if _, after, err := c.record(caveat); err == nil {
		_ = s.watchJobs(after, 0)
	}
}
