package undo_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopsh/sandbox/undo"
)

// refuses checks that an undo changes nothing, and names the paths.
func (b *fixture) refuses(id, want string) (later []string) {
	b.t.Helper()
	before := readTree(b.t, b.Root)
	_, err := b.Undo(id, b.work())
	conflict, ok := errors.AsType[*undo.ConflictError](err)
	if !ok || !strings.HasPrefix(err.Error(), want+" changed since") {
		b.t.Fatalf("got %v, want a conflict over %s", err, want)
	}
	readTree(b.t, b.Root).mustBe(b.t, before, "after a refusal")
	return conflict.Later
}

func TestRefusesWhatHasChangedSince(t *testing.T) {
	t.Parallel()
	for since, want := range map[string]string{
		"echo more >>README.md":              "README.md has",
		"chmod +x new":                       "new has",
		"echo mine >src/main.js; echo >>new": "new, src/main.js have",
		"rm README.md":                       "README.md has",
		"rmdir src; ln -s ../.ssh src":       "src has",
	} {
		b := newFixture(t)
		change := b.line("echo x >README.md; echo n >new; rm src/main.js")
		b.sh(since)
		b.refuses(change.ID, want)
	}
}

func TestUndoesOutOfOrder(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	first, second, third := b.line("echo 1 >a"), b.line("echo 2 >b"), b.line("echo 3 >a")
	if later := b.refuses(first.ID, "a has"); len(later) != 1 || later[0] != third.ID {
		t.Errorf("the changes in the way are %q", later)
	}
	outcome := b.undo(second.ID)
	b.lists(outcome.Change.Files, "D b")
	if _, err := b.Undo(second.ID, b.work()); err == nil || !strings.Contains(err.Error(), "already been undone") {
		t.Error(err)
	}
	changes, err := b.Changes()
	must(t, err)
	if len(changes) != 4 || !slices.Equal(changes[0].Undoes, []string{second.ID}) ||
		changes[1].UndoneBy != "" || changes[2].UndoneBy != outcome.Change.ID {
		t.Errorf("%+v", changes)
	}
	if b.undo("").Undone.ID != third.ID || b.undo("").Undone.ID != first.ID {
		t.Error("the newest went in the wrong order")
	}
	if _, err := b.Undo("", b.work()); !errors.Is(err, undo.ErrNoChange) {
		t.Error(err)
	}
}

func TestKeepsAFolderThatHasBeenUsedSince(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.line("mkdir -p new/sub; echo x >new/sub/x")
	b.Write("new/mine", "mine")
	b.lists(b.undo("").Left, "A new (holds files that are not part of the change)")
	b.sh("test -f new/mine; test ! -e new/sub")
}

func TestLeavesGitAlone(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Write("../trap", "#!/bin/sh\ntouch \"$HOME/sprung\"\n")
	b.sh(`git init -q inner; echo inner >inner/file; printf 'a\r\nb\n' >crlf
		echo '* text=auto filter=trap' >.gitattributes
		for key in core.fsmonitor filter.trap.clean filter.trap.smudge; do git config $key ~/trap; done
		cp ~/trap .git/hooks/post-index-change`)
	before := readTree(t, b.Root)
	b.lists(b.line("rm -r src crlf .env inner/file").Files, "D .env, D crlf, D inner/file, D src/main.js")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "after the undo")

	b.sh("test ! -e ~/sprung")
	b.line("rm -r src")
	b.sh("rm -rf .git") // more than git gc could do
	b.undo("")
	if b.Read("src/main.js") != "export function main() {}\n" {
		t.Error("it did not come back")
	}
}

func TestNeverFollowsALinkThatAJobSwapsIn(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh("mkdir ../outside; echo theirs >../outside/main.js; chmod 600 ../outside/main.js; ln -s ../outside link")
	outside := readTree(t, b.Path("../outside"))
	id := b.line("echo changed >src/main.js; mkdir src/new; touch src/new/file").ID
	stop := make(chan struct{})
	var job sync.WaitGroup
	job.Go(func() {
		for {
			for _, move := range [][2]string{{"src", "away"}, {"link", "src"}, {"src", "link"}, {"away", "src"}} {
				_ = os.Rename(b.Path(move[0]), b.Path(move[1])) // undo may have made a new src
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	})
	for range 300 {
		if outcome, err := b.Undo(id, b.work()); err == nil {
			id = outcome.Change.ID
		}
	}
	close(stop)
	job.Wait()
	readTree(t, b.Path("../outside")).mustBe(t, outside, "outside the workspace")
}

func TestLinesAtOnceKeepTheirOwnFiles(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	server, named := b.begin(b.work()), b.begin(b.work("named"))
	b.sh("echo n >named")
	b.lists(b.line("echo q >quick; echo 1 >README.md").Files, "M README.md, A quick")
	b.lists(b.finish(named).Files, "A named")
	b.sh("echo s >served; echo 2 >README.md")
	b.lists(b.finish(server).Files, "M README.md, A served")
	b.undo("")
	if b.Read("README.md") != "1\n" {
		t.Error("the server's undo took back another line's work")
	}
}

func TestALineThatBeganHalfwayThroughAnother(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	before := readTree(t, b.Root)
	first := b.begin(b.work())
	b.sh("echo half >file")
	second := b.begin(b.work())
	b.sh("echo whole >>file")
	b.finish(first)
	b.finish(second)
	b.undo("")
	if b.Read("file") != "half\n" {
		t.Errorf("the state that only the second line saw is lost: %q", b.Read("file"))
	}
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "with both undone")

	first = b.begin(b.work())
	b.sh("echo half >file")
	b.line("echo whole >>file")
	b.finish(first)
	b.undo("")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "with both undone, of which the later began first")

	// The person's own work between two lines is no such state.
	early := b.line("echo line >file")
	b.sh("echo mine >file")
	b.undo(b.line("echo later >file").ID)
	if _, err := b.Undo(early.ID, b.work()); err == nil || b.Read("file") != "mine\n" {
		t.Errorf("the undo went over the person's work: %v", err)
	}
}

