package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Scratch is an empty repository that loopsh makes in its own state, to have git read or edit files that are
// copied into it. It has no hooks, and no settings but those that it is given.
type Scratch struct {
	// Dir is its git folder.
	Dir string
	// Objects is the folder with its objects. It may be set to that of another repository.
	Objects string

	runner Runner
}

// scratchTimeout is long, because some commands read every byte of a pack.
const scratchTimeout = 10 * time.Minute

// NewScratch makes a Scratch in a new folder inside parent. The caller removes it.
func (g Runner) NewScratch(parent string, settings Settings) (Scratch, error) {
	dir, err := os.MkdirTemp(parent, "git-")
	if err != nil {
		return Scratch{}, err
	}
	return Scratch{Dir: dir, Objects: filepath.Join(dir, "objects"), runner: g}, errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.Mkdir(filepath.Join(dir, "tree"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(settings.Text()), 0o600),
	)
}

// Run runs a built-in command in an empty working tree, and returns its output.
func (s Scratch) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	return s.run(ctx, Command{Args: args, Stdin: stdin})
}

// Stream is Run for output that is too large to hold.
func (s Scratch) Stream(ctx context.Context, stdin string, output io.Writer, args ...string) error {
	_, err := s.run(ctx, Command{Args: args, Stdin: stdin, Output: output})
	return err
}

// Check runs a command that looks for faults, and returns all that it prints. Its exit status is no error.
func (s Scratch) Check(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	var output, complaints strings.Builder
	_, err = s.run(ctx, Command{Args: args, Output: &output, Errors: &complaints})
	if Refused(err) {
		err = nil
	}
	return output.String(), complaints.String(), err
}

func (s Scratch) run(ctx context.Context, c Command) (string, error) {
	c.Timeout = cmp.Or(c.Timeout, scratchTimeout)
	tree := filepath.Join(s.Dir, "tree")
	env := []string{
		"GIT_DIR=" + s.Dir, "GIT_WORK_TREE=" + tree, "GIT_OBJECT_DIRECTORY=" + s.Objects,
		"GIT_EXEC_PATH=" + tree, "PATH=" + tree, "HOME=" + tree,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1",
	}
	return s.runner.execute(ctx, tree, env, c)
}

// Refused reports whether an error is git's own answer to its input, and not a failure to run git.
func Refused(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Exited()
}
