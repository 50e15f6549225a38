package program

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/action"
)

var tarOptions = entry{
	flags:  "* --create --append --update --extract --get --to-stdout --remove-files --dereference --checkpoint",
	values: "-f --file -C --directory --exclude --strip-components --transform -b -H", reads: "-T --files-from -X --exclude-from",
	runs: "-I --use-compress-program --to-command -F --info-script --new-volume-script --rsh-command", unsafe: "--checkpoint-action=",
}

func tar(c *call) {
	c.Prefix = 1
	if len(c.args) > 1 && c.args[1].Known() && !strings.HasPrefix(c.args[1].Text, "-") {
		// In the old style the first word is letters, whose values follow in order.
		c.next = 2
		for _, letter := range c.args[1].Text {
			name := "-" + string(letter)
			c.take(&tarOptions, name, tarOptions.role(name), nil)
		}
	}
	old := c.options
	c.parse(&tarOptions, false)
	c.options = append(old, c.options...)
	if c.has("--checkpoint-action") {
		c.script(Unknown(Single))
	}
	folder := Lit(".")
	for _, dir := range c.valuesOf("-C --directory") {
		folder = under(folder, dir)
	}
	packs := c.has("-c -r -u --create --append --update")
	for _, archive := range c.valuesOf("-f --file") {
		if packs {
			c.file(archive, Write)
		} else {
			c.file(archive, Read)
		}
	}
	switch {
	case packs:
		filter := Filter{Follows: c.has("-h --dereference")}
		for _, o := range c.operands {
			c.touch(Operand{Word: under(folder, o.Word), Access: Read, Tree: true, Filter: filter})
			if c.has("--remove-files") {
				c.touch(Operand{Word: under(folder, o.Word), Access: Delete, Tree: true})
			}
		}
	case c.has("-x --extract --get") && !c.has("-O --to-stdout"):
		c.file(folder, Write)
	}
}

// under returns the path that name has when the program stands in dir.
func under(dir, name Word) Word {
	if strings.HasPrefix(name.Text, "/") || dir.Text == "." {
		return name
	}
	return dir.Plus(Lit("/")).Plus(name)
}

func zip(c *call) {
	if len(c.operands) == 0 {
		return
	}
	c.file(c.operands[0].Word, Write)
	for _, o := range c.operands[1:] {
		if c.args[o.at-1].Text == "-x" {
			break
		}
		c.touch(Operand{Word: o.Word, Access: Read, Tree: true, Filter: Filter{Follows: true}})
		if c.has("-m --move") {
			c.touch(Operand{Word: o.Word, Access: Delete, Tree: true})
		}
	}
}

func compress(c *call) {
	c.assign(c.operands, Read)
	if !c.has("-c -t -l --stdout --test --list -o") {
		for _, o := range c.operands {
			c.touch(Operand{Word: o.Word, Access: Write, Tree: c.has("-r --recursive")})
			if suffix := path.Ext(o.Text); listed(".gz .bz2 .xz .zst", suffix) {
				c.file(Word{Text: strings.TrimSuffix(o.Text, suffix), Shape: o.Shape}, Write)
			}
		}
	}
}

// remoteCopy is rsync and scp, which go through ssh when an operand names a host.
func remoteCopy(c *call) {
	remote := func(w Word) bool {
		host, _, ok := strings.Cut(w.Text, ":")
		return ok && !strings.Contains(host, "/")
	}
	sources, to, ok := c.destination()
	if !ok {
		return
	}
	if remote(to) || slices.ContainsFunc(sources, remote) {
		c.Needs |= action.Host
	}
	for i, source := range sources {
		if remote(source) {
			sources[i] = Word{Text: source.Text[strings.LastIndexAny(source.Text, ":/")+1:], Shape: source.Shape}
			continue
		}
		c.touch(Operand{Word: source, Access: Read, Tree: true})
		if c.has("--remove-source-files") {
			c.touch(Operand{Word: source, Access: Delete, Tree: true})
		}
		if strings.HasSuffix(source.Text, "/") {
			sources[i] = source.Plus(Lit("."))
		}
	}
	if remote(to) {
		return
	}
	c.touch(Operand{Word: to, Access: Write, Tree: true, Sources: sources})
	deletes := slices.ContainsFunc(c.options, func(o option) bool { return strings.HasPrefix(o.name, "--del") })
	if deletes && slices.ContainsFunc(sources, func(w Word) bool { return strings.HasSuffix(w.Text, ".") }) {
		c.touch(Operand{Word: to.Plus(Lit("/")), Access: Delete, Tree: true})
	}
}
