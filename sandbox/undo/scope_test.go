package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/sandbox/undo"
	"loopsh/sandbox/undo/internal/snap"
)

const cacheTag = "echo 'Signature: 8a477f597d28d172789f06886806bc55' >"

// mixed returns a workspace with one path of each kind. Of out, only built is a line's work.
func mixed(t *testing.T) *fixture {
	b := newFixture(t)
	b.Limits.File = 2000
	b.Write(".gitignore", "node_modules\nout\n*.db\n*.log\n*.o\ndata\nenv\ncache\n")
	b.Write("large", strings.Repeat("x", 2001))
	for _, name := range []string{
		"dev.db", "mine.log", "node_modules/.package-lock.json", "node_modules/x/i.js", "src/node_modules/mine",
		"out/results", "data/1", "env/pyvenv.cfg", "env/lib/python3/site-packages/x.py", "cache/entry",
		"src/__pycache__/a.pyc", "__pycache__/notes", "vendor/modules.txt", "vendor/patched.go",
	} {
		b.Write(name, name)
	}
	b.sh(cacheTag + "cache/CACHEDIR.TAG; git add vendor/patched.go")
	b.lists(b.line("echo 1 >out/built; echo 1 >run.log; echo 1 >made.db").Files, "A made.db")
	return b
}

func TestWhatIsSaved(t *testing.T) {
	t.Parallel()
	for _, index := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		b := mixed(t)
		b.Git("update-index", index)
		b.lists(b.line("rm -r *.db *.log node_modules src/node_modules src/__* __* out data env cache vendor").Files,
			"D __pycache__/notes, D data/1, D dev.db, D env/lib/python3, D env/pyvenv.cfg, D made.db, D mine.log, "+
				"D out/results, D src/node_modules/mine, D vendor/modules.txt, D vendor/patched.go")
		b.undo("")
		b.sh("cat dev.db made.db out/results data/1 vendor/patched.go")
	}
}

// TestPredictionAgreesWithTheCheckpoint deletes each file in turn, named and not.
func TestPredictionAgreesWithTheCheckpoint(t *testing.T) {
	t.Parallel()
	for _, named := range []bool{false, true} {
		b := mixed(t)
		for name, is := range readTree(t, b.Root) {
			isMarker := slices.Contains([]string{".package-lock.json", "pyvenv.cfg", "CACHEDIR.TAG"}, filepath.Base(name))
			if is[0] == 'd' || strings.HasPrefix(name, "/.git") || isMarker {
				continue
			}
			work := b.work()
			if named {
				work = b.work(name)
			}
			lost, output := b.Restorable().Predict(work.Named)(b.Path(name))
			point := b.begin(work)
			must(t, os.Remove(b.Path(name)))
			if len(b.finish(point).Files) > 0 {
				b.undoWhatCanBe()
			}
			if _, err := os.Stat(b.Path(name)); (err == nil) != (lost == "" && !output) {
				t.Errorf("%s, naming %q: predicted as %q, output %v, but %v", name, work.Named, lost, output, err)
			}
		}
	}
}

func TestNoLineMakesDataDisposable(t *testing.T) {
	t.Parallel()
	for first, where := range map[string]string{
		cacheTag + "data/CACHEDIR.TAG":                              "data/1",
		"touch src/node_modules/.package-lock.json":                 "src/node_modules/mine",
		"mv data moved; " + cacheTag + "moved/CACHEDIR.TAG":         "moved/1",
		"echo dist >>.gitignore; mv data dist":                      "dist/1",
		"mv data/1 out/":                                            "out/1",
		"mv data/1 out/built":                                       "out/built",
		"ln data/1 out/link; rm data/1":                             "out/link",
		"mv data node_modules/":                                     "node_modules/data/1",
		"mkdir -p cache/a/b; mv dev.db cache/a/b/x":                 "cache/a/b/x",
		"mkdir new; mv data new/; " + cacheTag + "new/CACHEDIR.TAG": "new/data/1",
		"mv dev.db dev.log":                                         "dev.log",
		"echo more >>out/results":                                   "out/results",
		"sed s/out/x/ out/results >out/new; mv out/new out/results": "out/results",
	} {
		b := mixed(t)
		time.Sleep(2 * snap.ClockLag)
		b.line(first)
		b.line("true")
		want := b.Read(where)
		b.line("rm " + where)
		b.undo("")
		if got := b.Read(where); got != want {
			t.Errorf("after %q: %q", first, got)
		}
	}
}

