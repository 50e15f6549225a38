package program

import "loopsh/gate/action"

// gitTable has git with the options that go before its subcommand. The subcommands are in gitCommands.
var gitTable = []entry{
	{names: "git", kind: Reader, globals: gitGlobals,
		flags: `-P -v -h --no-pager --no-optional-locks --no-lazy-fetch --literal-pathspecs --no-replace-objects
			--no-advice --version --help`,
		values: "-c", chdir: "-C",
		unsafe: "-p --paginate --bare --exec-path --git-dir= --work-tree= --namespace= --config-env= --attr-source=",
		sub:    gitCommands},
}

var gitCommands = []entry{
	// Reads.
	{names: "log diff show whatchanged rev-list diff-tree diff-index diff-files range-diff", kind: Reader,
		refine: gitHistory,
		flags:  historyFlags, values: historyValues + " -n", data: historyData, reads: "-O", writes: "--output",
		unsafe: historyUnsafe},
	{names: "shortlog", kind: Reader, refine: gitHistory,
		flags: `-# -c -e -n -s -w? --email --numbered --summary --all --branches --merges --no-merges --first-parent
			--format`,
		values: "--group --max-count --since --until --after --before", data: "--grep --author", writes: "--output"},
	{names: "blame annotate", kind: Reader, refine: gitHistory,
		flags: `-b -c -C? -e -f -l -M? -n -p -s -t -w --incremental --root --show-name --show-number --show-email
			--porcelain --line-porcelain --abbrev --first-parent --reverse --color-lines --color-by-age`,
		values: "-L --ignore-rev --date --since", reads: "-S --contents --ignore-revs-file", writes: "--output"},
	{names: "cat-file", kind: Reader, refine: gitHistory,
		flags:  "-e -p -s -t -z -Z --batch-check --batch-all-objects --buffer --unordered --textconv",
		unsafe: "--batch --batch-command --filters"},
	{names: "status", kind: Reader, operands: []Access{Stat},
		flags: `-b -M? -s -u? -v -z --verbose --short --branch --show-stash --ahead-behind --no-ahead-behind
			--porcelain --long --null --untracked-files --ignored --ignore-submodules --column --no-column --renames
			--no-renames --find-renames`},
	{names: "ls-files", kind: Reader, operands: []Access{Stat},
		flags: `-c -d -f -i -k -m -o -s -t -u -v -z --cached --deleted --modified --others --ignored --stage
			--killed --directory --eol --no-empty-directory --unmerged --exclude-standard --full-name
			--recurse-submodules --error-unmatch --abbrev --deduplicate`,
		values: "-x --exclude --with-tree --format", reads: "-X --exclude-from"},
	{names: "rev-parse", kind: Reader, operands: []Access{Value}, refine: gitRevParse,
		flags: `-q --verify --quiet --short --abbrev-ref --symbolic --symbolic-full-name --revs-only --not --all
			--branches --tags --remotes --path-format --git-dir --git-common-dir --absolute-git-dir --show-toplevel
			--show-superproject-working-tree --show-cdup --show-prefix --show-object-format --show-ref-format
			--is-inside-git-dir --is-inside-work-tree --is-bare-repository --is-shallow-repository`,
		values: "--git-path", unsafe: "--resolve-git-dir="},
	{names: "merge-base", kind: Reader, operands: []Access{Value}, refine: gitRevParse,
		flags: "-a --all --octopus --independent --is-ancestor --fork-point"},
	{names: "ls-tree", kind: Reader, operands: []Access{Value},
		flags:  "-d -l -r -t -z --long --name-only --name-status --object-only --full-name --full-tree --abbrev",
		values: "--format"},
	{names: "show-ref", kind: Reader, operands: []Access{Value},
		flags: "-d -q -s? --head --heads --branches --tags --exists --verify --dereference --hash --abbrev --quiet"},
	{names: "show-branch", kind: Reader, operands: []Access{Value},
		flags: `-a -r --all --remotes --more --list --current --merge-base --independent --topics --sha1-name
			--no-name`},
	{names: "for-each-ref", kind: Reader, operands: []Access{Value}, refine: gitFormats,
		flags: listFlags + " --shell", values: listValues + " --count --exclude"},
	{names: "describe name-rev", kind: Reader, operands: []Access{Value},
		flags: `--contains --all --tags --long --first-parent --abbrev --exact-match --always --dirty --broken
			--name-only --no-undefined`,
		values: "--candidates --match --exclude --refs"},
	{names: "cherry count-objects", kind: Reader, operands: []Access{Value},
		flags: "-v -H --verbose --abbrev --human-readable"},
	{names: "check-ignore check-attr", kind: Reader, operands: []Access{Value},
		flags: "-a -n -q -v -z --all --cached --non-matching --quiet --verbose --stdin --no-index"},
	{names: "check-ref-format var version", kind: Reader, operands: []Access{Value},
		flags: "-l --branch --normalize --allow-onelevel --build-options"},
	{names: "grep", kind: Reader, refine: gitGrep,
		flags: `-# -a -c -E -F -G -h -H -i -I -l -L -n -o -p -P -q -r -v -w -W -z --cached --no-index --untracked
			--exclude-standard --no-exclude-standard --invert-match --ignore-case --word-regexp --text --recursive
			--extended-regexp --basic-regexp --fixed-strings --perl-regexp --line-number --column --full-name
			--files-with-matches --name-only --files-without-match --null --only-matching --count --color --no-color
			--break --heading --show-function --function-context --and --or --not --quiet --all-match`,
		values: "-A -B -C -m --after-context --before-context --context --max-count --max-depth --threads", data: "-e",
		reads: "-f", unsafe: "-O --open-files-in-pager --ext-grep"},
	{names: "help fsck verify-commit verify-tag merge-tree patch-id stripspace", operands: []Access{Value}, flags: "*"},
	{names: `interpret-trailers check-mailmap show-index verify-pack get-tar-commit-id fast-export last-modified
			column`,
		flags: "*"},
	{names: "hash-object", operands: []Access{Read}, refine: gitHashObject, flags: "*", values: "-t"},
	{names: "archive format-patch", refine: gitHistory,
		flags: "*", writes: "-o --output --output-directory", runs: "--exec", online: "--remote"},

	// Reads or writes, by their arguments.
	{names: "branch", kind: Reader, refine: gitBranch,
		flags: listFlags + ` -a -h -l -r -v --all --list --remotes --verbose --show-current --abbrev --no-abbrev
			--column --no-column`,
		values: listValues,
		unsafe: `-c -C -d -D -m -M -t -u= --force --copy --delete --move --track --no-track --set-upstream-to=
			--unset-upstream --edit-description`,
		synonyms:   "--delete|-d --force|-f --move|-m --copy|-c --remotes|-r --all|-a --set-upstream-to|-u",
		shorthands: "-D=--delete,--force -M=--move,--force -C=--copy,--force"},
	{names: "tag", kind: Reader, refine: gitTag,
		flags: listFlags + " -h -l -n? --list --column --no-column", values: listValues, data: "-m --message",
		reads: "-F --file", unsafe: "-s -v -u= --delete --force --sign --verify --local-user=",
		synonyms: "--delete|-d --force|-f --annotate|-a --sign|-s --message|-m"},
	{names: "config", kind: Reader, refine: gitConfig,
		flags: configFlags + " " + configReads, values: configValues,
		reads: "-f --file", unsafe: configUnsafe, synonyms: "--global --system --edit|-e --file|-f --list|-l",
		sub: []entry{
			{names: "get list", kind: Reader, refine: gitConfigRead,
				flags: configFlags, values: configValues, reads: "-f --file", unsafe: "--blob="},
			{names: "set unset", refine: gitConfigWrite, optionsFirst: true,
				flags: configFlags, values: configValues, reads: "-f --file", unsafe: configUnsafe},
			{names: "rename-section remove-section edit", refine: gitConfigures,
				flags: configFlags, writes: "-f --file"},
		}},
	{names: "symbolic-ref", kind: Reader, refine: gitSymbolicRef,
		flags: "-q --quiet --short", unsafe: "-d --delete -m="},
	{names: "reflog", kind: Reader, refine: gitReflog, irreversible: "expire delete drop",
		flags: historyFlags, values: historyValues + " -n", data: historyData, writes: "--output",
		unsafe: historyUnsafe},
	{names: "remote", kind: Reader, flags: "-v --verbose", sub: []entry{
		{names: "get-url", kind: Reader, operands: []Access{Value}, flags: "--push --all"},
		{names: "show", kind: Inspector, needs: action.Host, operands: []Access{Value}, refine: gitRemoteShow,
			flags: "-n"},
		{names: "update prune", needs: action.Host, operands: []Access{Value}, refine: gitRemoteUpdate, flags: "*"},
		{names: "add", operands: []Access{Value}, refine: gitRemoteChange,
			flags: "* --fetch --mirror", values: "-t -m --track --master", guarded: "--mirror"},
		{names: "remove", aliases: "rm", operands: []Access{Value}, refine: gitRemoteChange},
		{names: "rename set-url set-branches set-head", operands: []Access{Value}, refine: gitRemoteChange,
			flags: "* --push --delete --add --auto"},
		{names: "*", needs: action.Host, operands: []Access{Value}, refine: gitWrites},
	}},
	{names: "stash", operands: []Access{Value}, refine: gitWrites,
		flags: "*", data: messageData, synonyms: stashSynonyms, sub: []entry{
			{names: "list show", kind: Reader, operands: []Access{Value}, refine: gitFormats,
				flags: historyFlags + " --include-untracked", values: historyValues + " -n", data: historyData,
				writes: "--output", unsafe: historyUnsafe},
			{names: "*", operands: []Access{Value}, refine: gitWrites, flags: "*", data: messageData},
		}},
	{names: "worktree", synonyms: "--force|-f", sub: []entry{
		{names: "list", kind: Reader, flags: "-v -z --verbose --porcelain"},
		{names: "add", refine: gitWorktreeAdd, flags: "*", values: "-b -B --reason"},
		{names: "remove move", operands: []Access{Value}, refine: gitWorktreeRemove, flags: "* --force"},
		{names: "*", operands: []Access{Named}, refine: gitWrites},
	}},
	{names: "submodule", kind: Inspector, flags: "-q --quiet --cached", synonyms: "--force|-f", sub: []entry{
		{names: "status", kind: Inspector, operands: []Access{Stat}, flags: "*"},
		{names: "summary", flags: "*"},
		{names: "foreach", optionsFirst: true, exactRule: true, refine: gitForeach, flags: "*"},
		{names: "add", operands: []Access{Value}, refine: gitSubmoduleAdd,
			flags: "*", values: "-b --branch --name --depth --ref-format", reads: "--reference"},
		{names: "set-url", operands: []Access{Value}, refine: gitSubmoduleSetURL},
		{names: "deinit", operands: []Access{Stat}, refine: gitSubmoduleDeinit, flags: "*"},
		{names: "init", refine: gitSubmoduleInit},
		{names: "update", refine: gitSubmoduleUpdate, flags: "*", values: "--depth -j --jobs"},
		{names: "*", refine: gitWrites},
	}},
	{names: "notes", kind: Reader, flags: "-h", values: "--ref", sub: []entry{
		{names: "list show get-ref", kind: Reader, operands: []Access{Value}, flags: "-h"},
		{names: "*", operands: []Access{Value}, refine: gitWrites, flags: "*", data: messageData, reads: "-F --file"},
	}},

	// Writes.
	{names: "add", aliases: "stage", operands: []Access{Read}, refine: gitWrites,
		flags: "*", reads: "--pathspec-from-file",
		synonyms: `--all|-A|--no-ignore-removal --force|-f --update|-u --patch|-p --interactive|-i --verbose|-v
			--dry-run|-n`},
	{names: "commit", operands: []Access{Stat}, refine: gitCommit,
		flags: signFlags + " -u? --amend", values: "-c -C --date --fixup --squash", data: messageData,
		reads:    "-F --file -t --template",
		synonyms: "--no-verify|-n --all|-a --message|-m --file|-F --signoff|-s --gpg-sign|-S --amend --no-gpg-sign"},
	{names: "rm", refine: gitRemove, flags: "* --force --cached", synonyms: "--force|-f -r --cached"},
	{names: "mv", refine: gitMove, flags: "*", synonyms: "--force|-f"},
	{names: "checkout", refine: gitCheckout,
		flags: checkoutFlags, values: "-b -B --orphan",
		synonyms: "--force|-f --patch|-p --track|-t --merge|-m --detach|-d"},
	{names: "switch", refine: gitCheckout,
		flags: checkoutFlags, values: "-c -C --create --force-create --orphan",
		synonyms: "--force|-f|--discard-changes --create|-c --force-create|-C --detach|-d"},
	{names: "restore", refine: gitRestore, flags: "* --staged --worktree", values: "-s --source",
		synonyms: "--staged|-S --worktree|-W --source|-s"},
	{names: "reset", refine: gitWrites, flags: "* --hard --merge --keep --soft", synonyms: "--soft --mixed --quiet|-q"},
	{names: "clean", refine: gitClean, flags: "* --dry-run --force", values: "-e --exclude",
		synonyms: "--force|-f --dry-run|-n --quiet|-q -d -x -X"},
	{names: "merge", refine: gitCommit,
		flags: signFlags, values: "-s -X --strategy --strategy-option", data: messageData, reads: "-F --file",
		synonyms: strategySynonyms + " --message|-m --no-verify"},
	{names: "rebase", refine: gitCommit,
		flags: signFlags, values: "-s -X --strategy --strategy-option --onto", runs: "-x --exec",
		synonyms: strategySynonyms + " --interactive|-i --exec|-x --force-rebase|-f --no-verify"},
	{names: "cherry-pick revert", refine: gitCommit,
		flags: signFlags, values: "-m -X --mainline --strategy --strategy-option"},
	{names: "am", operands: []Access{Read}, refine: gitCommit, flags: signFlags},
	{names: "apply", operands: []Access{Read}, refine: gitApply,
		flags: "*", values: "-p --directory --exclude --include"},
	{names: "bisect", exactRule: true, sub: []entry{
		{names: "log terms help"},
		{names: "run", wraps: &asLauncher, refine: gitWrites, flags: "*"},
		{names: "*", refine: gitWrites},
	}},
	{names: "init", refine: gitInit,
		flags: "*", values: "-b --initial-branch --object-format", reads: "--template", writes: "--separate-git-dir"},
	{names: "difftool mergetool", exactRule: true, refine: gitWrites, flags: "*", runs: "-x --extcmd"},
	{names: "filter-branch", exactRule: true, refine: gitWrites,
		runs: "--tree-filter --index-filter --env-filter --msg-filter --commit-filter --parent-filter --setup"},
	{names: "sparse-checkout", sub: []entry{
		{names: "list check-rules"},
		{names: "*", refine: gitWrites},
	}},
	{names: "lfs", sub: []entry{
		{names: "ls-files env version help pointer ext"},
		{names: "status", refine: gitWrites}, // it refreshes the index, and fails if it cannot
		{names: "locks", needs: action.Host},
		{names: "track", refine: gitLFSTrack},
		{names: "fetch pull push", needs: action.Host, operands: []Access{Value}, refine: gitLFSTransfer,
			flags: "*", values: "-I -X --include --exclude"},
		{names: "untrack checkout fsck dedup update logs", refine: gitWrites},
		{names: "install uninstall", refine: gitLFSInstall},
		{names: "migrate", refine: gitLFSMigrate},
		{names: "prune", refine: gitLFSPrune, flags: "*", irreversible: "prune"},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "maintenance", refine: gitWrites, sub: []entry{
		{names: "run", refine: gitMaintenanceRun, flags: "* --schedule", values: "--task"},
		{names: "*", needs: action.Host, refine: gitWrites}, // they change the user's settings and timers
	}},
	{names: "subtree", refine: gitWrites, flags: "*", values: subtreeValues, data: messageData, sub: []entry{
		{names: "add merge split", refine: gitSubtree, flags: "*", values: subtreeValues, data: messageData},
		{names: "*", needs: action.Host, refine: gitWrites},
	}},
	{names: "read-tree checkout-index", refine: gitWrites},
	{names: "filter-repo", refine: gitWrites, irreversible: "filter-repo"}, // it ends with a gc

	// Commands that talk to a remote, for which the credentials are on the host.
	{names: "push send-pack", needs: action.Host, operands: []Access{Value}, refine: gitPush,
		canonical: canonicalRefspecs,
		flags:     "* --force --force-with-lease --delete --mirror --prune --all --tags --dry-run",
		values:    "-o --push-option --repo --recurse-submodules", runs: "--receive-pack --exec",
		synonyms: `--force|-f --delete|-d --set-upstream|-u --dry-run|-n --all|--branches --quiet|-q --verbose|-v
			--force-with-lease --mirror --prune --tags --no-verify`,
		shorthands: "--mirror=--mirror,--force,--prune",
		guarded:    "--force --force-with-lease --delete --mirror --prune"},
	{names: "fetch", needs: action.Host, operands: []Access{Value}, refine: gitFetch,
		flags: "*", values: fetchValues, runs: "--upload-pack", synonyms: "--force|-f --prune|-p --tags|-t"},
	{names: "pull", needs: action.Host, operands: []Access{Value}, refine: gitFetch,
		flags: "*", values: fetchValues + " -s -X --strategy --strategy-option", runs: "--upload-pack",
		synonyms: "--force|-f --prune|-p --rebase|-r --no-verify"},
	{names: "ls-remote", kind: Inspector, refine: gitLsRemote,
		flags: "*", values: "--sort", runs: "--upload-pack --exec"},
	{names: "clone", refine: gitClone,
		flags: "*", values: "-b -o -j --branch --origin --depth --filter --jobs --shallow-since --shallow-exclude",
		reads: "--reference --template", writes: "--separate-git-dir",
		runs: "-u --upload-pack", unsafe: "-c= --config="},
	{names: "credential send-email svn daemon instaweb request-pull", needs: action.Host, exactRule: true},

	// Plumbing that writes.
	{names: "gc", refine: gitWrites, flags: "* --prune", guarded: "--prune"},
	{names: "prune", refine: gitWrites, flags: "*", values: "--expire", irreversible: "prune"},
	{names: "repack", refine: gitWrites, flags: "*", guarded: "-d"},
	{names: "update-ref", refine: gitWrites, flags: "*", values: "-m"},
	{names: "pack-refs update-index write-tree commit-tree mktree mktag fast-import", refine: gitWrites},
	{names: "replace", refine: gitReplace, flags: "*", synonyms: "--delete|-d --force|-f"},
	{names: "rerere", refine: gitWrites, sub: []entry{{names: "status diff remaining"}}},
	{names: "bundle", refine: gitWrites, sub: []entry{
		{names: "verify list-heads", operands: []Access{Read}, flags: "*"},
		{names: "create", operands: []Access{Write, Value}, flags: "*"},
	}},

	// Aliases and extensions.
	{names: "*", refine: gitAlias},
}

// The options of the commands that show history or differences.
const (
	diffFlags = `-a -b -B? -c -C? -D -l? -m -M? -p -r -R -s -t -u -U? -w -W -X? -z --patch --no-patch
		--unified --function-context --raw --patch-with-raw --patch-with-stat --stat --numstat --shortstat --dirstat
		--dirstat-by-file --cumulative --summary --compact-summary --check --name-only --name-status --binary
		--full-index --color --no-color --color-words --color-moved --no-color-moved --word-diff --abbrev
		--no-abbrev --no-prefix --default-prefix --break-rewrites --find-renames --find-copies --find-copies-harder
		--no-renames --irreversible-delete --follow --minimal --patience --histogram --indent-heuristic
		--ignore-all-space --ignore-space-change --ignore-space-at-eol --ignore-cr-at-eol --ignore-blank-lines
		--relative --no-relative --text --exit-code --quiet --no-ext-diff --textconv --no-textconv
		--ignore-submodules --submodule --pickaxe-all --pickaxe-regex --cached --staged --merge-base --no-index --cc
		--no-diff-merges --root --no-commit-id --ours --theirs --base`
	historyFlags = diffFlags + ` -# -E -F -g -i -P -q -v --oneline --pretty --format --abbrev-commit
		--no-abbrev-commit --decorate --no-decorate --graph --source --parents --children --left-right --left-only
		--right-only --cherry --cherry-mark --cherry-pick --boundary --all --branches --tags --remotes --reflog
		--walk-reflogs --not --merge --merges --no-merges --min-parents --max-parents --first-parent --ancestry-path
		--full-history --full-diff --simplify-merges --simplify-by-decoration --dense --sparse --date-order
		--author-date-order --topo-order --reverse --no-walk --all-match --invert-grep --regexp-ignore-case
		--basic-regexp --extended-regexp --fixed-strings --perl-regexp --relative-date --notes --no-notes
		--show-notes --mailmap --use-mailmap --no-mailmap --no-show-signature --expand-tabs --count --objects
		--timestamp --no-commit-header --disk-usage`
	historyData   = "--grep --grep-reflog --author --committer -S -G -I --ignore-matching-lines --word-diff-regex"
	historyValues = `-L --max-count --skip --since --until --after --before --date --glob --exclude --encoding
		--diff-filter --diff-algorithm --diff-merges --stat-width --stat-name-width --stat-count --src-prefix
		--dst-prefix --inter-hunk-context --color-moved-ws --ws-error-highlight --find-object --decorate-refs
		--decorate-refs-exclude`
	historyUnsafe = "--ext-diff --show-signature --stdin --remerge-diff --alternate-refs"
)

// The options of the commands that list refs. A filter such as --contains takes a commit from the next word if there
// is one. It can be listed as a flag, because that word is as harmless as the pattern that it is then taken for.
const (
	listFlags  = "-i --contains --no-contains --merged --no-merged --color --no-color --ignore-case --omit-empty"
	listValues = "--sort --format --points-at"
)

// Other options that several commands share.
const (
	messageData = "-m --message --author --trailer"
	signFlags   = "* -S? --gpg-sign"
	configFlags = `-z --null --global --system --local --worktree --show-origin --show-scope --show-names
		--name-only --bool --int --bool-or-int --path --includes --no-includes --all --regexp --fixed-value`
	configReads   = "-l --list --get --get-all --get-regexp --get-urlmatch"
	configUnsafe  = "--blob= --comment= --unset --unset-all --rename-section --remove-section"
	configValues  = "-t --type --default --value --url"
	checkoutFlags = "* --track --force --discard-changes --detach --patch"
	fetchValues   = `-j --jobs --depth --deepen --shallow-since --shallow-exclude --filter --refmap
		--negotiation-tip`
	subtreeValues    = "-P -b --prefix --branch --annotate --onto"
	stashSynonyms    = "--include-untracked|-u --all|-a --message|-m"
	strategySynonyms = "--strategy|-s --strategy-option|-X"
)
