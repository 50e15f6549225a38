package shim

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/sandbox"
	"loopsh/shim/nested"
)

// bash returns the command that runs a call's line and nothing else.
func (sh *Shell) bash(call Call, reach action.Reach, desk nested.Seen) (sandbox.Command, error) {
	path, err := findBash(sh.Settings.Places)
	if err != nil {
		return sandbox.Command{}, err
	}
	env := sh.environ()
	if reach.Installed && !call.Interactive { // a person's own lines keep the environment that they set up
		env = preferInstalled(env, sh.Settings.Places)
	}
	env = with(with(env, "PWD="+sh.Dir), nested.Variable+"="+cmp.Or(desk.Address, "none"))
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
