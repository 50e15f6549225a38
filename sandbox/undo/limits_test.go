package undo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/sandbox/undo"
	"loopsh/sandbox/undo/internal/snap"
)

// lacks checks the paths that a checkpoint has not saved, and returns it.
func (b *fixture) lacks(want string) *undo.Checkpoint {
	b.t.Helper()
	point := b.begin(b.work())
	var got []string
	for _, u := range point.Unsaved {
		got = append(got, b.Display(u.Path))
	}
	if text := strings.Join(got, " "); text != want {
		b.t.Errorf("unsaved: %q, want %q", text, want)
	}
	return point
}

func TestSourceGetsTheRoomBeforeBulk(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Limits.Store = 2 << 20
	b.sh(`echo data >.gitignore; mkdir data zsrc
		for i in 1 2 3; do head -c 400000 /dev/urandom >data/$i; head -c 150000 /dev/urandom >zsrc/$i; done`)
	if lost, _ := b.Restorable().Predict(nil)(b.Path("data/1")); lost != "" {
		t.Errorf("one file alone is predicted as %q", lost)
	}
	b.finish(b.lacks("data/2 data/3"))
	if lost, _ := b.Restorable().Predict(nil)(b.Path("data/3")); lost != "did not fit in the store" {
		t.Errorf("the prediction is %q", lost)
	}
	b.sh("head -c 300000 /dev/urandom >zsrc/new")
	b.finish(b.lacks("data/2 data/3"))
	b.Limits.Store *= 4
	b.finish(b.lacks(""))
}

func TestManyUnsavedFilesAreFewFolders(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Limits.File = 100
	large := strings.Repeat("x", 101)
	for i := range 40 {
		b.Write(fmt.Sprint("mixed/", i), large)
		b.Write(fmt.Sprint("videos/", i%2, "/", i%4), large)
	}
	b.Write("mixed/small", "x")
	b.Write("src/large", large)
	b.finish(b.lacks("mixed src/large videos"))
}

func TestWhatIsNotKeptIsMovedBack(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Limits.File = 2000
	b.Write("large", strings.Repeat("x", 2001))
	before := readTree(t, b.Root)
	b.lists(b.line("mkdir new; mv large new/").Files, "R new/large")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "after the undo")

	b.line("cat large large >twice; rm large")
	b.lists(b.undoWhatCanBe().Left,
		"D large (is too large to keep), A twice (may be all that is left of what could not be kept)")
}

func TestALongCheckpointIsCompleteAndKeepsItsProgress(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	for i := range 30 {
		b.Write(fmt.Sprint("data/", i), fmt.Sprint(i))
	}
	before := readTree(t, b.Root)
	b.Limits.Pass = -time.Second // so that each pass saves one file
	var left []int64
	for range 2 {
		func() {
			defer func() { _ = recover() }()
			b.Slow = func(files int64) { left = append(left, files); panic("cut short") }
			b.begin(b.work())
		}()
	}
	if len(left) != 2 || left[1] >= left[0] {
		t.Errorf("the files left after each try: %v", left)
	}
	b.Slow = nil
	b.line("rm -r data")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "after the undo")
}

func TestPackedFilesOutlivePruning(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	for i := range 400 {
		b.Write(fmt.Sprint([]string{"kept/", "gone/"}[i%2], i), fmt.Sprint([]string{"kept", "gone"}[i%2], "-", i))
	}
	b.line("rm -r gone")
	if packs, _ := filepath.Glob(b.State + "/undo/*/objects/packs/*"); len(packs) == 0 {
		t.Fatal("there is no pack")
	}
	b.Limits.Age = time.Nanosecond
	b.line("true")
	b.sh("! grep -rq gone- " + b.State)
	b.Limits.Age = time.Hour
	before := readTree(t, b.Root)
	b.line("rm -r kept")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "after the undo")
}

func TestDamageToTheStoreCostsOnlyTime(t *testing.T) {
	t.Parallel()
	const reboot = `; sed 's/"boot":"/&earlier/' store.json >new; mv new store.json`
	for _, damage := range []string{
		"rm -r listings", "for log in listings/*; do echo >$log; done", "echo { >store.json", "rm -r objects" + reboot,
	} {
		b := newFixture(t)
		time.Sleep(2 * snap.ClockLag) // or the files are read again for being so new
		b.line("touch first")
		b.sh("cd '" + b.State + "'/undo/*; " + damage)
		before := readTree(t, b.Root)
		b.lists(b.line("rm -r src").Files, "D src/main.js")
		b.undo("")
		readTree(t, b.Root).mustBe(t, before, damage)
	}
}

func TestStoreStaysWithinItsSize(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Limits.Store = 400 << 10
	for i := range 40 {
		point := b.begin(b.work())
		b.Write("file", strings.Repeat(fmt.Sprintf("%4d", i), 8<<10))
		b.finish(point)
		var size int64
		must(t, filepath.Walk(b.State, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				size += info.Size()
			}
			return err
		}))
		if size > b.Limits.Store {
			t.Fatalf("the store has %d bytes", size)
		}
	}
	changes, err := b.Changes()
	must(t, err)
	if len(changes) < 5 || len(changes) > 12 {
		t.Fatalf("%d changes are left", len(changes))
	}
	for range changes {
		b.undo("")
		b.Limits.Store *= 2 // or the undos would push out the rest
	}
}

func TestOldChangesAndStoresGo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	other := b.Places
	other.Root = b.Path("src")
	point, err := undo.Open(other).Begin(undo.Work{ID: "other"})
	must(t, err)
	b.finish(point)
	old := b.line("rm README.md")
	b.Limits.Age = time.Nanosecond
	b.line("true")
	if _, err := b.Change(old.ID); !errors.Is(err, undo.ErrNoChange) || undo.Open(other).Exists() {
		t.Errorf("they are still there: %v", err)
	}
	b.sh("! grep -rq '# Example' " + b.State)
}

func TestADamagedCopyOfANamedFileIsMadeAgain(t *testing.T) {
	b := newFixture(t)
	b.Write("precious", "text")
	time.Sleep(50 * time.Millisecond) // or it is read again for being so new
	b.line("touch other")
	b.sh("find '" + b.State + "'/undo/*/objects -type f -exec cp /dev/null {} ';'")
	b.line("rm precious", "precious")
	b.undo("")
	if b.Read("precious") != "text" {
		t.Error("it did not come back")
	}
}

func TestScatteredEditsAreCountedAsTheyAre(t *testing.T) {
	b := newFixture(t)
	b.sh("seq 1000 > list")
	diffs := slices.Collect(b.Diff(b.line(`sed 's/0$/0x/' list > new; mv new list`)))
	if len(diffs) != 1 || diffs[0].Added != 100 || diffs[0].Removed != 100 {
		t.Errorf("got %.200v", diffs)
	}
}
