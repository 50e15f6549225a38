package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
)

// timeout bounds a call of git whose work grows with the change.
const timeout = 10 * time.Minute

// A job is one call of the package, with its temporary files.
type job struct {
	Git
	temp []string
}

func (j *job) close() {
	for _, folder := range j.temp {
		os.RemoveAll(folder)
	}
}

// tempFolder makes a folder that no confined line can write, and that lasts until the job is closed.
func (j *job) tempFolder() (string, error) {
	parent := cmp.Or(j.Cache, j.Runner.State) // in the cache, Prune finds what a killed process leaves
	if !filepath.IsAbs(parent) {
		return "", errors.New("there is no state folder")
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(parent, "git-")
	if err == nil {
		j.temp = append(j.temp, folder)
	}
	return folder, err
}

// A tree runs git in a repository.
type tree struct{ git.Tree }

// run runs a command. Replacement refs do not count, since they would hide objects from what is saved.
func (t tree) run(ctx context.Context, c git.Command) (string, error) {
	c.Timeout = timeout
	c.Env = append([]string{"GIT_NO_REPLACE_OBJECTS=1"}, c.Env...)
	return t.Run(ctx, c)
}

// lines runs a command with one item of input a line, and returns the lines that it prints.
func (t tree) lines(ctx context.Context, input []string, args ...string) ([]string, error) {
	out, err := t.run(ctx, git.Command{Args: args, Stdin: terminated(input, "\n")})
	return splitLines(out), err
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// terminated joins items, with end after each.
func terminated(items []string, end string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, end) + end
}

// A scratch is a temporary repository that borrows another's objects, and has copies of some of its files.
// In it git can read an earlier state, and can work even if the real repository is damaged or gone.
type scratch struct {
	tree
	dir string
}

// scratch makes one with those of the reading's files whose names match.
func (r *reading) scratch(match func(name string) bool) (scratch, error) {
	dir, err := r.job.tempFolder()
	if err != nil {
		return scratch{}, err
	}
	s := scratch{dir: dir}
	errs := []error{
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		s.write("HEAD", symbolicPrefix+"refs/heads/.invalid\n"),
		s.write("objects/info/alternates", terminated(r.objectFolders(), "\n")),
	}
	settings := git.Settings{
		{Key: "core.repositoryformatversion", Value: "1"},
		// Otherwise git changes the flags of index entries by what the work tree has now.
		{Key: "sparse.expectfilesoutsideofpatterns", Value: "true"},
	}
	if r.usesSHA256() {
		settings = append(settings, git.Setting{Key: "extensions.objectformat", Value: "sha256"})
	}
	if r.usesReftable() && match(tablesList) {
		settings = append(settings, git.Setting{Key: "extensions.refstorage", Value: "reftable"})
	}
	for name, f := range r.files {
		if match(string(name)) && f.Mode&unix.S_IFMT == unix.S_IFREG {
			errs = append(errs, s.copyIn(r.job.Git, f))
		}
	}
	s.Tree = r.job.Runner.OpenWith(git.Repo{Top: dir, GitDir: dir, Common: dir}, settings)
	return s, errors.Join(errs...)
}

func noName(string) bool { return false }

func (s scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s scratch) write(name, contents string) error {
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.path(name), []byte(contents), 0o600)
}

func (s scratch) copyIn(g Git, f file) error {
	path := s.path(string(f.Name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	target, err := os.Create(path)
	if err != nil {
		return err
	}
	modified := time.Unix(0, f.Modified)
	if err := errors.Join(g.writeContents(target, f.Value), target.Close()); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return os.Chtimes(path, modified, modified)
}

// objectFolders returns where git is to look for the reading's objects, quoted as in objects/info/alternates.
func (r *reading) objectFolders() []string {
	folders := []string{r.common().path("objects")}
	if r.mirrored {
		folders = append(folders, r.job.cachePath(r.common(), mirrorName+"/objects"))
	}
	var quoted []string
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, folder := range folders {
		if isPresent(folder) {
			quoted = append(quoted, `"`+escape.Replace(folder)+`"`)
		}
	}
	return quoted
}
