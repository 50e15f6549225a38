package gate_test

import (
	"os"
	"path/filepath"
	"testing"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/testenv"
	"loopsh/sandbox/undo"
)

// A setting is the circumstances of a line. The zero value is the default mode with no sandbox.
type setting struct {
	mode    action.Mode
	sandbox bool
	// user is the text of the user's settings.
	user string
}

var (
	bare     = setting{}
	confined = setting{sandbox: true}
	bypass   = setting{mode: action.BypassPermissions}
)

func (s setting) with(list, rules string) setting {
	s.user = `{"permissions": {"` + list + `": [` + rules + `]}}`
	return s
}

func (s setting) gate(t testing.TB, h testenv.Home) gate.Gate {
	t.Helper()
	if s.user != "" {
		h.Write("../"+settings.UserFile, s.user)
	} else {
		os.Remove(filepath.Join(h.Home, settings.UserFile))
	}
	loaded := settings.Load(t.Context(), settings.Sources{Places: h.Places, Mode: string(s.mode)})
	environ := []string{"HOME=" + h.Home, "PATH=" + h.Path(".venv/bin") + ":/usr/bin:/bin"}
	return gate.Gate{
		Settings: loaded, Sandbox: s.sandbox, Environ: environ,
		Git: git.Workspace{Places: loaded.Places}, Undo: undo.Open(loaded.Places).Restorable(),
	}
}

func judge(t testing.TB, g gate.Gate, line string) action.Verdict {
	return g.Judge(t.Context(), action.Action{Tool: action.Bash, Input: line, Dir: g.Settings.Places.Root})
}

// expect checks that each of the lines gets the decision.
func expect(t *testing.T, h testenv.Home, s setting, want action.Decision, lines ...string) {
	t.Helper()
	g := s.gate(t, h)
	for _, line := range lines {
		if v := judge(t, g, line); v.Decision != want {
			t.Errorf("%q: %s (%s), want %s", line, v.Decision, v.Reason, want)
		}
	}
}
