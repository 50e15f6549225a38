package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
)

// A supply gets one repository the objects that the new values of some steps need.
type supply struct {
	now   *reading
	needs needs
	// carriers are the steps that have saved objects for the repository.
	carriers []Step
	// mending says that the history of the refs as they are lacks objects.
	mending bool
}

func (j *job) newSupply(moves, carriers []Step) (supply, error) {
	dir := moves[0].common()
	now, err := j.readNow(dir)
	s := supply{now: now, needs: j.needsOf(moves, after)}
	s.mending = len(ofKind(moves, kindObjects)) > 0
	s.carriers = where(carriers, func(c Step) bool { return c.Dir == dir.Dir })
	if err == nil {
		now.sha256 = slices.ContainsFunc(slices.Concat(s.needs.tips, s.needs.blobs), isSHA256)
	}
	return s, err
}

func isSHA256(id string) bool { return len(id) == 64 }

// check returns an error unless the repository and the carriers together have all the objects. It changes nothing.
func (s supply) check(ctx context.Context) error {
	db, err := s.now.objectDatabase(s.boundaries())
	if err != nil || s.findMissing(ctx, db) == nil {
		return err
	}
	if err := s.unpackAll(ctx, db, db.dir); err != nil {
		return err
	}
	return s.findMissing(ctx, db)
}

// deliver adds the saved objects to the repository, if it lacks any that are needed.
func (s supply) deliver(ctx context.Context) error {
	if err := s.now.job.restoreLFS(s.carriers); err != nil {
		return err
	}
	if err := os.MkdirAll(s.now.path("objects/pack"), 0o777); err != nil {
		return err
	}
	db, err := s.now.objectDatabase(nil)
	if err != nil {
		return err
	}
	mentioned, err := db.present(ctx, s.needs.mentioned)
	if err != nil {
		return err
	}
	if !s.mending && len(mentioned) == len(s.needs.mentioned) && s.findMissing(ctx, db) == nil {
		return nil
	}
	if err := s.markShallow(ctx, db); err != nil {
		return err
	}
	if err := s.unpackAll(ctx, db, string(s.now.Dir)); err != nil {
		return err
	}
	if db, err = s.now.objectDatabase(s.boundaries()); err != nil {
		return err
	}
	return s.findMissing(ctx, db)
}

func (s supply) boundaries() []string {
	var commits []string
	for _, c := range s.carriers {
		commits = append(commits, c.Shallow...)
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// markShallow notes again where history ends, for those commits whose parents the repository lacks.
// git gc drops such a note with its commit.
func (s supply) markShallow(ctx context.Context, db scratch) error {
	commits := s.now.shallowCommits()
	noted := len(commits)
	for _, id := range s.boundaries() {
		parents, err := db.present(ctx, []string{id + "^"})
		if err != nil {
			return err
		}
		if len(parents) == 0 && !slices.Contains(commits, id) {
			commits = append(commits, id)
		}
	}
	if len(commits) == noted {
		return nil
	}
	marked := Value{Mode: unix.S_IFREG | 0o644, Text: text(terminated(commits, "\n"))}
	return s.now.job.swapFile(s.now.gitDir, "shallow", s.now.files["shallow"].Value, marked)
}

// unpackAll puts the carriers' objects into the git directory at folder.
func (s supply) unpackAll(ctx context.Context, db scratch, folder string) error {
	g := s.now.job.Git
	var errs []error
	for _, c := range ofKind(s.carriers, kindArchive) {
		errs = append(errs, g.unpack(c.Saved, folder, holdsObjects))
	}
	for _, c := range ofKind(s.carriers, kindPack) {
		errs = append(errs, g.stream(c.Saved, func(pack io.Reader) error {
			_, err := db.run(ctx, git.Command{
				Args: []string{"index-pack", "--stdin"}, Input: pack,
				Env: []string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(folder, "objects")},
			})
			return err
		}))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the saved objects of %s cannot be read: %w", s.now.Dir, err)
	}
	return nil
}

// findMissing trusts the history of the repository's refs, so its cost follows the change.
func (s supply) findMissing(ctx context.Context, db scratch) error {
	refs, _ := s.now.values(ctx, kindRef) // if they are damaged, nothing is trusted
	return s.now.findMissing(ctx, db, s.needs, refs.objectsUnder("refs/"))
}

// findMissing returns an error if db lacks an object that is needed. It does not look at what trusted reaches.
func (r *reading) findMissing(ctx context.Context, db scratch, n needs, trusted []string) error {
	const gone = "git no longer has %s in %s, and undo has no copy"
	required := n.tips
	options := []string{"--quiet"}
	if r.isPartialClone() {
		options = append(options, "--missing=allow-any") // it fetches what it lacks
	} else {
		required = slices.Concat(required, n.blobs)
	}
	objects, err := db.lookUp(ctx, required)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(objects, func(o object) bool { return o.id == "" }); i >= 0 {
		return fmt.Errorf(gone, "the object "+short(required[i]), r.Dir)
	}
	if len(n.tips) == 0 {
		return nil
	}
	if _, err := db.listObjects(ctx, append(excluding(trusted), n.tips...), options...); err != nil {
		return fmt.Errorf(gone+" (%w)", "some of the history", r.Dir, err)
	}
	return nil
}

func (d gitDir) isPartialClone() bool {
	packs, _ := os.ReadDir(d.path("objects/pack"))
	return slices.ContainsFunc(packs, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".promisor" })
}
