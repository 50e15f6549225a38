package program

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/action"
)

var tarOptions = entry{
	flags:  "* --create --append --update --extract --get --to-stdout --remove-files --dereference --checkpoint",
	values: "-f --file -C --directory --exclude --strip-components --transform -b -H",
	reads:  "-T --files-from -X --exclude-from",
	runs:   "-I --use-compress-program --to-command -F --info-script --new-volume-script --rsh-command",
	unsafe: "--checkpoint-action=",
}

func tar(c *call) {
	c.Prefix = 1
	if len(c.args) > 1 && c.args[1].Known() && !strings.HasPrefix(c.args[1].Text, "-") {
		// In the old style, as in "tar czf x.tgz", the first word is letters, whose values follow in order.
		c.next = 2
		for _, letter := range c.args[1].Text {
			name := "-" + string(letter)
			c.addOption(&tarOptions, name, tarOptions.role(name), nil)
		}
	}
	oldStyle := c.options
	c.parse(&tarOptions)
	c.options = append(oldStyle, c.options...)
	if c.has("--checkpoint-action") {
		c.launchUnknown()
	}
	dir := Lit(".")
	for _, next := range c.valuesOf("-C --directory") {
		dir = next.under(dir)
	}
	archives := c.valuesOf("-f --file")
	if !c.has("-c -r -u --create --append --update") {
		c.addFiles(archives, Read)
		if c.has("-x --extract --get") && !c.has("-O --to-stdout") {
			c.addFile(dir, Write)
		}
		return
	}
	c.addFiles(archives, Write)
	for _, o := range c.operands {
		c.addTree(o.under(dir), Read, Filter{Follows: c.has("-h --dereference")})
		if c.has("--remove-files") {
			c.addTree(o.under(dir), Delete, Filter{})
		}
	}
}

func zip(c *call) {
	if len(c.operands) == 0 {
		return
	}
	c.addFile(c.operands[0].Word, Write)
	for _, o := range c.operands[1:] {
		if c.args[o.at-1].Text == "-x" {
			break // the rest are patterns to exclude
		}
		c.addTree(o.Word, Read, Filter{Follows: true})
		if c.has("-m --move") {
			c.addTree(o.Word, Delete, Filter{})
		}
	}
}

// compressor is for gzip and the like, which replace each file unless they are told to print, test or list it.
func compressor(c *call) {
	c.addOperands(c.operands, Read)
	if c.has("-c -t -l --stdout --test --list -o") {
		return
	}
	c.MakesSiblings = true
	for _, o := range c.operands {
		c.add(Operand{Word: o.Word, Access: Write, Tree: c.has("-r --recursive")})
		if suffix := path.Ext(o.Text); listed(".gz .bz2 .xz .zst", suffix) {
			c.addFile(o.withText(strings.TrimSuffix(o.Text, suffix)), Write)
		}
	}
}

// rsyncOrScp goes through ssh when an operand names another machine.
func rsyncOrScp(c *call) {
	sources, target, ok := c.sourcesAndTarget()
	if !ok {
		return
	}
	if isRemotePath(target) || slices.ContainsFunc(sources, isRemotePath) {
		c.Needs |= action.Host
	}
	for i, source := range sources {
		if isRemotePath(source) {
			sources[i] = source.from(strings.LastIndexAny(source.Text, ":/") + 1) // its base name
			continue
		}
		c.addTree(source, Read, Filter{})
		if c.has("--remove-source-files") {
			c.addTree(source, Delete, Filter{})
		}
		if strings.HasSuffix(source.Text, "/") {
			sources[i] = source.Plus(Lit(".")) // the directory's contents
		}
	}
	if isRemotePath(target) {
		return
	}
	c.add(Operand{Word: target, Access: Write, Tree: true, Sources: sources})
	deletes := slices.ContainsFunc(c.options, func(o option) bool { return strings.HasPrefix(o.name, "--del") })
	copiesContents := slices.ContainsFunc(sources, func(w Word) bool { return strings.HasSuffix(w.Text, ".") })
	if deletes && copiesContents {
		c.addTree(target.Plus(Lit("/")), Delete, Filter{})
	}
}

// isRemotePath reports whether a word has the form hostname:path.
func isRemotePath(w Word) bool {
	hostname, _, ok := strings.Cut(w.Text, ":")
	return ok && !strings.Contains(hostname, "/")
}
