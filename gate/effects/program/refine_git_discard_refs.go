package program

// This file has the discards of the commands that move or delete refs, here or on a remote.

import (
	"slices"
	"strings"

	"loopsh/internal/git"
)

func branchDiscards(c *call, words []string) discards {
	prefix := git.BranchPrefix
	if c.has("-r --remotes") {
		prefix = git.RemotePrefix
	}
	switch {
	case c.has("-d --delete -D"):
		// Without force, git deletes only a local branch that is merged.
		if c.has("-D -r --remotes") || c.forced() {
			return refDiscards(c, prefix, words, true)
		}
		return nil
	case c.has("-m -M -c -C --move --copy") && len(words) > 0:
		d := git.Discard{Kind: git.MovesRefs, Names: []string{prefix + words[len(words)-1]}, Target: "HEAD"}
		if len(words) > 1 {
			d.Target = prefix + words[0]
		}
		return onlyIf(c.has("-M -C") || c.forced(), d)
	}
	return refDiscards(c, prefix, words, false)
}

// refDiscards is for a command that deletes the refs that it names, or else sets the first to the second.
func refDiscards(c *call, prefix string, words []string, deletes bool) discards {
	d := git.Discard{Kind: git.MovesRefs}
	if !deletes {
		d.Target, words = wordAt(words, 1, "HEAD"), words[:min(1, len(words))]
	}
	for _, word := range words {
		d.Names = append(d.Names, prefix+word)
	}
	return onlyIf(len(words) > 0 && (deletes || c.forced()), d)
}

func updateRefDiscards(c *call, words []string) discards {
	d := git.Discard{Kind: git.MovesRefs, Names: []string{wordAt(words, 0, Hole)}}
	if target := wordAt(words, 1, ""); !c.has("-d") && strings.Trim(target, "0") != "" {
		d.Target = target
	}
	if d.Names[0] == "refs/stash" && d.Target == "" {
		return discards{{Kind: git.DropsStashes}}
	}
	return discards{d}
}

func rebaseDiscards(c *call, words []string) discards {
	resets := git.Discard{Kind: git.ResetsFiles, Options: []string{"--rebasing"}}
	switch {
	case c.has("--abort"):
		return discards{{Kind: git.LeavesHead, Target: "ORIG_HEAD"}, resets}
	case c.has("--skip"):
		return discards{resets}
	case c.has("--continue --quit --edit-todo --show-current-patch"):
		return nil
	case c.has("--root"):
		return discards{{Kind: git.Rebases, Names: []string{wordAt(words, 0, "HEAD")}}}
	}
	always := c.has("-i --interactive -f --force-rebase --no-ff --onto --autosquash --signoff")
	return discards{{
		Kind: git.Rebases, Names: []string{wordAt(words, 1, "HEAD")}, Target: wordAt(words, 0, "@{upstream}"),
		Options: when(always, "--force"),
	}}
}

func pushDiscards(c *call, words []string) discards {
	remote := wordAt(words, 0, c.lastValue("--repo", ""))
	d := git.Discard{Kind: git.Pushes, Target: remote, Names: words[min(1, len(words)):]}
	d.Options = slices.Concat(
		when(c.has("-f --force --force-with-lease --mirror"), "--force"), when(c.has("-d --delete"), "--delete"),
		when(c.has("--prune --mirror"), "--prune"),
	)
	forcesOne := slices.ContainsFunc(d.Names, func(spec string) bool { return hasAnyPrefix(spec, "+", ":") })
	if c.has("-n --dry-run") || (len(d.Options) == 0 && !forcesOne) {
		return nil
	}
	d.Options = append(d.Options, when(c.has("--all --branches --mirror"), "--all")...)
	d.Options = append(d.Options, when(c.has("--tags"), "--tags")...)
	return discards{d}
}

// fetchDiscards is for a refspec that forces a local branch to what the remote has.
func fetchDiscards(c *call, words []string) (all discards) {
	for _, spec := range words[min(1, len(words)):] {
		_, local, _ := strings.Cut(spec, ":")
		local = strings.TrimPrefix(local, git.BranchPrefix)
		if local != "" && !strings.HasPrefix(local, "refs/") && (c.forced() || spec[0] == '+') {
			all = append(all, git.Discard{Kind: git.MovesRefs, Names: []string{git.BranchPrefix + local}, Target: Hole})
		}
	}
	return all
}
