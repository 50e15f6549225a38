package program

import "strings"

// readers are the programs that, called plainly, change nothing. Each lists the
// options that are harmless to GNU, the BSDs and BusyBox alike, so that one which
// a later version adds is not taken on trust.
var readers = []entry{
	// Files in, text out.
	{
		names: "cat", kind: Reader, operands: files, refine: cat,
		flags: "-A -b -e -E -n -s -t -T -u -v --show-all --number-nonblank --show-ends --number --squeeze-blank --show-tabs " +
			"--show-nonprinting",
	},
	{names: "head", kind: Reader, flags: "-# -q -v -z --quiet --silent --verbose --zero-terminated", values: "-n -c --lines --bytes", operands: files},
	{
		names: "tail", synonyms: "--follow|-f|-F --lines|-n",
		kind: Reader, values: "-n -c -s --lines --bytes --pid --sleep-interval --max-unchanged-stats", operands: files,
		flags: "-# -f -F -q -r -v -z --follow --retry --quiet --silent --verbose --zero-terminated",
	},
	{
		names: "nl", kind: Reader, flags: "-p --no-renumber", operands: files,
		values: "-b -d -f -h -i -l -n -s -v -w --body-numbering --section-delimiter --footer-numbering --header-numbering " +
			"--line-increment --join-blank-lines --number-format --number-separator --starting-line-number --number-width",
	},
	{
		names: "wc", kind: Reader, flags: "-c -l -L -m -w --bytes --chars --lines --max-line-length --words", values: "--total",
		unsafe: "--files0-from=", operands: files, refine: countsOnly,
	},
	{
		names: "cut", kind: Reader, flags: "-n -s -w -z --complement --only-delimited --zero-terminated", operands: files,
		values: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter",
	},
	{names: "tac", kind: Reader, flags: "-b -r --before --regex", values: "-s --separator", operands: files},
	{names: "paste", kind: Reader, flags: "-s -z --serial --zero-terminated", values: "-d --delimiters", operands: files},
	{
		names: "join", kind: Reader, values: "-1 -2 -a -e -j -o -t -v", operands: files,
		flags: "-i -z --ignore-case --check-order --nocheck-order --header --zero-terminated",
	},
	{
		names: "column", kind: Reader, flags: "-t -x -J -L --table --fillrows --json --keep-empty-lines", operands: files,
		values: "-s -c -o -N -R --separator --output-width --output-separator --table-columns --table-right",
	},
	{names: "fold", kind: Reader, flags: "-# -b -s --bytes --spaces", values: "-w --width", operands: files},
	{names: "fmt", kind: Reader, flags: "-# -c -s -u --crown-margin --split-only --uniform-spacing", values: "-w -g --width --goal --prefix", operands: files},
	{names: "expand unexpand", kind: Reader, flags: "-# -a -i --all --initial --first-only", values: "-t --tabs", operands: files},
	{
		names: "od", kind: Reader, flags: "-a -b -c -d -f -h -i -l -o -s -v -w? -x --output-duplicates --width --strings", operands: files,
		values: "-A -j -N -t --address-radix --endian --skip-bytes --read-bytes --format",
	},
	{
		names: "hexdump", kind: Reader, flags: "-b -c -C -d -o -v -x --canonical --no-squeezing", values: "-e -n -s --length --skip",
		reads: "-f --format-file", operands: files,
	},
	{
		names: "strings", kind: Reader, flags: "-# -a -f -o -w --all --print-file-name", values: "-n -t -e --bytes --radix --encoding",
		unsafe: "-T= --target=", operands: files, refine: noArgumentFiles,
	},
	{names: "comm", kind: Reader, flags: "-1 -2 -3 -i -z --check-order --nocheck-order --total --zero-terminated", values: "--output-delimiter", operands: files},
	{names: "cmp", kind: Reader, flags: "-b -l -s --print-bytes --verbose --quiet --silent", values: "-i -n --ignore-initial --bytes", operands: files},
	{names: "rev", kind: Reader, flags: "-0 --zero", operands: files},
	{names: "col", kind: Reader, flags: "-b -f -h -p -x", values: "-l", operands: files},
	{names: "zcat bzcat xzcat", kind: Reader, flags: "-c -d -f -q --stdout --force --quiet", unsafe: "-r --recursive -S= --suffix= --files --files0", operands: files, refine: zcat},
	{names: "sum", kind: Reader, flags: "-r -s --sysv", operands: files},
	{
		names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum", kind: Reader, flags: "-b -t -z --binary --text --tag --zero",
		values: "--length", unsafe: "-c --check", operands: files,
	},
	{names: "md5", kind: Reader, flags: "-q -r", data: "-s", unsafe: "-c --check", operands: files},
	{names: "shasum cksum", kind: Reader, flags: "-b -t --binary --text --tag --untagged", values: "-a --algorithm", unsafe: "-c --check", operands: files},
	{
		names: "base64 base32", kind: Reader, flags: "-d -D -i? --decode --ignore-garbage", values: "-w -b --wrap --break",
		reads: "--input", writes: "-o --output", operands: files, refine: bsdInput,
	},
	{
		names: "file", kind: Reader, values: "-F -e -P --separator --exclude --parameter", operands: files,
		flags: "-0 -b -h -i -I -k -L -N -r --brief --mime --mime-type --mime-encoding --extension --keep-going --dereference " +
			"--no-dereference --no-pad --print0 --raw",
		unsafe: "-C --compile -m= -M= --magic-file= -f= --files-from= -p --preserve-date -z -Z --uncompress --uncompress-noreport",
	},
	{
		names: "uniq", kind: Reader, flags: "-c -d -D -i -u -z --count --repeated --all-repeated --group --ignore-case --unique --zero-terminated",
		values: "-f -s -w --skip-fields --skip-chars --check-chars", operands: []Access{Read, Write}, refine: fixedOperands,
	},
	{
		names: "xxd", kind: Reader, flags: "-a -b -C -d -e -E -i -p -r -u -ps -plain", values: "-c -g -l -o -s -n -R",
		operands: []Access{Read, Write}, refine: xxd,
	},
	{
		names: "sort", kind: Reader, values: "-k -t -S --key --field-separator --buffer-size --sort --parallel --batch-size", operands: files, permutes: true,
		flags: "-b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z --ignore-leading-blanks --dictionary-order --ignore-case " +
			"--general-numeric-sort --ignore-nonprinting --month-sort --human-numeric-sort --numeric-sort --random-sort --reverse " +
			"--version-sort --check --debug --merge --stable --unique --zero-terminated",
		reads: "--random-source", writes: "-o --output -T --temporary-directory", runs: "--compress-program", unsafe: "--files0-from=",
	},
	{
		names: "shuf", kind: Reader, flags: "-e -r -z --echo --repeat --zero-terminated", values: "-n -i --head-count --input-range",
		reads: "--random-source", writes: "-o --output", operands: files, permutes: true,
	},
	{
		names: "diff", kind: Reader, data: "-I -F --ignore-matching-lines --show-function-line", reads: "-X --exclude-from", refine: diff,
		flags: "-# -a -b -B -c -d -e -E -i -n -N -p -q -r -s -t -T -u -w -y -Z --normal --brief --report-identical-files --context " +
			"--unified --side-by-side --left-column --suppress-common-lines --show-c-function --expand-tabs --initial-tab --recursive " +
			"--no-dereference --new-file --ignore-case --ignore-tab-expansion --ignore-trailing-space --ignore-space-change " +
			"--ignore-all-space --ignore-blank-lines --text --strip-trailing-cr --minimal --speed-large-files --color",
		values: "-C -U -W -x -L --label --exclude --width --line-format --old-line-format --new-line-format --unchanged-line-format " +
			"--changed-group-format --unchanged-group-format",
		unsafe: "-l --paginate --from-file= --to-file=",
	},
	{names: "less more bat", flags: "*", operands: files},

	// Names and metadata.
	{
		names: "ls", kind: Reader, refine: ls,
		flags: "-1 -@ -a -A -b -B -c -C -d -e -f -F -g -G -h -H -i -I? -k -l -L -m -n -N -o -O -p -q -Q -r -R -s -S -t -T? -u -U -v -w? " +
			"-x -X -Z --all --almost-all --author --escape --ignore-backups --color --directory --classify --file-type --full-time " +
			"--group-directories-first --no-group --human-readable --si --inode --dereference --numeric-uid-gid --literal --quote-name " +
			"--reverse --recursive --size --zero --context --hyperlink --show-control-chars --hide-control-chars",
		values: "--ignore --hide --sort --time --time-style --format --block-size --indicator-style --quoting-style --width",
	},
	{
		names: "tree", kind: Reader, values: "-L -P -I --filelimit --charset --sort --timefmt", writes: "-o", refine: tree,
		flags: "-a -A -c -C -d -D -f -F -g -h -i -J -l -n -N -p -q -Q -r -s -S -t -u -U -v -x -X --gitignore --ignore-case --matchdirs " +
			"--prune --noreport --si --du --inodes --dirsfirst --filesfirst",
		unsafe: "-R -H= --fromfile --fromtabfile --info --infofile= --gitfile= --hintro= --houtro=",
	},
	{
		names: "du", kind: Reader, values: "-d -B -t --max-depth --block-size --threshold --exclude --time-style", refine: ls,
		flags: "-0 -a -A -b -c -g -h -H -k -l -L -m -P -s -S -x --null --all --apparent-size --bytes --total --human-readable --inodes " +
			"--dereference --separate-dirs --si --summarize --time --one-file-system",
		reads: "-X --exclude-from", unsafe: "--files0-from=",
	},
	{names: "stat", kind: Reader, flags: "-f? -F -l -L -n -q -r -s -t? -x --dereference --file-system --terse", data: "-c --format --printf", operands: names},
	{
		names: "readlink realpath", kind: Reader, values: "--relative-to --relative-base", operands: names,
		flags: "-e -f -L -m -n -P -q -s -v -z --canonicalize --canonicalize-existing --canonicalize-missing --no-newline --logical " +
			"--physical --quiet --silent --strip --no-symlinks --zero",
	},
	{names: "test [", kind: Reader, raw: test, wordOptions: true},

	// No files at all.
	{names: "echo", kind: Reader, raw: echo},
	{names: "printf", kind: Reader, raw: printf},
	{names: "basename dirname", kind: Reader, flags: "*", operands: texts, refine: pathPart},
	{names: "true false : pwd sleep tr expr yes which type help wait jobs times", kind: Reader, flags: "*", operands: texts},
	{names: "seq", kind: Reader, flags: "*", values: "-f -s", operands: texts, refine: countsOnly},
	{names: "whoami id groups uname nproc tty locale getconf cal sw_vers", kind: Reader, flags: "*", operands: texts},
	{names: "whereis", kind: Reader, flags: "-a -b -m -q -s -u", unsafe: "-B -M -S", operands: texts},
	{names: "uptime", kind: Reader, flags: "-p -s --pretty --since", operands: files}, // GNU's reads the logins from a file
	{names: "hostname", kind: Reader, flags: "-f -s -d -i -I --fqdn --short", unsafe: "-b -F= --boot --file=", refine: noOperands},
	{
		names: "date", kind: Reader, flags: "-u -R -I? -j --utc --universal --iso-8601 --rfc-email", values: "-d -v --date --rfc-3339",
		reads: "-r -f --reference --file", unsafe: "-s= --set=", refine: date,
	},

	// The state of the machine.
	{names: "printenv", kind: Inspector, flags: "*", operands: plain},
	{names: "ps pgrep pidof lsof df free vm_stat lscpu lsblk netstat w who", kind: Inspector, flags: "*", operands: texts},
	{names: "man", runs: "-P --pager", operands: plain},
}

