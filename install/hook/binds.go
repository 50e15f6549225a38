package hook

import (
	"cmp"
	"path/filepath"
	"strings"

	"loopsh/gate/action"
	"loopsh/shim/wrapper"
)

// search returns a call of the agent's search tool as a read of its folder, and
// as the line that it amounts to, by which the gate finds what it would reach.
func (e Event) search() []action.Action {
	if e.Tool != "Grep" && e.Tool != "grep_search" && e.Tool != "grep" {
		return nil
	}
	folder, line := cmp.Or(e.Input.text("path"), e.Input.text("dir_path"), "."), "rg --hidden"
	if glob := cmp.Or(e.Input.text("glob"), e.Input.text("include_pattern")); glob != "" {
		line += " -g " + wrapper.Quote(glob)
	}
	return []action.Action{
		{Tool: action.Read, Input: folder, Dir: e.Cwd},
		{Tool: action.Bash, Input: line + " -e . -- " + wrapper.Quote(folder), Dir: e.Cwd},
	}
}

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
