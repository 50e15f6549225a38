// Package draw turns text that anyone may have written into rows for a terminal.
// A row is one line of the screen. It holds printable characters and our own
// colours, and nothing else.
package draw

import (
	"regexp"
	"strings"

	"loopsh/internal/display"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	tab = "    "
	// narrowest keeps wrapping sane, whatever is left of the width.
	narrowest = 8
)

var colour = regexp.MustCompile("\x1b\\[[0-9;:]*m")

// Escape returns text with all that is not printable spelled out, apart from newlines and tabs.
func Escape(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", tab), "\n")
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Guard is Escape for what has been drawn already: it lets colours through. All
// that goes to the terminal passes it, in case a library or a slip has let more in.
func Guard(drawn string) string {
	var out strings.Builder
	done := 0
	for _, at := range colour.FindAllStringIndex(drawn, -1) {
		out.WriteString(Escape(drawn[done:at[0]]) + drawn[at[0]:at[1]])
		done = at[1]
	}
	return out.String() + Escape(drawn[done:])
}

// Prose escapes text, and wraps it between words.
func Prose(style lipgloss.Style, text string, width int) []string {
	return Fold(Paint(style, ansi.Wrap(Escape(text), max(width, narrowest), "")), width)
}

// Exact escapes text, and wraps it at the edge, so that each space is kept.
func Exact(style lipgloss.Style, text string, width int) []string {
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

// Fold breaks drawn text into rows that each carry their own colours. Terminals
// measure some characters in one of two ways, and a row fits by both.
func Fold(drawn string, width int) []string {
	width = max(width, narrowest)
	rows := strings.Split(ansi.HardwrapWc(ansi.Hardwrap(drawn, width, true), width, true), "\n")
	open := ""
	for i, row := range rows {
		rows[i] = open + row
		for _, code := range colour.FindAllString(row, -1) {
			if open += code; code == ansi.ResetStyle || code == "\x1b[0m" {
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

// Hang puts a mark before the first row, and as much space before the others.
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

// Output returns the lines of what a command printed. Its colours are dropped, and
// of a line that it wrote over, as a progress bar does, the last state is kept.
func Output(text string) []string {
	text = strings.Trim(colour.ReplaceAllString(text, ""), "\r\n")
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
