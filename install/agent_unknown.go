package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

// A shellMount puts a stand-in over one of the system's shells.
type shellMount struct {
	// system is the shell's usual path, and moved is where the real shell can be found instead.
	system, moved string
}

var mountedShells = []string{"bash", "sh", "zsh"}

// prepareUnknown is for an agent that may start a shell by any path. It runs in a
// mount namespace of its own, in which each of the system's shells is a stand-in.
func prepareUnknown(ctx context.Context, l *Launch) error {
	const unknown = "loopsh does not know how it calls its shell, and "
	fix := "if it is one of " + strings.Join(Agents(), ", ") + ", say which with --as; " +
		"if it honours SHELL, start it with SHELL set to loopsh"
	bwrap, err := l.places.LookPath("bwrap")
	if err != nil {
		return shellNotReplaced(unknown+"covering every shell takes Linux and bubblewrap", fix)
	}
	mounts, err := findShellMounts(l.places)
	if err != nil {
		return shellNotReplaced(err.Error(), fix)
	}
	args := []string{"--dev-bind", "/", "/", "--die-with-parent"}
	for name, m := range mounts {
		args = append(args, "--ro-bind", m.system, m.moved)
		if err := writeScript(filepath.Join(l.dir, "bin", name), l.mountedStandIn(mounts["sh"], m)); err != nil {
			return err
		}
	}
	// Where sh is bash, bash's stand-in has to be the one on top.
	for _, name := range slices.Backward(mountedShells) {
		if m, ok := mounts[name]; ok {
			args = append(args, "--ro-bind", filepath.Join(l.dir, "bin", name), m.system)
			if m.system == paths.Resolve(l.program) && (name == filepath.Base(l.program) || name == "sh") {
				l.program = m.moved // the user's own line is not the model's
			}
		}
	}
	probe := exec.CommandContext(ctx, bwrap, append(args, mounts["sh"].moved, "-c", ":")...)
	if output, err := probe.CombinedOutput(); err != nil {
		cause := unknown + "the shells cannot be covered here (" + strings.TrimSpace(string(output)) + ")"
		return shellNotReplaced(cause, fix)
	}
	l.setenv("LOOPSH_UNCOVERED", "")
	l.setenv("SHELL", mounts["bash"].system)
	l.args = slices.Concat(args, []string{"--", l.program}, l.args)
	l.program = bwrap
	l.UnseenEdits = true
	l.note("this agent is not one that loopsh knows: " +
		"what it runs through a shell is judged, and what it runs without one is not")
	return nil
}

func findShellMounts(places paths.Places) (map[string]shellMount, error) {
	folder := shim.RealShellDir(places)
	if places.Writable(folder) || strings.ContainsAny(folder, " \t\n") {
		return nil, fmt.Errorf(
			"the real shells would have to go in %s, which has a space in its path or is writable by commands", folder)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	mounts := map[string]shellMount{}
	for _, name := range mountedShells {
		shell := filepath.Join("/bin", name)
		if paths.Executable(shell) {
			mounts[name] = shellMount{paths.Resolve(shell), filepath.Join(folder, name)}
		} else if name != "zsh" {
			return nil, fmt.Errorf("there is no %s", shell)
		}
		// Another shell of that name, earlier on PATH, would have no stand-in over it.
		if found, err := shim.FindShell(places, name); err == nil && found != mounts[name].system {
			return nil, fmt.Errorf("%s comes before %s on PATH", found, shell)
		}
	}
	return mounts, nil
}

// mountedStandIn returns the script that is mounted over a shell. Three kinds of call go to
// the real shell: those from loopsh and its judged lines, the agent's own program if that is
// a script, and the line with which sandbox.Result.Exit dies of a signal.
func (l *Launch) mountedStandIn(sh, m shellMount) string {
	pass := "exec " + wrapper.Quote(m.moved) + ` "$@"`
	const selfKill = `'2:-c:kill -'[0-9]' $$; exit 1'[0-9][0-9] | '2:-c:kill -'[0-9][0-9]' $$; exit 1'[0-9][0-9]`
	return "#!" + sh.moved + "\n" +
		`if [ -n "${LOOPSH_UNCOVERED-}" ] || [ "${1-}" = ` + wrapper.Quote(l.program) + " ]; then " + pass + "; fi\n" +
		`case $#:${1-}:${2-} in ` + selfKill + ") " + pass + " ;; esac\n" +
		"export LOOPSH_UNCOVERED=1\n" + l.execLoopsh()
}
