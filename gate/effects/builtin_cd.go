package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/gate/effects/program"
)

// changeDir walks cd, pushd and popd. They can fail, and the line then goes on where it
// was, unless the directory is there now and nothing has run that could remove it.
func (w *walker) changeDir(c *Command, s state) flow {
	target, physical := cdTarget(c, s)
	exists := target.Known() && w.fs.isDir(absolute(s.dir, target.Text))
	moved := s
	moved.dir = ""
	if target.Known() && (s.dir != "" || filepath.IsAbs(target.Text)) {
		path := absolute(s.dir, target.Text)
		moved.dir = w.dirAfterCd(path, physical)
		target = program.Lit(moved.dir)
		if perProcess(path) {
			moved.dir = ""
			target = program.Lit(path)
		}
	}
	c.Touches = w.wordFiles(s.dir, target, program.Stat)

	w.assign(&moved, "OLDPWD", s.scalar("PWD"))
	moved.exports = s.exports // a new OLDPWD changes no program
	moved.forget("PWD")
	if moved.dir != "" && !w.untracked["PWD"] {
		moved.set("PWD", program.Lit(moved.dir))
	}
	stack := s.elements(dirStack)
	switch {
	case c.Name == "cd":
	case moved.dir == "" || s.dir == "":
		moved.forget(dirStack)
	case c.Name == "pushd":
		kept := stack[:min(len(stack), maxDirStack)]
		moved.set(dirStack, append([]program.Word{program.Lit(s.dir)}, kept...)...)
	case c.Name == "popd":
		moved.set(dirStack, stack[1:]...)
	}

	if exists && !w.fs.changed && len(c.Words) <= 2 && w.canEnter(moved.dir) {
		return flow{ok: []state{moved}}
	}
	return flow{ok: []state{moved}, failed: []state{s}}
}

// dirAfterCd returns $PWD after a cd to an absolute path, or "" if that is unknown. Unless physical is set, bash
// first tries the path with each ".." removing the name before it, and only then follows symlinks.
func (w *walker) dirAfterCd(path string, physical bool) string {
	dir := filepath.Clean(path)
	if physical || (!w.fs.isDir(dir) && w.fs.isDir(path)) {
		dir = w.fs.resolve(path)
	}
	if w.fs.resolve(path) != w.fs.resolve(dir) && !w.fs.isDir(beforeLastParent(path)) {
		return ""
	}
	return dir
}

// canEnter reports whether a line is certain to be let into a directory. The sandbox may hide any other.
func (w *walker) canEnter(dir string) bool {
	if dir == "" || unix.Access(dir, unix.X_OK) != nil {
		return false
	}
	resolved := w.fs.resolve(dir)
	return w.places.InWorkspace(resolved) && !w.places.Sensitive(resolved)
}

// dirStack is the key in state.vars for the known top of pushd's stack. No variable can have that name.
const dirStack = "pushd stack"

// maxDirStack is how much of that stack is kept.
const maxDirStack = 32

// cdTarget returns where cd, pushd or popd goes, and whether -P is in force.
func cdTarget(c *Command, s state) (target program.Word, physical bool) {
	args := c.Words[1:]
	for c.Name == "cd" && len(args) > 0 && slices.Contains([]string{"-L", "-P", "-e", "--"}, args[0].Text) {
		physical = args[0].Text == "-P" || (physical && args[0].Text != "-L")
		args = args[1:]
	}
	switch {
	case c.Name == "popd":
		stack := s.elements(dirStack)
		if len(stack) > 0 && len(args) == 0 && !slices.Contains(s.exports, "DIRSTACK") {
			return stack[0], false
		}
	case len(args) == 0 && c.Name == "cd":
		return s.scalar("HOME"), physical
	case len(args) != 1:
	case args[0].Text == "-":
		return s.scalar("OLDPWD"), physical
	case strings.HasPrefix(args[0].Text, "-") || strings.HasPrefix(args[0].Text, "+"):
	case !slices.Contains(s.exports, "CDPATH") || filepath.IsAbs(args[0].Text):
		return args[0], physical
	}
	return program.Unknown(program.Single), false
}
