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

// A cover is a stand-in that is mounted over one of the system's shells.
type cover struct {
	// shell is the file that is covered, and uncovered where it can be found instead.
	shell, uncovered string
}

// catchUnknown is for an agent that may start a shell by any path. It runs in a
// mount namespace of its own, in which each of the system's shells is a stand-in.
func catchUnknown(ctx context.Context, l *Launch) error {
	fix := "if it is one of " + strings.Join(Agents(), ", ") + ", say which with --as; if it honours SHELL, start it with SHELL set to loopsh"
	bwrap, err := l.places.LookPath("bwrap")
	if err != nil {
		return &ShellNotReplacedError{"loopsh does not know how it calls its shell, and covering every shell takes Linux and bubblewrap", fix}
	}
	covers, err := findCovers(l.places)
	if err != nil {
		return &ShellNotReplacedError{err.Error(), fix}
	}
	args := []string{"--dev-bind", "/", "/", "--die-with-parent"}
	for name, c := range covers {
		args = append(args, "--ro-bind", c.shell, c.uncovered)
		if err := writeScript(filepath.Join(l.dir, "bin", name), l.coverScript(covers["sh"], c)); err != nil {
			return err
		}
	}
	// Where sh is bash, bash's stand-in has to be the one on top.
	for _, name := range slices.Backward(coveredShells) {
		if c, ok := covers[name]; ok {
			args = append(args, "--ro-bind", filepath.Join(l.dir, "bin", name), c.shell)
			if c.shell == paths.Resolve(l.program) && (name == filepath.Base(l.program) || name == "sh") {
				l.program = c.uncovered // the user's own line is not the model's
			}
		}
	}
	if said, err := exec.CommandContext(ctx, bwrap, append(args, covers["sh"].uncovered, "-c", ":")...).CombinedOutput(); err != nil {
		return &ShellNotReplacedError{"loopsh does not know how it calls its shell, and the shells cannot be covered here (" + strings.TrimSpace(string(said)) + ")", fix}
	}
	l.setenv("LOOPSH_UNCOVERED", "")
	l.setenv("SHELL", covers["bash"].shell)
	l.program, l.args = bwrap, slices.Concat(args, []string{"--", l.program}, l.args)
	l.Notes = append(l.Notes, "this agent is not one that loopsh knows: what it runs through a shell is judged, and what it runs without one is not")
	return nil
}

var coveredShells = []string{"bash", "sh", "zsh"}

func findCovers(places paths.Places) (map[string]cover, error) {
	folder := shim.RealShellDir(places)
	if places.Writable(folder) || strings.ContainsAny(folder, " \t\n") {
		return nil, fmt.Errorf("the real shells would have to go in %s, which has a space in its path or is writable by commands", folder)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	covers := map[string]cover{}
	for _, name := range coveredShells {
		shell := filepath.Join("/bin", name)
		if paths.Executable(shell) {
			covers[name] = cover{paths.Resolve(shell), filepath.Join(folder, name)}
		} else if name != "zsh" {
			return nil, fmt.Errorf("there is no %s", shell)
		}
		// Another of that name, earlier on PATH, would not be covered.
		if found, err := shim.FindShell(places, name); err == nil && found != covers[name].shell {
			return nil, fmt.Errorf("%s comes before %s on PATH", found, shell)
		}
	}
	return covers, nil
}

// coverScript leaves to the real shell what loopsh and its judged lines start, the
// agent's own program if that is a script, and the line with which loopsh dies of a signal.
func (l *Launch) coverScript(sh, c cover) string {
	pass := "exec " + wrapper.Quote(c.uncovered) + ` "$@"`
	return "#!" + sh.uncovered + "\n" +
		`if [ -n "${LOOPSH_UNCOVERED-}" ] || [ "${1-}" = ` + wrapper.Quote(l.program) + " ]; then " + pass + "; fi\n" +
		`case $#:${1-}:${2-} in '2:-c:kill -'[0-9]' $$; exit 1'[0-9][0-9] | '2:-c:kill -'[0-9][0-9]' $$; exit 1'[0-9][0-9]) ` + pass + " ;; esac\n" +
		"export LOOPSH_UNCOVERED=1\n" + l.handOver()
}
