package undo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/sandbox/undo"
	"loopsh/sandbox/undo/internal/snap"
)

// limited returns a workspace with one path of each kind, and small limits.
func limited(t *testing.T) *fixture {
	b := newFixture(t)
	b.Limits.File, b.Limits.Ignored, b.Limits.IgnoredEntries = 2000, 200, 3
	b.Write(".gitignore", "node_modules\n/dist/\n*.db\n*.log\ndata\nnotes\nenv\n")
	for name, size := range map[string]int{
		"large": 2001, "small.db": 200, "big.db": 201, "run.log": 1, "node_modules/x/i.js": 1,
		"dist/built": 1, "dist/tracked": 1,
		"notes/one": 1, "data/1": 1, "data/2": 1, "data/3": 1, "data/4": 1, "env/pyvenv.cfg": 1, "src/dist/source": 1,
	} {
		b.Write(name, strings.Repeat("x", size))
	}
	b.Git("add", "-f", "dist/tracked")
	return b
}

func TestWhatIsSaved(t *testing.T) {
	t.Parallel()
	for _, index := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		b := limited(t)
		b.Git("update-index", index)
		b.lists(b.line("rm -r large *.db run.log node_modules dist notes data env src/dist").Files,
			"D big.db (is ignored, and too large to keep), "+
				"D data (is in an ignored folder with too many files to keep), "+
				"D dist/tracked, D large (is too large to keep), D notes/one, D small.db, D src/dist/source")
		if left := b.undoWhatCanBe().Left; len(left) != 3 {
			t.Errorf("%+v", left)
		}
		b.sh("cat small.db notes/one dist/tracked src/dist/source")
	}
}

func TestASplitIndexIsReadUnderAnyFoldersName(t *testing.T) {
	t.Parallel()
	b := limited(t)
	b.Git("update-index", "--split-index")
	must(t, os.Rename(b.Root, b.Root+"[1]"))
	b.Root += "[1]"
	b.Store = undo.Open(b.Places)
	b.lists(b.line("rm -r dist").Files, "D dist/tracked")
}

func TestTheUsersExcludesFileCountsAndIsPredicted(t *testing.T) {
	t.Parallel()
	b := limited(t)
	b.Write("../ignore", "*.dump\nbuild\n")
	b.Git("config", "--global", "core.excludesFile", "~/ignore")
	for name, size := range map[string]int{"d/big.dump": 201, "d/small.dump": 200, "d/build/out": 1} {
		b.Write(name, strings.Repeat("x", size))
	}
	const why = "is ignored, and too large to keep"
	if lost, _ := b.Restorable().Predict([]string{b.Path("d")})(b.Path("d/big.dump")); lost != why {
		t.Errorf("the prediction is %q", lost)
	}
	b.lists(b.line("echo y > d/big.dump", "d/big.dump").Files, "M d/big.dump")
	b.undo("")
	b.lists(b.line("rm -r d", "d").Files, "D d/big.dump ("+why+"), D d/small.dump")
}

func TestWithoutTheIndexNoTrackedFileIsTakenForOutput(t *testing.T) {
	for name, breakGit := range map[string]func(b *fixture){
		"damaged index":   func(b *fixture) { b.Write(".git/index", strings.Repeat("damaged", 10)) },
		"no git":          func(b *fixture) { b.t.Setenv("PATH", b.t.TempDir()) },
		"index is a pipe": func(b *fixture) { b.sh("rm .git/index; mkfifo .git/index") },
	} {
		t.Run(name, func(t *testing.T) {
			b := limited(t)
			large := []string{"target", "src/node_modules", "bower_components", ".mypy_cache", "env/node_modules"}
			for _, folder := range large {
				for i := range 4 {
					b.Write(fmt.Sprint(folder, "/", i), "")
				}
				b.Git("add", "-f", folder+"/0")
			}
			b.Write(".git/info/exclude", "target\n")
			b.Git("add", "-f", "run.log")
			breakGit(b)
			for _, folder := range large {
				if lost, output := b.Restorable().Predict(nil)(b.Path(folder + "/0")); lost == "" || output {
					t.Errorf("a tracked file in %s is predicted as %q, output %v", folder, lost, output)
				}
			}
			point := b.begin(b.work())
			if !strings.Contains(point.Shortfall, "git could not list") {
				t.Errorf("the shortfall is %q", point.Shortfall)
			}
			for _, name := range []string{"dist", "run.log", "node_modules"} {
				must(t, os.RemoveAll(b.Path(name)))
			}
			b.lists(b.finish(point).Files, "D dist/built, D dist/tracked, D node_modules/x/i.js, D run.log")
		})
	}
}

func TestBuildOutputThatIsARepositoryInWhichGitHangs(t *testing.T) {
	t.Parallel()
	b := limited(t)
	b.Limits.MaxWait = 6 * time.Second
	b.sh("cd dist; git init -q; git add built; mkfifo pipe; git config include.path ../pipe")
	if lost, output := b.Restorable().Predict(nil)(b.Path("dist/built")); lost == "" || output {
		t.Errorf("its tracked file is predicted as %q, output %v", lost, output)
	}
}

