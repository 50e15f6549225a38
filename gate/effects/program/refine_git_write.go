package program

import (
	"path"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
)

func gitCommit(c *call) {
	gitWrites(c)
	c.Git.Commits = !c.has("--no-gpg-sign")
	c.needsHostWith("-S --gpg-sign")
	if c.subcommand == "rebase" && len(c.operands) > 1 {
		c.Git.Switches = &c.operands[1].Word
	}
}

// gitCheckout is also for switch, which takes no paths.
func gitCheckout(c *call) {
	var paths []operand
	if c.subcommand == "checkout" {
		switch {
		case c.dashes >= 0:
			paths = c.operands[c.dashes:]
		case len(c.operands) > 1:
			paths = c.operands[1:]
		case len(c.operands) == 1 && !c.has("-b -B"):
			c.addFile(c.operands[0].Word, Named)
		}
	}
	gitWrites(c)
	c.addPathspecs(paths, Write)
	if len(paths) == 0 {
		c.switchesBranch(c.operands)
	}
}

// switchesBranch records the branch that checkout, switch or worktree add ends on. names are the operands for it.
func (c *call) switchesBranch(names []operand) {
	created := c.valuesOf("-b -B -c -C --create --force-create --orphan")
	switch {
	case len(created) > 0:
		c.Git.Switches, c.Git.NewRef = &created[0], Lit(git.BranchPrefix).Plus(created[0])
	case c.has("-d --detach"):
		c.Git.Switches = new(Unknown(Single))
	case len(names) > 0 && c.has("-t --track"):
		_, branch, _ := strings.Cut(strings.TrimPrefix(names[0].Text, git.RemotePrefix), "/")
		c.Git.Switches = new(names[0].withText(branch))
	case len(names) > 0:
		c.Git.Switches = &names[0].Word
	}
}

func gitRestore(c *call) {
	gitWrites(c)
	if !c.has("-S --staged") || c.has("-W --worktree") {
		c.addPathspecs(c.operands, Write)
	}
}

func (c *call) addPathspecs(paths []operand, access Access) {
	for _, o := range paths {
		c.addPathspec(o.Word, access)
	}
}

func gitClean(c *call) {
	if c.has("-n --dry-run") && !c.Unsure && !c.has("--no-dry-run") {
		return
	}
	gitWrites(c)
	c.addOperands(c.operands, Delete)
}

func gitRemove(c *call) {
	gitWrites(c)
	if !c.has("--cached") {
		c.addPathspecs(c.operands, Delete)
		c.Git.RemovesSubmodules = wordsOf(c.operands)
	}
}

func gitSubmoduleDeinit(c *call) {
	gitWrites(c)
	c.Git.RemovesSubmodules = append(wordsOf(c.operands), when(c.has("--all"), Lit(":/"))...)
}

func gitMove(c *call) {
	mv(c)
	gitWrites(c)
}

func gitForeach(c *call) {
	gitWrites(c)
	runsJoinedOperands(c)
	c.Launches[len(c.Launches)-1].Dir = Unknown(Single)
}

func gitInit(c *call) {
	gitWrites(c)
	c.Git.Creates = new(Lit("."))
	for _, branch := range c.valuesOf("-b --initial-branch") {
		c.Git.Switches = &branch
	}
	if len(c.operands) > 0 {
		c.Git.Creates = &c.operands[0].Word
	}
}

func gitWorktreeAdd(c *call) {
	gitWrites(c)
	c.addOperands(c.operands, Value)
	if len(c.operands) > 0 {
		c.Git.AddsTree = &c.operands[0].Word
		branch := c.operands[0].withText(path.Base(c.firstOperand())) // unless a word names another
		if len(c.operands) == 1 {
			c.Git.NewRef = Lit(git.BranchPrefix).Plus(branch)
		}
		c.Git.Switches = &branch
		c.switchesBranch(c.operands[1:])
	}
}

// gitWorktreeRemove is also for worktree move.
func gitWorktreeRemove(c *call) {
	gitWrites(c)
	if len(c.operands) > 0 {
		c.Git.RemovesTree = &c.operands[0].Word
	}
	if len(c.operands) > 1 {
		c.Git.AddsTree = &c.operands[1].Word
	}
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
	address := source
	if isGitAddress(source) {
		gitRemoteRead(c)
		c.transfers(git.Transfer{Kind: git.Cloning, Remotes: c.operandTexts(1)}, `-q --quiet -v --verbose --progress
			-b --branch -o --origin --depth --shallow-since --shallow-exclude --filter --sparse --single-branch
			--no-single-branch --tags --no-tags -n --no-checkout --bare --mirror --no-recurse-submodules -j --jobs
			--reference --dissociate --separate-git-dir --template -4 -6 --ipv4 --ipv6`)
	} else {
		c.addFile(source, Read)
		address = Unknown(Single) // git stores the absolute path
	}
	c.RunsAnything = c.RunsAnything || c.has("-c --config")
	c.Git.Creates = new(folderForClone(source))
	if len(c.operands) > 1 {
		c.Git.Creates = &c.operands[1].Word
	}
	remote := Lit("origin")
	for _, given := range c.valuesOf("-o --origin") {
		remote = given
	}
	c.setsInGit(gitKey("remote", remote, "url"), address)
	for _, setting := range c.valuesOf("-c --config") {
		if key, _, ok := strings.Cut(setting.Start(), "="); ok {
			c.setsInGit(Lit(key), setting.from(len(key)+1))
		}
	}
}

// isGitAddress reports whether git may take a word for something other than a path.
func isGitAddress(word Word) bool { return strings.Contains(word.Text, ":") || !word.Known() }

func folderForClone(source Word) Word {
	return source.withText(strings.TrimSuffix(path.Base(source.Text), ".git"))
}
