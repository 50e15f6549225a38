package program

import (
	"path"
	"strings"

	"loopsh/gate/action"
)

func gitCommit(c *call) {
	gitWrites(c)
	c.Git.Commits = !c.has("--no-gpg-sign")
	c.needsHostWith("-S --gpg-sign")
}

// updatesWorkTree marks that the work tree is brought to the state of the revisions.
func (c *call) updatesWorkTree(revisions ...Word) {
	gitWrites(c)
	c.Git.Updates = true
	c.Git.Revisions = append(c.Git.Revisions, revisions...)
}

// gitMerge is also for rebase, cherry-pick and revert. The last two apply the difference from a commit's parent.
func gitMerge(c *call) {
	gitCommit(c)
	c.updatesWorkTree(c.valuesOf("--onto")...)
	for _, o := range c.operands {
		c.updatesWorkTree(o.Word)
		if listed("cherry-pick revert", c.subcommand) && !strings.Contains(o.Text, "..") {
			c.updatesWorkTree(o.Plus(Lit("^")))
		}
	}
	if len(c.operands) == 0 {
		c.updatesWorkTree(Lit("@{upstream}"), Lit("ORIG_HEAD"), Lit("MERGE_HEAD"))
	}
}

// gitCheckout is also for switch, which takes no paths.
func gitCheckout(c *call) {
	revisions := c.operands
	var paths []operand
	if c.subcommand == "checkout" {
		switch {
		case c.dashes >= 0:
			revisions, paths = c.operands[:c.dashes], c.operands[c.dashes:]
		case len(c.operands) > 1:
			revisions, paths = c.operands[:1], c.operands[1:]
		case len(c.operands) == 1 && !c.has("-b -B"):
			c.addFile(c.operands[0].Word, Named)
		}
	}
	gitWrites(c)
	if len(paths) > 0 {
		c.restoresPaths(paths, wordsOf(revisions))
		return
	}
	if len(revisions) > 0 || c.has("-f --force --discard-changes --orphan") {
		c.updatesWorkTree(wordsOf(revisions)...)
	}
	if c.has("-t --track") {
		c.Needs |= action.Host
	} else if len(revisions) > 0 && !c.has("--no-track --detach -d") {
		c.Git.StartPoint = &revisions[0].Word
	}
}

func gitRestore(c *call) {
	gitWrites(c)
	if !c.has("-S --staged") || c.has("-W --worktree") {
		c.restoresPaths(c.operands, c.valuesOf("-s --source"))
	}
}

// restoresPaths marks that the paths are brought to the state of the revisions.
func (c *call) restoresPaths(paths []operand, revisions []Word) {
	c.updatesWorkTree(revisions...)
	c.Git.Paths = wordsOf(paths)
	for _, o := range paths {
		c.addPathspec(o.Word, Write)
	}
}

func gitReset(c *call) {
	gitWrites(c)
	if c.has("--hard --merge --keep") {
		c.updatesWorkTree(wordsOf(c.operands)...)
	}
}

func gitClean(c *call) {
	if c.has("-n --dry-run") && !c.Unsure && !c.has("--no-dry-run") {
		return
	}
	gitWrites(c)
	c.Git.Cleans = true
	c.Git.CleansIgnored = c.has("-x -X")
	c.Git.Paths = wordsOf(c.operands)
	c.addOperands(c.operands, Delete)
}

func gitRemove(c *call) {
	gitWrites(c)
	if !c.has("--cached") {
		for _, o := range c.operands {
			c.addPathspec(o.Word, Delete)
		}
	}
}

func gitMove(c *call) {
	mv(c)
	gitWrites(c)
}

func gitStash(c *call) {
	switch c.subcommand {
	case "stash drop", "stash clear", "stash create", "stash store":
		gitWrites(c)
	case "stash pop", "stash apply", "stash branch":
		stash := c.stashOperand()
		c.updatesWorkTree(stash, stash.Plus(Lit("^3"))) // its third parent holds the untracked files
	default:
		c.updatesWorkTree()
		c.Git.Cleans = c.has("-u -a --include-untracked --all")
		c.Git.CleansIgnored = c.has("-a --all")
	}
}

// stashOperand returns the revision of the stash that a call applies.
func (c *call) stashOperand() Word {
	n := len(c.operands)
	if n == 0 || (n == 1 && c.subcommand == "stash branch") {
		return Lit("stash")
	}
	stash := c.operands[n-1].Word
	if allDigits(stash.Text) {
		return Lit("stash@{" + stash.Text + "}")
	}
	return stash
}

func gitForeach(c *call) {
	gitWrites(c)
	runsJoinedOperands(c)
	c.Launches[len(c.Launches)-1].Dir = Unknown(Single)
}

func gitInit(c *call) {
	gitWrites(c)
	c.Git.Creates = new(Lit("."))
	if len(c.operands) > 0 {
		c.Git.Creates = &c.operands[0].Word
	}
}

func gitWorktreeAdd(c *call) {
	gitWrites(c)
	c.Needs |= action.Host // it adds pointers to .git, which the sandbox keeps read-only
	c.addOperands(c.operands, Write, Value)
}

// gitRemoteRead needs only the network for a plain web address. A remote's name
// or an ssh address may take the user's credentials.
func gitRemoteRead(c *call) {
	if hasAnyPrefix(c.firstOperand(), "https://", "http://") {
		c.connect(c.operands[0].Word)
		return
	}
	if strings.HasPrefix(c.firstOperand(), "ext::") {
		c.launchScript(c.operands[0].from(len("ext::")))
	}
	c.Needs |= action.Host
}

func gitClone(c *call) {
	gitWrites(c)
	if len(c.operands) == 0 {
		return
	}
	source := c.operands[0].Word
	if strings.Contains(source.Text, ":") || !source.Known() {
		gitRemoteRead(c)
	} else {
		c.addFile(source, Read)
	}
	c.RunsAnything = c.RunsAnything || c.has("-c --config")
	c.Git.Creates = new(source.withText(strings.TrimSuffix(path.Base(source.Text), ".git")))
	if len(c.operands) > 1 {
		c.Git.Creates = &c.operands[1].Word
	}
}
