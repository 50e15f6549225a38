package install

import (
	"os"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// A fixture is a scratch home. Its loopsh prints how it was called, and each of its agents runs $AGENT_LINE.
// The real agents are driven from cmd/loopsh's tests.
type fixture struct {
	testenv.Home
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	h := testenv.NewHome(t)
	h.Write("../it's here/loopsh", "#!/bin/sh\necho \"loopsh $* in $LOOPSH_SESSION at $LOOPSH_WORKSPACE\"\n")
	h.Own = []string{h.Path("../it's here/loopsh")}
	for _, name := range Agents() {
		h.Write("../bin/"+name, "#!/bin/sh\neval \"$AGENT_LINE\"\n")
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		prefix, _, _ := strings.Cut(name, "_")
		if hasWord("CLAUDE GEMINI QWEN OPENCODE PI XDG LOOPSH", prefix) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", h.Home)
	t.Setenv("PATH", h.Path("../bin")+":"+os.Getenv("PATH"))
	return fixture{h, t}
}

// apply carries out what Install or Uninstall returned.
func (f fixture) apply(plan *Plan, err error) {
	f.t.Helper()
	if err == nil {
		err = plan.Apply()
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) prepare(command ...string) (*Launch, error) {
	return Prepare(f.t.Context(), Request{Places: f.Places, Dir: f.Root, Command: command})
}

func (f fixture) exists(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return err == nil
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}
