package program

import (
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
)

// gitGlobals records what the options in front of git's subcommand do.
func gitGlobals(c *call) {
	c.Git = &GitUse{}
	for _, setting := range c.valuesOf("-c") {
		c.gitSetting(setting)
	}
	if c.has("-h --help") && c.next < len(c.args) {
		c.doubt("--help") // it starts man or a browser
	}
	if c.has("--config-env --exec-path --git-dir --work-tree") {
		c.RunsAnything, c.Git.Redirected = true, true
	}
	c.Git.Elsewhere = c.valuesOf("--git-dir --work-tree")
	c.addFiles(c.Git.Elsewhere, Read)
}

// gitSetting records a "-c key=value". Dozens of settings name a program to run, so any but a few is doubted.
func (c *call) gitSetting(setting Word) {
	key, value, _ := strings.Cut(strings.ToLower(setting.Text), "=")
	if setting.Known() && isHarmlessGitSetting(key, value) {
		return
	}
	if strings.HasSuffix(key, ".gpgsign") {
		c.Needs |= action.Host
	}
	c.Git.Redirected = c.Git.Redirected || key != "protocol.file.allow"
	c.doubt("-c " + key)
	c.RunsAnything = true
	_, valueAsWritten, _ := strings.Cut(setting.Text, "=")
	command, isShellAlias := strings.CutPrefix(valueAsWritten, "!")
	if isShellAlias || gitSettingNamesProgram(key) {
		c.launchScript(setting.withText(command))
	}
}

func isHarmlessGitSetting(key, value string) bool {
	switch key {
	case "core.quotepath", "core.abbrev", "user.name", "user.email", "init.defaultbranch", "push.default":
		return true
	case "core.pager", "core.editor", "sequence.editor":
		return listed("cat true :", value)
	case "commit.gpgsign", "tag.gpgsign", "core.fsmonitor":
		return value == "false"
	}
	return hasAnyPrefix(key, "color.", "advice.")
}

func gitSettingNamesProgram(key string) bool {
	const names = `pager editor sshcommand fsmonitor external command cmd program textconv clean smudge process driver
		askpass`
	return strings.HasPrefix(key, "pager.") || listed(names, key[strings.LastIndex(key, ".")+1:])
}

// gitWrites marks a call that changes the repository. That is its job, so it drops any reason for doubt.
func gitWrites(c *call) {
	c.Kind = Other
	c.Doubt = ""
	c.Git.Writes = true
	c.Git.Discards, c.Git.Keeps = gitDiscards(c), AllParts&^gitChanges(c)
	c.Needs |= action.Repo
}

func gitHashObject(c *call) {
	if c.has("-w") {
		gitWrites(c)
	}
}

// gitAlias is for an unknown subcommand, which may stand for any other.
func gitAlias(c *call) {
	gitWrites(c)
	c.Git.Discards = onlyIf(len(c.Launches) == 0, git.Discard{Kind: git.Unknown}) // -c may show what it runs
	c.addOperands(c.operands, Named)
	c.Spellings = append(c.Spellings, []Word{Lit("git"), Unknown(Spread)})
}

// listsRefs reports whether git branch or git tag only lists.
func (c *call) listsRefs() bool {
	const filters = "-l --list --contains --no-contains --merged --no-merged --points-at"
	return c.Kind == Reader && (len(c.operands) == 0 || c.has(filters))
}

func gitBranch(c *call) {
	if c.listsRefs() {
		gitFormats(c)
		c.Git.PrintsBranch = c.has("--show-current")
		return
	}
	gitWrites(c)
	if len(c.operands) == 1 && c.has("-m -M --move") {
		c.Git.Switches, c.Git.NewRef = &c.operands[0].Word, Lit(git.BranchPrefix).Plus(c.operands[0].Word)
	}
}

func gitTag(c *call) {
	if c.listsRefs() && !c.has("-m --message -F --file") {
		gitFormats(c)
		return
	}
	gitWrites(c)
	c.Git.Commits = !c.has("-d --delete")
	if len(c.operands) > 0 {
		c.Git.NewRef = Lit(git.TagPrefix).Plus(c.operands[0].Word)
	}
	c.needsHostWith("-s -u -v --sign --local-user --verify")
}

// gitLFSTrack lists the patterns when it is given none.
func gitLFSTrack(c *call) {
	if len(c.operands) > 0 {
		gitWrites(c)
	}
}

// gitLFSInstall is also for uninstall. Both change the user's own settings, unless they are told otherwise.
func gitLFSInstall(c *call) { c.writesOnHostUnless("--local --worktree") }

// writesOnHostUnless is for a command that keeps to the repository only with one of the listed options.
func (c *call) writesOnHostUnless(options string) {
	gitWrites(c)
	if !c.has(options) {
		c.Needs |= action.Host
	}
}

func gitLFSMigrate(c *call) { c.writesOnHostUnless("--skip-fetch --everything --no-rewrite") }

func gitLFSPrune(c *call) {
	gitWrites(c)
	c.needsHostWith("-c --verify-remote")
}

// gitSubtree fetches when it is given a repository as well as a commit.
func gitSubtree(c *call) {
	gitCommit(c)
	if len(c.operands) > 1 {
		c.Needs |= action.Host
	}
}

func gitMaintenanceRun(c *call) {
	gitWrites(c)
	if c.has("--schedule") || containsAny(c.valuesOf("--task"), "prefetch") {
		c.Needs |= action.Host
	}
}

func gitReplace(c *call) {
	lists := c.has("-l --list") || len(c.options)+len(c.operands) == 0
	if !lists || c.Unsure {
		gitWrites(c)
	}
}

func gitApply(c *call) {
	onlyReports := c.has("--check --stat --numstat --summary") && !c.has("--apply") && !c.Unsure
	if !onlyReports && c.has("--index --cached --3way -3 -N --intent-to-add") {
		gitWrites(c)
	}
}

func gitSymbolicRef(c *call) {
	c.Git.PrintsBranch = len(c.operands) == 1 && c.firstOperand() == "HEAD"
	if len(c.operands) > 1 || c.Kind != Reader {
		gitWrites(c)
	}
}

func gitReflog(c *call) {
	if c.Unsure || listed("expire delete drop write", c.firstOperand()) {
		gitWrites(c)
	} else {
		gitHistory(c)
	}
}
