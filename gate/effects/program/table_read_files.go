package program

// readers are the programs that change nothing in ordinary use, such as cat, ls and echo. Each lists the options
// that are harmless to GNU, the BSDs and BusyBox alike, so an option that a later version adds is not trusted.
var readers = []entry{
	// Files in, text out.
	{names: "cat", kind: Reader, operands: []Access{Read}, refine: cat,
		flags: `-A -b -e -E -n -s -t -T -u -v --show-all --number-nonblank --show-ends --number --squeeze-blank
			--show-tabs --show-nonprinting`},
	{names: "head", kind: Reader, operands: []Access{Read},
		flags: "-# -q -v -z --quiet --silent --verbose --zero-terminated", values: "-n -c --lines --bytes"},
	{names: "tail", kind: Reader, operands: []Access{Read},
		flags:    "-# -f -F -q -r -v -z --follow --retry --quiet --silent --verbose --zero-terminated",
		values:   "-n -c -s --lines --bytes --pid --sleep-interval --max-unchanged-stats",
		synonyms: "--follow|-f|-F --lines|-n"},
	{names: "nl", kind: Reader, operands: []Access{Read},
		flags: "-p --no-renumber",
		values: `-b -d -f -h -i -l -n -s -v -w --body-numbering --section-delimiter --footer-numbering
			--header-numbering --line-increment --join-blank-lines --number-format --number-separator
			--starting-line-number --number-width`},
	{names: "wc", kind: Reader, operands: []Access{Read}, refine: wc,
		flags: "-c -l -L -m -w --bytes --chars --lines --max-line-length --words", values: "--total",
		unsafe: "--files0-from="},
	{names: "cut", kind: Reader, operands: []Access{Read},
		flags:  "-n -s -w -z --complement --only-delimited --zero-terminated",
		values: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"},
	{names: "tac", kind: Reader, operands: []Access{Read}, flags: "-b -r --before --regex", values: "-s --separator"},
	{names: "paste", kind: Reader, operands: []Access{Read},
		flags: "-s -z --serial --zero-terminated", values: "-d --delimiters"},
	{names: "join", kind: Reader, operands: []Access{Read},
		flags:  "-i -z --ignore-case --check-order --nocheck-order --header --zero-terminated",
		values: "-1 -2 -a -e -j -o -t -v"},
	{names: "column", kind: Reader, operands: []Access{Read},
		flags:  "-t -x -J -L --table --fillrows --json --keep-empty-lines",
		values: "-s -c -o -N -R --separator --output-width --output-separator --table-columns --table-right"},
	{names: "fold", kind: Reader, operands: []Access{Read}, flags: "-# -b -s --bytes --spaces", values: "-w --width"},
	{names: "fmt", kind: Reader, operands: []Access{Read},
		flags: "-# -c -s -u --crown-margin --split-only --uniform-spacing", values: "-w -g --width --goal --prefix"},
	{names: "expand unexpand", kind: Reader, operands: []Access{Read},
		flags: "-# -a -i --all --initial --first-only", values: "-t --tabs"},
	{names: "od", kind: Reader, operands: []Access{Read},
		flags:  "-a -b -c -d -f -h -i -l -o -s -v -w? -x --output-duplicates --width --strings",
		values: "-A -j -N -t --address-radix --endian --skip-bytes --read-bytes --format"},
	{names: "hexdump", kind: Reader, operands: []Access{Read},
		flags: "-b -c -C -d -o -v -x --canonical --no-squeezing", values: "-e -n -s --length --skip",
		reads: "-f --format-file"},
	{names: "strings", kind: Reader, operands: []Access{Read}, refine: stringsCommand,
		flags: "-# -a -f -o -w --all --print-file-name", values: "-n -t -e --bytes --radix --encoding",
		unsafe: "-T= --target="},
	{names: "comm", kind: Reader, operands: []Access{Read},
		flags: "-1 -2 -3 -i -z --check-order --nocheck-order --total --zero-terminated", values: "--output-delimiter"},
	{names: "cmp", kind: Reader, operands: []Access{Read},
		flags: "-b -l -s --print-bytes --verbose --quiet --silent", values: "-i -n --ignore-initial --bytes"},
	{names: "rev", kind: Reader, operands: []Access{Read}, flags: "-0 --zero"},
	{names: "col", kind: Reader, operands: []Access{Read}, flags: "-b -f -h -p -x", values: "-l"},
	{names: "zcat bzcat xzcat", kind: Reader, operands: []Access{Read}, refine: zcat,
		flags: "-c -d -f -q --stdout --force --quiet", unsafe: "-r --recursive -S= --suffix= --files --files0"},
	{names: "sum", kind: Reader, operands: []Access{Read}, flags: "-r -s --sysv"},
	{names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum", kind: Reader, operands: []Access{Read},
		flags: "-b -t -z --binary --text --tag --zero", values: "--length", unsafe: "-c --check"},
	{names: "md5", kind: Reader, operands: []Access{Read}, flags: "-q -r", data: "-s", unsafe: "-c --check"},
	{names: "shasum cksum", kind: Reader, operands: []Access{Read},
		flags: "-b -t --binary --text --tag --untagged", values: "-a --algorithm", unsafe: "-c --check"},
	{names: "base64 base32", kind: Reader, operands: []Access{Read}, refine: base64,
		flags: "-d -D -i? --decode --ignore-garbage", values: "-w -b --wrap --break", reads: "--input",
		writes: "-o --output"},
	{names: "file", kind: Reader, operands: []Access{Read},
		flags: `-0 -b -h -i -I -k -L -N -r --brief --mime --mime-type --mime-encoding --extension --keep-going
			--dereference --no-dereference --no-pad --print0 --raw`,
		values: "-F -e -P --separator --exclude --parameter",
		unsafe: `-C --compile -m= -M= --magic-file= -f= --files-from= -p --preserve-date -z -Z --uncompress
			--uncompress-noreport`},
	{names: "uniq", kind: Reader, operands: []Access{Read, Write}, refine: uniq,
		flags:  "-c -d -D -i -u -z --count --repeated --all-repeated --group --ignore-case --unique --zero-terminated",
		values: "-f -s -w --skip-fields --skip-chars --check-chars"},
	{names: "xxd", kind: Reader, operands: []Access{Read, Write}, refine: xxd,
		flags: "-a -b -C -d -e -E -i -p -r -u -ps -plain", values: "-c -g -l -o -s -n -R"},
	{names: "sort", kind: Reader, operands: []Access{Read}, permutes: true,
		flags: `-b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z --ignore-leading-blanks --dictionary-order
			--ignore-case --general-numeric-sort --ignore-nonprinting --month-sort --human-numeric-sort
			--numeric-sort --random-sort --reverse --version-sort --check --debug --merge --stable --unique
			--zero-terminated`,
		values: "-k -t -S --key --field-separator --buffer-size --sort --parallel --batch-size",
		reads:  "--random-source", writes: "-o --output -T --temporary-directory", runs: "--compress-program",
		unsafe: "--files0-from="},
	{names: "shuf", kind: Reader, operands: []Access{Read}, permutes: true,
		flags: "-e -r -z --echo --repeat --zero-terminated", values: "-n -i --head-count --input-range",
		reads: "--random-source", writes: "-o --output"},
	{names: "diff", kind: Reader, refine: diff,
		flags: `-# -a -b -B -c -d -e -E -i -n -N -p -q -r -s -t -T -u -w -y -Z --normal --brief
			--report-identical-files --context --unified --side-by-side --left-column --suppress-common-lines
			--show-c-function --expand-tabs --initial-tab --recursive --no-dereference --new-file --ignore-case
			--ignore-tab-expansion --ignore-trailing-space --ignore-space-change --ignore-all-space
			--ignore-blank-lines --text --strip-trailing-cr --minimal --speed-large-files --color`,
		values: `-C -U -W -x -L --label --exclude --width --line-format --old-line-format --new-line-format
			--unchanged-line-format --changed-group-format --unchanged-group-format`,
		data: "-I -F --ignore-matching-lines --show-function-line", reads: "-X --exclude-from",
		unsafe: "-l --paginate --from-file= --to-file="},
	{names: "less more bat", operands: []Access{Read}, flags: "*"},

	// Names and metadata.
	{names: "ls", kind: Reader, refine: ls,
		flags: `-1 -@ -a -A -b -B -c -C -d -e -f -F -g -G -h -H -i -I? -k -l -L -m -n -N -o -O -p -q -Q -r -R -s -S
			-t -T? -u -U -v -w? -x -X -Z --all --almost-all --author --escape --ignore-backups --color --directory
			--classify --file-type --full-time --group-directories-first --no-group --human-readable --si --inode
			--dereference --numeric-uid-gid --literal --quote-name --reverse --recursive --size --zero --context
			--hyperlink --show-control-chars --hide-control-chars`,
		values: `--ignore --hide --sort --time --time-style --format --block-size --indicator-style --quoting-style
			--width`},
	{names: "tree", kind: Reader, refine: tree,
		flags: `-a -A -c -C -d -D -f -F -g -h -i -J -l -n -N -p -q -Q -r -s -S -t -u -U -v -x -X --gitignore
			--ignore-case --matchdirs --prune --noreport --si --du --inodes --dirsfirst --filesfirst`,
		values: "-L -P -I --filelimit --charset --sort --timefmt", writes: "-o",
		unsafe: "-R -H= --fromfile --fromtabfile --info --infofile= --gitfile= --hintro= --houtro="},
	{names: "du", kind: Reader, refine: ls,
		flags: `-0 -a -A -b -c -g -h -H -k -l -L -m -P -s -S -x --null --all --apparent-size --bytes --total
			--human-readable --inodes --dereference --separate-dirs --si --summarize --time --one-file-system`,
		values: "-d -B -t --max-depth --block-size --threshold --exclude --time-style", reads: "-X --exclude-from",
		unsafe: "--files0-from="},
	{names: "stat", kind: Reader, operands: []Access{Stat},
		flags: "-f? -F -l -L -n -q -r -s -t? -x --dereference --file-system --terse", data: "-c --format --printf"},
	{names: "readlink realpath", kind: Reader, operands: []Access{Stat},
		flags: `-e -f -L -m -n -P -q -s -v -z --canonicalize --canonicalize-existing --canonicalize-missing
			--no-newline --logical --physical --quiet --silent --strip --no-symlinks --zero`,
		values: "--relative-to --relative-base"},
	{names: "test [", kind: Reader, singleDash: true, parser: testCommand},

	// No files at all.
	{names: "echo", kind: Reader, parser: echo},
	{names: "printf", kind: Reader, parser: printf},
	{names: "basename dirname", kind: Reader, operands: []Access{Data}, refine: basenameOrDirname, flags: "*"},
	{names: "true false : pwd sleep tr expr yes which type help wait jobs times", kind: Reader,
		operands: []Access{Data}, flags: "*"},
	{names: "seq", kind: Reader, operands: []Access{Data}, refine: seq, flags: "*", values: "-f -s"},
	{names: "whoami id groups uname nproc tty locale getconf cal sw_vers", kind: Reader, operands: []Access{Data},
		flags: "*"},
	{names: "whereis", kind: Reader, operands: []Access{Data}, flags: "-a -b -m -q -s -u", unsafe: "-B -M -S"},
	// GNU uptime reads the login records from a file that it is given.
	{names: "uptime", kind: Reader, operands: []Access{Read}, flags: "-p -s --pretty --since"},
	{names: "hostname", kind: Reader, refine: hostname,
		flags: "-f -s -d -i -I --fqdn --short", unsafe: "-b -F= --boot --file="},
	{names: "date", kind: Reader, refine: date,
		flags: "-u -R -I? -j --utc --universal --iso-8601 --rfc-email", values: "-d -v --date --rfc-3339",
		reads: "-r -f --reference --file", unsafe: "-s= --set="},

	// The state of the machine.
	{names: "printenv", kind: Inspector, operands: []Access{Value}, flags: "*"},
	{names: "ps pgrep pidof lsof df free vm_stat lscpu lsblk netstat w who", kind: Inspector, operands: []Access{Data},
		flags: "*"},
	{names: "man", operands: []Access{Value}, runs: "-P --pager"},
}
