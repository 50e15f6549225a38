package program

import (
	"slices"
	"strings"
)

// keepsContents is for mkdir, touch and tee -a, which write to their operands but lose nothing.
func keepsContents(c *call) {
	for _, o := range c.operands {
		c.add(Operand{Word: o.Word, Access: Write, KeepsContent: true})
	}
	c.addLateOptions(Write)
}

func makesSiblings(c *call) { c.MakesSiblings = true }

func tee(c *call) {
	// On the BSDs, an -a after the first operand is another file.
	if c.has("-a --append") && (!bsd || len(c.lateOptions) == 0) {
		keepsContents(c)
		return
	}
	c.addOperands(c.operands, Write)
	c.addLateOptions(Write)
}

// sourcesAndTarget splits the operands of cp and similar programs. With too few, it records them as Named.
func (c *call) sourcesAndTarget() (sources []Word, target Word, ok bool) {
	words := wordsOf(c.operands)
	if dirs := c.valuesOf("-t --target-directory"); len(dirs) > 0 {
		return words, dirs[len(dirs)-1].Plus(Lit("/")), len(words) > 0
	}
	last := len(words) - 1
	if last >= 0 && words[last].Shape == Spread {
		c.unsure() // it may hold sources and the target
	}
	if len(words) < 2 {
		c.addFiles(words, Named)
		return nil, Word{}, false
	}
	return words[:last], words[last], true
}

// transfer records a write to the target, and for each source the access that template describes.
func (c *call) transfer(template Operand) {
	sources, target, ok := c.sourcesAndTarget()
	if !ok {
		return
	}
	c.MakesSiblings = c.has("-b -S --backup --suffix")
	// BSD cp follows links under -r, and takes "dir/" for the contents of dir.
	bsdCopy := bsd && template.Access == Read && template.Tree
	template.Filter.Follows = c.has("-L --dereference") || (bsdCopy && c.has("-r"))
	for _, source := range sources {
		template.Word = source
		c.add(template)
		if bsdCopy && strings.HasSuffix(source.Text, "/") {
			sources = append(slices.Clip(sources), source.Plus(Lit(".")))
		}
	}
	if c.has("-T --no-target-directory") {
		sources = []Word{sources[0].Plus(Lit("/."))}
	}
	c.add(Operand{Word: target, Access: Write, Tree: template.Tree, Sources: sources})
}

func cp(c *call) { c.transfer(Operand{Access: Read, Tree: c.has("-r -R -a --recursive --archive")}) }

// mv counts as a read too: under a new name, the Read rules for a file no longer apply.
func mv(c *call) {
	c.transfer(Operand{Access: Delete, Tree: true})
	for _, o := range c.Files {
		if o.Access == Delete {
			c.addTree(o.Word, Read, Filter{})
		}
	}
}

func ln(c *call) {
	if len(c.operands) == 1 && !c.has("-t --target-directory") {
		c.operands = append(c.operands, operand{Word: Lit(".")})
	}
	if !c.has("-s --symbolic") {
		c.transfer(Operand{Access: Write}) // a hard link is a second way to write the file
	} else if sources, target, ok := c.sourcesAndTarget(); ok {
		c.add(Operand{Word: target, Access: Write, Sources: sources, Symlink: true})
	}
}

func install(c *call) {
	if c.has("-d --directory") {
		c.addOperands(c.operands, Write)
	} else {
		c.transfer(Operand{Access: Read})
	}
}

func rm(c *call) {
	recursive := c.has("-r -R --recursive")
	for _, o := range c.operands {
		// Another word that is unknown could be -r.
		c.add(Operand{Word: o.Word, Access: Delete, Tree: recursive || (c.Unsure && o.Known())})
	}
}

func trash(c *call) { c.addTrees(c.operands, Delete, Filter{}) }

// chmod is also for chown and the others that change a file's attributes.
func chmod(c *call) {
	files := c.operands
	// The mode or owner comes first, unless it looked like an option, as -w does.
	if len(files) > 0 && !c.has("--reference -r -w -x -X -s -t -m -i -a -b") {
		files = files[1:]
	}
	for _, o := range files {
		c.add(Operand{Word: o.Word, Access: Chmod, Tree: c.has("-R --recursive")})
	}
}

// mktemp lets the template stand for the name that will be chosen.
func mktemp(c *call) {
	dir, name := Lit("/tmp/"), Lit("tmp.XXXXXXXXXX")
	if len(c.operands) > 0 {
		name = c.operands[0].Word
		if !c.has("-t -p --tmpdir") {
			dir = Word{}
		}
	}
	for _, given := range c.valuesOf("-p --tmpdir") {
		if given.Text != "" {
			dir = given.Plus(Lit("/"))
		}
	}
	file := dir.Plus(name)
	for _, suffix := range c.valuesOf("--suffix") {
		file = file.Plus(suffix)
	}
	c.addFile(file, Write)
	c.MakesSiblings = true
	if !c.Unsure && !c.has("--help --version") {
		c.Output = file
	}
}

func dd(c *call) {
	for _, arg := range c.args[1:] {
		switch {
		case strings.HasPrefix(arg.Text, "if="):
			c.addFile(arg.from(len("if=")), Read)
		case strings.HasPrefix(arg.Text, "of="):
			c.addFile(arg.from(len("of=")), Write)
		case !arg.Known():
			c.unsure()
		}
	}
}

// partitionTool records a write to each device, unless the call only shows or opens it.
func partitionTool(c *call) {
	showOptions := "-l --list"
	switch c.Name {
	case "sfdisk":
		showOptions += " -d -J --dump"
	case "sgdisk":
		showOptions += " -p --print"
	}
	if (len(c.options) > 0 && c.hasOnly(showOptions)) || c.hasOperand("print status luksDump isLuks open") {
		return
	}
	for _, o := range c.operands {
		if strings.Contains(o.Text, "/") {
			c.addFile(o.Word, Write)
		}
	}
}

// diskutil records a write to each disk that it erases.
func diskutil(c *call) {
	const erasing = "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat"
	if !listed(erasing, strings.ToLower(c.firstOperand())) {
		return
	}
	for _, o := range c.operands {
		if name := strings.TrimPrefix(o.Text, "/dev/"); strings.HasPrefix(name, "disk") {
			c.addFile(Lit("/dev/"+name), Write)
		}
	}
}
