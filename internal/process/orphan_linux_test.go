package process

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestOrphansThatNobodyReaps(t *testing.T) {
	// This process now adopts them, as the first one of a container does.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) })
	answer := make(chan bool, 1)
	go func() { answer <- OrphansAreReaped() }()
	select {
	case reaped := <-answer:
		if reaped {
			t.Error("a zombie counts as reaped")
		}
	case <-time.After(time.Minute / 2):
		t.Fatal("no answer")
	}

	orphans := Children(os.Getpid())
	if len(orphans) != 1 {
		t.Fatalf("the orphans are %v", orphans)
	}
	if _, running := Find(orphans[0]); running {
		t.Fatal("the orphan has not ended")
	}
	_, _ = unix.Wait4(orphans[0], nil, 0, nil)
}
