package remotetest_test

import (
	"os"
	"strings"
	"time"

	"github.com/creack/pty"

	"loopsh/gate/ask"
)

// A watcher is the person at "loopsh watch".
type watcher struct {
	m        *machine
	terminal *os.File
	unread   string
}

// watch starts "loopsh watch" in a terminal, until the test ends.
func (m *machine) watch() *watcher {
	cmd := m.command(binary, "watch")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() {
		terminal.Close()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); !ask.QueueIn(m.State).HasApprover(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatal("loopsh watch did not start")
		}
	}
	return &watcher{m: m, terminal: terminal}
}

// until returns what is shown up to the text.
func (w *watcher) until(text string) string {
	w.m.t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(w.unread, text); {
		n, err := w.terminal.Read(buffer)
		if err != nil {
			w.m.t.Fatalf("%q never came: %v\n%s", text, err, w.unread)
		}
		w.unread += string(buffer[:n])
	}
	var shown string
	shown, w.unread, _ = strings.Cut(w.unread, text)
	return shown
}

// while sends a line, presses a key at the one question that it raises, and returns the line's output.
// The question must mention about.
func (w *watcher) while(line, about, key string) string {
	w.m.t.Helper()
	output := make(chan string)
	go func() {
		out, _ := w.m.send(line)
		output <- out
	}()
	w.m.expect(w.until("[n]"), about)
	// A key that comes with the prompt counts as typed ahead, and is dropped.
	for {
		select {
		case out := <-output:
			return out
		case <-time.After(time.Second):
			_, _ = w.terminal.WriteString(key)
		}
	}
}
