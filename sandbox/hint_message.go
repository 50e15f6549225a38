package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

// A message is a line of output that may report an error.
type message struct {
	text, lower string
	// nearby are the lines around it, where a stack trace or a chain of causes has the details.
	nearby []string
}

const (
	// maxMessages and maxMessageSize bound the cost of a line that prints many errors, or minified code.
	maxMessages    = 100
	maxMessageSize = 2000
	nearbyLines    = 6
)

// findMessages collects the errors in output, less those that the line merely copied from somewhere.
func (e *evidence) findMessages(output string, started time.Time) {
	reach := e.line.Reach
	if reach.ReadOnly {
		// Such a line mostly prints files, and runs only programs that are known to put their name to an error.
		var errors strings.Builder
		for text := range strings.Lines(output) {
			if spokenBy(reach.Programs, text) {
				errors.WriteString(text)
			}
		}
		output = errors.String()
	}
	if strings.TrimSpace(output) == "" {
		return
	}
	signs := newSignIndex(append(allSigns(), e.withheld...))
	found := linesWith(output, signs, func(text string) bool {
		if byChromium(text) {
			return false
		}
		// A line that checks for a variable has its own words for the lack of it.
		return !strings.Contains(e.command, text) || overlap(e.withheld, identifiers(text))
	})
	e.messages = dropQuoted(found, signs, e.mayQuote(found), started)
}

// byChromium reports whether text is one of the complaints that Chromium and Electron
// make at every start, about D-Bus, the GPU and more. They do without those.
func byChromium(text string) bool {
	return strings.Contains(text, ".cc") && (strings.Contains(text, ":ERROR:") || strings.Contains(text, ":WARNING:"))
}

// mayQuote returns the files that the line names, and those that a search has put in front of the messages.
func (e *evidence) mayQuote(messages []message) []string {
	files := slices.Clone(e.line.Reach.Reads)
	for _, m := range messages {
		name, rest, found := strings.Cut(m.text, ":")
		if !found || strings.HasPrefix(rest, " ") {
			continue
		}
		path := paths.Resolve(e.absolute(name))
		if e.line.Places.InWorkspace(path) && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	return slices.DeleteFunc(files, e.line.Hides)
}

// linesWith returns the lines of output that have one of the signs and are wanted, the last first.
func linesWith(output string, signs *signIndex, wanted func(text string) bool) (found []message) {
	lines, seen := strings.Split(output, "\n"), map[string]bool{}
	for i, text := range slices.Backward(lines) {
		if len(text) > maxMessageSize || len(found) == maxMessages || !signs.occursIn(text) || seen[text] {
			continue
		}
		seen[text] = true
		text = strings.TrimSpace(withoutColours(text))
		if wanted(text) {
			nearby := lines[max(0, i-nearbyLines):min(len(lines), i+nearbyLines+1)]
			found = append(found, message{text, strings.ToLower(text), nearby})
		}
	}
	return found
}

// A signIndex finds any of many signs in one pass, whatever their case. It is run on the output of every line.
type signIndex struct {
	signs []string
	// first has, for the hash of three bytes, the latest sign that starts so. next has the one before each.
	// Both count from 1.
	first [1 << 12]uint16
	next  []uint16
}

const shortestSign = 3

func signHash(text string) uint {
	const lowerCase = 0x20
	return (uint(text[0]|lowerCase)*961 + uint(text[1]|lowerCase)*31 + uint(text[2]|lowerCase)) % (1 << 12)
}

func newSignIndex(signs []string) *signIndex {
	index := &signIndex{}
	for _, sign := range signs {
		if len(sign) >= shortestSign {
			index.signs, index.next = append(index.signs, sign), append(index.next, index.first[signHash(sign)])
			index.first[signHash(sign)] = uint16(len(index.signs))
		}
	}
	return index
}

func (index *signIndex) occursIn(text string) bool {
	for ; len(text) >= shortestSign; text = text[1:] {
		for i := index.first[signHash(text)]; i != 0; i = index.next[i-1] {
			sign := index.signs[i-1]
			if len(text) >= len(sign) && strings.EqualFold(text[:len(sign)], sign) {
				return true
			}
		}
	}
	return false
}

var colourCode = lazy.Regexp("\x1b\\[[0-9;]*[a-zA-Z]")

func withoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colourCode().ReplaceAllString(text, "")
}