func cat(c *call) {
	if len(c.args) == 1 && c.stdin.Fed {
		c.Output = c.stdin.Text
	}
}

// countsOnly marks the output of seq, and of wc with no file's name to print, as digits.
func countsOnly(c *call) {
	digits := len(c.options) == 0 && len(c.operands) > 0
	for _, o := range c.operands {
		digits = digits && o.Shape <= Number && strings.Trim(o.Text, "0123456789"+Hole) == ""
	}
	if (c.Name == "seq" && digits) || (c.Name == "wc" && len(c.operands) == 0 && c.Kind == Reader && !c.has("--help --version")) {
		c.Output = Unknown(Number)
	}
}

// noArgumentFiles doubts @FILE, from which the binutils take further arguments.
// It may stand anywhere, in the place of an option's value too.
func noArgumentFiles(c *call) {
	for _, arg := range c.args[1:] {
		if strings.HasPrefix(arg.Text, "@") {
			c.file(arg.from(1), Read)
			c.doubt("arguments from a file")
		}
	}
}

// bsdInput sees to -iFILE, which is an input on macOS and a bundle of flags elsewhere.
func bsdInput(c *call) {
	for _, file := range c.valuesOf("-i") {
		c.file(file, Read)
	}
}

// zcat tries a name with a suffix when there is no such file.
func zcat(c *call) {
	for _, o := range c.operands {
		if c.Name == "zcat" && o.Known() && !strings.HasSuffix(o.Text, ".gz") {
			for suffix := range strings.FieldsSeq(".gz .z -z .Z") {
				c.file(o.Plus(Lit(suffix)), Read)
			}
		}
	}
}

