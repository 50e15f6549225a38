package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// dataKeys are the only settings that a Tree passes on. They say how the
// repository and its files are stored, and none can name a program.
var dataKeys = []string{
	"core.repositoryformatversion", "extensions.objectformat", "extensions.refstorage",
	"core.filemode", "core.symlinks", "core.ignorecase", "core.precomposeunicode", "core.trustctime",
	"core.checkstat", "core.autocrlf", "core.eol", "core.usereplacerefs",
	"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse", "sparse.expectfilesoutsideofpatterns",
}

// dataFiles are the only shared files of a repository that a Tree shows git.
var dataFiles = []string{"objects", "refs", "packed-refs", "reftable", "logs", "info", "shallow"}

// A Tree is a working tree in which git can run without starting any other program.
//
// With no filters, a file that has one counts as changed if git has to compare its content.
// With no remotes, an object that a partial clone lacks is an error. So is a command that enters a submodule.
type Tree struct {
	runner Runner
	repo   Repo
	config string
}

// A Command is a call of git.
type Command struct {
	Args  []string
	Stdin string
	// Index, if set, is used in place of the repository's index.
	Index string
	// Timeout, if set, replaces the usual one.
	Timeout time.Duration
	// WaitDelay, if set, limits the wait for a program that git has left running with its output.
	WaitDelay time.Duration
	// Input, if set, is read in place of Stdin. Output, if set, gets the output, which is then not returned.
	Input  io.Reader
	Output io.Writer
	// Errors, if set, gets a copy of what git prints on stderr.
	Errors io.Writer
	// Env are further variables. None may name a program, or a file of settings.
	Env []string
	// Locks says that the command takes git's locks. It gets a process group
	// of its own, so that it is not killed with loopsh while it holds them.
	Locks bool
}

// Open reads r's settings, and returns the Tree in which to run commands.
func (g Runner) Open(ctx context.Context, r Repo) (Tree, error) {
	settings, err := g.Settings(ctx, r)
	if err != nil {
		return Tree{}, err
	}
	return g.OpenWith(r, settings), nil
}

// OpenWith is Open with settings that the caller has, in place of r's.
func (g Runner) OpenWith(r Repo, settings Settings) Tree {
	kept := slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool {
		return !slices.Contains(dataKeys, s.Key) && s.Key != "core.sharedrepository"
	})
	kept = append(kept,
		Setting{Key: "core.excludesfile", Value: g.excludesFile(settings)},
		Setting{Key: "core.attributesfile", Value: g.userFile(settings.Get("core.attributesfile"), "attributes")},
		// A copy of a split index would leave a new shared index in the repository.
		Setting{Key: "core.splitindex", Value: "false"},
	)
	return Tree{runner: g, repo: r, config: kept.Text()}
}

// Run runs a built-in command at the top of the tree, and returns its output.
func (t Tree) Run(ctx context.Context, c Command) (string, error) {
	dir, err := t.makeCommonDir()
	defer os.RemoveAll(dir)
	if err != nil {
		return "", fmt.Errorf("make a folder for git: %w", err)
	}
	env := []string{
		"GIT_DIR=" + t.repo.GitDir,
		"GIT_WORK_TREE=" + t.repo.Top,
		"GIT_INDEX_FILE=" + cmp.Or(c.Index, t.repo.Index()),
		"GIT_COMMON_DIR=" + dir, "GIT_EXEC_PATH=" + dir, "HOME=" + dir,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0",
	}
	return t.runner.execute(ctx, t.repo.Top, env, c)
}

// At returns t with another folder in place of its working tree.
func (t Tree) At(top string) Tree {
	t.repo.Top = top
	return t
}

// list runs a command that has the option -z, and returns the items that it prints.
func (t Tree) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := t.Run(ctx, Command{Args: args})
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// makeCommonDir makes the folder in which git looks for the repository's settings and hooks, and
// for the user's. It holds only the settings that Open kept, and links to the repository's data.
func (t Tree) makeCommonDir() (string, error) {
	if !filepath.IsAbs(t.runner.State) {
		return "", errors.New("there is no state folder")
	}
	if err := os.MkdirAll(t.runner.State, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(t.runner.State, "git-")
	if err != nil {
		return "", err
	}
	// A second git, started in a submodule, would read the submodule's settings. Git runs this script in its place.
	const noGit = "#!/bin/sh\necho 'loopsh does not run git in a submodule' >&2\nexit 128\n"
	errs := []error{
		os.WriteFile(filepath.Join(dir, "config"), []byte(t.config), 0o600),
		os.WriteFile(filepath.Join(dir, "git"), []byte(noGit), 0o700),
	}
	for _, name := range dataFiles {
		errs = append(errs, os.Symlink(filepath.Join(t.repo.Common, name), filepath.Join(dir, name)))
	}
	return dir, errors.Join(errs...)
}
