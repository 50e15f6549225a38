package hook

import (
	"path/filepath"
	"strings"

	"loopsh/gate/action"
)

// binds reports whether a verdict on one of the agent's own tools is enforced.
// What the mode alone would ask about is left to the agent, which has a prompt for it.
func (h Hook) binds(a action.Action, v action.Verdict) bool {
	s := h.Shell.Settings
	switch {
	case v.Decision == action.Allow:
		return false
	case a.Tool == action.Bash:
		return v.Stage == action.ByRule && !strings.HasPrefix(strings.ToLower(v.Rule), "bash")
	case v.Stage != action.ByMode:
		return true
	case a.Tool == action.WebFetch:
		return false
	}
	path := s.Places.Absolute(a.Dir, a.Input)
	resolved := action.Resolve(path)
	if s.Places.Sensitive(filepath.Clean(path)) || s.Places.Sensitive(resolved) {
		return true
	}
	if a.Tool != action.Edit {
		return false
	}
	// Codex's own sandbox kept its patches in the workspace, until loopsh run switched it off.
	if h.StandIn != "" && !s.Places.Writable(resolved) {
		return true
	}
	return s.Mode == action.Plan && s.Places.InWorkspace(resolved)
}
