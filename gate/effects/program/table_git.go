package program

import "loopsh/gate/action"

// Options that several of git's commands share.
const (
	diffFlags = "-a -b -B? -c -C? -D -l? -m -M? -p -r -R -s -t -u -U? -w -W -X? -z --patch --no-patch --unified --function-context " +
		"--raw --patch-with-raw --patch-with-stat --stat --numstat --shortstat --dirstat --dirstat-by-file --cumulative --summary " +
		"--compact-summary --check --name-only --name-status --binary --full-index --color --no-color --color-words --color-moved " +
		"--no-color-moved --word-diff --abbrev --no-abbrev --no-prefix --default-prefix --break-rewrites --find-renames --find-copies " +
		"--find-copies-harder --no-renames --irreversible-delete --follow --minimal --patience --histogram --indent-heuristic " +
		"--ignore-all-space --ignore-space-change --ignore-space-at-eol --ignore-cr-at-eol --ignore-blank-lines --relative --no-relative " +
		"--text --exit-code --quiet --no-ext-diff --textconv --no-textconv --ignore-submodules --submodule --pickaxe-all --pickaxe-regex " +
		"--cached --staged --merge-base --no-index --cc --no-diff-merges --root --no-commit-id --ours --theirs --base"
	historyFlags = diffFlags + " -# -E -F -g -i -P -q -v --oneline --pretty --format --abbrev-commit --no-abbrev-commit --decorate " +
		"--no-decorate --graph --source --parents --children --left-right --left-only --right-only --cherry --cherry-mark --cherry-pick " +
		"--boundary --all --branches --tags --remotes --reflog --walk-reflogs --not --merge --merges --no-merges --min-parents " +
		"--max-parents --first-parent --ancestry-path --full-history --full-diff --simplify-merges --simplify-by-decoration --dense " +
		"--sparse --date-order --author-date-order --topo-order --reverse --no-walk --all-match --invert-grep --regexp-ignore-case " +
		"--basic-regexp --extended-regexp --fixed-strings --perl-regexp --relative-date --notes --no-notes --show-notes --mailmap " +
		"--use-mailmap --no-mailmap --no-show-signature --expand-tabs --count --objects --timestamp --no-commit-header --disk-usage"
	historyData  = "--grep --grep-reflog --author --committer -S -G -I --ignore-matching-lines --word-diff-regex"
	historyValue = "-L --max-count --skip --since --until --after --before --date --glob --exclude --encoding --diff-filter " +
		"--diff-algorithm --diff-merges --stat-width --stat-name-width --stat-count --src-prefix --dst-prefix --inter-hunk-context " +
		"--color-moved-ws --ws-error-highlight --find-object --decorate-refs --decorate-refs-exclude"
	historyRisks = "--ext-diff --show-signature --stdin --remerge-diff --alternate-refs"
	messageData  = "-m --message --author --trailer"
	signFlags    = "* -S? --gpg-sign"
	// The filters take a commit from the next word if there is one, which is then as good as a pattern.
	listFlags   = "-i --contains --no-contains --merged --no-merged --color --no-color --ignore-case --omit-empty"
	listValues  = "--sort --format --points-at"
	configFlags = "-z --null --global --system --local --worktree --show-origin --show-scope --show-names --name-only --bool --int " +
		"--bool-or-int --path --includes --no-includes --all --regexp --fixed-value"
	stashSynonyms    = "--include-untracked|-u --all|-a --message|-m"
	strategySynonyms = "--strategy|-s --strategy-option|-X"
	configValues     = "-t --type --default --value --url"
)

var gitTable = []entry{{
	names: "git", kind: Reader, globals: gitGlobals, chdir: "-C", values: "-c", sub: gitCommands,
	flags: "-P -v -h --no-pager --no-optional-locks --no-lazy-fetch --literal-pathspecs --no-replace-objects --no-advice --version " +
		"--help",
	unsafe: "-p --paginate --bare --exec-path --git-dir= --work-tree= --namespace= --config-env= --attr-source=",
}}

