package program

// This file says which work a git command gives up, so that a prompt can say what would be lost.
// The texts in a git.Discard have a Hole where run time decides.

import (
	"slices"

	"loopsh/internal/git"
)

type discards = []git.Discard

// gitDiscards returns the ways in which a call that writes to the repository may lose work.
func gitDiscards(c *call) discards {
	words := textsOf(c.operands)
	switch c.subcommand {
	case "reset":
		return resetDiscards(c, words)
	case "checkout", "switch":
		return checkoutDiscards(c, words)
	case "restore":
		return restoreDiscards(c, words)
	case "clean":
		return cleanDiscards(c, words)
	case "rm":
		kind := git.ResetsFiles
		if c.has("--cached") {
			kind = git.ResetsIndex
		}
		return onlyIf(c.forced() && !c.has("-n --dry-run"), git.Discard{Kind: kind, Paths: c.pathspecs(words)})
	case "branch":
		return branchDiscards(c, words)
	case "tag":
		return refDiscards(c, git.TagPrefix, words, c.has("-d --delete"))
	case "update-ref":
		return updateRefDiscards(c, words)
	case "stash drop":
		return discards{{Kind: git.DropsStashes, Names: []string{wordAt(words, 0, "0")}}}
	case "stash clear":
		return discards{{Kind: git.DropsStashes}}
	case "commit":
		return onlyIf(c.has("--amend"), git.Discard{Kind: git.Amends})
	case "rebase":
		return rebaseDiscards(c, words)
	case "merge", "cherry-pick", "revert", "am":
		return onlyIf(c.has("--abort --skip"), git.Discard{Kind: git.ResetsStaged})
	case "filter-branch", "filter-repo":
		return discards{{Kind: git.Rebases, Names: []string{Hole}}}
	case "worktree remove":
		options := append([]string{"--ignored"}, when(!c.forced(), "--only-clean")...)
		return discards{{Kind: git.DeletesPaths, Options: options}}
	case "reflog":
		everything := c.firstOperand() == "expire" && c.has("--all") && containsAny(c.valuesOf("--expire"), "now all")
		return onlyIf(!c.has("-n --dry-run") && c.firstOperand() != "write",
			git.Discard{Kind: git.ExpiresReflogs, Names: when(!everything, Hole)})
	case "gc":
		return onlyIf(c.has("--prune"), git.Discard{Kind: git.Prunes, Names: c.unlessNow("--prune")})
	case "prune":
		return onlyIf(!c.has("-n --dry-run"), git.Discard{Kind: git.Prunes, Names: c.unlessNow("--expire")})
	case "push":
		return pushDiscards(c, words)
	case "fetch", "pull":
		return fetchDiscards(c, words)
	case "submodule deinit", "submodule update", "checkout-index":
		return onlyIf(c.forced(), git.Discard{Kind: git.Unknown})
	case "read-tree":
		return onlyIf(c.has("--reset") && c.has("-u"), git.Discard{Kind: git.ResetsFiles, Target: wordAt(words, 0, "")})
	}
	return nil
}

func textsOf(operands []operand) []string {
	texts := make([]string, len(operands))
	for i, o := range operands {
		texts[i] = o.Text
	}
	return texts
}

func wordAt(words []string, at int, otherwise string) string {
	if at < len(words) {
		return words[at]
	}
	return otherwise
}

func onlyIf(condition bool, d git.Discard) discards { return when(condition, d) }

// when returns a list of the item, or an empty one.
func when[T any](condition bool, item T) []T {
	if !condition {
		return nil
	}
	return []T{item}
}

func (c *call) forced() bool { return c.has("-f --force --discard-changes") }

// lastValue returns the text of the last value given to any of the listed options, or otherwise.
func (c *call) lastValue(options, otherwise string) string {
	for _, value := range c.valuesOf(options) {
		otherwise = value.Text
	}
	return otherwise
}

