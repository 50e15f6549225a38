package lock_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"loopsh/internal/lock"
)

func TestAHolderIsNotWaitedForWithoutEnd(t *testing.T) {
	dir := t.TempDir()
	unlock, err := lock.Folder(dir, 0o700)
	if err != nil {
		t.Fatal(err)
	}
	other, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if err := lock.File(other, time.Millisecond); err == nil || !strings.Contains(err.Error(), "has held "+dir) {
		t.Errorf("while it is held, got %v", err)
	}
	unlock()
	if err := lock.File(other, time.Minute); err != nil {
		t.Errorf("once it is free, got %v", err)
	}
}
