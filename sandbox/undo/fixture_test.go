package undo_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/undo"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is a scratch workspace with its store. Its ids count from "1".
type fixture struct {
	testenv.Home
	*undo.Store
	t   *testing.T
	ids int
}

func newFixture(t *testing.T) *fixture {
	h := testenv.NewHome(t)
	return &fixture{Home: h, Store: monitored(t, undo.Open(h.Places)), t: t}
}

// monitored gives a store a monitor, as a session's daemon does.
func monitored(t *testing.T, store *undo.Store) *undo.Store {
	monitor := new(fsmonitor.Monitor)
	t.Cleanup(monitor.Close)
	store.Monitor = monitor.Changes
	return store
}

// placesIn returns those of a workspace with no repository.
func placesIn(home string) paths.Places {
	return paths.Places{Home: home, Root: home + "/work", State: home + "/state"}
}

func (b *fixture) work(named ...string) undo.Work {
	b.ids++
	w := undo.Work{ID: fmt.Sprint(b.ids)}
	for _, name := range named {
		w.Named = append(w.Named, b.Path(name))
	}
	return w
}

func (b *fixture) begin(w undo.Work) *undo.Checkpoint {
	b.t.Helper()
	point, err := b.Begin(w)
	must(b.t, err)
	return point
}

func (b *fixture) finish(point *undo.Checkpoint) undo.Change {
	b.t.Helper()
	change, err := point.Finish()
	must(b.t, err)
	return change
}

// sh runs a script in the workspace, with no checkpoint.
func (b *fixture) sh(script string) {
	b.t.Helper()
	cmd := exec.CommandContext(b.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = b.Root, b.Env()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// line runs a script as a line that names some paths.
func (b *fixture) line(script string, named ...string) undo.Change {
	b.t.Helper()
	point := b.begin(b.work(named...))
	b.sh(script)
	return b.finish(point)
}

func (b *fixture) undo(id string) undo.Outcome {
	b.t.Helper()
	outcome, err := b.Undo(id, b.work())
	must(b.t, err)
	return outcome
}

// undoWhatCanBe forces the undo of the newest change, which would otherwise be refused if any of it is lost.
func (b *fixture) undoWhatCanBe() undo.Outcome {
	b.t.Helper()
	outcome, err := b.Rewind(undo.Selection{}, undo.Options{Force: true}, b.work())
	must(b.t, err)
	return outcome
}

// lists checks files against a text such as "A new, D old (is too large to keep)".
func (b *fixture) lists(files []undo.File, want string) {
	b.t.Helper()
	var got []string
	for _, f := range files {
		text := fmt.Sprintf("%s %s (%s)", f.Op.Abbrev(), b.Display(f.Path), f.Lost)
		got = append(got, strings.TrimSuffix(text, " ()"))
	}
	if text := strings.Join(got, ", "); text != want {
		b.t.Errorf("got  %s\nwant %s", text, want)
	}
}

// A fileTree holds the type, mode and contents of each path under a folder.
type fileTree map[string]string

func readTree(t testing.TB, root string) fileTree {
	t.Helper()
	p := fileTree{}
	var take func(path string)
	take = func(path string) {
		info, err := os.Lstat(path)
		must(t, err)
		var contents []byte
		const need fs.FileMode = 0o500
		if info.Mode().Type() != fs.ModeSymlink && info.Mode()&need != need && os.Geteuid() != 0 {
			must(t, os.Chmod(path, info.Mode()|need))
			defer func() { must(t, os.Chmod(path, info.Mode())) }()
		}
		switch info.Mode().Type() {
		case fs.ModeDir:
			entries, err := os.ReadDir(path)
			must(t, err)
			for _, entry := range entries {
				take(filepath.Join(path, entry.Name()))
			}
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			must(t, err)
			contents = []byte(target)
		case 0:
			contents, err = os.ReadFile(path)
			must(t, err)
		}
		p[path[len(root):]] = fmt.Sprintf("%v %q", info.Mode(), contents)
	}
	take(root)
	return p
}

func (p fileTree) mustBe(t testing.TB, want fileTree, when string) {
	t.Helper()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p)), slices.Sorted(maps.Keys(want))) {
		if p[name] != want[name] {
			t.Fatalf("%s, %q is\n%.200s\nand should be\n%.200s", when, name, p[name], want[name])
		}
	}
}
