package program

// This file is for the git commands that talk to other repositories. They need the host or the network, unless the
// gate finds that they fetch from folders, or that the proxy can serve them.

import (
	"slices"
	"strings"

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
	c.Git.Merges = c.subcommand == "pull" && !c.has("--ff-only")
	c.fetches(fetch, plainFetchOptions)

	t := git.Transfer{Remotes: c.operandTexts(1), AllRemotes: c.has("--all")}
	t.Submodules = !c.has("--no-recurse-submodules")
	if c.has("-m --multiple") {
		t.Remotes = c.operandTexts(len(c.operands))
	}
	c.transfers(t, plainFetchOptions+` -m --multiple -j --jobs -a --append -k --keep -4 -6 --ipv4 --ipv6 --deepen
		--shallow-since --shallow-exclude --update-shallow --filter --refetch --refmap --negotiation-tip --prefetch
		--no-prune --no-all --set-upstream --write-fetch-head --no-write-fetch-head --no-auto-gc --no-auto-maintenance
		--porcelain --show-forced-updates --no-show-forced-updates --recurse-submodules --strategy --strategy-option
		--log --no-log --signoff --no-signoff --no-squash --verify --no-gpg-sign`)
}

func gitPush(c *call) {
	gitWrites(c)
	t := git.Transfer{
		Kind: git.Pushing, Remotes: c.operandTexts(1),
		Force: c.has("-f --force"), Delete: c.has("-d --delete"), Prune: c.has("--prune"), Mirror: c.has("--mirror"),
		All: c.has("--all --branches"), Tags: c.has("--tags"), FollowTags: c.has("--follow-tags"),
		DryRun: c.has("-n --dry-run"),
	}
	t.Refspecs = c.operandTexts(len(c.operands))[len(t.Remotes):]
	if repo := c.lastValue("--repo", ""); repo != "" && len(t.Remotes) == 0 {
		t.Remotes = []string{repo}
	}
	for _, lease := range c.valuesOf("--force-with-lease") {
		ref, _, _ := strings.Cut(lease.Text, ":")
		t.Leases = append(t.Leases, ref)
		t.Force = t.Force || ref == "" || strings.Contains(ref, Hole)
	}
	// git send-pack reads no settings, and --recurse-submodules pushes other repositories.
	recursion := c.lastValue("--recurse-submodules", "no")
	if c.subcommand == "push" && listed("no check", recursion) {
		c.transfers(t, `-f --force --force-with-lease --force-if-includes -d --delete --prune --mirror --all --branches
			--tags --follow-tags --no-follow-tags -n --dry-run -u --set-upstream -q --quiet -v --verbose --progress
			--no-progress --porcelain --verify --no-verify --atomic --no-atomic --thin --no-thin --no-signed --repo
			--recurse-submodules --no-recurse-submodules -4 -6 --ipv4 --ipv6`)
	}
}

func gitLsRemote(c *call) {
	gitRemoteRead(c)
	if c.has("--get-url") && c.hasOnly("--get-url") {
		c.Needs, c.Hostnames = 0, nil // it only prints a setting
		return
	}
	c.transfers(git.Transfer{Remotes: c.operandTexts(1)},
		"-b -h -t -q --branches --heads --tags --refs --quiet --exit-code --symref --sort")
}

// gitRemoteUpdate is also for git remote prune.
func gitRemoteUpdate(c *call) {
	gitWrites(c)
	t := git.Transfer{Remotes: c.operandTexts(len(c.operands)), AllRemotes: len(c.operands) == 0}
	t.Submodules = c.subcommand == "remote update"
	c.transfers(t, "-p --prune -n --dry-run")
}

// gitLFSTransfer is for git lfs fetch, pull and push. The last changes no ref.
func gitLFSTransfer(c *call) {
	gitWrites(c)
	t := git.Transfer{Remotes: c.operandTexts(1)}
	if c.subcommand == "lfs push" {
		t.Kind, t.DryRun = git.Pushing, true
	}
	c.transfers(t, "-I -X --include --exclude -a --all -r --recent -d --dry-run -o --object-id")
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
	const plainOptions = "-q --quiet --progress --init --recursive -f --force --checkout --depth -j --jobs"
	c.fetches(fetch, plainOptions)
	c.transfers(git.Transfer{Kind: git.UpdatingSubmodules, Submodules: true, Recursive: fetch.Recursive},
		plainOptions+" --remote --filter --single-branch --no-single-branch --recommend-shallow --no-recommend-shallow")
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

// transfers records a transfer, unless the call has other options than those listed, or its remote is unknown.
func (c *call) transfers(t git.Transfer, servedOptions string) {
	unknown := slices.ContainsFunc(t.Remotes, func(remote string) bool { return strings.Contains(remote, Hole) })
	if c.hasOnly(servedOptions) && !unknown && !c.Git.Redirected {
		c.Git.Transfer = &t
	}
}

// operandTexts returns the texts of the first n operands, or of as many as there are.
func (c *call) operandTexts(n int) []string {
	var texts []string
	for _, o := range c.operands[:min(n, len(c.operands))] {
		texts = append(texts, o.Text)
	}
	return texts
}
