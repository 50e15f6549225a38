package program

// This file is for the git commands that change settings.

import (
	"path"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
)

// setsInGit records a change to a setting. It leaves out a key that run time decides: nobody has seen that.
func (c *call) setsInGit(key, value Word) {
	first, last := strings.IndexByte(key.Text, '.'), strings.LastIndexByte(key.Text, '.')
	if !key.Known() || first < 0 {
		return
	}
	section, subsection, name := key.Text[:first], key.Text[first:last], key.Text[last:]
	normal := strings.ToLower(section) + subsection + strings.ToLower(name)
	c.Git.Settings = append(c.Git.Settings, GitSetting{Key: normal, Value: value})
}

// gitKey returns a key such as remote.origin.url.
func gitKey(section string, subsection Word, name string) Word {
	return Lit(section + ".").Plus(subsection).Plus(Lit("." + name))
}

// gitConfig is for git config without a subcommand, where the options and the number of operands say what is done.
func gitConfig(c *call) {
	gitConfigRead(c)
	onlyKey := len(c.operands) == 1 && strings.Contains(c.firstOperand(), ".")
	if c.Git.Configures || (!onlyKey && !c.has(configReads)) {
		gitConfigWrite(c)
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

// gitConfigures marks a change to git's settings, which can make it run anything.
// The sandbox has only a copy of the user's and the system's.
func gitConfigures(c *call) {
	gitWrites(c)
	c.Git.Configures = true
	c.needsHostWith("--global --system")
	if len(c.operands) > 0 && c.operands[0].mayBeOption() {
		c.Needs |= action.Host
	}
}

// gitConfigWrite records which file and which setting git config changes.
func gitConfigWrite(c *call) {
	gitConfigures(c)
	for _, file := range c.valuesOf("-f --file") {
		if !strings.HasSuffix("/"+path.Clean(file.Text), "/.git/config") {
			c.addFile(file, Write)
			c.MakesSiblings = true // its lock file
			return
		}
	}
	const forSections = "--rename-section --remove-section"
	switch {
	case len(c.operands) == 0 || c.has("--global --system "+forSections) || c.has(configReads):
	case c.subcommand == "config unset" || c.has("--unset --unset-all"):
		c.setsInGit(c.operands[0].Word, Word{})
	case len(c.operands) > 1 && c.has("-t --type --bool --int --bool-or-int"):
		c.setsInGit(c.operands[0].Word, Unknown(Single)) // git stores its own spelling of the value
	case len(c.operands) > 1:
		c.setsInGit(c.operands[0].Word, c.operands[1].Word)
	}
}

// gitRemoteShow asks the remote only when it is given one, and no -n.
func gitRemoteShow(c *call) {
	if len(c.operands) == 0 || c.has("-n") {
		c.Needs &^= action.Host
		return
	}
	c.transfers(git.Transfer{Remotes: c.operandTexts(len(c.operands))}, "")
}

// gitRemoteChange is for the subcommands of git remote that can do without the remote.
func gitRemoteChange(c *call) {
	gitWrites(c)
	if c.has("-f --fetch -a --auto") {
		c.Needs |= action.Host
		const served = "-f --fetch -a --auto -t -m --track --master --tags --no-tags"
		c.transfers(git.Transfer{Remotes: c.operandTexts(1)}, served)
	}
	setBoth := func(remote, value Word) {
		c.setsInGit(gitKey("remote", remote, "url"), value)
		c.setsInGit(gitKey("remote", remote, "pushurl"), value)
	}
	words := wordsOf(c.operands)
	switch {
	case len(words) == 1 && (c.subcommand == "remote remove" || c.subcommand == "remote rm"):
		setBoth(words[0], Word{})
	case len(words) < 2:
	case c.subcommand == "remote rename":
		setBoth(words[0], Word{})
		setBoth(words[1], Unknown(Single))
	case c.subcommand == "remote add" || c.subcommand == "remote set-url":
		name, address := "url", words[1]
		if c.has("--push") {
			name = "pushurl"
		}
		if c.has("--delete") {
			address = Word{}
		}
		c.setsInGit(gitKey("remote", words[0], name), address)
	}
}

// gitSubmoduleAdd needs the host unless the submodule comes from a folder.
func gitSubmoduleAdd(c *call) {
	gitWrites(c)
	if len(c.operands) == 0 {
		return
	}
	source := c.operands[0].Word
	folder := folderForClone(source)
	if len(c.operands) > 1 {
		folder = c.operands[1].Word
	}
	c.Git.AddsTree = &folder
	name := folder.withText(path.Clean(folder.Text))
	for _, given := range c.valuesOf("--name") {
		name = given
	}
	c.setsSubmoduleURL(name, source)
	const plainOptions = "-q --quiet --progress -f --force -b --branch --name --depth --ref-format"
	if isGitAddress(source) || isRelativeURL(source) {
		c.transfers(git.Transfer{Kind: git.AddingSubmodule, Remotes: c.operandTexts(1)}, plainOptions)
	}
	if isGitAddress(source) {
		c.Needs |= action.Host
		return
	}
	c.addFile(source, Read)
	c.Git.RelativeURL = isRelativeURL(source)
	if c.Git.RelativeURL {
		fetch := git.Fetch{Kind: git.AddSubmodule, From: source.Text}
		c.fetches(fetch, plainOptions)
	}
}

func gitSubmoduleSetURL(c *call) {
	gitWrites(c)
	if len(c.operands) == 2 {
		c.setsSubmoduleURL(c.operands[0].Word, c.operands[1].Word)
	}
}

func (c *call) setsSubmoduleURL(name, address Word) {
	if isRelativeURL(address) {
		address = Unknown(Single)
	}
	c.setsInGit(gitKey("submodule", name, "url"), address)
}

func isRelativeURL(address Word) bool { return hasAnyPrefix(address.Text, "./", "../") }
