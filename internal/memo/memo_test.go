package memo

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestHoldsOnlyWithTheSameStamp(t *testing.T) {
	state := t.TempDir()
	m := In(state, "a")
	if m.Holds("") {
		t.Error("it holds before it is kept")
	}
	m.Keep("stamp")
	if !m.Holds("stamp") || m.Holds("stam") || In(state, "b").Holds("stamp") {
		t.Error("it must hold with its own stamp, and only for its own subject")
	}
}

func TestSaveRemovesOldAndLargeEntries(t *testing.T) {
	state := t.TempDir()
	for _, subject := range []string{"old", "small", "large", "larger"} {
		In(state, subject).Keep("stamp")
	}
	err := errors.Join(
		os.Chtimes(string(In(state, "old")), time.Time{}, time.Now().Add(-2*maxAge)),
		os.Truncate(string(In(state, "large")), maxTotalSize/2),
		os.Truncate(string(In(state, "larger")), maxTotalSize/2+1),
	)
	if err != nil {
		t.Fatal(err)
	}
	In(state, "new").Keep("stamp")
	for subject, want := range map[string]bool{"old": false, "small": true, "large": true, "larger": false, "new": true} {
		if _, err := os.Stat(string(In(state, subject))); (err == nil) != want {
			t.Errorf("%s: %v", subject, err)
		}
	}
}

func TestStamp(t *testing.T) {
	if _, settled := Stamp("/bin/sh"); !settled {
		t.Error("an old file is not settled")
	}
	path := filepath.Join(t.TempDir(), "file")
	missing, settled := Stamp("/bin/sh", path)
	if settled {
		t.Error("a missing file is settled")
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if made, settled := Stamp("/bin/sh", path); made == missing || settled {
		t.Errorf("a new file has the stamp %q, settled: %v", made, settled)
	}
}
