package repo

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/git"
)

func isIndexFile(name string) bool { return name == "index" || strings.HasPrefix(name, "sharedindex.") }

// An indexEntry is what the index says about a path, less the times and sizes that git status refreshes.
type indexEntry struct {
	mode, id, stage string
	flags           []string
}

// The flags of an entry, by the names of git's options.
const assumeUnchanged, skipWorktree, intentToAdd = "assume-unchanged", "skip-worktree", "intent-to-add"

// flagBits are their bits, both in git.IndexFlags and in what git ls-files --debug prints.
var flagBits = []struct {
	name string
	bit  git.IndexFlags
}{{assumeUnchanged, git.AssumeUnchanged}, {intentToAdd, 0x2000 << 16}, {skipWorktree, git.SkipWorktree}}

const symlinkMode, executableMode, submoduleMode = "120000", "100755", "160000"

func (e indexEntry) onlyIntended() bool { return slices.Contains(e.flags, intentToAdd) }

func (v Value) indexEntries() []indexEntry {
	var entries []indexEntry
	for _, line := range splitLines(string(v.Text)) {
		if f := strings.Fields(line); len(f) >= 3 {
			entries = append(entries, indexEntry{mode: f[0], id: f[1], stage: f[2], flags: f[3:]})
		}
	}
	return entries
}

// addEntry adds a line to the value of a path. entry has the mode, the id and the stage.
func (all values) addEntry(path, entry string, flags git.IndexFlags) {
	for _, flag := range flagBits {
		if flags&flag.bit != 0 {
			entry += " " + flag.name
		}
	}
	all[text(path)] = Value{Text: all[text(path)].Text + text(entry) + "\n"}
}

func indexValues(entries []git.IndexEntry) values {
	all := values{}
	for _, e := range entries {
		all.addEntry(e.Name, fmt.Sprintf("%06o %x %d", e.Mode, e.ID, e.Stage), e.Flags)
	}
	return all
}

func (r *reading) parseIndex() ([]git.IndexEntry, error) {
	index := r.files["index"].Value
	if !index.exists() {
		return nil, nil
	}
	data, err := r.job.load(index)
	if err != nil {
		return nil, err
	}
	if r.usesSHA256() {
		return git.ParseIndex(data, crypto.SHA256)
	}
	return git.ParseIndex(data, crypto.SHA1)
}

func (r *reading) readIndex(ctx context.Context) (values, error) {
	entries, err := r.parseIndex()
	if !errors.Is(err, git.ErrPartialIndex) {
		return indexValues(entries), err
	}
	s, err := r.scratch(isIndexFile)
	if err != nil {
		return nil, err
	}
	return s.listIndex(ctx)
}

// differingEntries returns the values of the paths at which two indexes differ.
// That is much quicker than to get all values, but does not work if either is split or sparse.
func (p *pair) differingEntries() (old, now values, ok bool) {
	left, leftErr := p.old.parseIndex()
	right, rightErr := p.now.parseIndex()
	if leftErr != nil || rightErr != nil {
		return nil, nil, false
	}
	var onlyLeft, onlyRight []git.IndexEntry
	for len(left) > 0 && len(right) > 0 {
		path := min(left[0].Name, right[0].Name)
		l, r := countAt(left, path), countAt(right, path)
		if !slices.EqualFunc(left[:l], right[:r], git.IndexEntry.SameAs) {
			onlyLeft, onlyRight = append(onlyLeft, left[:l]...), append(onlyRight, right[:r]...)
		}
		left, right = left[l:], right[r:]
	}
	return indexValues(append(onlyLeft, left...)), indexValues(append(onlyRight, right...)), true
}

// countAt returns how many of the first entries are for a path.
func countAt(entries []git.IndexEntry, path string) (n int) {
	for n < len(entries) && entries[n].Name == path {
		n++
	}
	return n
}

// listIndex has git read the index. Only --debug shows an intent to add.
func (t tree) listIndex(ctx context.Context) (values, error) {
	out, err := t.run(ctx, git.Command{Args: []string{"ls-files", "-z", "--stage", "--debug"}})
	all := values{}
	for out != "" && err == nil {
		// MODE ID STAGE, a tab, PATH, a NUL, and lines of details that end with the flags
		var entry, path, hex string
		entry, out, _ = strings.Cut(out, "\t")
		path, out, _ = strings.Cut(out, "\x00")
		_, out, _ = strings.Cut(out, "flags: ")
		hex, out, _ = strings.Cut(out, "\n")
		var flags uint64
		flags, err = strconv.ParseUint(hex, 16, 32)
		all.addEntry(path, entry, git.IndexFlags(flags))
	}
	return all, err
}