func TestWhatWasMovedDeepAmongDependenciesComesBack(t *testing.T) {
	t.Parallel()
	b := mixed(t)
	time.Sleep(2 * snap.ClockLag)
	unseen := b.line("mv dev.db node_modules/x/")
	b.lists(b.line("mv data node_modules/x/", "data", "node_modules/x/data").Files, "D data/1, A node_modules/x/data/1")
	b.lists(b.line("rm -r node_modules").Files, "D node_modules/x/data/1")
	b.undo("")
	b.undo("")
	b.undo(unseen.ID)
	b.sh("test -f data/1; test -f dev.db; test ! -e node_modules/x/data")
}

func TestRemovingOnlyOutputIsRecorded(t *testing.T) {
	t.Parallel()
	if removed := mixed(t).line("rm -r node_modules"); !strings.Contains(removed.Beyond, "removed dependencies") {
		t.Errorf("%+v", removed)
	}
}

func TestOutputIsSavedOnceSomeoneElseCaresForIt(t *testing.T) {
	t.Parallel()
	for script, lost := range map[string]string{
		"echo mine >>out/built":            "out/built",
		"git add -f out/built":             "out/built",
		"echo '!run.log' >>.gitignore":     "run.log",
		"git add -f node_modules/x/i.js":   "node_modules/x/i.js",
		"echo mine >src/__pycache__/notes": "src/__pycache__/notes",
	} {
		for _, session := range []string{"", "known"} {
			b := mixed(t)
			work := b.work()
			work.Session = session
			b.finish(b.begin(work))
			b.sh(script)
			work.ID += "b"
			point := b.begin(work)
			b.sh("rm " + lost)
			b.lists(b.finish(point).Files, "D "+lost)
		}
	}
}

func TestABuildIsNeitherCopiedNorListed(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh("printf 'dist\\n*.o\\n' >.gitignore; echo theirs >old.o")
	b.lists(b.line("echo first-object >old.o").Files, "M old.o")
	for i := range 3 {
		build := fmt.Sprintf("rm -rf dist; mkdir -p dist/a/empty; echo built-%d | tee dist/a/%[1]d.js new.o >old.o", i)
		if change := b.line(build); len(change.Files) > 0 || change.Beyond != "" {
			t.Errorf("%+v", change)
		}
	}
	b.sh("! grep -rq built- " + b.State)
	if _, output := b.Restorable().Predict(nil)(b.Path("dist")); !output {
		t.Error("dist is not predicted as output")
	}
	b.undo("")
	if got := b.Read("old.o"); got != "theirs\n" {
		t.Errorf("old.o has %q", got)
	}
	b.Write("dist/a/mine", "mine")
	if _, output := b.Restorable().Predict(nil)(b.Path("dist")); output {
		t.Error("dist is still predicted as output")
	}
}

func TestTheUsersExcludesFileCounts(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Write("../ignore", "build\n")
	b.Git("config", "--global", "core.excludesFile", "~/ignore")
	b.lists(b.line("mkdir build dist; touch build/a dist/a").Files, "A dist/a")
}

func TestASplitIndexIsReadUnderAnyFoldersName(t *testing.T) {
	t.Parallel()
	b := mixed(t)
	b.Git("update-index", "--split-index")
	must(t, os.Rename(b.Root, b.Root+"[1]"))
	b.Root += "[1]"
	b.Store = undo.Open(b.Places)
	b.lists(b.line("rm -r node_modules vendor").Files, "D vendor/modules.txt, D vendor/patched.go")
}

