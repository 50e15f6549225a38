package settings_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

func TestLocalFileIsDistrustedAsSoonAsGitTracksIt(t *testing.T) {
	h := testenv.NewHome(t)
	h.Git("worktree", "add", "-q", "../other")
	other := h
	other.Root = h.Path("../other")
	for _, h := range []testenv.Home{h, other} {
		h.Write(settings.LocalFile, `{"permissions": {"allow": ["Bash"]}}`)
		// A memo is kept once the index is no longer new.
		for before, tries := memos(h.State), 0; memos(h.State) == before; tries++ {
			if s := load(t, h); len(s.Allow) != 1 || tries == 100 {
				t.Fatalf("%s: untracked, it allows %q after %d tries", h.Root, texts(s.Allow), tries)
			}
			time.Sleep(100 * time.Millisecond)
		}
		t.Run("git is not asked again", func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			if s := load(t, h); len(s.Allow) != 1 {
				t.Errorf("%s: it allows %q", h.Root, texts(s.Allow))
			}
		})
		h.Git("add", "-f", settings.LocalFile)
		if s := load(t, h); len(s.Allow) != 0 {
			t.Errorf("%s: tracked, it allows %q", h.Root, texts(s.Allow))
		}
	}
}

func memos(state string) int {
	entries, _ := os.ReadDir(filepath.Join(state, "memos"))
	return len(entries)
}
