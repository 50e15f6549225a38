package snap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored returns a folder of that many files, and the Listings that it has been written to.
func stored(t *testing.T, files int) (Snapshot, []Entry, *Listings) {
	var entries []Entry
	for i := range files {
		entries = append(entries, Entry{
			Name: fmt.Sprint(i, strings.Repeat("é", i%100)), ctime: -1, device: 7, racy: i%2 == 0,
			State: State{Mode: unix.S_IFREG, UID: 1, GID: 2, Size: int64(i), Modified: 3, Inode: 1 << 63, Sum: Sum{byte(i)}},
		})
	}
	s := Snapshot{Entry{State: State{Mode: unix.S_IFDIR}}}
	l := &Listings{Dir: filepath.Join(t.TempDir(), "new")}
	t.Cleanup(l.Close)
	must(t, l.write(&s.root, entries))
	must(t, l.flush())
	return s, entries, l
}

func TestASnapshotReadsBackAfterCompaction(t *testing.T) {
	s, want, l := stored(t, 3000)
	compacted, err := l.Compact(s)
	must(t, err)
	if _, removed := l.RemoveExcept([]Snapshot{s, compacted}); removed != 0 {
		t.Error("a log in use was removed")
	}
	if left, removed := l.RemoveExcept([]Snapshot{compacted}); left != removed {
		t.Errorf("%d bytes are left, and %d were removed", left, removed)
	}
	text, err := compacted.MarshalText()
	must(t, cmp.Or(err, s.UnmarshalText(text)))
	if got, err := l.read(&s.root); err != nil || !slices.Equal(got, want) {
		t.Errorf("it differs: %v", err)
	}
}

func TestAnyDamageToAListingIsNoticed(t *testing.T) {
	s, _, l := stored(t, 2)
	path := l.path(l.Current)
	sound, err := os.ReadFile(path)
	must(t, err)
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 0x81
		for how, data := range map[string][]byte{"cut": sound[:i], "flipped": flipped} {
			must(t, os.WriteFile(path, data, 0o600))
			if _, err := l.read(&s.root); !errors.Is(err, ErrDamaged) {
				t.Errorf("%s at byte %d: %v", how, i, err)
			}
		}
	}
}

func TestALargeFileIsKeptWithoutBeingHeldInMemory(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	want := make([]byte, 8<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want) // it cannot fail
	must(t, os.WriteFile(folder+"/large", want, 0o600))
	dir, err := OpenDir(folder)
	must(t, err)
	defer dir.Close()
	e, err := dir.Stat("large")
	must(t, err)

	objects := Objects{Dir: folder + "/objects"}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	sum, err := objects.Put(dir, &e)
	runtime.ReadMemStats(&after)
	must(t, err)
	if after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("it took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	var got bytes.Buffer
	if err := objects.CopyTo(&got, sum); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got %d bytes, %v", got.Len(), err)
	}
}
