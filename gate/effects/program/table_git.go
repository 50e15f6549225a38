package program

import "loopsh/gate/action"

// Options that several of git's commands share.
const (
	historyFlags = "* --text --color --oneline --cached --stat --no-index --pretty --format -U? -M? -C? -B? -l?"
	historyData  = "--grep --author --committer -S -G -I"
	historyValue = "-n -L --max-count --skip --since --until --after --before"
	historyRisks = "--ext-diff --show-signature --stdin"
	messageData  = "-m --message --author --trailer"
	signFlags    = "* -S? --gpg-sign"
	listValues   = "--sort --format --points-at"
)

var gitTable = []entry{{
	names: "git", kind: Reader, globals: gitGlobals, chdir: "-C", values: "-c", sub: gitCommands,
	flags:  "-P -v -h --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --no-advice --version --help",
	unsafe: "-p --paginate --bare --exec-path --git-dir= --work-tree= --namespace= --config-env= --attr-source=",
}}

var gitCommands = []entry{
	// Reads.
	{
		names: "log diff show whatchanged shortlog rev-list diff-tree diff-index diff-files range-diff", kind: Reader, flags: historyFlags,
		data: historyData, values: historyValue, reads: "-O", writes: "--output", unsafe: historyRisks, refine: gitHistory,
	},
	{names: "blame annotate", kind: Reader, flags: "* --ignore-rev", values: "-L", reads: "-S --contents --ignore-revs-file", writes: "--output", refine: gitHistory},
	{names: "cat-file", kind: Reader, flags: "*", unsafe: "--batch --batch-command --filters", refine: gitHistory},
	{names: "status", kind: Reader, flags: "*", operands: names},
	{names: "ls-files", kind: Reader, flags: "* --exclude-standard", values: "-x --exclude", reads: "-X --exclude-from", operands: names},
	{names: "rev-parse merge-base", kind: Reader, flags: "*", operands: plain, refine: gitHash},
	{
		names: "ls-tree show-ref show-branch for-each-ref describe name-rev cherry count-objects check-ignore check-attr check-ref-format var version",
		kind:  Reader, flags: "*", operands: plain,
	},
	{
		names: "grep", kind: Reader, flags: "* --text --color --untracked --no-index", values: "-A -B -C -m --max-count --max-depth",
		data: "-e", reads: "-f", unsafe: "-O --open-files-in-pager --ext-grep", refine: gitGrep,
	},
	{names: "help fsck verify-commit verify-tag merge-tree patch-id stripspace", flags: "*", operands: plain},
	{names: "hash-object", flags: "*", values: "-t", operands: files, refine: gitWritesWith("-w")},
	{names: "archive format-patch", flags: "*", writes: "-o --output --output-directory", online: "--remote", runs: "--exec", refine: gitHistory},

	// Reads or writes, by their arguments.
	{names: "branch", kind: Reader, flags: "* --contains --merged --no-merged --no-contains --color --list", values: listValues + " -u --set-upstream-to", refine: gitBranch},
	{names: "tag", kind: Reader, flags: "* -n? --list --sign", values: listValues + " -u --local-user", data: "-m --message", reads: "-F --file", refine: gitTag},
	{names: "config", kind: Reader, flags: "*", values: "-t --type --default --blob", reads: "-f --file", stops: true, refine: gitConfig},
	{names: "symbolic-ref", kind: Reader, flags: "-q --quiet --short", unsafe: "-d --delete -m=", refine: gitSymbolicRef},
	{names: "reflog", kind: Reader, flags: historyFlags, values: historyValue, writes: "--output", unsafe: historyRisks, refine: gitReflog},
	{names: "remote", kind: Reader, flags: "-v --verbose", sub: []entry{
		{names: "get-url", kind: Reader, flags: "*", operands: plain},
		{names: "show", needs: action.Host, operands: plain},
		{names: "update prune set-head", needs: action.Host, operands: plain, refine: gitWrites},
		{names: "*", needs: action.Host, operands: plain, refine: gitWrites},
	}},
	{names: "stash", flags: "*", data: messageData, refine: gitStash, sub: []entry{
		{names: "list show", kind: Reader, flags: historyFlags, writes: "--output", unsafe: historyRisks, operands: plain},
		{names: "*", flags: "*", data: messageData, refine: gitStash},
	}},
	{names: "worktree", sub: []entry{
		{names: "list", kind: Reader, flags: "*"},
		{names: "add", flags: "*", values: "-b -B --reason", refine: gitWorktreeAdd},
		{names: "*", needs: action.Host, operands: []Access{Named}, refine: gitWrites},
	}},
	{names: "submodule", kind: Inspector, flags: "-q --quiet --cached", sub: []entry{
		{names: "status", kind: Inspector, flags: "*", operands: names},
		{names: "foreach", flags: "*", stops: true, exact: true, refine: gitForeach},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "notes", kind: Reader, flags: "*", values: "--ref", sub: []entry{
		{names: "list show", kind: Reader, flags: "*", operands: plain},
		{names: "*", flags: "*", data: messageData, reads: "-F --file", operands: plain, refine: gitWrites},
	}},

	// Writes.
	{names: "add", aliases: "stage", flags: "*", reads: "--pathspec-from-file", operands: files, refine: gitWrites},
	{names: "commit", flags: signFlags + " -u?", data: messageData, values: "-c -C --date --fixup --squash", reads: "-F --file -t --template", operands: names, refine: gitCommit},
	{names: "rm", flags: "*", refine: gitRemove},
	{names: "mv", flags: "*", refine: func(c *call) { move(c); gitWrites(c) }},
	{names: "checkout", flags: "* --track", values: "-b -B --orphan", refine: gitCheckout},
	{names: "switch", flags: "* --track", values: "-c -C --create --force-create --orphan", refine: gitCheckout},
	{names: "restore", flags: "* --staged --worktree", values: "-s --source", refine: gitRestore},
	{names: "reset", flags: "* --hard --merge --keep", refine: gitReset},
	{names: "clean", flags: "* --dry-run", values: "-e --exclude", refine: gitClean},
	{names: "merge", flags: signFlags, data: messageData, values: "-s -X --strategy --strategy-option", reads: "-F --file", refine: gitMerge},
	{names: "rebase", flags: signFlags, values: "-s -X --strategy --strategy-option --onto", runs: "-x --exec", refine: gitMerge},
	{names: "cherry-pick revert", flags: signFlags, values: "-m -X --mainline --strategy --strategy-option", refine: gitMerge},
	{names: "am", flags: signFlags, operands: files, refine: gitCommit},
	{names: "apply", flags: "*", values: "-p --directory --exclude --include", operands: files, refine: gitWritesWith("--index --cached --3way -3 -N --intent-to-add")},
	{names: "bisect", exact: true, sub: []entry{
		{names: "run", wraps: &asLauncher, flags: "*", needs: action.Host, refine: gitWrites},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "init", flags: "*", values: "-b --initial-branch --object-format", reads: "--template", writes: "--separate-git-dir", refine: gitInit},
	{names: "difftool mergetool", flags: "*", runs: "-x --extcmd", exact: true, refine: gitWrites},
	{
		names: "filter-branch", needs: action.Host, exact: true, refine: gitWrites,
		runs: "--tree-filter --index-filter --env-filter --msg-filter --commit-filter --parent-filter --setup",
	},
	{names: "sparse-checkout maintenance read-tree checkout-index lfs filter-repo subtree", needs: action.Host, refine: gitWrites},

	// Remotes. Their credentials are the host's.
	{names: "push", needs: action.Host, flags: "*", values: "-o --push-option --repo", runs: "--receive-pack --exec", operands: plain, refine: gitWrites},
	{names: "fetch", needs: action.Host, flags: "*", values: "--depth -j", runs: "--upload-pack", operands: plain, refine: gitWrites},
	{names: "pull", needs: action.Host, flags: "*", values: "--depth -s -X", runs: "--upload-pack", operands: plain, refine: gitWrites},
	{names: "ls-remote", flags: "*", runs: "--upload-pack --exec", refine: gitRemoteRead},
	{
		names: "clone", flags: "*", values: "-b -o -j --branch --origin --depth --filter --jobs", reads: "--reference --template",
		runs: "-u --upload-pack", unsafe: "-c= --config=", writes: "--separate-git-dir", refine: gitClone,
	},
	{names: "credential send-email svn daemon instaweb request-pull", needs: action.Host, exact: true},

	// Plumbing that writes, and then aliases and extensions.
	{names: "gc prune repack", refine: gitMaintains},
	{names: "pack-refs update-ref update-index write-tree commit-tree replace rerere bundle mktree mktag fast-import", refine: gitWrites},
	{names: "*", refine: gitAlias},
}
