package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
)

// An object is what git says of a name. Its id is "" if there is no such object.
type object struct {
	id, kind string
	size     int
}

// lookUp returns the object for each of some names.
func (t tree) lookUp(ctx context.Context, names []string) ([]object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	lines, err := t.lines(ctx, names, "cat-file", "--batch-check", "--buffer")
	if err == nil && len(lines) != len(names) {
		err = errors.New("git cat-file did not answer for every object")
	}
	objects := make([]object, len(lines))
	for i, line := range lines {
		if fields := strings.Fields(line); len(fields) == 3 {
			objects[i] = object{id: fields[0], kind: fields[1]}
			objects[i].size, _ = strconv.Atoi(fields[2])
		}
	}
	return objects, err
}

// present returns the ids of those of some names that are objects.
func (t tree) present(ctx context.Context, names []string) ([]string, error) {
	objects, err := t.lookUp(ctx, names)
	var ids []string
	for _, o := range objects {
		if o.id != "" {
			ids = append(ids, o.id)
		}
	}
	return ids, err
}

// needs are the objects that some values name.
type needs struct {
	// tips are those of refs and stashes, and blobs those of index entries.
	tips, blobs []string
	// mentioned look like ids, and stand in files such as MERGE_HEAD. They need not be objects.
	mentioned []string
}

var objectName = lazy.Regexp(`\b[0-9a-f]{7,64}\b`)

// needsOf returns what one end of some steps names.
func (g Git) needsOf(steps []Step, end func(Step) Value) needs {
	var n needs
	for _, s := range steps {
		v := end(s)
		switch {
		case s.Kind == kindRef && s.Incidental && v.object() != "":
			n.mentioned = append(n.mentioned, v.object())
		case s.Kind == kindRef && v.object() != "":
			n.tips = append(n.tips, v.object())
		case s.Kind == kindStash:
			for _, e := range v.stashEntries() {
				n.tips = append(n.tips, e.id)
			}
		case s.Kind == kindIndex:
			for _, e := range v.indexEntries() {
				if e.mode != submoduleMode && !e.onlyIntended() {
					n.blobs = append(n.blobs, e.id)
				}
			}
		case s.Kind == kindFile && (isOperationFile(string(s.Name)) || isIncidental(string(s.Name))):
			contents, _ := g.contents(v) // if they are lost, undo fails on the file itself
			n.mentioned = append(n.mentioned, objectName().FindAllString(contents, -1)...)
		}
	}
	return n
}

func before(s Step) Value { return s.Before }
func after(s Step) Value  { return s.After }

// shallowCommits returns the commits at which the history of a shallow clone ends.
func (r *reading) shallowCommits() []string {
	contents, _ := r.job.contents(r.files["shallow"].Value)
	return splitLines(contents)
}

// objectDatabase returns a repository with no refs, and with the objects of both of p's moments.
func (p *pair) objectDatabase() (scratch, error) {
	return p.old.objectDatabase(p.now.shallowCommits())
}

// objectDatabase returns a repository with no refs, in which history also ends at some further commits.
func (r *reading) objectDatabase(shallow []string) (scratch, error) {
	db, err := r.scratch(noName)
	shallow = append(r.shallowCommits(), shallow...)
	if err == nil && len(shallow) > 0 {
		err = db.write("shallow", terminated(shallow, "\n"))
	}
	return db, err
}

// listObjects runs git rev-list --objects. A commit-graph can list commits that are gone, so it is not used.
func (t tree) listObjects(ctx context.Context, revisions []string, options ...string) ([]string, error) {
	args := []string{"-c", "core.commitGraph=false", "rev-list", "--objects", "--ignore-missing"}
	return t.lines(ctx, revisions, slices.Concat(args, options, []string{"--stdin"})...)
}

