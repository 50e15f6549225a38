// Package fsmonitor says which paths may have changed since an earlier moment, as git's fsmonitor does.
//
//	var monitor fsmonitor.Monitor
//	first := monitor.Changes(fsmonitor.Query{Trees: trees})                    // not Known: look at everything
//	later := monitor.Changes(fsmonitor.Query{Trees: trees, Since: first.Now})  // look at later.Paths
//
// It uses inotify, and stat for what inotify is known to miss. Whenever it is in doubt, the answer is not Known.
// On other systems than Linux, no answer is.
package fsmonitor

import (
	"slices"
	"sync"
)

// A Token is a moment on the machine's monotonic clock, so one process can use another's. The zero value is none.
type Token struct {
	// Clock tells the machine's boots and time namespaces apart.
	Clock string `json:"clock"`
	Time  int64  `json:"time"`
}

// A Query asks what has changed in some folders. Those who share tokens must not ask at the same time.
type Query struct {
	Trees []string
	Since Token
}

// An Answer covers every change that was complete before the query.
type Answer struct {
	// Now is the token for the next query, once the caller has looked at what changed.
	Now Token
	// Known is false if anything may have changed.
	Known bool
	// Paths may have changed, and so may all that is under them. Nothing inside a .git folder is reported.
	Paths []string
}

// A Monitor watches the trees of its latest query. The zero value is ready for use.
type Monitor struct {
	mu      sync.Mutex
	trees   []string
	watcher *watcher
}

// Changes answers a query. The first about some trees walks them.
func (m *Monitor) Changes(q Query) Answer {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := Now()
	if m.watcher == nil || !slices.Equal(m.trees, q.Trees) || !m.watcher.update(now.Time) {
		m.watcher.close()
		m.trees, m.watcher = q.Trees, newWatcher(q.Trees, now.Time, &m.mu)
		return Answer{Now: now}
	}
	if now.Clock == "" || q.Since.Clock != now.Clock {
		return Answer{Now: now}
	}
	paths, known := m.watcher.since(q.Since.Time)
	return Answer{Now: now, Known: known, Paths: paths}
}

// Close stops watching.
func (m *Monitor) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watcher.close()
	m.watcher = nil
}
