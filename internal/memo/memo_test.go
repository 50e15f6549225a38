package memo

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHoldsOnlyOnTheSameGrounds(t *testing.T) {
	state := t.TempDir()
	m := In(state, "a")
	if m.Holds("") {
		t.Error("it holds before it is kept")
	}
	m.Keep("grounds")
	if !m.Holds("grounds") || m.Holds("ground") || In(state, "b").Holds("grounds") {
		t.Error("it must hold on its own grounds, and only for its own subject")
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
