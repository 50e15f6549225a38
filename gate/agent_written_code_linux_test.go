package gate_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"loopsh/internal/testenv"
)

func TestJudgingDoesNotOpenANamedPipe(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	if err := unix.Mkfifo(h.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(events)
	if _, err := unix.InotifyAddWatch(events, h.Path("pipe"), unix.IN_OPEN); err != nil {
		t.Fatal(err)
	}
	expect(t, h, confined, ask, "git push pipe")
	if n, _ := unix.Read(events, make([]byte, 4096)); n > 0 {
		t.Error("the gate opened the pipe, which would wake a process that waits to write to it")
	}
}
