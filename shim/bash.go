package shim

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/sandbox"
	"loopsh/shim/nested"
)

// misleading are the variables with which bash would run other code than the
// line, or read it otherwise than the gate did.
var misleading = []string{
	"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "BASH_COMPAT", "POSIXLY_CORRECT", "POSIX_PEDANTIC", "CDPATH", "GLOBIGNORE", "EXECIGNORE", "PS4",
}

// environ returns the environment that lines start from.
func (sh *Shell) environ() []string {
	env := os.Environ()
	for _, change := range sh.exported {
		env = with(env, change)
	}
	return slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(misleading, name) || strings.HasPrefix(name, "BASH_FUNC_") || sh.ownKey(name)
	})
}

// ownKey reports whether the settings name a variable as holding a model's key,
// and do not keep it. Its name need not look like a secret's.
func (sh *Shell) ownKey(name string) bool {
	s := sh.Settings
	return (name == s.AutoReview.APIKeyEnv || name == s.Model.APIKeyEnv || (sh.host != nil && name == sh.host.KeyVariable)) &&
		!slices.ContainsFunc(s.Sandbox.KeepEnv, func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok })
}

// with sets NAME=value in env, or unsets a bare name.
func with(env []string, change string) []string {
	name, _, sets := strings.Cut(change, "=")
	if env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }); sets {
		env = append(env, change)
	}
	return env
}

func lookUp(env []string, name string) string {
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// bash returns the command that runs a call's line and nothing else.
func (sh *Shell) bash(call Call, desk nested.Seen) (sandbox.Command, error) {
	path, err := findBash(sh.Settings.Places)
	if err != nil {
		return sandbox.Command{}, err
	}
	env := with(with(sh.environ(), "PWD="+sh.Dir), nested.Variable+"="+cmp.Or(desk.Address, "none"))
	if search := lookUp(env, "PATH"); search != "" && desk.Shims != "" {
		env = with(env, "PATH="+desk.Shims+":"+search)
	}
	if !strings.HasPrefix(lookUp(env, "HOME"), "/") {
		env = with(env, "HOME="+sh.Settings.Places.Home)
	}
	if IsLoopsh(sh.Settings.Places, lookUp(env, "SHELL")) {
		env = with(env, "SHELL="+path) // what the line starts is not judged again
	}
	if call.Script != "" {
		env = with(env, "BASH_SOURCE="+call.Script) // by which a script finds its own folder
	}
	line := append([]string{call.Line}, call.Args...)
	if call.Ended != nil {
		// The line travels as an argument, so that no text of its own can reach past the eval.
		if len(call.Args) == 0 {
			line = append(line, "bash")
		}
		line = slices.Concat([]string{reporting(quoted([]string{desk.Reporter}), call.began != nil), line[1], call.Line}, line[2:])
	}
	// Without --norc, bash reads ~/.bashrc whenever its stdin is a socket.
	args := slices.Concat([]string{"bash", "--norc", "--noprofile"}, call.Options, []string{"-c", "--"}, line)
	return sandbox.Command{Path: path, Args: args, Env: env, Dir: sh.Dir}, nil
}

// reporting returns the text that runs $1 and then the reporter, and with first the reporter before it too.
func reporting(reporter string, first bool) string {
	text := `LOOPSH_TEXT=$1; shift; `
	if first {
		text += reporter + `; `
	}
	return text + `eval -- "$LOOPSH_TEXT"; { LOOPSH_STATUS=$?; builtin set +ex; } 2>/dev/null; ` + reporter + ` 2>/dev/null; builtin exit $LOOPSH_STATUS`
}
