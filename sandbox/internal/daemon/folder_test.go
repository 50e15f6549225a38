package daemon

import (
	"os"
	"testing"

	"loopsh/internal/process"
)

func TestLikelyHolderIsNoLaterProcessWithItsNumber(t *testing.T) {
	s := Session{Dir: t.TempDir()}
	if err := os.Mkdir(s.Folder(), 0o700); err != nil {
		t.Fatal(err)
	}
	self, _ := process.Find(os.Getpid())
	if s.noteHolder(self); s.LikelyHolder() != self.PID {
		t.Errorf("got %d, want %d", s.LikelyHolder(), self.PID)
	}
	if s.noteHolder(process.ID{PID: self.PID, Started: "before the machine restarted"}); s.LikelyHolder() != 0 {
		t.Error("a line would start in the namespaces of a stranger")
	}
}
