package program

import "strings"

// readers are the programs that, called plainly, change nothing.
var readers = []entry{
	// Files in, text out.
	{names: "cat", kind: Reader, flags: "*", operands: files, refine: cat},
	{names: "head", kind: Reader, flags: "*", values: "-n -c --lines --bytes", operands: files},
	{names: "tail", kind: Reader, flags: "*", values: "-n -c -s --lines --bytes --pid --sleep-interval", operands: files},
	{names: "nl", kind: Reader, flags: "*", values: "-b -d -f -h -i -l -n -s -v -w", operands: files},
	{names: "wc", kind: Reader, flags: "*", unsafe: "--files0-from=", operands: files, refine: countsOnly},
	{names: "cut", kind: Reader, flags: "*", values: "-b -c -d -f --bytes --characters --delimiter --fields", operands: files},
	{names: "tac", kind: Reader, flags: "*", values: "-s --separator", operands: files},
	{names: "paste", kind: Reader, flags: "*", values: "-d --delimiters", operands: files},
	{names: "join", kind: Reader, flags: "*", values: "-1 -2 -a -e -j -o -t -v", operands: files},
	{names: "column", kind: Reader, flags: "*", values: "-s -c -o", operands: files},
	{names: "fold fmt", kind: Reader, flags: "*", values: "-w --width", operands: files},
	{names: "expand unexpand", kind: Reader, flags: "*", values: "-t --tabs", operands: files},
	{names: "od", kind: Reader, flags: "*", values: "-A -j -N -t", operands: files},
	{names: "hexdump", kind: Reader, flags: "*", values: "-e -n -s", reads: "-f --format-file", operands: files},
	{names: "strings", kind: Reader, flags: "*", values: "-n -t -e", operands: files, refine: noArgumentFiles},
	{names: "comm cmp rev cksum sum col zcat bzcat xzcat", kind: Reader, flags: "*", operands: files},
	{names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum md5", kind: Reader, flags: "*", unsafe: "-c --check", operands: files},
	{names: "shasum", kind: Reader, flags: "*", values: "-a --algorithm", unsafe: "-c --check", operands: files},
	{names: "base64 base32", kind: Reader, flags: "*", values: "-w --wrap", writes: "-o --output", operands: files, refine: bsdInput},
	{names: "file", kind: Reader, flags: "*", values: "-F -e -P", unsafe: "-C --compile -m= --magic-file= -f= --files-from= -z -Z --uncompress --uncompress-noreport", operands: files},
	{names: "uniq", kind: Reader, flags: "*", values: "-f -s -w --skip-fields --skip-chars --check-chars", operands: []Access{Read, Write}, refine: fixedOperands},
	{names: "xxd", kind: Reader, flags: "* -ps -plain", values: "-c -g -l -o -s -n -R", operands: []Access{Read, Write}, refine: xxd},
	{
		names: "sort", kind: Reader, flags: "*", values: "-k -t -S --key --field-separator --buffer-size", operands: files,
		reads: "--random-source", writes: "-o --output -T --temporary-directory", runs: "--compress-program", unsafe: "--files0-from=",
	},
	{names: "shuf", kind: Reader, flags: "*", values: "-n -i", reads: "--random-source", writes: "-o --output", operands: files},
	{
		names: "diff", kind: Reader, flags: "* --color --recursive", values: "-C -U -W -x -L --label --exclude", data: "-I -F",
		reads: "-X --exclude-from", unsafe: "-l --paginate --from-file= --to-file=", refine: diff,
	},
	{names: "less more bat", flags: "*", operands: files},

	// Searches and little languages.
	{
		names: "grep egrep fgrep", kind: Reader, flags: "* --binary --color --colour --recursive --dereference-recursive",
		values: "-A -B -C -m -d -D --after-context --before-context --max-count --directories --devices --label " +
			"--include --exclude --exclude-dir --binary-files",
		data: "-e --regexp", reads: "-f --file --exclude-from", refine: grep,
	},
	{
		names: "rg", kind: Reader, flags: "* --files --ignore --hidden --follow --unrestricted --type-list --no-pre --no-ignore",
		values: "-A -B -C -m -M -j -d -E -g -t -T --glob --iglob --type --type-not --type-add --after-context --before-context " +
			"--context --max-count --max-columns --max-depth --max-filesize --threads --encoding --sort --sortr --color --colors --engine",
		data: "-e --regexp -r --replace", reads: "-f --file --ignore-file", runs: "--pre --hostname-bin", unsafe: "-z --search-zip", refine: ripgrep,
	},
	{names: "ag ack zgrep", flags: "*", values: "-A -B -C -m", refine: otherSearch},
	{
		names: "sed gsed", kind: Reader, data: "-e --expression", unsafe: "-f= --file=", values: "--line-length", refine: sed,
		flags: "-n -E -r -s -u -z -i? -I? --in-place --quiet --silent --regexp-extended --separate --unbuffered --null-data " +
			"--posix --debug --sandbox --follow-symlinks",
	},
	{
		names: "awk gawk mawk nawk", kind: Reader, flags: "--posix --traditional --re-interval", stops: true, exact: true,
		data: "-F -v --field-separator --assign", unsafe: "-f= --file= -i= --include= -e= --source=", refine: awk,
	},
	{
		names: "jq gojq", kind: Reader, flags: "* --args --jsonargs --slurp --raw-output --raw-input", values: "--indent",
		pairs: "--arg --argjson --slurpfile --rawfile", unsafe: "-f --from-file -L= --library-path= --run-tests", refine: jq,
	},
	{names: "yq", flags: "*", values: "-o -p -I", exact: true, refine: yq},

	// Names and metadata.
	{names: "find", kind: Reader, raw: findCommand},
	{
		names: "fd fdfind", kind: Reader, flags: "*", values: "-e -t -d -E -S --extension --type --max-depth --exclude --size",
		reads: "--search-path --ignore-file", chdir: "--base-directory -C", unsafe: "-x -X --exec --exec-batch -l --list-details", refine: fd,
	},
	{names: "ls", kind: Reader, flags: "* --color --directory", values: "--ignore --hide --sort --time-style", refine: list},
	{names: "tree", kind: Reader, flags: "*", values: "-L -P -I --filelimit", writes: "-o", unsafe: "-R --fromfile --fromtabfile --infofile --gitfile --hintro --houtro", refine: list},
	{names: "du", kind: Reader, flags: "*", values: "-d -B -t --max-depth --exclude", reads: "-X --exclude-from", unsafe: "--files0-from=", refine: list},
	{names: "stat", kind: Reader, flags: "*", data: "-c --format --printf", operands: names},
	{names: "readlink realpath", kind: Reader, flags: "*", operands: names},
	{names: "test [", kind: Reader, raw: test},

	// No files at all.
	{names: "echo", kind: Reader, raw: echo},
	{names: "printf", kind: Reader, raw: printf},
	{names: "basename dirname", kind: Reader, flags: "*", operands: texts, refine: pathPart},
	{names: "true false : pwd sleep tr expr yes which whereis type help wait jobs times", kind: Reader, flags: "*", operands: texts},
	{names: "seq", kind: Reader, flags: "*", values: "-f -s", operands: texts, refine: countsOnly},
	{names: "whoami id groups uname arch nproc tty locale getconf uptime cal sw_vers", kind: Reader, flags: "*", operands: texts},
	{names: "hostname", kind: Reader, flags: "-f -s -d -i -I", refine: noOperands},
	{names: "date", kind: Reader, flags: "-u -R -I? -j --utc --iso-8601 --rfc-3339 --rfc-email", values: "-d -v --date", reads: "-r -f --reference --file", refine: date},

	// The state of the machine.
	{names: "printenv ps pgrep pidof lsof df free vm_stat lscpu lsblk netstat w who", kind: Inspector, flags: "*", operands: texts},
	{names: "man", operands: plain},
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
func noArgumentFiles(c *call) {
	for _, o := range c.operands {
		if strings.HasPrefix(o.Text, "@") {
			c.file(o.from(1), Read)
			c.doubt("arguments from a file")
		}
	}
}

// bsdInput doubts -iFILE, which is an input on macOS and a bundle of flags elsewhere.
func bsdInput(c *call) {
	for _, arg := range c.args[1:] {
		if _, file, ok := strings.Cut(arg.Text, "i"); ok && arg.Text[0] == '-' && arg.Text[1] != '-' {
			c.file(Word{Text: file, Shape: arg.Shape}, Read)
		}
	}
	for _, file := range c.valuesOf("--input") {
		c.file(file, Read)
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

// date sets the clock when it is given anything but a format.
func date(c *call) {
	for _, o := range c.operands {
		if !strings.HasPrefix(o.Text, "+") {
			c.doubt("the operand " + o.String())
		}
	}
	if len(c.operands) == 1 && c.operands[0].Text == "+%s" {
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

func diff(c *call) {
	// Even without -r, diff compares the files directly inside two folders.
	for _, o := range c.operands {
		c.touch(Operand{Word: o.Word, Access: Search, Tree: true, Filter: Filter{Follows: true}})
	}
}
