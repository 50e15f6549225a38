// Package git is the only code that runs git on loopsh's and loopcode's own behalf, finds a
// repository, or reads its index, settings and ignore files.
//
//	repo, ok := git.Around(dir)                            // needs no git
//	tree, err := git.Find(places).Open(ctx, repo)
//	out, err := tree.Run(ctx, git.Command{Args: []string{"ls-files", "-z"}})
//
// A Runner takes any Repo. A Workspace answers the gate's questions. Except to find what must be
// protected or what a fetch reads, it reads the settings of no repository but the workspace's own.
//
// Git runs outside the sandbox, in a folder that the agent writes. Git has
// many settings that start a program, and new versions add more, so none is switched
// off by name. Instead git is shown no settings but a few that describe the files,
// and no hooks. The one command that sees the real settings is `git config --list`.
// An Account also runs the person's own credential helpers, outside any repository.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"loopsh/internal/paths"
)

// timeout bounds a call of git, which a named pipe could otherwise hold for ever.
const timeout = 20 * time.Second

var errNotInstalled = errors.New("git is not on PATH outside the workspace")

// A Runner runs one installation of git for one user.
type Runner struct {
	// Program is git's path. If it is empty, every call fails.
	Program string
	// Home is the user's home folder. State is loopsh's state folder, which no confined line can write.
	Home, State string
	// Env is what ConfigEnv returns in the user's process.
	Env []string
}

// Find returns a Runner for the git on PATH, outside the workspace.
func Find(places paths.Places) Runner {
	program, _ := places.LookPath("git") // each call reports that it is missing
	return Runner{Program: program, Home: places.Home, State: places.State, Env: ConfigEnv()}
}

// ConfigEnv returns this process's variables that give git settings, or say where they
// are. Git gets no others: a search path for programs or libraries could lead into the workspace.
func ConfigEnv() []string { return configEnvOf(os.Environ()) }

func configEnvOf(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		return !strings.HasPrefix(pair, "GIT_CONFIG_") && !strings.HasPrefix(pair, "XDG_CONFIG_HOME=")
	})
}

func (g Runner) getenv(name string) string {
	for _, pair := range g.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// absolute expands a leading "~" in a setting's path, or else joins a relative one to dir. It does not clean it.
func (g Runner) absolute(dir, path string) string {
	return paths.Places{Home: g.Home}.Absolute(dir, path)
}

// execute runs git with no variables but env and the command's, and returns its output.
func (g Runner) execute(ctx context.Context, dir string, env []string, c Command) (string, error) {
	if g.Program == "" {
		return "", errNotInstalled
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, timeout))
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, g.Program, c.Args...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(env, c.Env)
	cmd.Stdin = cmp.Or[io.Reader](c.Input, strings.NewReader(c.Stdin))
	cmd.Stdout = cmp.Or[io.Writer](c.Output, &stdout)
	cmd.Stderr = io.MultiWriter(&stderr, cmp.Or(c.Errors, io.Discard))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: c.Locks}
	cmd.WaitDelay = c.WaitDelay
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		reason, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("git: %w: %s", err, reason)
	}
	return stdout.String(), nil
}
