// Package repo asks git the few questions that settings and the gate have about
// a repository. It only reads, and keeps git from starting other programs.
package repo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
)

// Git answers questions about the repositories of one workspace.
type Git struct{ Places action.Places }

// run returns git's output as the items that sep ends. It refuses any repository
// but the workspace's own: a confined command may have written the settings of others.
func (g Git) run(ctx context.Context, dir, sep string, args ...string) ([]string, error) {
	top := Top(dir)
	if top == "" || !slices.ContainsFunc(g.Places.Workspace(), func(folder string) bool { return action.Within(top, folder) }) {
		return nil, fmt.Errorf("%s is not in the workspace's own repository", dir)
	}
	git, err := g.Places.LookPath("git")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, git, append([]string{"-c", "core.fsmonitor=false", "-c", "protocol.allow=never"}, args...)...)
	cmd.Dir = top
	// git runs unconfined, in a folder that confined commands write. A search path
	// for programs or libraries could lead there, so it gets only what finds its settings.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !strings.HasPrefix(name, "GIT_CONFIG") && name != "XDG_CONFIG_HOME" && name != "SUDO_UID"
	})
	cmd.Env = append(cmd.Env, "HOME="+g.Places.Home, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git in %s: %w", top, err)
	}
	return slices.DeleteFunc(strings.Split(string(out), sep), func(item string) bool { return item == "" }), nil
}

// Top returns the nearest folder from dir upwards that has a .git, or "".
func Top(dir string) string {
	for ; dir != ""; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// Tracked reports whether git tracks the file at path, or anything under it.
func (g Git) Tracked(ctx context.Context, path string) (bool, error) {
	top := Top(filepath.Dir(path))
	if top == "" {
		return false, nil
	}
	name, err := filepath.Rel(top, path)
	if err != nil {
		return false, err
	}
	files, err := g.run(ctx, top, "\x00", "ls-files", "-z", "--", ":(literal,icase)"+name)
	return len(files) > 0, err
}

// Signs reports whether the user's settings make git sign commits or tags in dir.
func (g Git) Signs(ctx context.Context, dir string) bool {
	if top := Top(dir); !slices.Contains(g.Places.Workspace(), top) {
		dir = g.Places.Root // the user's own settings are the same there
	}
	// git fails when neither is set.
	settings, _ := g.run(ctx, dir, "\n", "config", "--type=bool", "--get-regexp", `^(commit|tag)\.gpgsign$`)
	return slices.ContainsFunc(settings, func(setting string) bool { return strings.HasSuffix(setting, " true") })
}

// Remote reports whether a branch made at start would track a remote's branch.
func (g Git) Remote(ctx context.Context, dir, start string) (bool, error) {
	refs, err := g.run(ctx, dir, "\n", "for-each-ref", "--format=%(refname)",
		"refs/heads/"+start, "refs/remotes/"+strings.TrimPrefix(strings.TrimPrefix(start, "refs/"), "remotes/"), "refs/remotes/*/"+start)
	return len(refs) > 0 && !slices.Contains(refs, "refs/heads/"+start), err
}

// Differing returns the files in the work tree of dir that differ from HEAD or
// from any of the revisions that exist, and with untracked those too.
func (g Git) Differing(ctx context.Context, dir string, revisions []string, untracked bool) ([]string, error) {
	var names []string
	unfiltered := g.unfiltered(ctx, dir)
	for _, revision := range append([]string{"HEAD"}, revisions...) {
		tree, err := g.run(ctx, dir, "\n", "rev-parse", "--revs-only", "--end-of-options", revision+"^{tree}")
		if err != nil && revision == "HEAD" {
			return nil, err
		}
		if len(tree) == 0 || strings.HasPrefix(tree[len(tree)-1], "-") {
			continue
		}
		changed, err := g.run(ctx, dir, "\x00", append(unfiltered, "diff-index", "-z", "--name-only", "--ignore-submodules", tree[len(tree)-1], "--")...)
		if err != nil {
			return nil, err
		}
		names = append(names, changed...)
	}
	if untracked {
		others, err := g.run(ctx, dir, "\x00", "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		names = append(names, others...)
	}
	top := Top(dir)
	for i, name := range names {
		names[i] = filepath.Join(top, name)
	}
	return names, nil
}
