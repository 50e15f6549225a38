package undo_test

import (
	"strings"
	"testing"
	"time"

	"loopsh/sandbox/undo"
	"loopsh/sandbox/undo/internal/snap"
)

const (
	install = "mkdir -p node_modules/a; echo {} >node_modules/.package-lock.json; echo a >node_modules/a/i.js"
	build   = "mkdir -p out; echo $$ >out/bundle.js"
)

// newBuiltApp returns a workspace in which lines have given the folder app dependencies and build output.
func newBuiltApp(t *testing.T) *fixture {
	b := newFixture(t)
	b.sh("mkdir app; echo source >app/index.js; printf 'out\\nnode_modules\\n' >.gitignore")
	b.lineOf("earlier", "cd app; "+install+"; "+build)
	time.Sleep(2 * snap.ClockLag) // or the next line could pass for the one that made these files
	return b
}

func TestASessionThatWorksInAMovedFolderIsUndoneExactly(t *testing.T) {
	t.Parallel()
	b := newBuiltApp(t)
	before := readTree(t, b.Root)
	b.lineOf("s", "mv app step")
	b.lineOf("s", "cd step; "+build)
	b.lineOf("s", "mv step web")
	b.lineOf("s", "cd web; echo more >>index.js; echo more >>out/bundle.js")
	after := readTree(t, b.Root)
	outcome := b.rewind(undo.Selection{Session: "s"})
	readTree(t, b.Root).mustBe(t, before, "after the undo")
	if len(outcome.Notes) > 0 {
		t.Errorf("the notes are %q", outcome.Notes)
	}
	redo := b.undo(outcome.Change.ID)
	readTree(t, b.Root).mustBe(t, after, "after that was undone")
	b.rewind(undo.Selection{SinceID: redo.Change.ID})
	readTree(t, b.Root).mustBe(t, before, "after that was undone too")
}

func TestMovedDependenciesAndOutputNeverStopAnUndo(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string][]string{
		"installed again":    {"rm -r web/node_modules web/out", "cd web; " + install + "; " + build},
		"replaced at once":   {"cd web; mv node_modules old; " + install + "; rm -r old"},
		"removed":            {"rm -r web"},
		"old path used anew": {"mkdir app; cd app; " + install + "; " + build},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBuiltApp(t)
			b.lineOf("s", "mv app web")
			for _, line := range lines {
				b.lineOf("s", line)
			}
			b.rewind(undo.Selection{Session: "s"})
			b.sh("grep -q source app/index.js; test ! -e web/index.js")
		})
	}
}

func TestWhatWasSavedInAMovedFolderGoesBackToItsOldPath(t *testing.T) {
	t.Parallel()
	b := newBuiltApp(t)
	b.lineOf("s", "mv app web")
	b.sh("echo mine >web/out/results.csv")
	b.lineOf("s", "rm -r web")
	b.rewind(undo.Selection{Session: "s"})
	b.sh("grep -q mine app/out/results.csv; test ! -e web")
}

func TestUndoSaysThatRemovedDependenciesStayGone(t *testing.T) {
	t.Parallel()
	b := newBuiltApp(t)
	b.line("rm -r app")
	if notes := b.undo("").Notes; len(notes) != 1 || !strings.Contains(notes[0], "removed dependencies") {
		t.Errorf("the notes are %q", notes)
	}
}
