package program

// This file is for the git commands that need the host unless they turn out to fetch from folders.

import (
	"loopsh/gate/action"
	"loopsh/internal/git"
)

// plainFetchOptions change neither where git fetch and git pull take objects from, nor which key they use.
const plainFetchOptions = `-q --quiet -v --verbose --progress --no-progress --all -p --prune -P --prune-tags -t --tags
	-n --no-tags -f --force --dry-run --atomic --depth --unshallow -u --update-head-ok --no-recurse-submodules
	-r --rebase --no-rebase --ff --no-ff --ff-only --autostash --no-autostash --edit --no-edit --commit --no-commit
	--squash --stat --no-stat --no-verify --allow-unrelated-histories -s -X`

// gitFetch is also for git pull.
func gitFetch(c *call) {
	gitWrites(c)
	fetch := git.Fetch{Kind: git.FromRemote, From: c.firstOperand()}
	if c.has("--all") {
		fetch.Kind = git.FromAllRemotes
	}
	c.Git.Merges = c.subcommand == "pull"
	c.fetches(fetch, plainFetchOptions)
}

func gitSubmoduleUpdate(c *call) {
	gitWrites(c)
	c.Git.InitsSubmodules = c.has("--init")
	if c.has("-N --no-fetch") {
		return
	}
	c.Needs |= action.Host
	fetch := git.Fetch{Kind: git.UpdateSubmodules, Recursive: c.has("--recursive")}
	for _, pathspec := range c.operands {
		fetch.Pathspecs = append(fetch.Pathspecs, pathspec.Text)
	}
	c.fetches(fetch, "-q --quiet --progress --init --recursive -f --force --checkout --depth -j --jobs")
}

func gitSubmoduleInit(c *call) {
	gitWrites(c)
	c.Git.InitsSubmodules = true
}

// fetches records a fetch, unless the call has words that may hide its source.
func (c *call) fetches(fetch git.Fetch, plainOptions string) {
	if c.hasOnly(plainOptions) && Join(c.args).Known() && !c.Git.Redirected {
		c.Git.Fetch = &fetch
	}
}
