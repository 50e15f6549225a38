package repo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"loopsh/internal/git"
)

// maxCounted bounds the refs of one change for which git is asked about the commits between the two values.
const maxCounted = 20

// annotate adds to the steps of p's repository what Describe and PlanUndo cannot find out later.
// What git cannot tell is left out.
func (p *pair) annotate(ctx context.Context, steps []Step, pairs map[text]*pair) {
	var refs []*Step
	for i, s := range steps {
		if s.Kind == kindRef && !s.Incidental {
			refs = append(refs, &steps[i])
		}
	}
	if len(refs) == 0 || !p.now.existed() {
		return
	}
	oldRefs, _ := p.old.values(ctx, kindRef)
	nowRefs, _ := p.now.values(ctx, kindRef)
	for _, other := range pairs {
		if other.now.main == p.now {
			own, _ := other.now.values(ctx, kindRef)
			for _, s := range refs {
				if own["HEAD"].target() == s.Name {
					s.CheckedOutIn = cmp.Or(other.now.top(ctx), other.now.Dir)
				}
			}
		}
	}
	if !p.old.existed() {
		return
	}
	p.markPushes(ctx, refs, nowRefs)
	for _, s := range refs {
		s.Before.Commit, s.After.Commit = oldRefs.resolve(s.Before), nowRefs.resolve(s.After)
	}
	db, err := p.objectDatabase()
	if err != nil {
		return
	}
	db.nameCommits(ctx, refs)
	onRemotes := oldRefs.objectsUnder(remotePrefix)
	for _, s := range refs {
		if s.isRefUnder(remotePrefix) {
			onRemotes = append(onRemotes, s.After.object())
		}
	}
	moved := slices.DeleteFunc(refs, func(s *Step) bool {
		return s.After.object() == "" || (!s.isHead() && !s.isRefUnder(branchPrefix))
	})
	for _, s := range moved[:min(len(moved), maxCounted)] {
		known := append(slices.Clone(onRemotes), s.Before.Commit)
		if s.Before.object() == "" || s.isHead() {
			known = append(known, oldRefs.objectsUnder(branchPrefix, tagPrefix)...)
		}
		db.countCommits(ctx, s, known)
	}
}

// markPushes gives kindPush to the steps in which a push, and not a fetch, moved a remote-tracking ref.
func (p *pair) markPushes(ctx context.Context, refs []*Step, nowRefs values) {
	updated := slices.DeleteFunc(slices.Clone(refs), func(s *Step) bool {
		return !s.isRefUnder(remotePrefix) || s.After.object() == ""
	})
	if len(updated) == 0 {
		return
	}
	messages := p.now.lastLogMessages(ctx, updated)
	branches := nowRefs.objectsUnder(branchPrefix)
	for _, s := range updated {
		message, logged := messages[s.Name]
		// With no reflog, whatever may have been a push is taken for one.
		if message == "update by push" || (!logged && slices.Contains(branches, s.After.object())) {
			s.Kind = kindPush
		}
	}
}

// lastLogMessages returns the message of the newest reflog entry of those refs that have one.
func (r *reading) lastLogMessages(ctx context.Context, refs []*Step) map[text]string {
	messages := map[text]string{}
	var names []string
	for _, s := range refs {
		names = append(names, string(s.Name))
	}
	if !r.usesReftable() {
		for _, name := range names {
			if entries := splitLines(readRegular(r.path("logs/" + name))); len(entries) > 0 {
				_, messages[text(name)], _ = strings.Cut(entries[len(entries)-1], "\t")
			}
		}
		return messages
	}
	s, err := r.scratch(isTableFile)
	if err != nil {
		return messages
	}
	entries, _ := s.lines(ctx, names, "log", "--walk-reflogs", "--format=%gD %gs", "--stdin")
	for _, entry := range entries {
		if name, message, newest := strings.Cut(entry, "@{0} "); newest {
			messages[text(name)] = message
		}
	}
	return messages
}

// readRegular returns the contents of a regular file, and "" for anything else.
func readRegular(path string) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	contents, _ := os.ReadFile(path)
	return string(contents)
}

// nameCommits sets the Subject of each value, and replaces an annotated tag in Commit with its commit.
func (t tree) nameCommits(ctx context.Context, refs []*Step) {
	var named []*Value
	var queries []string
	for _, s := range refs {
		for _, v := range []*Value{&s.Before, &s.After} {
			if v.Commit != "" {
				named = append(named, v)
				queries = append(queries, v.Commit+"^{commit}")
			}
		}
	}
	commits, err := t.lookUp(ctx, queries)
	if err != nil {
		return
	}
	var ids []string
	for i, commit := range commits {
		if commit.id != "" {
			named[i].Commit = commit.id
			ids = append(ids, commit.id)
		}
	}
	subjects := t.subjects(ctx, ids)
	for _, v := range named {
		v.Subject = subjects[v.Commit]
	}
}

func (t tree) subjects(ctx context.Context, commits []string) map[string]text {
	const maxLength = 72
	subjects := map[string]text{}
	if len(commits) == 0 {
		return subjects
	}
	lines, _ := t.lines(ctx, commits, "log", "--no-walk", "--format=%H %s", "--stdin")
	for _, line := range lines {
		id, subject, _ := strings.Cut(line, " ")
		subjects[id] = text(fmt.Sprintf("%.*s", maxLength, subject))
	}
	return subjects
}

// countCommits sets a step's Gained, Lost and Unpushed. The commits that known reaches are not Unpushed.
func (t tree) countCommits(ctx context.Context, s *Step, known []string) {
	const maxUnpushed = 20 // if any commit gets pushed, so does one of the oldest
	if s.Before.object() != "" {
		counts, _ := t.lines(ctx, nil, "rev-list", "--left-right", "--count", s.Before.object()+"..."+s.After.object())
		_, _ = fmt.Sscan(strings.Join(counts, ""), &s.Lost, &s.Gained)
		if s.Gained == 0 {
			return
		}
	}
	revisions := append(excluding(known), s.After.object())
	commits, _ := t.lines(ctx, revisions, "rev-list", "--topo-order", "--reverse", "--ignore-missing", "--stdin")
	s.Unpushed = commits[:min(len(commits), maxUnpushed)]
}

// markCommitted sets Committed on both ends of the steps on index entries.
func markCommitted(ctx context.Context, steps []Step, pairs map[text]*pair) {
	staged := map[*reading]values{}
	mark := func(v *Value, r *reading, path text) {
		if _, known := staged[r]; !known {
			staged[r] = r.staged(ctx)
		}
		v.Committed = !v.flagged() && !staged[r][path].exists()
	}
	for i, s := range steps {
		if p := pairs[s.Dir]; s.Kind == kindIndex && p.old.existed() && p.now.existed() {
			mark(&steps[i].Before, p.old, s.Name)
			mark(&steps[i].After, p.now, s.Name)
		}
	}
}

// staged returns some value for each path at which the index differs from HEAD's commit. With no commit, all do.
func (r *reading) staged(ctx context.Context) values {
	s, err := r.scratch(isIndexFile)
	var out string
	if err == nil {
		args := []string{"diff-index", "--cached", "--name-only", "--no-renames", "-z", r.head(ctx), "--"}
		out, err = s.run(ctx, git.Command{Args: args})
	}
	if err != nil {
		entries, _ := r.values(ctx, kindIndex)
		return entries
	}
	differing := values{}
	for path := range strings.SplitSeq(out, "\x00") {
		differing[text(path)] = Value{Text: "staged"}
	}
	return differing
}
