package display_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loopsh/internal/display"
)

func TestUnifiedDiff(t *testing.T) {
	want := "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n\\ No newline at end of file\n"
	if got := display.UnifiedDiff("a/f", "b/f", "one\ntwo\n", "one\n2"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := display.UnifiedDiff("a/f", "b/f", "same", "same"); got != "" {
		t.Errorf("equal texts have the diff %q", got)
	}
}

func TestScatteredChangesStaySmall(t *testing.T) {
	var before, after strings.Builder
	for i := range 10000 {
		line := strconv.Itoa(i) + "\n"
		before.WriteString(line)
		if i%20 == 0 {
			line = "changed\n"
		}
		after.WriteString(line)
	}
	if removed := strings.Count(display.Hunks(before.String(), after.String()), "\n-"); removed != 500 {
		t.Errorf("500 lines changed, and the diff removes %d", removed)
	}
}

func TestLineEditsTurnOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	starts := []string{"", "-", "+", "@@ -", `\`}
	line := func() string { return starts[random.IntN(len(starts))] + strconv.Itoa(random.IntN(9)) }
	for range 5000 {
		var lines []string
		for range random.IntN(40) {
			lines = append(lines, line())
		}
		before := strings.Join(lines, "\n") + "\n"[:random.IntN(2)]
		for range random.IntN(4) {
			at := random.IntN(len(lines) + 1)
			end := min(at+random.IntN(3), len(lines))
			lines = slices.Replace(lines, at, end, []string{line(), line()}[:random.IntN(3)]...)
		}
		after := strings.Join(lines, "\n") + "\n"[:random.IntN(2)]
		got := before
		for _, edit := range slices.Backward(display.LineEdits(before, after)) {
			got = got[:edit.Start] + edit.New + got[edit.End:]
		}
		if got != after {
			t.Fatalf("the edits from %q to %q give %q", before, after, got)
		}
	}
}
