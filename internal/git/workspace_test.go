package git_test

import (
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestGitGetsNoSearchPaths(t *testing.T) {
	h := testenv.NewHome(t)
	// Each makes git, or the loader before it, write a file in the workspace.
	t.Setenv("LD_DEBUG", "libs")
	t.Setenv("LD_DEBUG_OUTPUT", h.Path("trace"))
	t.Setenv("GIT_TRACE", h.Path("trace"))
	tracked, err := git.Workspace{Places: h.Places}.Tracked(t.Context(), h.Path("README.md"))
	if !tracked || err != nil {
		t.Fatalf("README.md is tracked: %v, %v", tracked, err)
	}
	if traces, _ := filepath.Glob(h.Path("trace*")); len(traces) > 0 {
		t.Errorf("the caller's variables reached git, which wrote %s", strings.Join(traces, ", "))
	}
}
