package undo_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/undo"
)

// TestMain lets this binary be a process that is cut short: "victim HOME line" or "victim HOME undo".
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "victim" {
		m.Run()
		return
	}
	runtime.LockOSThread() // strace counts each thread's calls apart
	places := placesIn(os.Args[2])
	store := victimStore(places)
	var err error
	if os.Args[3] == "undo" {
		_, err = store.Undo("line", undo.Work{ID: "first"})
	} else if point, failed := store.Begin(undo.Work{ID: "line"}); failed != nil || !lacksOnlyTheLarge(point) {
		os.Exit(1)
	} else if err = wreck(places.Root); err == nil {
		_, err = point.Finish()
	}
	if err != nil {
		os.Exit(1)
	}
}

func lacksOnlyTheLarge(point *undo.Checkpoint) bool {
	return len(point.Unsaved) == 1 && filepath.Base(point.Unsaved[0].Path) == "large"
}

func victimStore(places paths.Places) *undo.Store {
	store := undo.Open(places)
	store.Limits.File = 100
	return store
}

func plant(t *testing.T, root string) {
	for name, text := range map[string]string{
		"edited": "old", "gone/deep/file": "gone", "to-folder": "file", "to-file/in": "in", "mode": "m",
		"large": strings.Repeat("x", 101),
	} {
		must(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o755))
		must(t, os.WriteFile(root+"/"+name, []byte(text), 0o644))
	}
	must(t, os.Symlink("edited", root+"/link"))
}

// wreck makes one change of each kind.
func wreck(root string) error {
	at := func(name string) string { return root + "/" + name }
	return errors.Join(
		os.WriteFile(at("edited"), []byte("new"), 0o644), os.RemoveAll(at("gone")), os.Chmod(at("mode"), 0o755),
		os.Remove(at("to-folder")), os.Mkdir(at("to-folder"), 0o755),
		os.WriteFile(at("to-folder/new"), []byte("added"), 0o644),
		os.RemoveAll(at("to-file")), os.WriteFile(at("to-file"), []byte("flat"), 0o644),
		os.Remove(at("link")), os.Symlink("mode", at("link")), os.Rename(at("large"), at("to-folder/large")),
	)
}

// atEveryPoint has strace kill the victim, or tell it that the disk is full, at each
// call in turn that changes a file. prepare sets the scene and returns the check.
func atEveryPoint(t *testing.T, task string, prepare func(places paths.Places) (check func(when string))) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs strace")
	} else if exec.CommandContext(t.Context(), "strace", "-o", os.DevNull, "true").Run() != nil {
		testenv.Lacks(t, "a working strace")
	}
	self, err := os.Executable()
	must(t, err)
	top, points := paths.Resolve(t.TempDir()), 0
	for _, fault := range []string{
		"write:signal=KILL", "?renameat,renameat2:signal=KILL", "unlinkat:signal=KILL", "mkdirat:signal=KILL",
		"pwrite64:signal=KILL", "symlinkat:signal=KILL",
		"fchmod:signal=KILL", "fchmodat:signal=KILL", "fchownat:signal=KILL", "flock:signal=KILL",
		"write:error=ENOSPC", "pwrite64:error=ENOSPC", "mkdirat:error=ENOSPC",
	} {
		calls, _, _ := strings.Cut(fault, ":")
		for n, injected := 1, true; injected; n, points = n+1, points+1 {
			places := placesIn(filepath.Join(top, fmt.Sprint(points)))
			plant(t, places.Root)
			check := prepare(places)
			inject := fmt.Sprintf("inject=%s:when=%d", fault, n)
			cmd := exec.CommandContext(t.Context(), "strace", "-f", "-e", "trace="+calls, "-e", inject,
				self, "victim", places.Home, task)
			cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
			out, err := cmd.CombinedOutput()
			injected = strings.Contains(string(out), "killed by SIGKILL") || strings.Contains(string(out), "(INJECTED)")
			if !injected && err != nil {
				t.Fatalf("%s: %v\n%s", fault, err, out)
			}
			check(fmt.Sprintf("after %s at call %d", fault, n))
		}
	}
	t.Logf("%d points", points)
	if points < 50 {
		t.Errorf("the victim was cut short at only %d points", points)
	}
}

func TestALineCutShortAnywhereCanBeUndone(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, "line", func(places paths.Places) func(string) {
		before := readTree(t, places.Root)
		return func(when string) {
			store, left := victimStore(places), readTree(t, places.Root)
			_, err := store.Undo("line", undo.Work{ID: "undo"})
			if err != nil && !errors.Is(err, undo.ErrNoChange) {
				t.Fatalf("%s: %v", when, err)
			}
			readTree(t, places.Root).mustBe(t, before, when)
			if err == nil {
				_, err = store.Undo("undo", undo.Work{ID: "redo"})
				must(t, err)
			}
			readTree(t, places.Root).mustBe(t, left, when+" and a redo")
		}
	})
}

func TestAnUndoCutShortAnywhereLosesNothing(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, "undo", func(places paths.Places) func(string) {
		store, before := victimStore(places), readTree(t, places.Root)
		point, err := store.Begin(undo.Work{ID: "line"})
		must(t, errors.Join(err, wreck(places.Root)))
		_, err = point.Finish()
		must(t, err)
		after := readTree(t, places.Root)
		return func(when string) {
			for name, is := range readTree(t, places.Root) {
				whole := is[0] == 'd' || is == before[name] || is == after[name]
				if !whole && filepath.Base(name) != ".loopsh-undo-draft" {
					t.Fatalf("%s, %s is half written: %s", when, name, is)
				}
			}
			change, err := store.Change("line")
			must(t, err)
			if change.UndoneBy == "" {
				change.UndoneBy = "second"
				if _, err := store.Undo("line", undo.Work{ID: "second"}); err != nil {
					t.Fatalf("%s: %v", when, err)
				}
			}
			readTree(t, places.Root).mustBe(t, before, when)
			if _, err = store.Undo(change.UndoneBy, undo.Work{ID: "redo"}); err != nil {
				t.Fatalf("%s, a redo: %v", when, err)
			}
			readTree(t, places.Root).mustBe(t, after, when+" and a redo")
		}
	})
}

func TestUndoReachesBackPastAnUndoThatWasCutShort(t *testing.T) {
	t.Parallel()
	atEveryPoint(t, "undo", func(places paths.Places) func(string) {
		store, before := victimStore(places), readTree(t, places.Root)
		line := func(id string, work func() error) {
			point, err := store.Begin(undo.Work{ID: id})
			must(t, errors.Join(err, work()))
			_, err = point.Finish()
			must(t, err)
		}
		line("early", func() error { return os.WriteFile(places.Root+"/edited", []byte("early"), 0o644) })
		line("line", func() error { return wreck(places.Root) })
		return func(when string) {
			if _, err := store.Rewind(undo.Selection{SinceID: "early"}, undo.Options{}, undo.Work{ID: "all"}); err != nil {
				t.Fatalf("%s: %v", when, err)
			}
			readTree(t, places.Root).mustBe(t, before, when)
		}
	})
}
