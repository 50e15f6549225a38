package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
)

// editedIndex returns a copy of the reading's index in which each step's path has its After.
func (r *reading) editedIndex(ctx context.Context, actual tree, steps []Step) (Value, error) {
	s, err := r.scratch(isIndexFile)
	if err != nil {
		return Value{}, err
	}
	if err := r.editEntries(ctx, s, steps); err != nil {
		return Value{}, err
	}
	// The new entries have no times, so every git status would read their files until one can write the index.
	refresh := git.Command{Index: s.path("index"), Args: []string{
		"-c", "sparse.expectFilesOutsideOfPatterns=true",
		"update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules",
		"--refresh", "--force-write-index",
	}}
	_, _ = actual.run(ctx, refresh) // without it the index is still right
	result, err := s.listIndex(ctx)
	if err != nil {
		return Value{}, err
	}
	for _, st := range steps {
		if !result[st.Name].same(st.After) {
			return Value{}, fmt.Errorf("git does not accept %s", st.subject())
		}
	}
	mode := r.files["index"].Mode
	if mode&unix.S_IFMT != unix.S_IFREG {
		mode = unix.S_IFREG | 0o644
	}
	return r.job.readValue(s.path("index"), mode)
}

func (r *reading) editEntries(ctx context.Context, s scratch, steps []Step) error {
	var removals, additions []string
	flagged := map[string][]string{}
	intended := map[string]indexEntry{}
	noObject := strings.Repeat("0", 40)
	if r.usesSHA256() {
		noObject = strings.Repeat("0", 64)
	}
	for _, st := range steps {
		path := string(st.Name)
		removals = append(removals, "0 "+noObject+"\t"+path)
		for _, e := range st.After.indexEntries() {
			for _, flag := range e.flags {
				flagged[flag] = append(flagged[flag], path)
			}
			if e.onlyIntended() {
				intended[path] = e
			} else {
				additions = append(additions, e.mode+" "+e.id+" "+e.stage+"\t"+path)
			}
		}
	}
	// When git writes an index, it checks the files that changed as the old one was written. So it needs the real tree.
	var inTree []string
	if top := string(r.top(ctx)); top != "" && isRealFolder(top) {
		inTree = []string{"GIT_WORK_TREE=" + top}
	}
	update := git.Command{Args: []string{"update-index", "--force-write-index", "-z", "--index-info"}, Env: inTree}
	update.Stdin = terminated(append(removals, additions...), "\x00")
	_, err := s.run(ctx, update)
	if err == nil && len(intended) > 0 {
		err = r.intendToAdd(ctx, s, intended)
	}
	for _, flag := range []string{assumeUnchanged, skipWorktree} {
		if err == nil && len(flagged[flag]) > 0 {
			update.Args = []string{"update-index", "--" + flag, "-z", "--stdin"}
			update.Stdin = terminated(flagged[flag], "\x00")
			_, err = s.run(ctx, update)
		}
	}
	return err
}

// intendToAdd makes entries as git add -N does. That needs the files, so it gets a work tree of empty ones.
func (r *reading) intendToAdd(ctx context.Context, s scratch, entries map[string]indexEntry) error {
	top, err := r.job.tempFolder()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	for path, e := range entries {
		errs = append(errs, root.MkdirAll(filepath.Dir(path), 0o700))
		switch e.mode {
		case symlinkMode:
			errs = append(errs, root.Symlink("target", path))
		case executableMode:
			errs = append(errs, root.WriteFile(path, nil, 0o700))
		default:
			errs = append(errs, root.WriteFile(path, nil, 0o600))
		}
	}
	add := git.Command{
		Args: []string{"--literal-pathspecs", "add", "-N", "-f", "--pathspec-from-file=-", "--pathspec-file-nul"},
		// It writes the empty blob, which the entries name.
		Env: []string{"GIT_WORK_TREE=" + top, "GIT_OBJECT_DIRECTORY=" + r.common().path("objects")},
	}
	for path := range entries {
		add.Stdin += path + "\x00"
	}
	_, err = s.run(ctx, add)
	return errors.Join(append(errs, err)...)
}
