package shim

import (
	"os"
	"slices"
	"strings"

	"loopsh/sandbox"
)

// misleading are the variables with which bash would run other code than the
// line, or read it otherwise than the gate did.
var misleading = []string{
	"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "BASH_COMPAT", "POSIXLY_CORRECT", "POSIX_PEDANTIC", "CDPATH", "GLOBIGNORE", "EXECIGNORE", "PS4",
}

// bash returns the command that runs a call's line and nothing else.
func (sh *Shell) bash(call Call) (sandbox.Command, error) {
	path, err := findBash(sh.Settings.Places)
	if err != nil {
		return sandbox.Command{}, err
	}
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(misleading, name) || strings.HasPrefix(name, "BASH_FUNC_") || name == "PWD" || (name == "HOME" && !strings.HasPrefix(pair, "HOME=/"))
	})
	if env = append(env, "PWD="+sh.Dir); !strings.HasPrefix(os.Getenv("HOME"), "/") {
		env = append(env, "HOME="+sh.Settings.Places.Home)
	}
	if call.Script != "" {
		env = append(env, "BASH_SOURCE="+call.Script) // by which a script finds its own folder
	}
	// Without --norc, bash reads ~/.bashrc whenever its stdin is a socket.
	args := slices.Concat([]string{"bash", "--norc", "--noprofile"}, call.Options, []string{"-c", "--", call.Line}, call.Args)
	return sandbox.Command{Path: path, Args: args, Env: env, Dir: sh.Dir}, nil
}

func (sh *Shell) environ() []string { return os.Environ() }