// fixedOperands is for programs whose second operand is written, so that an
// unknown number of operands may hide one.
func fixedOperands(c *call) {
	for _, o := range c.operands {
		if o.Shape == Spread || o.Found != nil {
			c.unsure()
		}
	}
}

// xxd goes by an option's first letter and bundles nothing, so -bits is -b.
func xxd(c *call) {
	fixedOperands(c)
	for _, arg := range c.args[1:] {
		if strings.HasPrefix(arg.Text, "-") && len(strings.TrimRight(arg.Text, "0123456789")) > 2 && !listed("-ps -plain", arg.Text) {
			c.doubt("the option " + arg.Text)
		}
	}
	if c.Doubt != "" {
		for _, arg := range c.args[1:] {
			c.file(arg, Named)
		}
	}
}

func noOperands(c *call) {
	if len(c.operands) > 0 {
		c.doubt("the operand " + c.operands[0].String())
	}
}

// date sets the clock when it is given anything but one format, unless it has the BSDs' -j.
func date(c *call) {
	for i, o := range c.operands {
		if (i > 0 || !strings.HasPrefix(o.Text, "+")) && (!c.has("-j") || len(c.late) > 0) {
			c.doubt("the operand " + o.String())
		}
	}
	if len(c.operands) == 1 && c.operands[0].Text == "+%s" && c.Kind == Reader && !c.has("-f --file --help --version") {
		c.Output = Unknown(Number)
	}
}

func list(c *call) {
	switch {
	case len(c.operands) == 0:
		c.file(Lit("."), List)
	case c.Name == "ls" && c.has("-d --directory"):
		c.assign(c.operands, Stat)
	default:
		c.assign(c.operands, List)
	}
}

func ls(c *call) {
	list(c)
	c.assignLate(List)
	// For GNU these take the next word, which may leave it with no operand.
	if c.Name == "ls" && len(c.operands) > 0 && c.has("-I -T -w") {
		c.file(Lit("."), List)
	}
}

// tree takes each value from the next word, even in the middle of a bundle: -Po is -P and -o.
func tree(c *call) {
	list(c)
	for _, arg := range c.args[1:] {
		at := strings.IndexAny(arg.Text, "LPIo")
		if strings.HasPrefix(arg.Text, "-") && !strings.HasPrefix(arg.Text, "--") && at > 0 && strings.Trim(arg.Text[at+1:], "0123456789") != "" {
			c.doubt("the option " + arg.String())
		}
	}
}

func diff(c *call) {
	// Even without -r, diff compares the files directly inside two folders.
	for _, o := range c.operands {
		c.touch(Operand{Word: o.Word, Access: Search, Tree: true, Filter: Filter{Follows: true}})
	}
}
