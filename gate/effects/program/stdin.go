package program

import (
	"path"
	"slices"
	"strings"
)

// Stdin is what a command's standard input is known to be.
type Stdin struct {
	// Redirected is set when it comes from a pipe, a file or a here-document.
	Redirected bool
	Text       Word
}

// takeInput records that the call makes commands or arguments of its standard input, and returns that input.
func (c *call) takeInput() Word {
	c.TakesInput = true
	if c.stdin.Redirected {
		return c.stdin.Text
	}
	return Unknown(Single)
}

// IsShell reports whether name is a shell whose -c argument Describe reports as a script.
func IsShell(name string) bool {
	e := lookup(path.Base(name))
	return e == lookup("bash") || e == lookup("sh")
}

// shellOpeners start an interactive shell when they are given no further operand.
var shellOpeners = []string{
	"pwsh", "nu", "xonsh", "elvish", "yash", "oksh", "posh",
	"fakeroot", "firejail", "unshare", "nsenter", "linux32", "linux64", "pkexec", "run0", "newgrp",
	"npx", "npm exec", "npm x", "nix develop",
	"poetry shell", "pipenv shell", "hatch shell", "pixi shell", "devbox shell",
}

// openersWithOperand do so after one operand, such as the file that script records to.
var openersWithOperand = []string{"script", "chroot", "setarch", "newgrp", "sg", "npm explore"}

// OpensShell reports whether the command starts an interactive shell without naming one, as a bare npx does.
func OpensShell(args []Word) bool {
	words := []string{path.Base(args[0].Text)}
	if len(args) == 2 && listed("-v -h -Version -Help", args[1].Text) && words[0] != "nix-shell" {
		return false
	}
	for _, arg := range args[1:] {
		if givesCommand(arg.Text) || listed("--version --help -V", arg.Text) {
			return false
		}
		if !strings.HasPrefix(arg.Text, "-") {
			words = append(words, arg.Text)
		}
	}
	whole := strings.Join(words, " ")
	withoutLast := strings.Join(words[:len(words)-1], " ")
	return words[0] == "nix-shell" || slices.Contains(shellOpeners, whole) ||
		slices.Contains(openersWithOperand, whole) || slices.Contains(openersWithOperand, withoutLast)
}

// givesCommand reports whether an option is the usual one for running a command in place of a shell.
func givesCommand(option string) bool {
	name, _, _ := strings.Cut(option, "=")
	return listed("--command --call --run", name) || (hasOneDash(name) && strings.Contains(name, "c"))
}

// IsFilter reports whether the program works on its standard input when it is given no file to read.
func IsFilter(name string) bool {
	name = path.Base(name)
	if find(searchers, name) != nil {
		return !listed("find gfind fd fdfind", name)
	}
	e := find(readers, name)
	return listed("tr tee dd", name) || (e != nil && slices.Contains(e.operands, Read))
}
