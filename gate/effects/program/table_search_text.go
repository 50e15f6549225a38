package program

// searchers are the readers that take a pattern or a script of their own, such as grep, find, sed and jq.
var searchers = []entry{
	{names: "grep egrep fgrep", kind: Reader, refine: grep,
		flags: `-# -a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -R -s -S -T -U -v -V -w -x -y -z -Z
			--extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case --no-ignore-case
			--word-regexp --line-regexp --null-data --no-messages --invert-match --byte-offset --line-number
			--line-buffered --with-filename --no-filename --only-matching --quiet --silent --text --recursive
			--dereference-recursive --files-without-match --files-with-matches --count --initial-tab --null
			--no-group-separator --color --colour --binary --context`,
		values: `-A -B -C -m -d -D --after-context --before-context --max-count --directories --devices --label
			--include --exclude --exclude-dir --binary-files --group-separator`,
		data: "-e --regexp", reads: "-f --file --exclude-from",
		synonyms: "--recursive|-r|-R|--dereference-recursive --ignore-case|-i --regexp|-e --line-number|-n"},
	{names: "rg", kind: Reader, refine: ripgrep,
		flags: `-. -0 -a -b -c -F -h -H -i -I -l -L -n -N -o -p -P -q -s -S -u -U -v -V -w -x --case-sensitive
			--crlf --fixed-strings --ignore-case --invert-match --line-regexp --mmap --no-mmap --multiline
			--multiline-dotall --no-unicode --null-data --pcre2 --smart-case --stop-on-nonmatch --text --word-regexp
			--binary --follow --no-follow --glob-case-insensitive --hidden --no-hidden --ignore --no-ignore
			--no-ignore-dot --no-ignore-exclude --no-ignore-files --no-ignore-global --no-ignore-parent
			--no-ignore-vcs --no-require-git --one-file-system --unrestricted --block-buffered --byte-offset
			--column --no-column --heading --no-heading --no-context-separator --include-zero --line-buffered
			--line-number --no-line-number --max-columns-preview --null --only-matching --passthru --pretty --quiet
			--trim --vimgrep --with-filename --no-filename --sort-files --count --count-matches --files-with-matches
			--files-without-match --json --debug --no-messages --stats --files --no-config --no-pre --pcre2-version
			--type-list --passthrough --no-stats --auto-hybrid-regex`,
		values: `-A -B -C -m -M -j -d -E -g -t -T --glob --iglob --type --type-not --type-add --type-clear
			--after-context --before-context --context --max-count --max-columns --max-depth --maxdepth
			--max-filesize --threads --encoding --sort --sortr --color --colors --engine --context-separator
			--field-context-separator --field-match-separator --path-separator --dfa-size-limit --regex-size-limit
			--pre-glob`,
		data: "-e --regexp -r --replace", reads: "-f --file --ignore-file", runs: "--pre --hostname-bin",
		unsafe: "-z --search-zip"},
	{names: "ag ack zgrep", refine: agOrAck, flags: "*", values: "-A -B -C -m", runs: "--pager"},
	{names: "find gfind", kind: Reader, singleDash: true, parser: findCommand},
	{names: "fd fdfind", kind: Reader, refine: fd,
		flags: `-0 -1 -a -F -g -h -H -i -I -L -p -q -s -u -V --hidden --no-ignore --no-ignore-vcs --no-ignore-parent
			--no-require-git --unrestricted --case-sensitive --ignore-case --glob --regex --fixed-strings
			--absolute-path --follow --full-path --print0 --prune --quiet --show-errors --strip-cwd-prefix
			--one-file-system`,
		values: `-c -e -t -d -E -j -o -S --and --extension --type --max-depth --min-depth --exact-depth --exclude
			--size --changed-within --changed-before --owner --format --color --threads --max-results
			--path-separator`,
		reads: "--search-path --ignore-file", chdir: "--base-directory -C",
		unsafe: "-x -X --exec --exec-batch -l --list-details", synonyms: "--exec|-x --exec-batch|-X --hidden|-H"},
	{names: "sed gsed", kind: Reader, refine: sed,
		flags: `-n -E -r -s -u -z -i? -I? --in-place --quiet --silent --regexp-extended --separate --unbuffered
			--null-data --posix --debug --sandbox --follow-symlinks`,
		values: "--line-length", data: "-e --expression", unsafe: "-f= --file=",
		synonyms: "--in-place|-i|-I --expression|-e --regexp-extended|-E|-r --quiet|--silent|-n"},
	{names: "awk gawk mawk nawk", kind: Reader, optionsFirst: true, exactRule: true, refine: awk,
		flags: "--posix --traditional --re-interval", data: "-F -v --field-separator --assign",
		unsafe: "-f= --file= -i= --include= -e= --source= -E= --exec= -l= --load= -W="},
	{names: "jq gojq", kind: Reader, refine: jq,
		flags: `-a -c -C -e -h -j -M -n -r -R -s -S -V --null-input --raw-input --slurp --compact-output
			--raw-output --raw-output0 --join-output --ascii-output --sort-keys --color-output --monochrome-output
			--tab --unbuffered --stream --stream-errors --seq --args --jsonargs --exit-status --yaml-input
			--yaml-output`,
		values: "--indent", pairs: "--arg --argjson --slurpfile --rawfile --argfile",
		unsafe: "-f --from-file -L= --library-path= --run-tests"},
	{names: "yq", exactRule: true, refine: yq, flags: "*", values: "-o -p -I"},
}
