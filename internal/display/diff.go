package display

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Hunks returns the unified diff of two texts from its first "@@" on, or "" if they are equal.
// It takes O(n log n) time. It holds the texts' own bytes, so escape it before printing.
func Hunks(before, after string) string {
	if before == after {
		return ""
	}
	const header = "diff a b\n--- a\n+++ b\n"
	return string(diff.Diff("a", []byte(before), "b", []byte(after))[len(header):])
}

// UnifiedDiff returns Hunks under the "---" and "+++" lines that name the two sides, or "" if the texts are equal.
func UnifiedDiff(beforeName, afterName, before, after string) string {
	if before == after {
		return ""
	}
	return "--- " + beforeName + "\n+++ " + afterName + "\n" + Hunks(before, after)
}

// A LineEdit replaces the bytes from Start to End, which are whole lines, with New.
type LineEdit struct {
	Start, End int
	New        string
}

// LineEdits returns the edits that turn before into after, in order.
func LineEdits(before, after string) []LineEdit {
	oldStarts, newStarts := lineStarts(before), lineStarts(after)
	var edits []LineEdit
	var oldLine, newLine int // the indexes of the next line on each side
	var editStart int        // where in after the last edit's text starts
	for line := range strings.Lines(Hunks(before, after)) {
		switch line[0] {
		case '@':
			var first int
			_, _ = fmt.Sscanf(line, "@@ -%d", &first) // it counts from 1, but is 0 for an empty text
			skipped := max(first-1, 0) - oldLine
			oldLine += skipped
			newLine += skipped
		case ' ':
			oldLine++
			newLine++
		case '-', '+':
			if len(edits) == 0 || edits[len(edits)-1].End != oldStarts[oldLine] {
				edits = append(edits, LineEdit{Start: oldStarts[oldLine]})
				editStart = newStarts[newLine]
			}
			if line[0] == '-' {
				oldLine++
			} else {
				newLine++
			}
			edit := &edits[len(edits)-1]
			edit.End = oldStarts[oldLine]
			edit.New = after[editStart:newStarts[newLine]]
		}
	}
	return edits
}

// lineStarts returns the offset of each line, and then that of the end of text.
func lineStarts(text string) []int {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}