func TestWithoutTheIndexNothingIsDisposable(t *testing.T) {
	for name, breakGit := range map[string]func(b *fixture){
		"damaged index":   func(b *fixture) { b.Write(".git/index", strings.Repeat("damaged", 10)) },
		"no git":          func(b *fixture) { b.sh("git add README.md dev.db -f"); b.t.Setenv("PATH", b.t.TempDir()) },
		"index is a pipe": func(b *fixture) { b.sh("rm .git/index; mkfifo .git/index") },
	} {
		t.Run(name, func(t *testing.T) {
			b := mixed(t)
			breakGit(b)
			if lost, output := b.Restorable().Predict(nil)(b.Path("cache/entry")); lost != "" || output {
				t.Errorf("it is predicted as %q, output %v", lost, output)
			}
			point := b.begin(b.work())
			for _, name := range []string{"cache", "run.log"} {
				must(t, os.RemoveAll(b.Path(name)))
			}
			b.lists(b.finish(point).Files, "D cache/CACHEDIR.TAG, D cache/entry, D run.log")
		})
	}
}

func TestACacheInARepositoryInWhichGitHangs(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Limits.MaxWait = 3 * time.Second
	b.sh("git init -q inner; cd inner; mkdir c; " + cacheTag + "c/CACHEDIR.TAG; git add c; mkfifo pipe; " +
		"git config include.path ../pipe")
	if _, output := b.Restorable().Predict(nil)(b.Path("inner/c/CACHEDIR.TAG")); output {
		t.Error("its tracked file is predicted as output")
	}
}

func TestAWorkspaceInAnIgnoredFolderIsNoOutput(t *testing.T) {
	t.Parallel()
	b := mixed(t)
	b.Root = b.Path("out")
	b.Store = undo.Open(b.Places)
	b.lists(b.line("touch new new.log").Files, "A new, A new.log")
}

func TestNamingAFileSavesIt(t *testing.T) {
	t.Parallel()
	b := mixed(t)
	b.Write("../outside", "outside")
	before := readTree(t, b.Root)
	names := []string{"node_modules/x/i.js", "out/built", "../outside", "../.ssh/id_ed25519"}
	b.lists(b.line("rm "+strings.Join(names, " "), names...).Files, "D ~/outside, D node_modules/x/i.js, D out/built")
	b.undoWhatCanBe()
	readTree(t, b.Root).mustBe(t, before, "after the undo")
	b.sh("test -f ../outside")
	b.lists(b.line("rm -r node_modules").Files, "")
}

func TestAllThatALineCanWriteIsSaved(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh("cd ..; mkdir -p added allowed .cache .config/gh; touch added/a allowed/b .cache/c .config/d .config/gh/hosts.yml")
	b.Additional, b.AllowWrite = []string{b.Path("../added")}, []string{b.Path("../allowed"), b.Path("../.cache")}
	b.Store = monitored(t, undo.Open(b.Places))
	b.line("true")
	work := b.work()
	work.Granted = []string{b.Path("../.config")}
	point := b.begin(work)
	b.sh("cd ..; rm added/a allowed/b .cache/c .config/d .config/gh/hosts.yml")
	b.lists(b.finish(point).Files, "D ~/.config/d, D ~/added/a, D ~/allowed/b")
}

func TestWhatWasMovedOutOfASkippedFolderStays(t *testing.T) {
	t.Parallel()
	b := mixed(t)
	time.Sleep(2 * snap.ClockLag)
	if !snap.Predates(b.Path("dev.db"), time.Now()) {
		t.Skip("this file system keeps no birth times")
	}
	b.line("mv cache/entry .; cp -p dev.db copy; mv dev.db moved")
	b.lists(b.undoWhatCanBe().Left, "A entry (was moved here from a place that undo does not cover)")
}
