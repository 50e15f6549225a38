package hook

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// judgeTool returns the verdict on one action of the agent's own tools, and whether it is enforced.
func (h Hook) judgeTool(ctx context.Context, tool kind, a action.Action) (v action.Verdict, binds bool) {
	s := h.Shell.Settings.ForAgentTools()
	g := gate.Gate{Settings: s, Environ: os.Environ(), Git: git.Workspace{Places: s.Places}}
	v = g.Judge(ctx, a)
	if s.Mode == action.Plan && v.Stage == action.ByMode && !h.binds(tool, a, v) {
		// Plan mode answers before the ask rules and the protected paths, which hold all the same.
		s.Mode = action.Default
		v = g.Judge(ctx, a)
	}
	return v, h.binds(tool, a, v)
}

// binds reports whether a verdict on one of the agent's own tools is enforced.
// What the mode alone would ask about is left to the agent, which has a prompt for it.
func (h Hook) binds(tool kind, a action.Action, v action.Verdict) bool {
	s := h.Shell.Settings
	switch {
	case v.Decision == action.Allow:
		return false
	case a.Tool == action.Bash:
		return v.Stage == action.ByRule && !strings.HasPrefix(strings.ToLower(v.Rule), "bash")
	case tool == lister && v.Stage != action.ByRule:
		return false // names are no secrets
	case v.Stage != action.ByMode:
		return true
	case a.Tool == action.WebFetch:
		return false
	}
	path := s.Places.Absolute(a.Dir, a.Input)
	resolved := paths.Resolve(path)
	if s.Places.Sensitive(filepath.Clean(path)) || s.Places.Sensitive(resolved) {
		return true
	}
	if a.Tool != action.Edit || tool == unknown {
		return false
	}
	// Codex's own sandbox kept its patches in the workspace, until loopsh run switched it off.
	if h.StandIn != "" && !s.Places.Writable(resolved) {
		return true
	}
	return s.Mode == action.Plan && s.Places.InWorkspace(resolved)
}
