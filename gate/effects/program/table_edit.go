package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// fileSynonyms are those that cp and mv share.
const fileSynonyms = "--force|-f --interactive|-i --no-clobber|-n --update|-u --verbose|-v --target-directory|-t"

// editors are the programs whose job is to change files.
var editors = []entry{
	{
		names: "mkdir", kind: Editor, flags: "-p -v --parents --verbose", values: "-m --mode", refine: keeping,
		synonyms: "--parents|-p --mode|-m",
	},
	{names: "touch", kind: Editor, flags: "-a -c -f -m -h --no-create --no-dereference", values: "-d -t --date --time", reads: "-r --reference", refine: keeping},
	{
		names: "tee", kind: Editor, flags: "-a -i -p --append --ignore-interrupts --output-error", refine: tee,
		synonyms: "--append|-a",
	},
	{
		names: "cp gcp", kind: Editor, values: "-t --target-directory --no-preserve --sparse", refine: copyFiles,
		flags: "-a -f -i -n -p -r -R -u -v -L -P -H -T -d --archive --force --interactive --no-clobber --preserve --recursive --update " +
			"--verbose --dereference --no-dereference --no-target-directory --reflink",
		unsafe:     "-l -s -b -S= --link --symbolic-link --parents --backup --suffix=",
		synonyms:   fileSynonyms + " --recursive|-r|-R --archive|-a --link|-l --symbolic-link|-s --dereference|-L",
		shorthands: "-a=-a,-R",
	},
	{
		names: "mv gmv", kind: Editor, flags: "-f -i -n -u -v -T --force --interactive --no-clobber --update --verbose --no-target-directory",
		values: "-t --target-directory", unsafe: "-b -S= --backup --suffix= --exchange", refine: move,
		synonyms: fileSynonyms,
	},
	{
		names: "ln", flags: "* --symbolic", values: "-t --target-directory -S", refine: link,
		synonyms: "--symbolic|-s --force|-f --no-dereference|-n --relative|-r --target-directory|-t --verbose|-v",
	},
	{names: "install", flags: "*", values: "-t --target-directory -m -o -g -S --mode --owner --group", runs: "--strip-program", refine: install},
	{
		names: "rm grm", flags: "* --recursive", exact: true, refine: remove,
		synonyms: "--recursive|-r|-R --force|-f --dir|-d --verbose|-v --interactive|-i --no-preserve-root",
	},
	{names: "rmdir unlink", flags: "*", synonyms: "--parents|-p", operands: []Access{Delete}},
	{names: "trash trash-put", flags: "*", exact: true, needs: action.Host, refine: func(c *call) { c.trees(c.operands, Delete, Filter{}) }},
	{
		names: "shred", flags: "*", values: "-n -s --iterations --size", exact: true, operands: written,
		synonyms: "--remove|-u --force|-f --zero|-z --iterations|-n",
	},
	{
		names: "truncate", flags: "*", values: "-s --size", reads: "-r --reference", operands: written,
		synonyms: "--size|-s",
	},
	{names: "mkfifo mknod", flags: "*", values: "-m", operands: []Access{Write, Value}},
	{
		names: "chmod chown chgrp", flags: "* --recursive", reads: "--reference", refine: changeMode,
		synonyms: "--recursive|-R --verbose|-v --silent|--quiet|-f", canonical: fileMode,
	},
	{names: "chattr setfacl", flags: "* --recursive", values: "-m -x", refine: changeMode},
	{names: "mktemp", flags: "* --tmpdir", values: "-p --suffix", refine: temporary},
	{names: "dd", raw: dd, canonical: keyedOperands},
	{names: "patch", flags: "*", values: "-p -F -z --strip", reads: "-i --input", writes: "-o --output -r", chdir: "-d --directory", operands: []Access{Write, Read}},
	{names: "split csplit", flags: "*", values: "-a -b -l -n -C", runs: "--filter", operands: []Access{Read, Write}},

	// Archives.
	{
		names: "tar gtar bsdtar", raw: tar,
		synonyms: "--create|-c --extract|--get|-x --list|-t --file|-f --directory|-C --gzip|-z --absolute-names|-P",
	},
	{names: "zip", flags: "*", values: "-P", runs: "-TT --unzip-command", refine: zip},
	{names: "unzip", flags: "*", values: "-P", writes: "-d", operands: []Access{Read, Value}},
	{names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd", flags: "* --stdout", writes: "-o", refine: compress},
	{
		names: "rsync", flags: "* --recursive --archive", values: "--exclude --include -f --filter", runs: "-e --rsh",
		exact: true, refine: remoteCopy, shorthands: "-a=-a,-r",
		synonyms: "--recursive|-r --archive|-a --verbose|-v --compress|-z --rsh|-e " +
			"--delete|--del|--delete-before|--delete-during|--delete-delay|--delete-after|--delete-excluded",
	},
	{names: "scp", flags: "*", values: "-P -o -l -c -J", reads: "-i -F", runs: "-S", exact: true, refine: remoteCopy},

	// Disks.
	{names: "mkfs mkfs.* mke2fs mkswap mkdosfs newfs newfs_hfs newfs_apfs wipefs blkdiscard badblocks", flags: "*", values: "-t -L", exact: true, operands: written},
	{names: "fdisk sfdisk cfdisk gdisk sgdisk parted cryptsetup pvcreate", flags: "*", needs: action.Host, exact: true, refine: partition},
	{names: "diskutil", needs: action.Host, exact: true, refine: diskutil},
}

// keeping records writes that lose nothing.
func keeping(c *call) {
	for _, o := range c.operands {
		c.touch(Operand{Word: o.Word, Access: Write, Keeps: true})
	}
	c.assignLate(Write)
}

func tee(c *call) {
	if c.has("-a --append") && (!bsd || len(c.late) == 0) {
		keeping(c)
	} else {
		c.assign(c.operands, Write)
		c.assignLate(Write)
	}
}

// destination splits the operands of cp and its kin into sources and where they go.
func (c *call) destination() (sources []Word, to Word, ok bool) {
	sources = words(c.operands)
	if folders := c.valuesOf("-t --target-directory"); len(folders) > 0 {
		return sources, folders[len(folders)-1].Plus(Lit("/")), len(sources) > 0
	}
	if len(sources) > 0 && sources[len(sources)-1].Shape == Spread {
		c.unsure() // it may hold sources and the destination
	}
	if len(sources) < 2 {
		c.assign(c.operands, Named)
		return nil, Word{}, false
	}
	return sources[:len(sources)-1], sources[len(sources)-1], true
}

// transfer records sources that get the given access, and their arrival.
func (c *call) transfer(access Access, tree bool) {
	sources, to, ok := c.destination()
	if !ok {
		return
	}
	// The BSDs' cp follows links under -r, and takes "dir/" for what is in it.
	copies := bsd && access == Read && tree
	filter := Filter{Follows: c.has("-L --dereference") || (copies && c.has("-r"))}
	for _, source := range sources {
		c.touch(Operand{Word: source, Access: access, Tree: tree, Filter: filter})
		if copies && strings.HasSuffix(source.Text, "/") {
			sources = append(slices.Clip(sources), source.Plus(Lit(".")))
		}
	}
	if c.has("-T --no-target-directory") {
		sources = []Word{sources[0].Plus(Lit("/."))}
	}
	c.touch(Operand{Word: to, Access: Write, Tree: tree, Sources: sources})
}

func copyFiles(c *call) { c.transfer(Read, c.has("-r -R -a --recursive --archive")) }

// move counts as a read too: under a new name, a file is out of its rules' sight.
func move(c *call) {
	c.transfer(Delete, true)
	for _, o := range c.Files {
		if o.Access == Delete {
			c.touch(Operand{Word: o.Word, Access: Read, Tree: true})
		}
	}
}

func link(c *call) {
	if len(c.operands) == 1 && !c.has("-t --target-directory") {
		c.operands = append(c.operands, operand{Word: Lit(".")})
	}
	if !c.has("-s --symbolic") {
		// A hard link is a second way to write the file.
		c.transfer(Write, false)
	} else if sources, to, ok := c.destination(); ok {
		c.touch(Operand{Word: to, Access: Write, Sources: sources, Symlink: true})
	}
}

func install(c *call) {
	if c.has("-d --directory") {
		c.assign(c.operands, Write)
	} else {
		c.transfer(Read, false)
	}
}

func remove(c *call) {
	for _, o := range c.operands {
		c.touch(Operand{Word: o.Word, Access: Delete, Tree: c.has("-r -R --recursive") || c.Unsure && o.Known()})
	}
}

func changeMode(c *call) {
	operands := c.operands
	// The mode or owner comes first, unless it looked like an option, as -w does.
	if len(operands) > 0 && !c.has("--reference -r -w -x -X -s -t -m -i -a -b") {
		operands = operands[1:]
	}
	for _, o := range operands {
		c.touch(Operand{Word: o.Word, Access: Chmod, Tree: c.has("-R --recursive")})
	}
}

// temporary lets the template stand for the name that mktemp will choose.
func temporary(c *call) {
	name, folder := Lit("tmp.XXXXXXXXXX"), Lit("/tmp/")
	if len(c.operands) > 0 {
		name = c.operands[0].Word
		if !c.has("-t -p --tmpdir") {
			folder = Word{}
		}
	}
	for _, dir := range c.valuesOf("-p --tmpdir") {
		if dir.Text != "" {
			folder = dir.Plus(Lit("/"))
		}
	}
	c.Output = folder.Plus(name)
	for _, suffix := range c.valuesOf("--suffix") {
		c.Output = c.Output.Plus(suffix)
	}
	c.file(c.Output, Write)
	if c.Unsure || c.has("--help --version") {
		c.Output = Unknown(Single)
	}
}

func dd(c *call) {
	for _, arg := range c.args[1:] {
		switch {
		case strings.HasPrefix(arg.Text, "if="):
			c.file(arg.from(3), Read)
		case strings.HasPrefix(arg.Text, "of="):
			c.file(arg.from(3), Write)
		case !arg.Known():
			c.unsure()
		}
	}
}

func partition(c *call) {
	looks := map[string]string{"sfdisk": "-l -d -J --list --dump", "sgdisk": "-p --print"}[c.Name] + " -l --list"
	onlyLooks := len(c.options) > 0 && !slices.ContainsFunc(c.options, func(o option) bool { return !listed(looks, o.name) })
	if !onlyLooks && !slices.ContainsFunc(c.operands, func(o operand) bool { return listed("print status luksDump isLuks open", o.Text) }) {
		c.assign(slices.DeleteFunc(c.operands, func(o operand) bool { return !strings.Contains(o.Text, "/") }), Write)
	}
}

func diskutil(c *call) {
	if len(c.operands) < 2 || !listed("erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat", strings.ToLower(c.operands[0].Text)) {
		return
	}
	for _, o := range c.operands {
		if name := strings.TrimPrefix(o.Text, "/dev/"); strings.HasPrefix(name, "disk") {
			c.file(Lit("/dev/"+name), Write)
		}
	}
}
