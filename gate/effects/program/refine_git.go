package program

import (
	"strings"

	"loopsh/gate/action"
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
		c.RunsAnything = true
	}
	c.addFiles(c.valuesOf("--git-dir --work-tree"), Read)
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
	c.Needs |= action.Repo
}

// gitMaintains is for gc and the like, which reach the metadata of every work tree.
func gitMaintains(c *call) {
	gitWrites(c)
	c.Git.AllTrees = true
}

func gitHashObject(c *call) {
	if c.has("-w") {
		gitWrites(c)
	}
}

// gitConfigures marks a change to git's settings, which can make it run anything.
func gitConfigures(c *call) {
	gitWrites(c)
	c.Git.Configures = true
	c.Needs |= action.Host
}

// gitAlias is for an unknown subcommand, which may stand for any other.
func gitAlias(c *call) {
	c.updatesWorkTree(wordsOf(c.operands)...)
	if len(c.operands) > 0 {
		c.Git.StartPoint = &c.operands[len(c.operands)-1].Word
	}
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
		return
	}
	gitWrites(c)
	// A branch's upstream is in the configuration, so renaming or deleting the branch changes that too.
	const changesConfig = `-u -t -m -M -c -C -d -D --track --set-upstream-to --unset-upstream --move --copy --delete
		--edit-description`
	if c.has(changesConfig) {
		c.Needs |= action.Host
	} else if len(c.operands) > 1 && !c.has("--no-track") {
		c.Git.StartPoint = &c.operands[1].Word
	}
}

func gitTag(c *call) {
	if c.listsRefs() && !c.has("-m --message -F --file") {
		gitFormats(c)
		return
	}
	gitWrites(c)
	c.Git.Commits = true
	c.needsHostWith("-s -u -v --sign --local-user --verify")
}

// gitConfig is for git config without a subcommand, where the options and the number of operands say what is done.
func gitConfig(c *call) {
	gitConfigRead(c)
	onlyKey := len(c.operands) == 1 && strings.Contains(c.firstOperand(), ".")
	if !onlyKey && !c.has("-l --list --get --get-all --get-regexp --get-urlmatch") {
		gitConfigures(c)
	}
}

func gitConfigRead(c *call) {
	for _, blob := range c.valuesOf("--blob") {
		c.addBlob(blob)
	}
	if c.Kind != Reader {
		gitConfigures(c)
	} else if c.has("--includes") && c.has("-f --file") {
		c.doubt("--includes") // the file can name any other
	}
}

// gitRemoteShow asks the remote only when it is given one, and no -n.
func gitRemoteShow(c *call) {
	if len(c.operands) == 0 || c.has("-n") {
		c.Needs &^= action.Host
	}
}

// gitLFSTrack lists the patterns when it is given none. Adding one also installs hooks.
func gitLFSTrack(c *call) {
	if len(c.operands) > 0 {
		c.Needs |= action.Host
		gitWrites(c)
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
	if len(c.operands) > 1 || c.Kind != Reader {
		gitWrites(c)
	}
}

func gitReflog(c *call) {
	if c.Unsure || listed("expire delete drop write", c.firstOperand()) {
		gitMaintains(c)
	} else {
		gitHistory(c)
	}
}