var gitCommands = []entry{
	// Reads.
	{
		names: "log diff show whatchanged rev-list diff-tree diff-index diff-files range-diff", kind: Reader, flags: historyFlags,
		data: historyData, values: historyValue + " -n", reads: "-O", writes: "--output", unsafe: historyRisks, refine: gitHistory,
	},
	{
		names: "shortlog", kind: Reader, flags: "-# -c -e -n -s -w? --email --numbered --summary --all --branches --merges --no-merges --first-parent --format",
		data: "--grep --author", values: "--group --max-count --since --until --after --before", writes: "--output", refine: gitHistory,
	},
	{
		names: "blame annotate", kind: Reader, reads: "-S --contents --ignore-revs-file", writes: "--output", refine: gitHistory,
		flags: "-b -c -C? -e -f -l -M? -n -p -s -t -w --incremental --root --show-name --show-number --show-email --porcelain " +
			"--line-porcelain --abbrev --first-parent --reverse --color-lines --color-by-age",
		values: "-L --ignore-rev --date --since",
	},
	{
		names: "cat-file", kind: Reader, flags: "-e -p -s -t -z -Z --batch-check --batch-all-objects --buffer --unordered --textconv",
		unsafe: "--batch --batch-command --filters", refine: gitHistory,
	},
	{
		names: "status", kind: Reader, operands: names,
		flags: "-b -M? -s -u? -v -z --verbose --short --branch --show-stash --ahead-behind --no-ahead-behind --porcelain --long --null " +
			"--untracked-files --ignored --ignore-submodules --column --no-column --renames --no-renames --find-renames",
	},
	{
		names: "ls-files", kind: Reader, values: "-x --exclude --with-tree --format", reads: "-X --exclude-from", operands: names,
		flags: "-c -d -f -i -k -m -o -s -t -u -v -z --cached --deleted --modified --others --ignored --stage --killed --directory --eol " +
			"--no-empty-directory --unmerged --exclude-standard --full-name --recurse-submodules --error-unmatch --abbrev --deduplicate",
	},
	{
		names: "rev-parse", kind: Reader, values: "--git-path", unsafe: "--resolve-git-dir=", operands: plain, refine: gitHash,
		flags: "-q --verify --quiet --short --abbrev-ref --symbolic --symbolic-full-name --revs-only --not --all --branches --tags " +
			"--remotes --path-format --git-dir --git-common-dir --absolute-git-dir --show-toplevel --show-superproject-working-tree " +
			"--show-cdup --show-prefix --show-object-format --show-ref-format --is-inside-git-dir --is-inside-work-tree " +
			"--is-bare-repository --is-shallow-repository",
	},
	{names: "merge-base", kind: Reader, flags: "-a --all --octopus --independent --is-ancestor --fork-point", operands: plain, refine: gitHash},
	{
		names: "ls-tree", kind: Reader, values: "--format", operands: plain,
		flags: "-d -l -r -t -z --long --name-only --name-status --object-only --full-name --full-tree --abbrev",
	},
	{names: "show-ref", kind: Reader, flags: "-d -q -s? --head --heads --branches --tags --exists --verify --dereference --hash --abbrev --quiet", operands: plain},
	{names: "show-branch", kind: Reader, flags: "-a -r --all --remotes --more --list --current --merge-base --independent --topics --sha1-name --no-name", operands: plain},
	{names: "for-each-ref", kind: Reader, flags: listFlags + " --shell", values: listValues + " --count --exclude", operands: plain, refine: gitFormats},
	{
		names: "describe name-rev", kind: Reader, values: "--candidates --match --exclude --refs", operands: plain,
		flags: "--contains --all --tags --long --first-parent --abbrev --exact-match --always --dirty --broken --name-only --no-undefined",
	},
	{names: "cherry count-objects", kind: Reader, flags: "-v -H --verbose --abbrev --human-readable", operands: plain},
	{names: "check-ignore check-attr", kind: Reader, flags: "-a -n -q -v -z --all --cached --non-matching --quiet --verbose --stdin --no-index", operands: plain},
	{names: "check-ref-format var version", kind: Reader, flags: "-l --branch --normalize --allow-onelevel --build-options", operands: plain},
	{
		names: "grep", kind: Reader, data: "-e", reads: "-f", unsafe: "-O --open-files-in-pager --ext-grep", refine: gitGrep,
		flags: "-# -a -c -E -F -G -h -H -i -I -l -L -n -o -p -P -q -r -v -w -W -z --cached --no-index --untracked --exclude-standard " +
			"--no-exclude-standard --invert-match --ignore-case --word-regexp --text --recursive --extended-regexp --basic-regexp " +
			"--fixed-strings --perl-regexp --line-number --column --full-name --files-with-matches --name-only --files-without-match --null " +
			"--only-matching --count --color --no-color --break --heading --show-function --function-context --and --or --not --quiet " +
			"--all-match",
		values: "-A -B -C -m --after-context --before-context --context --max-count --max-depth --threads",
	},
	{names: "help fsck verify-commit verify-tag merge-tree patch-id stripspace", flags: "*", operands: plain},
	{
		names: "interpret-trailers check-mailmap show-index verify-pack get-tar-commit-id fast-export last-modified column",
		flags: "*",
	},
	{names: "hash-object", flags: "*", values: "-t", operands: files, refine: func(c *call) { c.gitWritesWith("-w") }},
	{names: "archive format-patch", flags: "*", writes: "-o --output --output-directory", online: "--remote", runs: "--exec", refine: gitHistory},

	// Reads or writes, by their arguments.
	{
		names: "branch", kind: Reader, values: listValues, refine: gitBranch,
		flags:      listFlags + " -a -h -l -r -v --all --list --remotes --verbose --show-current --abbrev --no-abbrev --column --no-column",
		unsafe:     "-c -C -d -D -m -M -t -u= --copy --delete --move --track --no-track --set-upstream-to= --unset-upstream --edit-description",
		synonyms:   "--delete|-d --force|-f --move|-m --copy|-c --remotes|-r --all|-a --set-upstream-to|-u",
		shorthands: "-D=--delete,--force -M=--move,--force -C=--copy,--force",
	},
	{
		names: "tag", kind: Reader, flags: listFlags + " -h -l -n? --list --column --no-column", values: listValues, data: "-m --message",
		reads: "-F --file", unsafe: "-s -v -u= --sign --verify --local-user=", refine: gitTag,
		synonyms: "--delete|-d --force|-f --annotate|-a --sign|-s --message|-m",
	},
	{
		names: "config", kind: Reader, flags: configFlags + " -l --list --get --get-all --get-regexp --get-urlmatch", values: configValues,
		reads: "-f --file", unsafe: "--blob=", refine: gitConfig,
		synonyms: "--global --system --edit|-e --file|-f --list|-l",
		sub:      []entry{{names: "get list", kind: Reader, flags: configFlags, values: configValues, reads: "-f --file", unsafe: "--blob=", refine: gitConfigRead}},
	},
	{names: "symbolic-ref", kind: Reader, flags: "-q --quiet --short", unsafe: "-d --delete -m=", refine: gitSymbolicRef},
	{names: "reflog", kind: Reader, flags: historyFlags, data: historyData, values: historyValue + " -n", writes: "--output", unsafe: historyRisks, refine: gitReflog},
	{names: "remote", kind: Reader, flags: "-v --verbose", sub: []entry{
		{names: "get-url", kind: Reader, flags: "--push --all", operands: plain},
		{names: "show", needs: action.Host, operands: plain, refine: gitRemoteShow},
		{names: "remove", aliases: "rm", needs: action.Host, operands: plain, refine: gitWrites},
		{names: "update prune set-head", needs: action.Host, operands: plain, refine: gitWrites},
		{names: "*", needs: action.Host, operands: plain, refine: gitWrites},
	}},
	{names: "stash", flags: "*", data: messageData, refine: gitStash, synonyms: stashSynonyms, sub: []entry{
		{
			names: "list show", kind: Reader, flags: historyFlags + " --include-untracked", data: historyData, values: historyValue + " -n",
			writes: "--output", unsafe: historyRisks, operands: plain, refine: gitFormats,
		},
		{names: "*", flags: "*", data: messageData, refine: gitStash},
	}},
	{names: "worktree", synonyms: "--force|-f", sub: []entry{
		{names: "list", kind: Reader, flags: "-v -z --verbose --porcelain"},
		{names: "add", flags: "*", values: "-b -B --reason", refine: gitWorktreeAdd},
		{names: "*", needs: action.Host, operands: []Access{Named}, refine: gitWrites},
	}},
	{names: "submodule", kind: Inspector, flags: "-q --quiet --cached", synonyms: "--force|-f", sub: []entry{
		{names: "status", kind: Inspector, flags: "*", operands: names},
		{names: "summary", flags: "*"},
		{names: "foreach", flags: "*", stops: true, exact: true, refine: gitForeach},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "notes", kind: Reader, flags: "-h", values: "--ref", sub: []entry{
		{names: "list show get-ref", kind: Reader, flags: "-h", operands: plain},
		{names: "*", flags: "*", data: messageData, reads: "-F --file", operands: plain, refine: gitWrites},
	}},

	// Writes.
	{
		names: "add", aliases: "stage", flags: "*", reads: "--pathspec-from-file", operands: files, refine: gitWrites,
		synonyms: "--all|-A|--no-ignore-removal --force|-f --update|-u --patch|-p --interactive|-i " +
			"--verbose|-v --dry-run|-n",
	},
	{
		names: "commit", flags: signFlags + " -u?", data: messageData, values: "-c -C --date --fixup --squash",
		reads: "-F --file -t --template", operands: names, refine: gitCommit,
		synonyms: "--no-verify|-n --all|-a --message|-m --file|-F --signoff|-s --gpg-sign|-S --amend --no-gpg-sign",
	},
	{names: "rm", flags: "*", refine: gitRemove, synonyms: "--force|-f -r --cached"},
	{names: "mv", flags: "*", refine: func(c *call) { move(c); gitWrites(c) }, synonyms: "--force|-f"},
	{
		names: "checkout", flags: "* --track", values: "-b -B --orphan", refine: gitCheckout,
		synonyms: "--force|-f --patch|-p --track|-t --merge|-m --detach|-d",
	},
	{
		names: "switch", flags: "* --track", values: "-c -C --create --force-create --orphan", refine: gitCheckout,
		synonyms: "--force|-f|--discard-changes --create|-c --force-create|-C --detach|-d",
	},
	{
		names: "restore", flags: "* --staged --worktree", values: "-s --source", refine: gitRestore,
		synonyms: "--staged|-S --worktree|-W --source|-s",
	},
	{names: "reset", flags: "* --hard --merge --keep", refine: gitReset, synonyms: "--soft --mixed --quiet|-q"},
	{
		names: "clean", flags: "* --dry-run", values: "-e --exclude", refine: gitClean,
		synonyms: "--force|-f --dry-run|-n --quiet|-q -d -x -X",
	},
	{
		names: "merge", flags: signFlags, data: messageData, values: "-s -X --strategy --strategy-option",
		reads: "-F --file", refine: gitMerge, synonyms: strategySynonyms + " --message|-m --no-verify",
	},
	{
		names: "rebase", flags: signFlags, values: "-s -X --strategy --strategy-option --onto", runs: "-x --exec",
		refine: gitMerge, synonyms: strategySynonyms + " --interactive|-i --exec|-x --force-rebase|-f --no-verify",
	},
	{names: "cherry-pick revert", flags: signFlags, values: "-m -X --mainline --strategy --strategy-option", refine: gitMerge},
	{names: "am", flags: signFlags, operands: files, refine: gitCommit},
	{names: "apply", flags: "*", values: "-p --directory --exclude --include", operands: files, refine: gitApply},
	{names: "bisect", exact: true, sub: []entry{
		{names: "log terms help"},
		{names: "run", wraps: &asLauncher, flags: "*", needs: action.Host, refine: gitWrites},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "init", flags: "*", values: "-b --initial-branch --object-format", reads: "--template", writes: "--separate-git-dir", refine: gitInit},
	{names: "difftool mergetool", flags: "*", runs: "-x --extcmd", exact: true, refine: gitWrites},
	{
		names: "filter-branch", needs: action.Host, exact: true, refine: gitWrites,
		runs: "--tree-filter --index-filter --env-filter --msg-filter --commit-filter --parent-filter --setup",
	},
	{names: "sparse-checkout", sub: []entry{
		{names: "list check-rules"},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "lfs", sub: []entry{
		{names: "ls-files status env version help pointer ext"},
		{names: "locks", needs: action.Host},
		{names: "track", refine: gitLFSTrack},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "maintenance read-tree checkout-index filter-repo subtree", needs: action.Host, refine: gitWrites},

	// Remotes. Their credentials are the host's.
	{
		names: "push send-pack", needs: action.Host, flags: "*", values: "-o --push-option --repo",
		runs: "--receive-pack --exec", operands: plain, refine: gitWrites, canonical: pushedRefs,
		synonyms: "--force|-f --delete|-d --set-upstream|-u --dry-run|-n --all|--branches --quiet|-q --verbose|-v " +
			"--force-with-lease --mirror --prune --tags --no-verify",
		shorthands: "--mirror=--mirror,--force,--prune",
		guarded:    "--force --force-with-lease --delete --mirror --prune",
	},
	{
		names: "fetch", needs: action.Host, flags: "*", values: "--depth -j", runs: "--upload-pack", operands: plain,
		refine: gitWrites, synonyms: "--force|-f --prune|-p --tags|-t",
	},
	{
		names: "pull", needs: action.Host, flags: "*", values: "--depth -s -X", runs: "--upload-pack", operands: plain,
		refine: gitWrites, synonyms: "--force|-f --prune|-p --rebase|-r --no-verify",
	},
	{names: "ls-remote", flags: "*", runs: "--upload-pack --exec", refine: gitRemoteRead},
	{
		names: "clone", flags: "*", values: "-b -o -j --branch --origin --depth --filter --jobs", reads: "--reference --template",
		runs: "-u --upload-pack", unsafe: "-c= --config=", writes: "--separate-git-dir", refine: gitClone,
	},
	{names: "credential send-email svn daemon instaweb request-pull", needs: action.Host, exact: true},

	// Plumbing that writes, and then aliases and extensions.
	{names: "gc prune repack", refine: gitMaintains},
	{names: "pack-refs update-ref update-index write-tree commit-tree mktree mktag fast-import", refine: gitWrites},
	{names: "replace", flags: "*", refine: gitReplace, synonyms: "--delete|-d --force|-f"},
	{names: "rerere", refine: gitWrites, sub: []entry{{names: "status diff remaining"}}},
	{names: "bundle", refine: gitWrites, sub: []entry{
		{names: "verify list-heads", flags: "*", operands: files},
		{names: "create", flags: "*", operands: []Access{Write, Value}},
	}},
	{names: "*", refine: gitAlias},
}
