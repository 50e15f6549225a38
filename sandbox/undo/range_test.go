package undo_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/sandbox/undo"
)

// lineOf runs a script as a line of a session.
func (b *fixture) lineOf(session, script string) undo.Change {
	b.t.Helper()
	work := b.work()
	work.Session, work.Line, work.Owner = session, script, os.Getpid()
	point := b.begin(work)
	b.sh(script)
	return b.finish(point)
}

func (b *fixture) rewind(sel undo.Selection) undo.Outcome {
	b.t.Helper()
	outcome, err := b.Rewind(sel, undo.Options{}, b.work())
	must(b.t, err)
	return outcome
}

// rewindFails checks that an undo changes nothing, and that its error or the advice on that has some text.
func (b *fixture) rewindFails(sel undo.Selection, want string) {
	b.t.Helper()
	before := readTree(b.t, b.Root)
	_, err := b.Rewind(sel, undo.Options{}, b.work())
	if err == nil || !strings.Contains(undo.WithAdvice(err).Error(), want) {
		b.t.Fatalf("got %v, want %s", undo.WithAdvice(err), want)
	}
	readTree(b.t, b.Root).mustBe(b.t, before, "after a refusal")
}

func (b *fixture) selected(sel undo.Selection) undo.Change {
	b.t.Helper()
	change, err := b.Select(sel)
	must(b.t, err)
	return change
}

func TestASessionIsOneChange(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	session := undo.Selection{Session: "bad"}
	b.lineOf("bad", "echo 1 >>README.md; echo x >scratch; mkdir new")
	b.lineOf("good", "echo theirs >theirs")
	b.Write("mine", "mine")
	b.undo(b.lineOf("bad", "echo undone >>README.md").ID)
	b.lineOf("bad", "echo 2 >>README.md; rm -r scratch src; echo n >new/file")
	b.lists(b.selected(session).Files, "M README.md, A new/file, D src/main.js")
	messy := readTree(t, b.Root)

	planned, err := b.Rewind(session, undo.Options{DryRun: true}, undo.Work{})
	must(t, err)
	b.lists(planned.Change.Files, "M README.md, D new/file, A src/main.js")
	readTree(t, b.Root).mustBe(t, messy, "after a dry run")

	outcome := b.rewind(session)
	b.sh("test -z \"$(git --no-optional-locks status -s -uno)\"; test -f mine; test -f theirs; test ! -e new")
	b.rewindFails(session, "no change")
	if next := b.selected(undo.Selection{}); next.Session != "good" {
		t.Errorf("the next to undo is %+v", next)
	}
	b.undo(outcome.Change.ID)
	readTree(t, b.Root).mustBe(t, messy, "after the undo was undone")
	b.lists(b.selected(session).Files, "M README.md, A new/file, D src/main.js")
}

func TestSinceAddsUpTheUndosToo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	early := b.line("echo early >early")
	before := readTree(t, b.Root)
	first := b.line("echo 1 >>README.md")
	b.undo(early.ID)
	b.line("echo 2 >>README.md")
	b.lists(b.selected(undo.Selection{Since: first.Time}).Files, "M README.md, D early")
	b.rewind(undo.Selection{SinceID: first.ID})
	readTree(t, b.Root).mustBe(t, before, "back at that point")
	if next := b.selected(undo.Selection{}); next.ID != early.ID {
		t.Errorf("the next to undo is %+v", next)
	}
}

func TestThePersonsEditBetweenTwoLinesStopsTheUndo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	session := undo.Selection{Session: "s"}
	b.lineOf("s", "echo 1 >>README.md; touch made")
	b.sh("echo mine >>README.md")
	b.lineOf("s", "echo 2 >>README.md")
	b.rewindFails(session, "README.md has other changes too")
	mine := readTree(t, b.Root)
	outcome, err := b.Rewind(session, undo.Options{Force: true}, b.work())
	must(t, err)
	b.sh("test -z \"$(git --no-optional-locks status -s -uno)\"; test ! -e made")
	b.undo(outcome.Change.ID)
	readTree(t, b.Root).mustBe(t, mine, "after the forced undo was undone")
}

func TestAnUndoOfSomePathsLeavesTheRestToUndo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	before := readTree(t, b.Root)
	b.lineOf("s", "echo 1 >>README.md; echo 1 >src/a")
	second := b.lineOf("s", "echo 2 >>README.md; echo 2 >src/a")
	b.lineOf("s", "echo 3 >src/b")
	messy := readTree(t, b.Root)
	b.rewindFails(undo.Selection{Session: "s", Paths: []string{b.Path("src"), b.Path("typo")}}, "no change to typo")

	some := b.rewind(undo.Selection{Session: "s", Paths: []string{b.Path("src")}})
	b.lists(some.Change.Files, "D src/a, D src/b")
	if next := b.selected(undo.Selection{}); next.ID != second.ID {
		t.Errorf("the next to undo is %+v", next)
	}
	redo := b.undo(some.Change.ID)
	readTree(t, b.Root).mustBe(t, messy, "with that undone")
	b.undo(redo.Change.ID)

	b.lists(b.rewind(undo.Selection{Paths: []string{b.Path("README.md")}}).Change.Files, "M README.md")
	b.undo("")
	readTree(t, b.Root).mustBe(t, before, "with the rest undone")
	b.rewindFails(undo.Selection{ID: second.ID}, "already been undone")
}

func TestAPrunedChangeStopsTheUndoOfItsSession(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	kept := b.lineOf("s", "touch made")
	b.rewindFails(undo.Selection{Session: "s", Logged: []string{"gone", kept.ID}}, "no longer has 1 change")
}

