//go:build !linux

package fsmonitor

import "sync"

// Now returns no token, as nothing here could answer for one.
func Now() Token { return Token{} }

type watcher struct{}

func newWatcher([]string, int64, *sync.Mutex) *watcher { return nil }

func (*watcher) update(int64) bool            { return false }
func (*watcher) since(int64) ([]string, bool) { return nil, false }
func (*watcher) close()                       {}