// saveObjects saves the objects that the old values of some steps reach, and that no branch or tag now keeps.
func (p *pair) saveObjects(ctx context.Context, steps []Step, pairs map[text]*pair) ([]Step, error) {
	n := p.old.job.needsOf(steps, before)
	if len(n.tips)+len(n.blobs)+len(n.mentioned) == 0 {
		return nil, nil
	}
	db, err := p.objectDatabase()
	if err != nil {
		return nil, err
	}
	// A switch between distant branches changes many entries, whose blobs are nearly all in the old commit.
	const manyBlobs = 200
	if len(n.blobs) > manyBlobs {
		for _, group := range groupBy(ofKind(steps, kindIndex), ownDir) {
			n = db.preferCommit(ctx, n, pairs[group[0].Dir].old.head(ctx))
		}
	}
	mentioned, err := db.present(ctx, n.mentioned)
	if err != nil {
		return nil, err
	}
	kept, err := p.lastingTips(ctx, steps)
	if err != nil {
		return nil, err
	}
	// A partial clone lacks some objects, and can fetch them again.
	revisions := slices.Concat(n.tips, n.blobs, mentioned, excluding(kept))
	listed, err := db.listObjects(ctx, revisions, "--missing=allow-any")
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	return p.pack(ctx, db, listed)
}

// head returns the commit that HEAD led to, or "".
func (r *reading) head(ctx context.Context) string {
	own, _ := r.values(ctx, kindRef)
	shared, _ := r.main.values(ctx, kindRef)
	return shared.resolve(own["HEAD"])
}

// preferCommit replaces those of the blobs that a commit has with the commit.
func (t tree) preferCommit(ctx context.Context, n needs, commit string) needs {
	entries, err := t.lines(ctx, nil, "ls-tree", "-r", commit)
	if err != nil {
		return n
	}
	inCommit := map[string]bool{}
	for _, entry := range entries {
		if fields := strings.Fields(entry); len(fields) > 2 {
			inCommit[fields[2]] = true
		}
	}
	n.tips = append(n.tips, commit)
	n.blobs = slices.DeleteFunc(n.blobs, func(id string) bool { return inCommit[id] })
	return n
}

// lastingTips returns the tips of the history that need not be saved.
//
// Most remote-tracking refs do not count, since the next fetch may prune them. Those that do
// are the remotes' default branches, and those that the steps move, lest each fetch save a history.
func (p *pair) lastingTips(ctx context.Context, steps []Step) ([]string, error) {
	refs, err := p.now.values(ctx, kindRef)
	tips := refs.objectsUnder(branchPrefix, tagPrefix, "HEAD")
	if len(tips) == 0 {
		return refs.objectsUnder(remotePrefix), err
	}
	for name, v := range refs {
		if strings.HasPrefix(string(name), remotePrefix) && v.target() != "" {
			tips = append(tips, refs.resolve(v))
		}
	}
	for _, s := range steps {
		if s.Kind == kindRef && s.After.object() != "" && !s.Incidental {
			tips = append(tips, s.After.object())
		}
	}
	return tips, err
}

// pack stores the objects that git rev-list has listed, and the files of Git LFS that they point to.
func (p *pair) pack(ctx context.Context, db scratch, listed []string) ([]Step, error) {
	saved, err := p.old.job.addWritten(func(w io.Writer) error {
		// git reuses the deltas that it has. Looking for more would hold the line up.
		args := []string{"pack-objects", "--stdout", "--quiet", "--delta-base-offset", "--window=0"}
		_, err := db.run(ctx, git.Command{Args: args, Stdin: terminated(listed, "\n"), Output: w})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("pack: %w", err)
	}
	ids := map[string]bool{}
	for _, line := range listed {
		id, _, _ := strings.Cut(line, " ")
		ids[id] = true
	}
	pack := Step{gitDir: p.old.common(), Kind: kindPack, Saved: saved}
	shallow := append(p.old.shallowCommits(), p.now.shallowCommits()...)
	pack.Shallow = slices.DeleteFunc(shallow, func(id string) bool { return !ids[id] })
	large, err := p.saveLFS(ctx, db, slices.Sorted(maps.Keys(ids)))
	return append(large, pack), err
}
