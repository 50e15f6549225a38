package draw

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
)

var (
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
	// gitHeader matches a header of git's that adds nothing to the file names that follow it.
	gitHeader = regexp.MustCompile(`(?m)^diff --git .*\n(?:(?:new|deleted) file mode 100644\n)?(--- )`)
)

// A side is the old or the new file in a hunk: the number of its next line, and how many lines are left.
type side struct{ line, left int }

func newSide(line, count string) side {
	s := side{left: 1}
	s.line, _ = strconv.Atoi(line) // hunkHeader has matched
	if count != "" {
		s.left, _ = strconv.Atoi(count)
	}
	return s
}

func (s *side) next() int {
	s.line++
	s.left--
	return s.line - 1
}

// Diff draws a unified diff with line numbers. It counts the lines of each hunk,
// so that no line of a file can be mistaken for a header.
func Diff(diff string, width int) (rows []string) {
	var before, after side
	var oldName string
	var digits, hunks int
	addLine := func(style lipgloss.Style, number int, line string) {
		margin := Dim.Render(fmt.Sprintf("%*d ", digits, number)) + style.Render(line[:1]+" ")
		rows = append(rows, Hang(margin, HardWrap(style, line[1:], width-digits-3))...)
	}
	for line := range strings.SplitSeq(gitHeader.ReplaceAllString(diff, "$1"), "\n") {
		switch header := hunkHeader.FindStringSubmatch(line); {
		case line == "":
		case line[0] == '+' && after.left > 0:
			addLine(Green, after.next(), line)
		case line[0] == '-' && before.left > 0:
			addLine(Red, before.next(), line)
		case line[0] == ' ' && after.left > 0:
			before.next()
			addLine(Plain, after.next(), line)
		case header != nil:
			before, after = newSide(header[1], header[2]), newSide(header[3], header[4])
			digits = max(3, len(strconv.Itoa(max(before.line+before.left, after.line+after.left))))
			if hunks > 0 {
				rows = append(rows, Dim.Render(fmt.Sprintf("%*s", digits, "…")))
			}
			hunks++
		case strings.HasPrefix(line, "--- "):
			oldName = strings.TrimSuffix(line[4:], "\t")
		case strings.HasPrefix(line, "+++ "):
			newName := strings.TrimSuffix(line[4:], "\t")
			rows = append(rows, HardWrap(Bold, fileHeading(oldName, newName), width)...)
			hunks = 0
		default:
			rows = append(rows, HardWrap(Dim, line, width)...)
		}
	}
	return rows
}

func fileHeading(before, after string) string {
	const none = "/dev/null"
	before, after = strings.TrimPrefix(before, "a/"), strings.TrimPrefix(after, "b/")
	switch {
	case before == none:
		return after + " (new)"
	case after == none:
		return before + " (deleted)"
	case before != after:
		return before + " → " + after
	}
	return after
}