func (m message) has(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(m.lower, part) })
}

// inContext returns m with the lines around it, as one message.
func (m message) inContext() message {
	text := withoutColours(strings.Join(m.nearby, " "))
	return message{text: text, lower: strings.ToLower(text)}
}

func (m message) words() []string {
	return strings.FieldsFunc(m.text, func(r rune) bool { return strings.ContainsRune(" \t:;,=()[]{}<>'\"`‘’“”", r) })
}

// names returns what may be the names of files in m, the likeliest first.
func (m message) names() (names []string) {
	quotes := strings.NewReplacer("n't", "nt", `"`, "'", "‘", "'", "’", "'", "`", "'", "“", "'", "”", "'")
	for i, part := range strings.Split(quotes.Replace(m.text), "'") {
		if i%2 == 1 && part != "" {
			names = append(names, part)
		}
	}
	// In "./build.sh: line 2: my notes/a: Permission denied", the first part is only who is speaking.
	parts := strings.Split(m.text, ": ")
	if len(parts) > 2 && !strings.Contains(parts[0], " ") {
		parts = parts[1:]
	}
	for _, part := range slices.Backward(parts) {
		if strings.HasPrefix(part, "/") {
			names = append(names, part)
		}
		for _, word := range slices.Backward(message{text: part}.words()) {
			names = append(names, strings.TrimRight(word, ".?!"))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		inURL := strings.HasPrefix(name, "//") && !strings.HasPrefix(name, "///")
		return name == "" || inURL
	})
}

// files returns the names in m as absolute paths, whose symlinks are not resolved.
func (e *evidence) files(m message) (files []string) {
	for _, name := range m.names() {
		files = append(files, e.absolute(name))
	}
	return files
}

func (e *evidence) absolute(name string) string { return e.line.Places.Absolute(e.line.Dir, name) }

// spokenBy reports whether text begins as the errors of one of the programs, or of bash, do.
func spokenBy(programs []string, text string) bool {
	speaker, _, found := strings.Cut(text, ": ")
	byGit := slices.Contains(programs, "git") && slices.Contains([]string{"fatal", "error", "warning"}, speaker)
	if filepath.IsAbs(speaker) && !strings.Contains(speaker, ":") {
		speaker = filepath.Base(speaker)
	}
	return found && (byGit || speaker == "bash" || slices.Contains(programs, speaker))
}

// dropQuoted removes the messages that were in one of the files before a time, as in an old log.
func dropQuoted(messages []message, signs *signIndex, files []string, before time.Time) []message {
	const maxFiles = 20
	for _, path := range files[:min(len(files), maxFiles)] {
		if len(messages) == 0 {
			break
		}
		for line := range strings.Lines(endOfOldFile(path, before)) {
			if signs.occursIn(line) {
				line = strings.TrimSpace(withoutColours(line))
				// grep and cat -n put something in front.
				messages = slices.DeleteFunc(messages, func(m message) bool { return strings.HasSuffix(m.text, line) })
			}
		}
	}
	return messages
}

// endOfOldFile returns the end of a regular file that has not changed since a time, or else nothing.
func endOfOldFile(path string, before time.Time) string {
	const size = 1 << 20
	// A file's time lags behind the clock by up to a tick.
	before = before.Add(-10 * time.Millisecond)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.ModTime().After(before) {
		return ""
	}
	return readPart(path, max(0, info.Size()-size), size)
}

// readPart returns what it can of a part of a file. It does not wait if a line has made that a named pipe.
func readPart(path string, offset, size int64) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, offset, size))
	return string(text)
}
