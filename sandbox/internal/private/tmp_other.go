//go:build !linux

package private

import (
	"io/fs"
	"time"
)

// Elsewhere a line has the host's /tmp, and nothing is watched.
type watcher struct{}

func newWatcher() *watcher               { return nil }
func (*watcher) watch(string, *node) int { return -1 }
func (*watcher) drain() bool             { return true }
func (*watcher) close()                  {}

func inodeChanged(info fs.FileInfo) time.Time { return info.ModTime() }
func startTime(int) time.Time                 { return time.Now() }
