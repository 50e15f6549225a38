package undo

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopsh/internal/display"
	"loopsh/internal/paths"
)

// A PatchStyle says how a patch is written. The zero value gives plain text that patch(1) and git apply accept.
type PatchStyle struct {
	display.Palette
	// Terminal also escapes invisible characters and stray bytes, after which the patch may not apply.
	Terminal bool
}

// Patch yields a change as a patch in git's format: first its Remarks, then the text for each file.
// Lines that start with "# " say what the format cannot show. patch(1) skips them.
func (s *Store) Patch(change Change, style PatchStyle) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, remark := range s.Remarks(change) {
			if !yield(style.Note(remark)) {
				return
			}
		}
		for _, st := range s.withRenames(visibleSteps(change.steps)) {
			for _, part := range st.splitTypeChange() {
				if !yield(style.file(s.fileDiff(part), s.places)) {
					return
				}
			}
		}
	}
}

// splitTypeChange returns a step that turns a file into a symlink or a folder, or the reverse, as a
// deletion and an addition. That is how git's format has it. Any other step is returned as it is.
func (st step) splitTypeChange() []step {
	if !st.Before.Exists() || !st.After.Exists() || st.Before.Kind() == st.After.Kind() {
		return []step{st}
	}
	return []step{{Path: st.Path, Before: st.Before}, {Path: st.Path, After: st.After, KeepReason: st.KeepReason}}
}

// Note returns text as a comment line of a patch.
func (p PatchStyle) Note(text string) string { return p.Yellow("# "+display.Printable(text)) + "\n" }

func (p PatchStyle) file(d FileDiff, places paths.Places) string {
	var out strings.Builder
	name := d.Name(places)
	switch {
	case d.From != "" && d.Folder:
		out.WriteString(p.Note(name + ": moved from " + places.Display(d.From)))
	case d.From != "" && d.Hunks == "" && d.Note != "":
		out.WriteString(p.Note(fmt.Sprintf("%s: moved from %s, changed, and %s", name, places.Display(d.From), d.Note)))
	case d.Hunks == "" && d.Note != "":
		out.WriteString(p.Note(fmt.Sprintf("%s: %s, and %s", name, d.Op, d.Note)))
	case d.Hunks == "" && d.Folder:
		out.WriteString(p.Note(fmt.Sprintf("%s: %s", name, d.Op)))
	default:
		for _, line := range patchHeader(d, places) {
			out.WriteString(p.Bold(line) + "\n")
		}
	}
	for line := range strings.Lines(d.Hunks) {
		out.WriteString(p.hunkLine(strings.TrimSuffix(line, "\n")) + "\n")
	}
	if d.Lost != "" {
		out.WriteString(p.Note("undo cannot restore " + name + ": it " + d.Lost))
	}
	return out.String()
}

// patchHeader returns the lines that come before a file's hunks.
func patchHeader(d FileDiff, places paths.Places) []string {
	oldName := strings.TrimPrefix(places.Display(cmp.Or(d.From, d.Path)), "/")
	newName := strings.TrimPrefix(places.Display(d.Path), "/")
	from, to := quoteName("a/"+oldName), quoteName("b/"+newName)
	lines := []string{"diff --git " + from + " " + to}
	switch {
	case d.OldMode == 0:
		lines = append(lines, fmt.Sprintf("new file mode %06o", d.NewMode))
		from = os.DevNull
	case d.NewMode == 0:
		lines = append(lines, fmt.Sprintf("deleted file mode %06o", d.OldMode))
		to = os.DevNull
	case d.OldMode != d.NewMode:
		lines = append(lines, fmt.Sprintf("old mode %06o", d.OldMode), fmt.Sprintf("new mode %06o", d.NewMode))
	}
	if d.From != "" {
		lines = append(lines, "rename from "+quoteName(oldName), "rename to "+quoteName(newName))
	}
	if d.Hunks == "" {
		return lines
	}
	end := ""
	if strings.Contains(oldName+newName, " ") {
		end = "\t" // or the name would end at the space
	}
	return append(lines, "--- "+from+end, "+++ "+to+end)
}

// quoteName quotes a file's name where git would.
func quoteName(name string) string {
	if display.Printable(name) != name || strings.ContainsAny(name, `"\`) {
		return strconv.Quote(name)
	}
	return name
}

func (p PatchStyle) hunkLine(line string) string {
	text := p.escape(line)
	switch line[0] {
	case '+':
		return p.Green(text)
	case '-':
		return p.Red(text)
	case '@', '\\':
		return p.Dim(text)
	}
	return text
}

// escape returns a line with nothing in it that a terminal acts on. Outside a terminal
// it escapes only control characters, and keeps a final CR, so that the patch applies.
func (p PatchStyle) escape(line string) string {
	var out strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		plainASCII := r == '\t' || (r < utf8.RuneSelf && !unicode.IsControl(r))
		neededToApply := !unicode.IsControl(r) || line == "\r"
		if plainASCII || (neededToApply && !p.Terminal) {
			out.WriteString(line[:size])
		} else {
			out.WriteString(display.Printable(line[:size]))
		}
		line = line[size:]
	}
	return out.String()
}
