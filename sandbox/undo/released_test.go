package undo_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// releasedSnapshot saves the workspace as commit 498705b did, and returns the text of the snapshot's file.
// A stored one would not do, as it has the path of the workspace and the inodes of its files.
func (b *fixture) releasedSnapshot() string {
	order := binary.LittleEndian
	var entries []byte
	var count uint32
	var add func(path string)
	add = func(path string) {
		var stat unix.Stat_t
		must(b.t, unix.Lstat(path, &stat))
		var children []string
		var sum [sha256.Size]byte
		skipped := snap.NotSkipped
		switch name := filepath.Base(path); {
		case !paths.Within(b.Root, path):
			way := append([]string{b.Root}, paths.Parents(b.Root)...)
			skipped, children = snap.OutsideWorkspace, []string{way[slices.Index(way, path)-1]}
		case name == ".git":
			skipped = snap.GitInternal
		case name == "out":
			skipped = snap.BuildOutput
		case paths.IsFolder(path):
			children, _ = filepath.Glob(path + "/*")
		default:
			data, err := os.ReadFile(path)
			must(b.t, err)
			sum = sha256.Sum256(data)
			b.writeInStore(fmt.Sprintf("objects/%x/%x", sum[:1], sum[1:]), string(data))
		}
		name := strings.Trim(filepath.Base(path), "/")
		//nolint:unconvert // Mode and Dev are narrower on macOS
		for _, field := range []any{
			[]uint32{uint32(stat.Mode), stat.Uid, stat.Gid, uint32(len(children))},
			[]int64{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), int64(stat.Ino), int64(stat.Dev)},
			sum, skipped, true, uint16(len(name)), []byte(name),
		} {
			entries, _ = binary.Append(entries, order, field) // each has a fixed size
		}
		count++
		for _, child := range children {
			add(child)
		}
	}
	add("/")
	text := append(order.AppendUint32([]byte("loopsh snapshot 1\n"), count), entries...)
	return string(order.AppendUint32(text, crc32.ChecksumIEEE(text)))
}

func (b *fixture) writeInStore(name, text string) {
	must(b.t, snap.WriteFile(filepath.Join(b.State, "undo", b.Key(), name), []byte(text)))
}

func TestFinishesTheCheckpointsThatTheReleaseLeft(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"running/killed", "between"} {
		b := newFixture(t)
		b.sh("echo out >.gitignore; mkdir out; echo mine >out/results")
		before := readTree(t, b.Root)
		b.writeInStore(name+".snapshot", b.releasedSnapshot())
		b.writeInStore(name+".json", fmt.Sprintf(`{"v":1,"line":"old","began":%d}`, time.Now().UnixNano()))
		b.sh("rm -r src; echo changed >README.md; touch new")

		later := b.line("rm -r out") // which the release took for output
		changes, err := b.Changes()
		if err != nil || len(changes) != 2 {
			t.Fatalf("%+v, %v", changes, err)
		}
		b.lists(changes[1].Files, "M README.md, A new, D src/main.js")
		b.undo(later.ID)
		b.undo(changes[1].ID)
		readTree(t, b.Root).mustBe(t, before, name)
	}
}
