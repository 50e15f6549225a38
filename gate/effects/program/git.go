package program

import (
	"strings"

	"loopsh/gate/action"
)

// gitGlobals reads the options in front of git's subcommand.
func gitGlobals(c *call) {
	c.Git = &GitUse{}
	for _, setting := range c.valuesOf("-c") {
		key, value, _ := strings.Cut(strings.ToLower(setting.Text), "=")
		harmless := strings.HasPrefix(key, "color.") || strings.HasPrefix(key, "advice.") ||
			listed("core.quotepath core.abbrev user.name user.email init.defaultbranch push.default", key) ||
			(listed("core.pager core.editor sequence.editor", key) && listed("cat true :", value)) ||
			(listed("commit.gpgsign tag.gpgsign core.fsmonitor", key) && value == "false")
		if harmless && setting.Known() {
			continue
		}
		if strings.HasSuffix(key, ".gpgsign") {
			c.Needs |= action.Host
		}
		// Dozens of settings name a program to run, so any other may.
		c.doubt("-c " + key)
		c.Acts = true
		if command, ok := strings.CutPrefix(setting.Text[min(len(key)+1, len(setting.Text)):], "!"); ok || mayNameProgram(key) {
			c.script(Word{Text: command, Shape: setting.Shape})
		}
	}
	if c.has("-h --help") && c.next < len(c.args) {
		c.doubt("--help") // it starts man or a browser
	}
	if c.has("--config-env --exec-path") {
		c.Acts = true
	}
	for _, dir := range c.valuesOf("--git-dir --work-tree") {
		c.Acts = true
		c.file(dir, Read)
	}
}

func mayNameProgram(key string) bool {
	name := key[strings.LastIndex(key, ".")+1:]
	return strings.HasPrefix(key, "pager.") ||
		listed("pager editor sshcommand fsmonitor external command cmd program textconv clean smudge process driver askpass", name)
}

func gitWrites(c *call) {
	c.Kind, c.Doubt = Other, ""
	c.Git.Writes = true
	c.Needs |= action.Repo
}

func gitMaintains(c *call) {
	gitWrites(c)
	c.Git.AllTrees = true
}

func (c *call) gitWritesWith(options string) {
	if c.has(options) {
		gitWrites(c)
	}
}

// gitConfigures marks a change to git's settings, which can make it run anything.
func gitConfigures(c *call) {
	gitWrites(c)
	c.Git.Configures = true
	c.Needs |= action.Host
}

// gitAlias is a subcommand that we do not know, and that may stand for any other.
func gitAlias(c *call) {
	if c.updates(words(c.operands)...); len(c.operands) > 0 {
		c.Git.Starts = &c.operands[len(c.operands)-1].Word
	}
	c.assign(c.operands, Named)
	c.Spellings = append(c.Spellings, []Word{Lit("git"), Unknown(Spread)})
}

// lists reports whether git branch or git tag only lists.
func (c *call) lists() bool {
	return c.Kind == Reader && (len(c.operands) == 0 || c.has("-l --list --contains --no-contains --merged --no-merged --points-at"))
}

func gitBranch(c *call) {
	if c.lists() {
		gitFormats(c)
		return
	}
	gitWrites(c)
	// Upstreams live in the config, and go with a branch that is renamed or deleted.
	if c.has("-u -t -m -M -c -C -d -D --track --set-upstream-to --unset-upstream --move --copy --delete --edit-description") {
		c.Needs |= action.Host
	} else if len(c.operands) > 1 && !c.has("--no-track") {
		c.Git.Starts = &c.operands[1].Word
	}
}

func gitTag(c *call) {
	if c.lists() && !c.has("-m --message -F --file") {
		gitFormats(c)
		return
	}
	gitWrites(c)
	c.Git.Commits = true
	if c.has("-s -u -v --sign --local-user --verify") {
		c.Needs |= action.Host
	}
}

// gitConfig is the older form, in which options and the count of operands say what is done.
func gitConfig(c *call) {
	gitConfigRead(c)
	if !c.has("-l --list --get --get-all --get-regexp --get-urlmatch") && (len(c.operands) != 1 || !strings.Contains(c.operands[0].Text, ".")) {
		gitConfigures(c)
	}
}

func gitConfigRead(c *call) {
	for _, blob := range c.valuesOf("--blob") {
		c.blob(blob)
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
	if !onlyReports {
		c.gitWritesWith("--index --cached --3way -3 -N --intent-to-add")
	}
}

func gitSymbolicRef(c *call) {
	if len(c.operands) > 1 || c.Kind != Reader {
		gitWrites(c)
	}
}

func gitReflog(c *call) {
	if c.Unsure || (len(c.operands) > 0 && listed("expire delete drop write", c.operands[0].Text)) {
		gitMaintains(c)
	} else {
		gitHistory(c)
	}
}
