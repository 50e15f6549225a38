package git

import (
	"slices"
	"strconv"
	"strings"
)

// The folders of the refs that keep a commit where a person would find it.
const (
	BranchPrefix = "refs/heads/"
	TagPrefix    = "refs/tags/"
	RemotePrefix = "refs/remotes/"
)

// ShortName returns a branch's, a tag's or a remote-tracking branch's name without its prefix.
func ShortName(ref string) string {
	for _, prefix := range []string{BranchPrefix, TagPrefix, RemotePrefix} {
		if name, ok := strings.CutPrefix(ref, prefix); ok {
			return name
		}
	}
	return ref
}

// refs returns the ids of the refs with any of the prefixes, by name. Symbolic refs are left out.
func (q *lossQuery) refs(prefixes ...string) map[string]string {
	ids := map[string]string{}
	args := []string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)", "--"}
	for _, line := range q.lines(append(args, prefixes...)...) {
		if fields := strings.Fields(line); len(fields) == 2 {
			ids[fields[0]] = fields[1]
		}
	}
	return ids
}

// keepers returns the ids of all branches, tags and remote-tracking branches but those named.
func (q *lossQuery) keepers(except ...string) []string {
	return idsExcept(q.refs(BranchPrefix, TagPrefix, RemotePrefix), except)
}

func idsExcept(refs map[string]string, except []string) (ids []string) {
	for name, id := range refs {
		if !slices.Contains(except, name) {
			ids = append(ids, id)
		}
	}
	return ids
}

// countCommits counts the commits that tips lead to, and kept do not. Empty entries are ignored.
func (q *lossQuery) countCommits(tips, kept []string, options ...string) int {
	input := slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return tip == "" })
	if len(input) == 0 {
		return 0
	}
	for _, id := range kept {
		if id != "" {
			input = append(input, "^"+id)
		}
	}
	out := q.run(input, slices.Concat([]string{"rev-list", "--count"}, options, []string{"--stdin"})...)
	count, err := strconv.Atoi(strings.TrimSpace(out))
	if err != nil {
		q.fail("how many commits there are")
	}
	return count
}

// currentBranch returns the full name of the branch that HEAD is on, or "" if it is detached.
func (q *lossQuery) currentBranch() string {
	if name := strings.TrimSpace(q.run(nil, "branch", "--show-current")); name != "" {
		return BranchPrefix + name
	}
	return ""
}

func (q *lossQuery) movedRefs(d Discard) (loss Loss) {
	target := ""
	if d.Target != "" {
		target = q.resolve(d.Target)
	}
	if target == "" && d.Target != "" {
		return Loss{} // the command fails, or is about a path
	}
	names := slices.Clone(d.Names)
	if at := slices.Index(names, "HEAD"); at >= 0 {
		names = append(names, q.currentBranch())
	}
	kept := append(q.keepers(names...), target)
	var tips []string
	for _, name := range d.Names {
		if tip := q.resolve(name); q.countCommits([]string{tip}, kept) > 0 {
			tips = append(tips, tip)
			loss.Refs = append(loss.Refs, ShortName(name))
		}
	}
	loss.Commits = q.countCommits(tips, kept)
	return loss
}

func (q *lossQuery) leftHead(d Discard) Loss {
	if q.currentBranch() != "" || len(d.Paths) > 0 {
		return Loss{}
	}
	kept := append(q.keepers(), q.resolve(d.Target))
	return Loss{Commits: q.countCommits([]string{q.resolve("HEAD")}, kept)}
}

// pushedAmong counts the commits that tip leads to and base does not, and that a remote-tracking branch has.
func (q *lossQuery) pushedAmong(tip, base string) Loss {
	remotes := idsExcept(q.refs(RemotePrefix), nil)
	if len(remotes) == 0 || q.resolve(tip) == "" {
		return Loss{}
	}
	all := q.countCommits([]string{tip}, []string{base})
	return Loss{Commits: all - q.countCommits([]string{tip}, append(remotes, base))}
}

func (q *lossQuery) rebased(d Discard) Loss {
	tip := q.resolve(d.Names[0])
	if d.Target == "" {
		return q.pushedAmong(tip, "")
	}
	base := q.resolve(d.Target)
	if base == "" || tip == "" {
		return Loss{}
	}
	upToDate := q.countCommits([]string{base}, []string{tip}) == 0
	mayStay := upToDate && !slices.Contains(d.Options, "--force")
	if mayStay && q.countCommits([]string{tip}, []string{base}, "--merges") == 0 {
		return Loss{}
	}
	return q.pushedAmong(tip, base)
}

func (q *lossQuery) stashes() int {
	if q.resolve("refs/stash") == "" {
		return 0
	}
	return len(q.lines("rev-list", "--walk-reflogs", "refs/stash", "--"))
}

func (q *lossQuery) droppedStashes(d Discard) Loss {
	count := q.stashes()
	if len(d.Names) == 0 || count == 0 {
		return Loss{Stashes: count}
	}
	position, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(d.Names[0], "stash@{"), "}"))
	if err == nil && position >= count {
		return Loss{}
	}
	return Loss{Stashes: 1}
}

// inReflogs returns the commits that the reflogs name. It goes by the refs, because some
// versions of git do not list the reflogs in a Tree, where their folder is a symlink.
func (q *lossQuery) inReflogs() []string { return q.lines("rev-list", "--walk-reflogs", "--all") }

// onlyInReflogs counts the stashes apart from the commits, since a reflog is also the list of stashes.
func (q *lossQuery) onlyInReflogs() Loss {
	loss := Loss{Stashes: q.stashes()}
	kept := append(q.keepers(), q.resolve("HEAD"))
	if loss.Stashes > 0 {
		kept = append(kept, q.lines("rev-list", "--walk-reflogs", "refs/stash", "--")...)
	}
	loss.Commits = q.countCommits(q.inReflogs(), kept)
	return loss
}

func (q *lossQuery) unreachable() Loss {
	// For these two files, fsck would start another git.
	args := []string{"-c", "core.commitGraph=false", "-c", "core.multiPackIndex=false", "fsck", "--connectivity-only"}
	if strings.Contains(q.run(nil, "fsck", "--git-completion-helper"), "--references") {
		args = append(args, "--no-references")
	}
	var commits []string
	for _, line := range q.lines(append(args, "--unreachable", "--no-progress")...) {
		if id, ok := strings.CutPrefix(line, "unreachable commit "); ok {
			commits = append(commits, id)
		}
	}
	return Loss{Commits: q.countCommits(commits, append(q.inReflogs(), idsExcept(q.refs(), nil)...))}
}
