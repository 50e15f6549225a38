package program

import (
	"path"
	"strings"

	"loopsh/gate/action"
)

func gitCommit(c *call) {
	gitWrites(c)
	c.Git.Commits = !c.has("--no-gpg-sign")
	if c.has("-S --gpg-sign") {
		c.Needs |= action.Host
	}
}

// updates marks that the work tree is brought to the state of the revisions.
func (c *call) updates(revisions ...Word) {
	gitWrites(c)
	c.Git.Updates = true
	c.Git.Revisions = append(c.Git.Revisions, revisions...)
}

func gitMerge(c *call) {
	gitCommit(c)
	c.updates(c.valuesOf("--onto")...)
	for _, o := range c.operands {
		c.updates(o.Word)
		if listed("cherry-pick revert", c.Name[len("git "):]) && !strings.Contains(o.Text, "..") {
			c.updates(o.Plus(Lit("^")))
		}
	}
	if len(c.operands) == 0 {
		c.updates(Lit("@{upstream}"), Lit("ORIG_HEAD"), Lit("MERGE_HEAD"))
	}
}

func gitCheckout(c *call) {
	revisions, paths := c.operands, []operand(nil)
	if c.Name == "git checkout" {
		switch {
		case c.dashes >= 0:
			revisions, paths = c.operands[:c.dashes], c.operands[c.dashes:]
		case len(c.operands) > 1:
			revisions, paths = c.operands[:1], c.operands[1:]
		case len(c.operands) == 1 && !c.has("-b -B"):
			c.file(c.operands[0].Word, Named)
		}
	}
	gitWrites(c)
	if len(paths) > 0 {
		c.restores(paths, words(revisions))
		return
	}
	if len(revisions) > 0 || c.has("-f --force --discard-changes --orphan") {
		c.updates(words(revisions)...)
	}
	if c.has("-t --track") {
		c.Needs |= action.Host
	} else if len(revisions) > 0 && !c.has("--no-track --detach -d") {
		c.Git.Starts = &revisions[0].Word
	}
}

func gitRestore(c *call) {
	gitWrites(c)
	if !c.has("-S --staged") || c.has("-W --worktree") {
		c.restores(c.operands, c.valuesOf("-s --source"))
	}
}

// restores marks that the paths are brought to the state of the revisions.
func (c *call) restores(paths []operand, revisions []Word) {
	c.updates(revisions...)
	c.Git.Paths = words(paths)
	for _, o := range paths {
		c.pathspec(o.Word, Write)
	}
}

func gitReset(c *call) {
	gitWrites(c)
	if c.has("--hard --merge --keep") {
		c.updates(words(c.operands)...)
	}
}

func gitClean(c *call) {
	if c.has("-n --dry-run") && !c.Unsure && !c.has("--no-dry-run") {
		return
	}
	gitWrites(c)
	c.Git.Cleans, c.Git.CleansIgnored, c.Git.Paths = true, c.has("-x -X"), words(c.operands)
	c.assign(c.operands, Delete)
}

func gitRemove(c *call) {
	gitWrites(c)
	if !c.has("--cached") {
		for _, o := range c.operands {
			c.pathspec(o.Word, Delete)
		}
	}
}

func gitStash(c *call) {
	switch verb := strings.TrimPrefix(c.Name, "git stash "); {
	case listed("drop clear create store", verb):
		gitWrites(c)
	case listed("pop apply branch", verb):
		stash := Lit("stash")
		if n := len(c.operands); n > 0 && (verb != "branch" || n > 1) {
			if stash = c.operands[n-1].Word; strings.Trim(stash.Text, "0123456789") == "" {
				stash = Lit("stash@{" + stash.Text + "}")
			}
		}
		c.updates(stash, stash.Plus(Lit("^3")))
	default:
		c.updates()
		c.Git.Cleans = c.has("-u -a --include-untracked --all")
		c.Git.CleansIgnored = c.has("-a --all")
	}
}

func gitForeach(c *call) {
	gitWrites(c)
	joinedScript(c)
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
	c.assign(c.operands, Write, Value)
}

// gitRemoteRead needs only the network for a plain web address. A remote's name
// or an ssh address may take the user's credentials.
func gitRemoteRead(c *call) {
	if len(c.operands) > 0 && (strings.HasPrefix(c.operands[0].Text, "https://") || strings.HasPrefix(c.operands[0].Text, "http://")) {
		c.connect(c.operands[0].Word)
		return
	}
	if len(c.operands) > 0 && strings.HasPrefix(c.operands[0].Text, "ext::") {
		c.script(c.operands[0].from(len("ext::")))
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
		c.file(source, Read)
	}
	c.Acts = c.Acts || c.has("-c --config")
	c.Git.Creates = &Word{Text: strings.TrimSuffix(path.Base(source.Text), ".git"), Shape: source.Shape}
	if len(c.operands) > 1 {
		c.Git.Creates = &c.operands[1].Word
	}
}
