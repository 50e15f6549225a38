package undo_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/undo"
)

// A vandal makes random changes under root.
type vandal struct {
	*rand.Rand
	t    testing.TB
	root string
}

func (v vandal) name() string {
	names := []string{
		"a", "a.b", "a b", "a-", "-rf", "line\nbreak", "tab\t", `q"\`, "*", "é", "日本", "\x1b[2J",
		".hidden", ".gitignore", ".env", strings.Repeat("n", 255),
	}
	if runtime.GOOS != "darwin" {
		names = append(names, "\xff\xfe", "A")
	}
	return names[v.IntN(len(names))]
}

func (v vandal) contents() []byte {
	binary := make([]byte, v.IntN(3000))
	for i := range binary {
		binary[i] = byte(v.Uint32())
	}
	// The short ones are of one length, so that only a file's times show the change.
	texts := []string{"", "one\n", "two\n", "a\r\nb", "a*\n*", "\ufeff\n", string(binary)}
	return []byte(texts[v.IntN(len(texts))])
}

// strike makes one change. It may fail, as a command may.
func (v vandal) strike() {
	var folders []string
	now := readTree(v.t, v.root)
	paths := slices.Sorted(maps.Keys(now))
	for _, path := range paths {
		if now[path][0] == 'd' {
			folders = append(folders, path)
		}
	}
	fresh := v.root + folders[v.IntN(len(folders))] + "/" + v.name()
	old := fresh
	if len(paths) > 1 {
		old = v.root + paths[1+v.IntN(len(paths)-1)]
	}
	target := []string{fresh, fresh, old}[v.IntN(3)]
	isLink := func(path string) bool { _, err := os.Readlink(path); return err == nil }
	switch kind := v.IntN(12); {
	case kind < 3 && !isLink(target):
		_ = os.WriteFile(target, v.contents(), 0o644)
	case kind < 4:
		_ = os.RemoveAll(target) // so a folder or a link becomes a file
		if !isLink(target) {
			_ = os.WriteFile(target, v.contents(), 0o755)
		}
	case kind < 7:
		_ = os.Remove(target)
		_ = os.Mkdir(target, 0o755)
	case kind < 8:
		_ = os.RemoveAll(target)
		_ = os.Symlink([]string{v.name(), "..", "/nowhere", old}[v.IntN(4)], target)
	case kind < 9:
		_ = os.RemoveAll(old)
	case kind < 10:
		_ = os.Rename(old, fresh)
	case strings.HasPrefix(now[old[len(v.root):]], "d"):
		_ = os.Chmod(old, []fs.FileMode{0o700, 0o555, 0o311, 0o600, 0, 0o777 | fs.ModeSticky}[v.IntN(6)])
	case !isLink(old):
		_ = os.Chmod(old, []fs.FileMode{0o600, 0o755, 0o444, 0o664, 0o755 | fs.ModeSetuid}[v.IntN(5)])
	}
}

// TestUndoRestoresAnyTree goes back through random changes one by one, and then forward again.
func TestUndoRestoresAnyTree(t *testing.T) {
	t.Run("as this user", restoresAnyTree)
	if os.Geteuid() == 0 {
		t.Run("as one whom modes bind", func(t *testing.T) {
			const nobody = 65534
			must(t, syscall.Seteuid(nobody))
			defer func() { must(t, syscall.Seteuid(0)) }()
			restoresAnyTree(t)
		})
	}
}

func restoresAnyTree(t *testing.T) {
	top := paths.Resolve(t.TempDir())
	t.Cleanup(func() { must(t, fsutil.Remove(top)) })
	for seed := range uint64(25) {
		places := placesIn(filepath.Join(top, fmt.Sprint(seed)))
		must(t, os.MkdirAll(places.Root, 0o755))
		store, v := undo.Open(places), vandal{rand.New(rand.NewPCG(seed, 1)), t, places.Root}
		if seed%2 == 0 {
			monitored(t, store)
		}
		for range 25 {
			v.strike()
		}
		pictures := []fileTree{readTree(t, places.Root)}
		for i := range 5 {
			point, err := store.Begin(undo.Work{ID: fmt.Sprint("line", i)})
			must(t, err)
			for range 1 + v.IntN(12) {
				v.strike()
			}
			change, err := point.Finish()
			must(t, err)
			if now := readTree(t, places.Root); len(change.Files) > 0 {
				pictures = append(pictures, now)
			} else {
				now.mustBe(t, pictures[len(pictures)-1], fmt.Sprintf("with seed %d and no change recorded", seed))
			}
		}
		step := func(id, as string, want fileTree) {
			if _, err := store.Undo(id, undo.Work{ID: as}); err != nil {
				t.Fatalf("seed %d, %s: %v", seed, as, err)
			}
			readTree(t, places.Root).mustBe(t, want, fmt.Sprintf("with seed %d, after %s", seed, as))
		}
		for i := len(pictures) - 2; i >= 0; i-- {
			step("", fmt.Sprint("undo", i), pictures[i])
		}
		for i, want := range pictures[1:] {
			step(fmt.Sprint("undo", i), fmt.Sprint("redo", i), want)
		}
	}
}

// TestPatchAppliesAnyDiff hands the diffs of random texts to patch(1), which may not look for where they fit.
func TestPatchAppliesAnyDiff(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("patch"); err != nil {
		testenv.Lacks(t, "patch")
	}
	b, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	text := func(lines []string) string {
		return strings.TrimSuffix(strings.Join(lines, ""), []string{"", "", "\n"}[random.IntN(3)])
	}
	want := map[string]string{}
	for i := range 60 {
		var before, after []string
		for range random.IntN(50) * min(i, 1) {
			line := []string{"\n", "}\n", "\xff\r\n", "-- x\n", fmt.Sprintln(random.Uint32())}[min(random.IntN(8), 4)]
			if random.IntN(12) > 0 {
				before = append(before, line)
			}
			if random.IntN(12) > 0 {
				after = append(after, line)
			}
		}
		name, old := fmt.Sprint(i), text(before)
		b.Write(name, old)
		b.Write("../copy/"+name, old)
		want[name] = text(append(after, "end\n"))
	}
	point := b.begin(b.work())
	for name, text := range want {
		b.Write(name, text)
	}
	var patch strings.Builder
	for d := range b.Diff(b.finish(point)) {
		fmt.Fprintf(&patch, "--- %[1]s\n+++ %[1]s\n%s", b.Display(d.Path), d.Hunks)
	}
	cmd := exec.CommandContext(t.Context(), "patch", "--binary", "-F0", "-p0")
	cmd.Dir, cmd.Stdin = b.Path("../copy"), strings.NewReader(patch.String())
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "offset") {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, text := range want {
		if got := b.Read("../copy/" + name); got != text {
			t.Errorf("%s is %q, want %q", name, got, text)
		}
	}
}