func TestManyLinesAtOnce(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	before := readTree(t, b.Root)
	var lines sync.WaitGroup
	for i := range 16 {
		lines.Go(func() {
			point, err := undo.Open(b.Places).Begin(undo.Work{ID: fmt.Sprint("line", i)})
			if err == nil {
				err = os.WriteFile(b.Path(fmt.Sprint("file", i)), []byte("text"), 0o644)
			}
			if err == nil {
				_, err = point.Finish()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	lines.Wait()
	for _, err := b.Change(""); err == nil; _, err = b.Change("") {
		b.undo("")
	}
	readTree(t, b.Root).mustBe(t, before, "with all undone")
}

func TestRecordsWhatAJobDoesBetweenLines(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.line("touch early")
	b.sh("echo mine >mine")
	work := b.work()
	work.Owner = os.Getpid()
	point := b.begin(work)
	point.Jobs = true
	b.finish(point)
	next := b.line("touch next")
	b.sh("rm -r src")
	changes, err := b.Changes()
	must(t, err)
	if len(changes) != 3 || !changes[0].Between {
		t.Fatalf("%+v", changes)
	}
	b.lists(changes[0].Files, "D src/main.js")
	if b.undo("").Undone.ID != next.ID {
		t.Error("what may be the person's work was undone unasked")
	}
	b.undo(changes[0].ID)
	b.sh("test -f src/main.js")
	changes, _ = b.Changes()
	if len(changes) != 5 {
		t.Errorf("an undo was taken for a job's work: %+v", changes)
	}
}

func TestCannotBringBackAQuarantinedFile(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Write(".envrc", "written by a job")
	work := b.work()
	work.Confined = true
	point := b.begin(work)
	b.sh("rm .envrc README.md") // as the sandbox sets it aside
	b.lists(b.finish(point).Files, "D README.md")
}

func TestADamagedCopyStopsTheWholeUndo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.line("rm README.md package.json")
	objects, _ := filepath.Glob(b.State + "/undo/*/objects/*/*")
	for _, path := range objects {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), `"example"`) {
			must(t, os.WriteFile(path, make([]byte, len(data)), 0o600))
		}
	}
	_, err := b.Undo("", b.work())
	if err == nil || !strings.Contains(err.Error(), "package.json cannot be restored, so nothing was undone") {
		t.Error(err)
	}
	b.sh("test ! -e README.md")
}

func TestDiffNotes(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	var got []string
	for d := range b.Diff(b.line(`echo TOKEN=new >.env; printf 'a\0' >binary; chmod +x README.md; ln -s src link`)) {
		got = append(got, fmt.Sprintf("%s %o %o %s%q", b.Display(d.Path), d.OldMode, d.NewMode&^0o077, d.Note, d.Hunks))
	}
	want := `.env 100644 100600 is sensitive or denied, so its contents are not shown""
README.md 100644 100700 ""
binary 0 100600 is binary: 0 to 2 bytes""
link 0 120700 "@@ -0,0 +1,1 @@\n+src\n\\ No newline at end of file\n"`
	if text := strings.Join(got, "\n"); text != want {
		t.Error(text)
	}
}

func TestGitAppliesAChangeOfType(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh(`echo 1 >to-folder; echo 2 >to-link; ln -s x from-link; touch empty; mkdir from-folder; echo 3 >from-folder/f`)
	change := b.line(`rm -r to-* from-* empty; mkdir to-folder empty; echo 4 | tee to-folder/f >empty/f
		ln -s y to-link; echo 5 >from-link; echo 6 >from-folder`)
	want := readTree(t, b.Root)
	b.Write("../patch", strings.Join(slices.Collect(b.Patch(change, undo.PatchStyle{})), ""))
	b.undo("")
	b.Git("apply", "../patch")
	readTree(t, b.Root).mustBe(t, want, "after git apply")
}
