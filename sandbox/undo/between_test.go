package undo_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/sandbox/undo"
)

// ownedLine runs a script as a line of a session that this process owns.
func (b *fixture) ownedLine(session string, script string) undo.Change {
	b.t.Helper()
	work := b.work()
	work.Session, work.Owner, work.UnseenEdits = session, os.Getpid(), strings.HasPrefix(session, "unseen")
	point := b.begin(work)
	b.sh(script)
	return b.finish(point)
}

// hasBetweenLines checks the changes between lines, oldest first, against a text such as "s own: a b; t: c".
func (b *fixture) hasBetweenLines(want string) {
	b.t.Helper()
	changes, err := b.Changes()
	must(b.t, err)
	var got []string
	for _, change := range slices.Backward(changes) {
		text := change.Session + map[bool]string{true: " own:", false: ":"}[change.Own]
		for _, f := range change.Files {
			text += " " + b.Display(f.Path)
		}
		if change.Between {
			got = append(got, text)
		}
	}
	if text := strings.Join(got, "; "); text != want {
		b.t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestRecordsWhatNothingElseExplains(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh("touch early")
	first := b.ownedLine("s", "echo 1 >undone")
	b.sh("touch mine")
	b.ownedLine("t", "touch theirs")
	b.undo(first.ID)
	for i := range 20 { // more records than the store's state names
		edit := b.work(fmt.Sprint("edited", i))
		edit.OnlyNamed = true
		point := b.begin(edit)
		b.Write(fmt.Sprint("edited", i), "new")
		b.finish(point)
	}
	b.sh("rm README.md")
	b.hasBetweenLines("s: mine")
	b.ownedLine("s", "true")
	b.hasBetweenLines("s: mine; s: README.md")
}

func TestUnseenEditsAreTheSessionsUntilItEnds(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.line("true")
	b.sh("touch before")
	b.ownedLine("unseen", "true")
	b.sh("touch one")
	b.hasBetweenLines("unseen own: one")
	b.sh("touch two")
	must(t, b.EndSession("unseen", os.Getpid()))
	b.sh("touch after")
	b.hasBetweenLines("unseen own: one; unseen own: two")
}

func TestAKilledLineKeepsItsSessionAndWhatItMayHaveDone(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	work := b.work()
	work.Session, work.Beyond = "s", "ran unconfined"
	undo.Abandon(b.begin(work))
	change, err := b.Change(work.ID)
	if err != nil || change.Session != "s" || change.Beyond != work.Beyond {
		t.Errorf("%+v, %v", change, err)
	}
}
