package main_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/internal/testenv"
)

// A screen is loopcode in a pty, which a tmux of the test's own reads as a terminal would.
type screen struct {
	*agenttest.Bench
	t      *testing.T
	socket string
}

// openScreen starts loopcode at 80x24. When it exits, the screen shows its status.
func openScreen(t *testing.T, b *agenttest.Bench, args ...string) *screen {
	t.Helper()
	return openScreenOn(t, b, append([]string{agenttest.Program(t, "loopcode")}, args...))
}

// openScreenOn takes the whole of the command that starts loopcode.
func openScreenOn(t *testing.T, b *agenttest.Bench, command []string) *screen {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		testenv.Lacks(t, "tmux")
	}
	// The path of a socket must be short, and a test's folder has its name in it.
	folder, err := os.MkdirTemp("", "tmux") //nolint:usetesting // see above
	check(t, err)
	s := &screen{b, t, filepath.Join(folder, "socket")}
	t.Cleanup(func() {
		s.tmux("kill-server")
		os.RemoveAll(folder)
	})
	const script = `"$@"; echo "left with $?"; stty -a | grep -o ' icanon'; read -r _`
	start := []string{"-u", "-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script, "sh"}
	s.tmux(append(start, command...)...)
	return s
}

func (s *screen) tmux(args ...string) string {
	s.t.Helper()
	args = append([]string{"-S", s.socket}, args...)
	cmd := exec.CommandContext(context.WithoutCancel(s.t.Context()), "tmux", args...)
	cmd.Dir, cmd.Env = s.Root, append(s.Env(), "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// text returns the scrollback and the screen.
func (s *screen) text() string { return s.tmux("capture-pane", "-p", "-S", "-") }

// see waits until each of the parts is there.
func (s *screen) see(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		stuck := time.Now().Add(time.Minute)
		for text := s.text(); !strings.Contains(text, part); text = s.text() {
			time.Sleep(30 * time.Millisecond)
			if time.Now().After(stuck) {
				s.t.Fatalf("%q never came:\n%s", part, text)
			}
		}
	}
}

func (s *screen) press(keys ...string) { s.tmux(append([]string{"send-keys"}, keys...)...) }

func (s *screen) write(text string) { s.tmux("send-keys", "-l", "--", text) }

func (s *screen) send(text string) {
	s.t.Helper()
	s.see("sandbox on")
	s.write(text)
	s.press("Enter")
}

// answer presses a key once the prompt takes one.
func (s *screen) answer(key string) {
	s.t.Helper()
	s.see("Press a key to answer.")
	s.write(key)
}

func (s *screen) resize(width, height int) {
	s.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

// leave ends loopcode, which must give the terminal back as it was.
func (s *screen) leave() {
	s.t.Helper()
	s.send("/exit")
	s.see("left with 0", "icanon")
}

func (s *screen) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.Root, name)) // a missing one is empty
	return string(data)
}
