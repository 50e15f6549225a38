package workspace

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func markX(path string, _ fs.FileMode) Marks {
	if filepath.Base(path) == "x" {
		return 1
	}
	return 0
}

func touch(t *testing.T, path string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestWalk(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"a/x", "b/x/x", "b/y", "node_modules/x", ".git/x"} {
		touch(t, filepath.Join(top, name))
	}
	want := []Entry{{top + "/a/x", 0, 1}, {top + "/b/x", fs.ModeDir, 1}}
	if got := Walk(top, markX); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIndexAgreesWithAWalk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	top := filepath.Join(t.TempDir(), "top")
	path := func() string {
		path := top
		for range 1 + random.IntN(4) {
			path = filepath.Join(path, []string{"a", "b", "c", "x", "node_modules"}[random.IntN(5)])
		}
		return path
	}
	index := NewIndex(top, markX)
	defer index.Close()
	most := 0
	for round := range 600 {
		for range random.IntN(12) { // many of these fail, which changes nothing
			switch step := random.IntN(200); {
			case step == 0:
				_ = os.RemoveAll(top)
			case step < 60:
				_ = os.MkdirAll(path(), 0o755)
			case step < 80:
				_ = os.WriteFile(path(), nil, 0o644)
			case step < 90:
				_ = os.Symlink("a", path())
			case step < 110:
				_ = os.RemoveAll(path())
			default:
				_ = os.Rename(path(), path())
			}
		}
		got, want := index.Entries(), Walk(top, markX)
		if !slices.Equal(got, want) {
			t.Fatalf("round %d:\n got %v\nwant %v", round, got, want)
		}
		most = max(most, len(got))
	}
	if most < 5 {
		t.Errorf("the tree never held more than %d marked paths", most)
	}
}

func TestIndexLooksOnlyAtChanges(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere it walks")
	}
	top := t.TempDir()
	touch(t, top+"/a/old")
	var looked []string
	index := NewIndex(top, func(path string, _ fs.FileMode) Marks { looked = append(looked, path); return 0 })
	defer index.Close()
	index.Entries()
	looked = nil
	touch(t, top+"/a/new")
	if index.Entries(); !slices.Equal(looked, []string{top + "/a/new"}) {
		t.Errorf("it looked at %q", looked)
	}
}
