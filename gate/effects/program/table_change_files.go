package program

import "loopsh/gate/action"

// fileSynonyms are those that cp and mv share.
const fileSynonyms = "--force|-f --interactive|-i --no-clobber|-n --update|-u --verbose|-v --target-directory|-t"

// editors are the programs whose job is to change files, such as cp, rm, tar and mkfs.
var editors = []entry{
	{names: "mkdir", kind: Editor, refine: keepsContents,
		flags: "-p -v --parents --verbose", values: "-m --mode", synonyms: "--parents|-p --mode|-m"},
	{names: "touch", kind: Editor, refine: keepsContents,
		flags: "-a -c -f -m -h --no-create --no-dereference", values: "-d -t --date --time", reads: "-r --reference"},
	{names: "tee", kind: Editor, refine: tee, flags: "-a -i -p --append --ignore-interrupts --output-error",
		synonyms: "--append|-a"},
	{names: "cp gcp", kind: Editor, refine: cp,
		flags: `-a -f -i -n -p -r -R -u -v -L -P -H -T -d --archive --force --interactive --no-clobber --preserve
			--recursive --update --verbose --dereference --no-dereference --no-target-directory --reflink`,
		values:     "-t --target-directory --no-preserve --sparse",
		unsafe:     "-l -s -b -S= --link --symbolic-link --parents --backup --suffix=",
		synonyms:   fileSynonyms + " --recursive|-r|-R --archive|-a --link|-l --symbolic-link|-s --dereference|-L",
		shorthands: "-a=-a,-R"},
	{names: "mv gmv", kind: Editor, refine: mv,
		flags:  "-f -i -n -u -v -T --force --interactive --no-clobber --update --verbose --no-target-directory",
		values: "-t --target-directory", unsafe: "-b -S= --backup --suffix= --exchange", synonyms: fileSynonyms},
	{names: "ln", refine: ln, flags: "* --symbolic", values: "-t --target-directory -S",
		synonyms: "--symbolic|-s --force|-f --no-dereference|-n --relative|-r --target-directory|-t --verbose|-v"},
	{names: "install", refine: install,
		flags: "*", values: "-t --target-directory -m -o -g -S --mode --owner --group", runs: "--strip-program"},
	{names: "rm grm", exactRule: true, refine: rm,
		flags:    "* --recursive",
		synonyms: "--recursive|-r|-R --force|-f --dir|-d --verbose|-v --interactive|-i --no-preserve-root"},
	{names: "rmdir unlink", operands: []Access{Delete}, flags: "*", synonyms: "--parents|-p"},
	{names: "trash trash-put", needs: action.Host, exactRule: true, refine: trash, flags: "*"},
	{names: "shred", operands: []Access{Write}, exactRule: true,
		flags: "*", values: "-n -s --iterations --size", synonyms: "--remove|-u --force|-f --zero|-z --iterations|-n"},
	{names: "truncate", operands: []Access{Write},
		flags: "*", values: "-s --size", reads: "-r --reference", synonyms: "--size|-s"},
	{names: "mkfifo mknod", operands: []Access{Write, Value}, flags: "*", values: "-m"},
	{names: "chmod chown chgrp", refine: chmod, canonical: canonicalMode,
		flags: "* --recursive", reads: "--reference", synonyms: "--recursive|-R --verbose|-v --silent|--quiet|-f"},
	{names: "chattr setfacl", refine: chmod, flags: "* --recursive", values: "-m -x"},
	{names: "mktemp", refine: mktemp, flags: "* --tmpdir", values: "-p --suffix"},
	{names: "dd", parser: dd, canonical: canonicalDD},
	{names: "patch", operands: []Access{Write, Read}, refine: makesSiblings,
		flags: "*", values: "-p -F -z --strip", reads: "-i --input", writes: "-o --output -r", chdir: "-d --directory"},
	{names: "split csplit", operands: []Access{Read, Write}, refine: makesSiblings,
		flags: "*", values: "-a -b -l -n -C", runs: "--filter"},

	// Archives.
	{names: "tar gtar bsdtar", parser: tar,
		synonyms: "--create|-c --extract|--get|-x --list|-t --file|-f --directory|-C --gzip|-z --absolute-names|-P"},
	{names: "zip", refine: zip, flags: "*", values: "-P", runs: "-TT --unzip-command"},
	{names: "unzip", operands: []Access{Read, Value}, flags: "*", values: "-P", writes: "-d"},
	{names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd", refine: compressor, flags: "* --stdout", writes: "-o"},
	{names: "rsync", exactRule: true, refine: rsyncOrScp,
		flags: "* --recursive --archive", values: "--exclude --include -f --filter", runs: "-e --rsh",
		synonyms: `--recursive|-r --archive|-a --verbose|-v --compress|-z --rsh|-e
			--delete|--del|--delete-before|--delete-during|--delete-delay|--delete-after|--delete-excluded`,
		shorthands: "-a=-a,-r"},
	{names: "scp", exactRule: true, refine: rsyncOrScp,
		flags: "*", values: "-P -o -l -c -J", reads: "-i -F", runs: "-S"},

	// Disks.
	{names: "mkfs mkfs.* mke2fs mkswap mkdosfs newfs newfs_hfs newfs_apfs wipefs blkdiscard badblocks",
		operands: []Access{Write}, exactRule: true, flags: "*", values: "-t -L"},
	{names: "fdisk sfdisk cfdisk gdisk sgdisk parted cryptsetup pvcreate", needs: action.Host, exactRule: true,
		refine: partitionTool, flags: "*"},
	{names: "diskutil", needs: action.Host, exactRule: true, refine: diskutil},
}
