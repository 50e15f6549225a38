package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
)

// A patch prints diffs as git does, with what git cannot say in notes that patch(1) passes over.
type patch struct {
	io.Writer
	display.Palette
	places   paths.Places
	terminal bool
}

func (p patch) note(text string) { fmt.Fprintln(p, p.Yellow("# "+display.Printable(text))) }

func (p patch) stat(d undo.FileDiff) {
	detail := p.Green(fmt.Sprintf("+%d", d.Added)) + " " + p.Red(fmt.Sprintf("-%d", d.Removed))
	switch {
	case d.From != "":
		detail = p.Dim("from " + display.Printable(p.places.Display(d.From)))
	case d.Lost != "":
		detail = p.Yellow(display.Printable(d.Lost) + ", so undo cannot restore it")
	case d.Note != "":
		detail = p.Dim(display.Printable(d.Note))
	case d.Hunks == "" && d.Folder && d.Op != undo.Modified:
		detail = p.Dim("folder")
	case d.Hunks == "" && d.Op == undo.Modified:
		detail = p.Dim(fmt.Sprintf("mode %06o to %06o", d.OldMode, d.NewMode))
	}
	fmt.Fprintf(p, "%s %s | %s\n", d.Op.Letter(), display.Printable(d.Name(p.places)), detail)
}

func (p patch) file(d undo.FileDiff) {
	name := d.Name(p.places)
	switch {
	case d.From != "":
		p.note(name + ": moved from " + p.places.Display(d.From))
	case d.Hunks == "" && (d.Note != "" || d.Folder):
		p.note(strings.TrimSuffix(fmt.Sprintf("%s: %s, and %s", name, d.Op, d.Note), ", and "))
	default:
		p.header(d, name)
	}
	for line := range strings.Lines(d.Hunks) {
		text := p.escaped(strings.TrimSuffix(line, "\n"))
		switch line[0] {
		case '+':
			text = p.Green(text)
		case '-':
			text = p.Red(text)
		case '@', '\\':
			text = p.Dim(text)
		}
		fmt.Fprintln(p, text)
	}
	if d.Lost != "" {
		p.note("undo cannot restore " + name + ": it " + d.Lost)
	}
}

func (p patch) header(d undo.FileDiff, name string) {
	side := func(prefix string) string {
		if name = strings.TrimPrefix(name, "/"); display.Printable(name) != name || strings.ContainsAny(name, `"\`) {
			return strconv.Quote(prefix + name)
		}
		return prefix + name
	}
	from, to := side("a/"), side("b/")
	lines := []string{"diff --git " + from + " " + to}
	switch {
	case d.OldMode == 0 || d.OldMode&unix.S_IFMT == unix.S_IFDIR:
		lines, from = append(lines, fmt.Sprintf("new file mode %06o", d.NewMode)), os.DevNull
	case d.NewMode == 0 || d.Folder:
		lines, to = append(lines, fmt.Sprintf("deleted file mode %06o", d.OldMode)), os.DevNull
	case d.OldMode != d.NewMode:
		lines = append(lines, fmt.Sprintf("old mode %06o", d.OldMode), fmt.Sprintf("new mode %06o", d.NewMode))
	}
	if end := ""; d.Hunks != "" {
		if strings.Contains(name, " ") {
			end = "\t" // or the name would end at the space
		}
		lines = append(lines, "--- "+from+end, "+++ "+to+end)
	}
	for _, line := range lines {
		fmt.Fprintln(p, p.Bold(line))
	}
}

// escaped returns a file's line with nothing in it that a terminal acts on. In a
// pipe only control characters change, other than a final CR, so that the patch applies.
func (p patch) escaped(line string) string {
	var out strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if r == '\t' || (r < utf8.RuneSelf && !unicode.IsControl(r)) || (!p.terminal && (!unicode.IsControl(r) || line == "\r")) {
			out.WriteString(line[:size])
		} else {
			out.WriteString(display.Printable(line[:size]))
		}
		line = line[size:]
	}
	return out.String()
}
