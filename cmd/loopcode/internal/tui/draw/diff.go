package draw

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
	// gitHeader matches one that says no more than the names after it.
	gitHeader = regexp.MustCompile(`(?m)^diff --git .*\n(?:(?:new|deleted) file mode 100644\n)?(--- )`)
)

// A side is one file of a diff: the number of its next line, and how many the hunk still has.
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
	s.line, s.left = s.line+1, s.left-1
	return s.line - 1
}

// Diff draws a unified diff with the numbers of its lines. It counts its way
// through each hunk, so that no line of a file can pass for a heading.
func Diff(diff string, width int) (rows []string) {
	var before, after side
	oldName, digits, hunks := "", 0, 0
	for line := range strings.SplitSeq(gitHeader.ReplaceAllString(strings.TrimSuffix(diff, "\n"), "$1"), "\n") {
		sign, content := line[:min(1, len(line))], line[min(1, len(line)):]
		numbered := func(number int) []string {
			style := Plain
			switch sign {
			case "+":
				style = Green
			case "-":
				style = Red
			}
			return Hang(Dim.Render(fmt.Sprintf("%*d ", digits, number))+style.Render(sign+" "), Exact(style, content, width-digits-3))
		}
		switch header := hunkHeader.FindStringSubmatch(line); {
		case sign == "+" && after.left > 0:
			rows = append(rows, numbered(after.next())...)
		case sign == "-" && before.left > 0:
			rows = append(rows, numbered(before.next())...)
		case sign == " " && after.left > 0:
			before.next()
			rows = append(rows, numbered(after.next())...)
		case header != nil:
			before, after = newSide(header[1], header[2]), newSide(header[3], header[4])
			digits = max(3, len(strconv.Itoa(max(before.line+before.left, after.line+after.left))))
			if hunks++; hunks > 1 {
				rows = append(rows, Dim.Render(fmt.Sprintf("%*s", digits, "…")))
			}
		case strings.HasPrefix(line, "--- "):
			oldName = strings.TrimSuffix(line[4:], "\t")
		case strings.HasPrefix(line, "+++ "):
			rows, hunks = append(rows, Exact(Bold, fileHeading(oldName, strings.TrimSuffix(line[4:], "\t")), width)...), 0
		case line != "":
			rows = append(rows, Exact(Dim, line, width)...)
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