// unlessNow returns an unknown name if the option sets a date, since only some objects are old enough then.
func (c *call) unlessNow(option string) []string {
	return when(!listed("now all", c.lastValue(option, "now")), Hole)
}

// pathspecs returns the paths, with an unknown one if a file or the person chooses among them.
func (c *call) pathspecs(paths []string) []string {
	return append(slices.Clip(paths), when(c.has("--pathspec-from-file -p --patch -i --interactive"), Hole)...)
}

// revisionAndPaths splits the operands of reset or checkout.
func (c *call) revisionAndPaths(words []string) git.Discard {
	switch {
	case c.dashes == 0 || len(words) == 0:
		return git.Discard{Paths: c.pathspecs(words)}
	case c.dashes > 0:
		return git.Discard{Target: words[0], Paths: c.pathspecs(words[c.dashes:])}
	}
	return git.Discard{Target: words[0], Paths: c.pathspecs(words[1:]), TargetMayBePath: true}
}

func withKind(d git.Discard, kind git.DiscardKind) git.Discard {
	d.Kind = kind
	return d
}

func resetDiscards(c *call, words []string) discards {
	d := c.revisionAndPaths(words)
	moves := git.Discard{Kind: git.MovesRefs, Names: []string{"HEAD"}, Target: d.Target}
	all := onlyIf(d.Target != "" && d.Target != "HEAD" && len(d.Paths) == 0, moves)
	switch {
	case c.has("--hard"):
		return append(all, git.Discard{Kind: git.ResetsFiles, Target: d.Target})
	case c.has("--merge"):
		return append(all, git.Discard{Kind: git.ResetsStaged})
	case c.has("--soft --keep"):
		return all
	case c.Unsure && len(c.options) == 0:
		return append(all, git.Discard{Kind: git.ResetsFiles, Paths: []string{Hole}}) // a word may be --hard
	}
	return append(all, withKind(d, git.ResetsIndex))
}

func checkoutDiscards(c *call, words []string) discards {
	d := c.revisionAndPaths(words)
	creates := c.has("-b -B -c -C --create --force-create --orphan")
	if c.subcommand == "switch" || creates || c.has("-d --detach -t --track") {
		d = git.Discard{Target: wordAt(words, 0, "")}
	}
	var all discards
	if name := c.lastValue("-B -C --force-create", ""); name != "" {
		start := wordAt(words, 0, "HEAD")
		all = discards{{Kind: git.MovesRefs, Names: []string{git.BranchPrefix + name}, Target: start}}
	}
	if len(d.Paths) > 0 {
		return append(all, withKind(d, git.ChecksOutPaths))
	}
	all = append(all, onlyIf(d.Target != "" || c.has("--orphan"), withKind(d, git.LeavesHead))...)
	if c.forced() {
		return append(all, withKind(d, git.ResetsFiles))
	}
	return append(all, onlyIf(d.TargetMayBePath, withKind(d, git.ChecksOutPaths))...)
}

func restoreDiscards(c *call, words []string) discards {
	d := git.Discard{Kind: git.OverwritesFiles, Target: c.lastValue("-s --source", ""), Paths: c.pathspecs(words)}
	switch staged := c.has("-S --staged"); {
	case staged && c.has("-W --worktree"):
		d.Kind = git.ResetsFiles
	case staged:
		d.Kind = git.ResetsIndex
	}
	return onlyIf(len(d.Paths) > 0, d)
}

func cleanDiscards(c *call, words []string) discards {
	d := git.Discard{Kind: git.Cleans, Paths: c.pathspecs(words)}
	for _, o := range c.options {
		switch o.name {
		case "-d", "-x", "-X":
			d.Options = append(d.Options, o.name)
		case "-f", "--force", "-i", "--interactive":
			d.Options = append(d.Options, "--force")
		case "-e", "--exclude":
			d.Options = append(d.Options, "--exclude="+o.value.Text)
		}
	}
	if c.Unsure {
		d.Options = append(d.Options, Hole)
	}
	return discards{d}
}
