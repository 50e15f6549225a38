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
	if reach.SystemToolsOnly && !call.Interactive { // a person's own lines keep the environment that they set up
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
	options, line := call.Options, append([]string{call.Line}, call.Args...)
	if len(call.Args) == 0 && (call.step != nil || call.Ended != nil) {
		line = append(line, "bash")
	}
	// Under a wrapper the line travels as an argument, so that no text of its own can reach past the eval.
	if call.step != nil {
		options = nil // they are part of the state
		line = slices.Concat([]string{stepWrapper(desk.Reporter), line[1], call.step.text(call.Line, desk)}, line[2:])
	} else if call.Ended != nil {
		line = slices.Concat([]string{folderWrapper(desk.Reporter), line[1], call.Line}, line[2:])
	}
	// Without --norc, bash reads ~/.bashrc whenever its stdin is a socket.
	args := slices.Concat([]string{"bash", "--norc", "--noprofile"}, options, []string{"-c", "--"}, line)
	return sandbox.Command{Path: path, Args: args, Env: env, Dir: sh.Dir}, nil
}

// folderWrapper returns the text that runs $1 and then the reporter.
func folderWrapper(reporter string) string {
	return `LOOPSH_TEXT=$1; shift; eval -- "$LOOPSH_TEXT"; { LOOPSH_STATUS=$?; builtin set +ex; } 2>/dev/null; ` +
		quoted([]string{reporter}) + ` 2>/dev/null; builtin exit $LOOPSH_STATUS`
}
