// Package draw turns text that anyone may have written into rows for a terminal.
// A row is one line of the screen. It holds printable characters and our own
// colours, and nothing else.
package draw

import (
	"regexp"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"loopsh/internal/display"
)

const (
	tab = "    "
	// minWidth is the narrowest that text is wrapped to, however little of the width is left.
	minWidth = 8
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;:]*m")

// Escape spells out every character that is not printable. Newlines stay, and tabs become spaces.
func Escape(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", tab), "\n")
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Sanitize is Escape for text that has been drawn already: it lets colours through. Everything
// that goes to the terminal passes it, in case a library or a bug of ours has let more in.
func Sanitize(drawn string) string {
	var out strings.Builder
	done := 0
	for _, at := range colourCode.FindAllStringIndex(drawn, -1) {
		out.WriteString(Escape(drawn[done:at[0]]) + drawn[at[0]:at[1]])
		done = at[1]
	}
	return out.String() + Escape(drawn[done:])
}

// Wrap escapes text, and wraps it between words.
func Wrap(style lipgloss.Style, text string, width int) []string {
	return Fold(Paint(style, ansi.Wrap(Escape(text), max(width, minWidth), "")), width)
}

// HardWrap escapes text, and wraps it at the edge, so that each space is kept.
func HardWrap(style lipgloss.Style, text string, width int) []string {
	return Fold(Paint(style, Escape(text)), width)
}

// Paint styles each line by itself, so that none is padded to the longest.
func Paint(style lipgloss.Style, escaped string) string {
	lines := strings.Split(escaped, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = style.Render(line)
		}
	}
	return strings.Join(lines, "\n")
}

// Fold breaks drawn text into rows that each carry their own colours. Terminals disagree
// on the width of some characters, so a row is made to fit by both ways of measuring.
func Fold(drawn string, width int) []string {
	width = max(width, minWidth)
	rows := strings.Split(ansi.HardwrapWc(ansi.Hardwrap(drawn, width, true), width, true), "\n")
	open := ""
	for i, row := range rows {
		rows[i] = open + row
		for _, code := range colourCode.FindAllString(row, -1) {
			open += code
			if code == ansi.ResetStyle || code == "\x1b[0m" {
				open = ""
			}
		}
		if open != "" {
			rows[i] += ansi.ResetStyle
		}
	}
	return rows
}

// Clip cuts a drawn row to a width.
func Clip(row string, width int) string { return ansi.Truncate(row, max(width, 1), "…") }

// Hang makes a hanging indent: it puts mark before the first row, and as much space before the others.
func Hang(mark string, rows []string) []string {
	hung := Indent(strings.Repeat(" ", ansi.StringWidth(mark)), rows)
	if len(rows) > 0 {
		hung[0] = mark + rows[0]
	}
	return hung
}

// Indent puts a margin before each row.
func Indent(margin string, rows []string) []string {
	indented := make([]string, len(rows))
	for i, row := range rows {
		indented[i] = margin + row
	}
	return indented
}

// Trim takes the spaces off the end of a drawn row. They would be copied with
// it, and would wrap when the window is narrowed.
func Trim(row string) string {
	plain := ansi.Strip(row)
	if kept := strings.TrimRight(plain, " "); kept == "" {
		return ""
	} else if kept != plain {
		return ansi.Truncate(row, ansi.StringWidth(kept), "")
	}
	return row
}

// Last returns the last n rows.
func Last(rows []string, n int) []string { return rows[max(0, len(rows)-max(n, 0)):] }

// OutputLines returns the lines that a command printed, without their colours.
// Of a line that was overwritten, as a progress bar is, it keeps the last state.
func OutputLines(text string) []string {
	text = strings.Trim(colourCode.ReplaceAllString(text, ""), "\r\n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return lines
}
