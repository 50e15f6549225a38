package gitview

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

var logEntry = lazy.Regexp(`^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\n]*\n$`)

// entryKey leaves out of a reflog's entry the ref's earlier value, which git rewrites when it drops an entry.
func entryKey(line string) string {
	_, key, _ := strings.Cut(line, " ")
	return key
}

func latestIn(log *file) (latest string) {
	for line := range strings.Lines(log.text()) {
		latest, _, _ = strings.Cut(entryKey(line), " ")
	}
	return latest
}

func (m *merge) mergeLog(name string) error {
	for _, line := range addedLines(m.base[name], m.next[name]) {
		entry := logEntry().FindStringSubmatch(line)
		if entry == nil {
			return refuse("%s is malformed", m.view.display(name))
		}
		m.need("", entry[1])
		m.need("", entry[2])
	}
	log := mergeLines(m.base[name], m.next[name], m.real[name], entryKey)
	if log.isRegular() {
		// An entry ends in free text, and .git/logs can pass for a git folder. So no log may serve as a hook.
		log = &file{Mode: log.Mode &^ 0o111, Data: log.Data, Time: log.Time}
	}
	m.edits[name] = log
	return nil
}

// addedLines returns the lines of next that base lacks.
func addedLines(base, next *file) []string {
	had := setOf(base, wholeLine)
	return slices.DeleteFunc(slices.Collect(strings.Lines(next.text())), func(line string) bool { return had[line] })
}

func wholeLine(line string) string { return line }

func setOf(f *file, key func(line string) string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(f.text()) {
		set[key(line)] = true
	}
	return set
}

// mergeLines returns current less the lines that next has removed from base, and then with those that it has added.
func mergeLines(base, next, current *file, key func(line string) string) *file {
	if same(base, current) || same(next, current) {
		return next
	}
	inBase, inNext, inReal := setOf(base, key), setOf(next, key), setOf(current, key)
	var merged strings.Builder
	for line := range strings.Lines(current.text()) {
		if inNext[key(line)] || !inBase[key(line)] {
			fmt.Fprintln(&merged, strings.TrimSuffix(line, "\n"))
		}
	}
	for line := range strings.Lines(next.text()) {
		if !inBase[key(line)] && !inReal[key(line)] {
			merged.WriteString(line)
		}
	}
	if merged.Len() == 0 && (next == nil || current == nil) {
		return nil
	}
	return next.with(merged.String())
}