func TestAnUndoThatFailsHalfwayPutsEverythingBack(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.line("echo x >README.md; echo x >src/main.js; touch made")
	b.sh("mkdir src/.loopsh-undo-draft") // the name under which undo writes
	b.rewindFails(undo.Selection{}, "nothing was undone: src/main.js")
	b.sh("rmdir src/.loopsh-undo-draft")
	b.undo("")
	b.sh("test -z \"$(git --no-optional-locks status -s -uno)\"; test ! -e made")
}

func TestDiffShowsRenames(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh(`seq 20 >edited; seq 100 120 >rewritten; mkdir d; echo same | tee d/a >d/b; echo q >'old "name"'`)
	b.lineOf("s", `mv edited step; mv d e; mv .env notes.txt; mv old* 'new name'; chmod +x new*`)
	b.lineOf("s", "mv step final; echo 21 >>final; rm rewritten; seq 200 220 >other; echo more >>notes.txt")
	change := b.selected(undo.Selection{Session: "s", Paths: []string{b.Root}})
	var got []string
	for d := range b.Diff(change) {
		got = append(got, fmt.Sprintf("%s %s %s +%d", d.Op.Abbrev(), strings.TrimPrefix(d.From, b.Root), b.Display(d.Path), d.Added))
	}
	want := []string{
		"D  .env +0", "R /d/a e/a +0", "R /d/b e/b +0", "R /edited final +1", `R /old "name" new name +0`,
		"A  notes.txt +2", "A  other +21", "D  rewritten +0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}

	b.sh("mv notes.txt .env; sed -i.bak '$d' .env; rm .env.bak")
	after := readTree(t, b.Root)
	var paths []string
	for _, name := range []string{"d", "e", "edited", "final", `old "name"`, "new name", "other", "rewritten"} {
		paths = append(paths, b.Path(name))
	}
	sel := undo.Selection{Session: "s", Paths: paths}
	b.Write("../patch", strings.Join(slices.Collect(b.Patch(b.selected(sel), undo.PatchStyle{})), ""))
	b.rewind(sel)
	b.Git("apply", "../patch")
	readTree(t, b.Root).mustBe(t, after, "after git apply")
}

func TestBareUndoStopsAtALineThatItCannotTakeBack(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	good := b.line("echo good >feature")
	for range 2 {
		push := b.work()
		push.Line, push.Beyond = "git push", "ran unconfined"
		b.finish(b.begin(push))
	}
	b.rewindFails(undo.Selection{}, "(git push) ran unconfined: loopsh undo "+good.ID+" takes back the change before it")
	for range 2 {
		if b.undoWhatCanBe().Complete() {
			t.Error("passing over a line counts as success")
		}
	}
	if b.undo("").Undone.ID != good.ID {
		t.Error("the line before them was not next")
	}
}

func TestUndoWaitsForALineThatIsStillRunning(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	server := b.begin(b.work())
	good := b.lineOf("s", "echo good >feature")
	work := b.work()
	work.Session, work.Line = "s", "make mess"
	running := b.begin(work)
	b.rewindFails(undo.Selection{}, "(make mess) is still running")
	b.rewindFails(undo.Selection{Session: "s"}, "(make mess) is still running")
	b.finish(running)
	if b.undo("").Undone.ID != good.ID {
		t.Error("a line that began earlier stood in the way")
	}
	b.finish(server)
}

func TestWhatChangedBetweenLinesIsUndoneOnlyOnRequest(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	before := readTree(t, b.Root)
	b.lineOf("s", "touch first")
	b.sh("echo whose >between")
	b.lineOf("s", "touch second")
	outcome := b.rewind(undo.Selection{Session: "s"})
	b.lists(outcome.Change.Files, "D first, D second")
	if len(outcome.Notes) != 1 || !strings.HasSuffix(outcome.Notes[0], ": between") {
		t.Errorf("the notes are %q", outcome.Notes)
	}
	b.rewindFails(undo.Selection{Session: "s"}, "--between-lines")
	b.rewind(undo.Selection{Session: "s", BetweenLines: true})
	readTree(t, b.Root).mustBe(t, before, "with that undone too")
}

func TestALineThatDroppedThePersonsEditStopsTheUndo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.lineOf("s", "echo 1 >>README.md")
	b.sh("echo mine >>README.md")
	last := b.lineOf("s", "git show HEAD:README.md >README.md")
	b.rewindFails(undo.Selection{Session: "s"}, "loopsh undo "+last.ID+" takes back only the last line")
	b.undo(last.ID)
	b.sh("grep -q mine README.md")
}

func TestTheAdviceOnAnotherSessionsChangeWorks(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	before := readTree(t, b.Root)
	b.lineOf("s", "echo 1 >>README.md")
	theirs := b.lineOf("other", "echo 2 >>README.md")
	last := b.lineOf("s", "echo 3 >>README.md")
	b.rewindFails(undo.Selection{Session: "s"}, "first undo "+last.ID+", then "+theirs.ID+";")
	b.undo(last.ID)
	b.undo(theirs.ID)
	b.rewind(undo.Selection{Session: "s"})
	readTree(t, b.Root).mustBe(t, before, "after the advice")
}

func TestManyUnconfinedLinesGetFewNotes(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.lineOf("s", "touch made")
	for range 8 {
		work := b.work()
		work.Session, work.Beyond = "s", "ran unconfined"
		b.finish(b.begin(work))
	}
	if notes := b.rewind(undo.Selection{Session: "s"}).Notes; len(notes) != 4 || notes[3] != "5 more lines ran unconfined" {
		t.Errorf("the notes are %q", notes)
	}
}
