package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopsh/internal/git"
)

// A stashEntry is one entry in the reflog of refs/stash.
// One with no date stands for the ref itself, where git reflog expire has removed its entry.
type stashEntry struct{ id, name, email, date, message string }

func (e stashEntry) logged() bool { return e.date != "" }

func stashValue(entries []stashEntry) Value {
	var lines []string
	for _, e := range entries {
		lines = append(lines, strings.Join([]string{e.id, e.name, e.email, e.date, e.message}, "\x00"))
	}
	return Value{Text: text(strings.Join(lines, "\n"))}
}

func (v Value) stashEntries() []stashEntry {
	var entries []stashEntry
	for _, line := range splitLines(string(v.Text)) {
		if f := strings.Split(line, "\x00"); len(f) == 5 {
			entries = append(entries, stashEntry{f[0], f[1], f[2], f[3], f[4]})
		}
	}
	return entries
}

func hasStash(entries []stashEntry, id string) bool {
	return slices.ContainsFunc(entries, func(e stashEntry) bool { return e.id == id })
}

func (r *reading) readStash(ctx context.Context) (values, error) {
	read := r.readStashFiles
	if r.usesReftable() {
		read = r.readStashTables
	}
	tip, entries, err := read(ctx)
	if tip == "" || err != nil {
		return values{}, err
	}
	if len(entries) == 0 || entries[len(entries)-1].id != tip {
		entries = append(entries, stashEntry{id: tip})
	}
	return values{"": stashValue(entries)}, nil
}

func (r *reading) readStashFiles(context.Context) (tip string, entries []stashEntry, err error) {
	refs, refsErr := r.readRefFiles()
	log, logErr := r.job.contents(r.files[stashLog].Value)
	for _, line := range splitLines(log) { // OLD NEW NAME <EMAIL> DATE, a tab, MESSAGE
		var e stashEntry
		line, e.message, _ = strings.Cut(line, "\t")
		_, line, _ = strings.Cut(line, " ")
		e.id, line, _ = strings.Cut(line, " ")
		e.name, line, _ = strings.Cut(line, " <")
		e.email, e.date, _ = strings.Cut(line, "> ")
		entries = append(entries, e)
	}
	return refs[stashRef].object(), entries, errors.Join(refsErr, logErr)
}

func (r *reading) readStashTables(ctx context.Context) (tip string, entries []stashEntry, err error) {
	if _, err := r.values(ctx, kindRef); err != nil {
		return "", nil, err // the tables are damaged
	}
	s, err := r.scratch(isTableFile)
	if err != nil {
		return "", nil, err
	}
	tips, err := s.lines(ctx, nil, "for-each-ref", "--format=%(objectname)", stashRef)
	if err != nil || len(tips) != 1 {
		return "", nil, err
	}
	args := []string{"log", "--walk-reflogs", "--date=raw", "--format=%H%x00%gn%x00%ge%x00%gD%x00%gs", stashRef, "--"}
	out, err := s.run(ctx, git.Command{Args: args})
	entries = Value{Text: text(out)}.stashEntries()
	for i, e := range entries {
		entries[i].date = strings.TrimSuffix(strings.TrimPrefix(e.date, stashRef+"@{"), "}")
	}
	slices.Reverse(entries)
	return tips[0], entries, err
}

// stashAfterUndo returns the list that takes a step back and keeps what has been stashed since.
// It is not ok if the newest stash that the step made has been popped or dropped. Older ones may have expired.
func stashAfterUndo(s Step, now Value) (list Value, ok bool) {
	before, after, current := s.Before.stashEntries(), s.After.stashEntries(), now.stashEntries()
	since := slices.DeleteFunc(slices.Clone(current), func(e stashEntry) bool {
		return hasStash(before, e.id) || hasStash(after, e.id)
	})
	if len(since) > 0 {
		before = slices.DeleteFunc(before, func(e stashEntry) bool { return !e.logged() })
	}
	ok = len(after) == 0 || !after[len(after)-1].logged() || hasStash(current, after[len(after)-1].id)
	return stashValue(append(before, since...)), ok
}

// A stashEditor changes the list of stashes in a repository, and keeps track of it.
type stashEditor struct {
	tree
	entries []stashEntry
}

// become gives the repository a list. git can add an entry only at the top, so
// it adds before it drops, and an undo that is killed leaves every stash in the list.
func (e *stashEditor) become(ctx context.Context, want []stashEntry) error {
	if n := len(e.entries); n > 0 && !e.entries[n-1].logged() {
		if err := e.clear(ctx); err != nil {
			return err
		}
	}
	var unwanted []int
	for i, entry := range e.entries {
		if len(want) > 0 && entry == want[0] {
			want = want[1:]
		} else {
			unwanted = append(unwanted, i)
		}
	}
	var errs []error
	// git logs no update that leaves the ref as it is.
	top := len(e.entries) - 1
	if len(want) > 0 && slices.Contains(unwanted, top) && e.entries[top].id == want[0].id {
		errs = append(errs, e.drop(ctx, top))
		unwanted = unwanted[:len(unwanted)-1]
	}
	for _, entry := range want {
		errs = append(errs, e.push(ctx, entry))
	}
	for _, i := range slices.Backward(unwanted) {
		if errors.Join(errs...) == nil {
			errs = append(errs, e.drop(ctx, i))
		}
	}
	if len(want) > 0 && !want[len(want)-1].logged() && errors.Join(errs...) == nil {
		return e.update(ctx, nil, "reflog", "delete", stashRef+"@{0}")
	}
	return errors.Join(errs...)
}

func (e *stashEditor) tip() string {
	if len(e.entries) == 0 {
		return ""
	}
	return e.entries[len(e.entries)-1].id
}

func (e *stashEditor) push(ctx context.Context, entry stashEntry) error {
	args := []string{"update-ref", "--create-reflog"}
	if entry.message != "" {
		args = append(args, "-m", entry.message)
	}
	var author []string
	if entry.logged() {
		author = []string{
			"GIT_COMMITTER_NAME=" + entry.name, "GIT_COMMITTER_EMAIL=" + entry.email,
			"GIT_COMMITTER_DATE=@" + entry.date,
		}
	}
	err := e.update(ctx, author, append(args, stashRef, entry.id, e.tip())...)
	if err == nil {
		e.entries = append(e.entries, entry)
	}
	return err
}

func (e *stashEditor) drop(ctx context.Context, i int) error {
	if len(e.entries) == 1 {
		return e.clear(ctx)
	}
	name := fmt.Sprintf("%s@{%d}", stashRef, len(e.entries)-1-i)
	e.entries = slices.Delete(e.entries, i, i+1)
	return e.update(ctx, nil, "reflog", "delete", "--updateref", "--rewrite", name)
}

func (e *stashEditor) clear(ctx context.Context) error {
	tip := e.tip()
	e.entries = nil
	return e.update(ctx, nil, "update-ref", "-d", stashRef, tip)
}
