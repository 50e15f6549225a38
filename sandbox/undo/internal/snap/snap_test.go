package snap

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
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

// stored returns a tree of that many files, and the path at which it has been written.
func stored(t *testing.T, files int) (*Entry, string) {
	folder := Entry{Name: "src", State: State{Mode: unix.S_IFDIR}}
	for i := range files {
		folder.Children = append(folder.Children, Entry{
			Name: fmt.Sprint(i, strings.Repeat("é", i%100)), Children: []Entry{}, ctime: -1, device: 7, racy: i%2 == 0,
			State: State{Mode: unix.S_IFREG, UID: 1, GID: 2, Size: int64(i), Modified: 3, Inode: 4, Sum: Sum{byte(i)}},
		})
	}
	top, path := &Entry{Children: []Entry{folder}}, filepath.Join(t.TempDir(), "new", "snapshot")
	must(t, top.Write(path))
	return top, path
}

func TestASnapshotLongerThanTheBufferReadsBack(t *testing.T) {
	want, path := stored(t, 3*maxEntrySize/fixedSize)
	got, err := Read(path)
	must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Error("it differs")
	}
}

func TestAnyDamageToASnapshotIsNoticed(t *testing.T) {
	_, path := stored(t, 2)
	sound, err := os.ReadFile(path)
	must(t, err)
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 0x81
		lengthened := slices.Insert(slices.Clone(sound), i, 0)
		for how, data := range map[string][]byte{"cut": sound[:i], "flipped": flipped, "lengthened": lengthened} {
			must(t, os.WriteFile(path, data, 0o600))
			if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "is damaged") {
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
	if got, err := objects.Get(sum); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}