func TestAWorkspaceInAnIgnoredFolderIsSaved(t *testing.T) {
	t.Parallel()
	b := limited(t)
	b.Root = b.Path("data")
	b.Store = undo.Open(b.Places)
	b.Limits.Ignored = 0
	b.lists(b.line("rm 1").Files, "D 1")
}

func TestNamingAFileSavesIt(t *testing.T) {
	t.Parallel()
	b := limited(t)
	b.Write("../outside", "outside")
	before := readTree(t, b.Root)
	names := []string{"big.db", "data/1", "dist/built", "../outside", "../.ssh/id_ed25519"}
	b.lists(b.line("rm "+strings.Join(names, " "), names...).Files, "D ~/outside, D big.db, D data/1, D dist/built")
	b.undoWhatCanBe()
	readTree(t, b.Root).mustBe(t, before, "after the undo")
	b.sh("test -f ../outside")
}

// TestPredictionAgreesWithTheCheckpoint deletes each file in turn, named and not.
func TestPredictionAgreesWithTheCheckpoint(t *testing.T) {
	t.Parallel()
	b := limited(t)
	for name, is := range readTree(t, b.Root) {
		if is[0] == 'd' || strings.HasPrefix(name, "/.git") || strings.HasSuffix(name, ".cfg") {
			continue
		}
		for _, work := range []undo.Work{b.work(), b.work(name)} {
			text := b.Read(name)
			lost, output := b.Restorable().Predict(work.Named)(b.Path(name))
			point := b.begin(work)
			must(t, os.Remove(b.Path(name)))
			if len(b.finish(point).Files) > 0 {
				b.undoWhatCanBe()
			}
			if _, err := os.Stat(b.Path(name)); (err == nil) != (lost == "" && !output) {
				t.Errorf("%s, naming %q: predicted as %q, output %v, but %v", name, work.Named, lost, output, err)
			}
			b.Write(name, text)
		}
	}
}

func TestWhatIsNotKeptIsMovedBack(t *testing.T) {
	t.Parallel()
	b := limited(t)
	before := readTree(t, b.Root)
	b.lists(b.line("mkdir new; mv large new/; mv data src/data").Files, "R new/large, R src/data")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "after the undo")

	b.line("cat large large >twice; rm large")
	b.lists(b.undoWhatCanBe().Left,
		"D large (is too large to keep), A twice (may be all that is left of what could not be kept)")
}

func TestTimeBudgetSparesWhatIsNamed(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Limits.Budget = -time.Second
	point := b.begin(b.work("src"))
	predict := point.Restorable().Predict(nil)
	saved, _ := predict(b.Path("src/main.js"))
	late, _ := predict(b.Path("README.md"))
	if saved != "" || late != "was not saved in time" || !strings.Contains(point.Shortfall, "not saved within") {
		t.Errorf("%q, %q, %q", saved, late, point.Shortfall)
	}
	b.sh("rm -r src README.md")
	b.lists(b.finish(point).Files, "D README.md (was not saved in time), D src/main.js")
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

	b.Limits.Store = 100 << 10
	if lost, _ := b.Restorable().Predict(nil)(b.Path("file")); lost != "is among more files than one checkpoint keeps" {
		t.Errorf("%q", lost)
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

func TestIgnoredSettingsForTestsAreNoOutput(t *testing.T) {
	b := newFixture(t)
	b.sh(`printf '.env*\n*.test\n' > .gitignore; mkdir cfg; cd cfg
		touch .env.test db.test pkg.test; chmod +x pkg.test`)
	b.lists(b.line("rm -r cfg").Files, "D cfg/.env.test, D cfg/db.test")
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

func TestWhatWasMovedOutOfASkippedFolderStays(t *testing.T) {
	b := newFixture(t)
	b.sh("echo dist > .gitignore; mkdir dist; echo only > dist/report; echo old > old")
	time.Sleep(50 * time.Millisecond) // a file's clock is coarse
	if !snap.Predates(b.Path("old"), time.Now()) {
		t.Skip("this file system keeps no birth times")
	}
	b.line("mv dist/report .; cp -p old copy; mv old moved")
	b.lists(b.undoWhatCanBe().Left, "A report (was moved here from a place that undo does not cover)")
}

func TestScatteredEditsAreCountedAsTheyAre(t *testing.T) {
	b := newFixture(t)
	b.sh("seq 1000 > list")
	diffs := slices.Collect(b.Diff(b.line(`sed 's/0$/0x/' list > new; mv new list`)))
	if len(diffs) != 1 || diffs[0].Added != 100 || diffs[0].Removed != 100 {
		t.Errorf("got %.200v", diffs)
	}
}
