package sandbox

import "loopsh/sandbox/internal/fsmonitor"

// Changes says which paths may have changed since an earlier moment. It is for undo.Store.Monitor.
func (s *Sandbox) Changes(q fsmonitor.Query) fsmonitor.Answer { return s.daemon.Changes(q) }
