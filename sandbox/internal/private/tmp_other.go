//go:build !linux

package private

import "time"

// Elsewhere a line has the host's /tmp, and nothing is watched.
type watcher struct{}

func newWatcher() *watcher               { return nil }
func (*watcher) watch(string, *node) int { return -1 }
func (*watcher) drain() bool             { return true }
func (*watcher) close()                  {}

func startTime(int) time.Time { return time.Now() }
