package program

import (
	"path"
	"slices"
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

func gitWritesWith(options string) func(*call) {
	return func(c *call) {
		if c.has(options) {
			gitWrites(c)
		}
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

// gitHistory is for the commands that show contents. Their operands are
// revisions, paths, or REV:path.
func gitHistory(c *call) {
	if c.has("--no-index") || (c.Name == "git diff" && len(c.operands) == 2 && slices.ContainsFunc(c.operands, leavesFolder)) {
		diff(c)
		return
	}
	access := Read
	if c.has("--stat --name-only --name-status --numstat --shortstat --quiet --oneline -s --no-patch") || listed("log rev-list shortlog", c.Name[len("git "):]) {
		access = Stat
	}
	showsText := slices.ContainsFunc(c.options, func(o option) bool {
		return listed("-p -u -U -c -m -W -L -S -G --unified --cc --dd --color-words --check --binary --function-context", o.name) ||
			strings.HasPrefix(o.name, "--patch") || (strings.Contains(o.name, "diff") && o.name != "--diff-filter" && !strings.HasPrefix(o.name, "--no-"))
	})
	if showsText ||
		(c.Name == "git show" && c.has("--oneline") && !c.has("-s --no-patch --stat --name-only")) {
		access = Read
	}
	for _, lines := range c.valuesOf("-L") {
		if at := strings.LastIndex(lines.Text, ":"); at >= 0 {
			c.file(lines.from(at+1), Read)
		}
	}
	for i, o := range c.operands {
		if _, file, ok := cutRevision(o.Text); ok && !strings.HasPrefix(o.Text, ":(") && (c.dashes < 0 || i < c.dashes) {
			if len(file) > 2 && file[1] == ':' {
				file = file[2:] // :2:path is a stage of the index
			}
			file = strings.TrimPrefix(file, "/")
			c.touch(Operand{Word: Word{Text: file, Shape: o.Shape}, Access: Read, InRepo: !strings.HasPrefix(file, "./") && !strings.HasPrefix(file, "../")})
		} else if o.Shape > Token || o.Known() {
			c.pathspec(o.Word, access)
		}
	}
}

// cutRevision splits REV:path. A colon inside braces, as in HEAD@{10:00}, is part of the revision.
func cutRevision(text string) (revision, file string, ok bool) {
	depth := 0
	for i, char := range text {
		switch {
		case char == '{':
			depth++
		case char == '}' && depth > 0:
			depth--
		case char == ':' && depth == 0:
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func leavesFolder(o operand) bool {
	return strings.HasPrefix(o.Text, "/") || strings.HasPrefix(o.Text, "../")
}

// pathspec records a path for git, which expands patterns itself.
func (c *call) pathspec(spec Word, access Access) {
	switch {
	case strings.HasPrefix(spec.Text, ":!"), strings.HasPrefix(spec.Text, ":^"), strings.HasPrefix(spec.Text, ":(exclude"):
	case strings.HasPrefix(spec.Text, ":") && access != Stat:
		c.touch(Operand{Word: Lit("."), Access: access, Tree: true, InRepo: true, Filter: Filter{Tracked: true}})
	case strings.ContainsAny(spec.Text, "*?[") && spec.Known() && access != Stat:
		folder := path.Dir(spec.Text[:strings.IndexAny(spec.Text, "*?[")] + "x")
		// git's star crosses folders, so only what follows the last one narrows the name.
		name := path.Base(spec.Text)
		name = name[max(0, strings.LastIndex(name, "*")):]
		filter := Filter{Tracked: true, Narrowed: true}
		if !strings.HasSuffix(name, "*") {
			filter.Include = []string{noBraces(name)}
		}
		c.touch(Operand{Word: Lit(folder), Access: access, Tree: true, Filter: filter})
	default:
		c.touch(Operand{Word: spec, Access: access, Tree: access != Stat, Filter: Filter{Tracked: true}})
	}
}

func gitHash(c *call) {
	c.Git.PrintsTop = len(c.args) == 3 && c.has("--show-toplevel")
	if len(c.operands) > 0 && (c.Name == "git merge-base" || c.has("--verify --short") || (len(c.options) == 0 && c.operands[0].Text == "HEAD" && len(c.operands) == 1)) &&
		!strings.ContainsAny(Join(words(c.operands)).Text, ":"+Hole) && !c.has("--abbrev-ref --symbolic --symbolic-full-name") {
		c.Output = Unknown(Token)
	}
}

func gitGrep(c *call) {
	paths := c.searched()
	if c.has("--no-index --untracked") {
		c.trees(paths, Search, Filter{})
		return
	}
	if revisions := c.dashes - (len(c.operands) - len(paths)); c.dashes >= 0 && revisions >= 0 {
		paths = paths[revisions:]
	}
	if len(paths) == 0 || c.dashes < 0 {
		c.pathspec(Lit("."), Search) // what stands before "--" may be revisions only
	}
	for _, o := range paths {
		c.pathspec(o.Word, Search)
	}
}

// lists reports whether git branch or git tag only lists, given the options that keep it so.
func (c *call) lists(options string) bool {
	const filters = "-l --list --contains --no-contains --merged --no-merged --points-at"
	for _, o := range c.options {
		if !listed(options, o.name) && !listed(filters, o.name) && !listed("--sort --format --color --no-color --column --no-column -i --ignore-case -h", o.name) {
			return false
		}
	}
	return !c.Unsure && (len(c.operands) == 0 || c.has(filters))
}

func gitBranch(c *call) {
	if c.lists("-a -r -v --all --remotes --verbose --show-current --abbrev --no-abbrev") {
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
	if !c.lists("-n") {
		gitWrites(c)
		c.Git.Commits = true
		if c.has("-s -u -v --sign --local-user --verify") {
			c.Needs |= action.Host
		}
	}
}

func gitConfig(c *call) {
	verb := ""
	if len(c.operands) > 0 {
		verb = c.operands[0].Text
	}
	reads := c.has("-l --list --get --get-all --get-regexp --get-urlmatch") || listed("get list", verb) ||
		(len(c.operands) == 1 && strings.Contains(verb, "."))
	for _, o := range c.options {
		reads = reads && (strings.HasPrefix(o.name, "--get") || listed("-l -z -t -f --list --null --global --system --local --worktree --file "+
			"--show-origin --show-scope --name-only --type --bool --int --path --default --includes --no-includes --all --regexp", o.name))
	}
	if !reads || c.Unsure {
		gitConfigures(c)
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
