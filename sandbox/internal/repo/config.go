package repo

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"loopsh/internal/gitdir"
	"loopsh/sandbox/internal/tree"
)

// patience bounds a call of git, which a named pipe could otherwise hold for ever.
const patience = 20 * time.Second

// Configs remembers what repositories' configuration points at.
type Configs map[Repo]configured

type configured struct {
	sources, paths []string
	stamp          string
}

// Paths returns the hook folders and included files that r's configuration, or
// the user's, names. They need not exist. Reading configuration runs no code.
func (c Configs) Paths(git, home string, r Repo) []string {
	if known, ok := c[r]; ok && tree.Stamp(known.sources...) == known.stamp {
		return known.paths
	}
	if git == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, git, "--git-dir", r.GitDir, "config", "-z", "--show-origin", "--type=path",
		"--get-regexp", `^(core\.hookspath|include(if\..*)?\.path)$`)
	cmd.Dir, cmd.Env = "/", []string{"HOME=" + home}
	out, _ := cmd.Output() // it fails when nothing matches

	found := configured{sources: []string{
		filepath.Join(r.Common, "config"), filepath.Join(r.GitDir, "config.worktree"),
		gitdir.From(home, ".gitconfig"), gitdir.From(home, ".config/git/config"),
	}}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 2; fields = fields[2:] {
		switch key, value, _ := strings.Cut(fields[1], "\n"); {
		case value == "":
		case key == "core.hookspath":
			found.paths = append(found.paths, gitdir.From(r.Top, value))
		default:
			included := gitdir.From(filepath.Dir(strings.TrimPrefix(fields[0], "file:")), value)
			found.paths, found.sources = append(found.paths, included), append(found.sources, included)
		}
	}
	found.stamp = tree.Stamp(found.sources...)
	c[r] = found
	return found.paths
}
