package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/gate/effects/program"
)

// changeDir is cd, pushd and popd. It can fail, and the line then goes on where
// it stood, unless the folder is there now and nothing has run that could remove it.
func (w *walker) changeDir(c *Command, s state) flow {
	target, physical := w.destination(c, s)
	moved := s
	moved.dir = ""
	there := target.Known() && w.isFolder(absolute(s.dir, target.Text))
	if target.Known() && (s.dir != "" || filepath.IsAbs(target.Text)) {
		// bash first tries the path with each ".." taking off the name before it.
		named := absolute(s.dir, target.Text)
		if moved.dir = filepath.Clean(named); physical || (!w.isFolder(moved.dir) && w.isFolder(named)) {
			moved.dir = w.real(named)
		}
		if resolved := w.real(named); resolved != w.real(moved.dir) && !w.isFolder(beforeLastParent(named)) {
			moved.dir = ""
		}
		if target = program.Lit(moved.dir); perProcess(named) {
			moved.dir, target = "", program.Lit(named)
		}
	}
	c.Touches = w.resolve(s.dir, program.Operand{Word: target, Access: program.Stat})
	w.assign(&moved, "OLDPWD", s.scalar("PWD"))
	if moved.forget("PWD"); moved.dir != "" && !w.pinned["PWD"] {
		moved.set("PWD", program.Lit(moved.dir))
	}
	moved.variables = s.variables
	if stack := s.elements(pushed); c.Name == "pushd" && s.dir != "" {
		moved.set(pushed, append([]program.Word{program.Lit(s.dir)}, stack[:min(len(stack), maxPushed)]...)...)
	} else if c.Name == "popd" && moved.dir != "" {
		moved.set(pushed, stack[1:]...)
	}
	if c.Name != "cd" && (moved.dir == "" || s.dir == "") {
		moved.forget(pushed)
	}
	certain := !w.changed && there && moved.dir != "" && len(c.Words) <= 2 && unix.Access(moved.dir, unix.X_OK) == nil &&
		w.places.InWorkspace(w.real(moved.dir)) && !w.places.Sensitive(w.real(moved.dir))
	if certain {
		return flow{ok: []state{moved}}
	}
	return flow{ok: []state{moved}, failed: []state{s}}
}

// pushed is the key in state.vars for the known top of pushd's stack.
const pushed = "pushd stack"

// maxPushed is how much of that stack is kept.
const maxPushed = 32

func (w *walker) destination(c *Command, s state) (target program.Word, physical bool) {
	unknown := program.Unknown(program.Single)
	args := c.Words[1:]
	for c.Name == "cd" && len(args) > 0 && slices.Contains([]string{"-L", "-P", "-e", "--"}, args[0].Text) {
		physical = args[0].Text == "-P" || (physical && args[0].Text != "-L")
		args = args[1:]
	}
	switch {
	case c.Name == "popd":
		if stack := s.elements(pushed); len(stack) > 0 && len(args) == 0 && !slices.Contains(s.variables, "DIRSTACK") {
			return stack[0], false
		}
	case len(args) == 0 && c.Name == "cd":
		return s.scalar("HOME"), physical
	case len(args) != 1:
	case args[0].Text == "-":
		return s.scalar("OLDPWD"), physical
	case strings.HasPrefix(args[0].Text, "-") || strings.HasPrefix(args[0].Text, "+"):
	case !slices.Contains(s.variables, "CDPATH") || filepath.IsAbs(args[0].Text):
		return args[0], physical
	}
	return unknown, false
}

// beforeLastParent returns the part of a path in front of its last "..".
func beforeLastParent(path string) string {
	return path[:max(1, strings.LastIndex(path+"/", "/../"))]
}
