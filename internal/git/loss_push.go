package git

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A pushedRef is one change to a branch of a remote.
type pushedRef struct {
	// source is a local revision. It is empty for a deletion.
	source string
	// branch is the short name on the remote.
	branch string
}

// pushed counts the commits that a push takes from a remote's branches, as they were when last fetched.
func (q *lossQuery) pushed(d Discard) (loss Loss) {
	current := ShortName(q.currentBranch())
	remote := cmp.Or(d.Target, q.setting("branch."+current+".pushremote"), q.setting("remote.pushdefault"),
		q.setting("branch."+current+".remote"), "origin")
	prefix := RemotePrefix + remote + "/"
	if strings.TrimPrefix(q.setting("remote."+remote+".fetch"), "+") != BranchPrefix+"*:"+prefix+"*" {
		q.fail("what the remote has")
	}
	tracked := q.refs(prefix)
	changes := q.forcedRefs(d, remote, current)
	if slices.Contains(d.Options, "--prune") {
		changes = append(changes, q.prunedRefs(d, tracked, prefix)...)
	}
	var changed, tips []string
	for _, change := range changes {
		changed = append(changed, prefix+change.branch)
	}
	var kept []string
	for _, change := range changes {
		old, known := tracked[prefix+change.branch]
		keeps := idsExcept(tracked, changed)
		switch {
		case change.source != "":
			keeps = []string{q.resolve(change.source)}
		case !known:
			q.fail("what the remote's branch has")
		}
		if q.countCommits([]string{old}, keeps) > 0 {
			tips, kept = append(tips, old), append(kept, keeps...)
			loss.Refs = append(loss.Refs, remote+"/"+change.branch)
		}
	}
	loss.Commits = q.countCommits(tips, kept)
	if len(tips) > 0 && loss.Commits == 0 {
		q.fail("which commits only move between branches")
	}
	return loss
}

func (q *lossQuery) setting(key string) string { return q.settings.Get(key).Value }

// forcedRefs returns the changes of a push that need not be fast-forwards.
func (q *lossQuery) forcedRefs(d Discard, remote, current string) (changes []pushedRef) {
	forced := slices.Contains(d.Options, "--force")
	specs := d.Names
	switch {
	case !forced && len(specs) == 0:
	case slices.Contains(d.Options, "--tags"):
		q.fail("which tags the remote has")
	case slices.Contains(d.Options, "--all"):
		specs = slices.Sorted(maps.Keys(q.refs(BranchPrefix)))
	case len(specs) == 0:
		specs = []string{current}
	}
	if q.setting("remote."+remote+".push") != "" || (len(d.Names) == 0 && q.setting("push.default") == "matching") {
		q.fail("which branches the settings push")
	}
	for _, spec := range specs {
		spec, plus := strings.CutPrefix(spec, "+")
		source, destination, renames := strings.Cut(spec, ":")
		switch {
		case slices.Contains(d.Options, "--delete"):
			source, destination = "", spec
		case !forced && !plus && (source != "" || destination == ""):
			continue
		case !renames:
			destination = q.destinationOf(source, current)
		}
		name := strings.TrimPrefix(destination, BranchPrefix)
		isTag := strings.HasPrefix(name, "refs/") || q.resolve(TagPrefix+name) != ""
		if name == "" || isTag || strings.Contains(name, "*") {
			q.fail("what the remote has at " + destination)
		}
		if source == "" || q.resolve(source) != "" {
			changes = append(changes, pushedRef{source, name})
		}
	}
	return changes
}

// destinationOf returns where a refspec without a colon goes.
func (q *lossQuery) destinationOf(source, current string) string {
	if source == "HEAD" || source == "@" {
		return current
	}
	if mode := q.setting("push.default"); mode == "upstream" || mode == "tracking" {
		return cmp.Or(q.setting("branch."+ShortName(source)+".merge"), source)
	}
	return source
}

// prunedRefs returns the deletions of the remote's branches that have no local one.
func (q *lossQuery) prunedRefs(d Discard, tracked map[string]string, prefix string) (changes []pushedRef) {
	if !slices.Contains(d.Options, "--all") {
		q.fail("which branches the refspecs cover")
	}
	local := q.refs(BranchPrefix)
	for _, ref := range slices.Sorted(maps.Keys(tracked)) {
		if name := strings.TrimPrefix(ref, prefix); local[BranchPrefix+name] == "" {
			changes = append(changes, pushedRef{branch: name})
		}
	}
	return changes
}
