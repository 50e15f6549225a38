package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A Discard is one way in which a command gives up work. Workspace.Loss counts that work.
type Discard struct {
	Kind DiscardKind
	// Names are the refs, stashes or refspecs that the kind's comment speaks of.
	Names []string
	// Target is the revision that a ref, or the files, are brought to.
	Target string
	// Paths are pathspecs. None means the whole work tree, or for Cleans the current folder.
	Paths []string
	// TargetMayBePath is set if git takes Target for the first of Paths unless it names a commit.
	TargetMayBePath bool
	// Options are as the kind's comment says.
	Options []string
}

// A DiscardKind says what a Discard gives up.
type DiscardKind uint8

// The kinds.
const (
	// Unknown is a command that may give up anything.
	Unknown DiscardKind = iota

	// MovesRefs moves Names to Target, or deletes them if Target is empty. Each is a full name, or HEAD.
	MovesRefs
	// LeavesHead points HEAD at Target and moves no branch. That loses commits if HEAD is detached.
	LeavesHead
	// Amends replaces the commit at HEAD.
	Amends
	// Rebases replaces the commits of the branch Names[0] that Target lacks. With no Target it replaces them all.
	// It has the option "--force" if it does so even when the branch is up to date.
	Rebases
	// DropsStashes drops the stash Names[0], or all stashes if there is no name.
	DropsStashes
	// ExpiresReflogs empties every reflog.
	ExpiresReflogs
	// Prunes deletes the objects that nothing refers to.
	Prunes
	// Pushes sends the refspecs Names to the remote Target. Options are among
	// "--force", "--delete", "--all", "--tags" and "--prune".
	Pushes

	// ResetsFiles brings the index and the files to Target, which is HEAD if it is empty.
	// With the option "--rebasing", it does so only during a rebase.
	ResetsFiles
	// ChecksOutPaths brings the Paths that Target has to Target, or to the index if Target is empty.
	ChecksOutPaths
	// OverwritesFiles replaces or deletes the files, and leaves the index. Target, if set, is where they come from.
	OverwritesFiles
	// ResetsIndex changes the index, and leaves the files.
	ResetsIndex
	// ResetsStaged resets the files that have staged changes or conflicts, as the end of a merge does.
	ResetsStaged
	// Cleans is git clean with Options, which are among "-d", "-x", "-X", "--force" and "--exclude=PATTERN".
	Cleans
	// DeletesPaths deletes all that is at Paths, and leaves the index. It has the option "--ignored" if ignored
	// files are to be counted, and "--only-clean" if it fails where there are changes or untracked files.
	DeletesPaths
)

// A Loss counts what a Discard would lose.
type Loss struct {
	Commits, Stashes int
	// Refs are the short names of the refs that lose the Commits.
	Refs []string
	// Changed counts files with uncommitted changes. The rest count untracked files, and repositories among them.
	Changed, Overwritten, Untracked, Ignored, Repositories int
	// ChangesIgnoreRules is set if one of the changed files is a .gitignore.
	ChangesIgnoreRules bool
	// Unsure is set if the counts may be too high.
	Unsure bool
}

// None reports whether nothing is lost.
func (l Loss) None() bool {
	return l.Commits+l.Stashes+l.Changed+l.Overwritten+l.Untracked+l.Ignored+l.Repositories == 0
}

// Loss returns what a command that runs in dir would lose now. It changes nothing.
func (w Workspace) Loss(ctx context.Context, dir string, d Discard) (Loss, error) {
	if _, err := os.Stat(dir); err != nil || CandidateAround(dir) == "" {
		return Loss{}, nil //nolint:nilerr // there is no repository yet, so it holds no work
	}
	if d.Kind == LeavesHead && plainlyOnBranch(dir) {
		return Loss{}, nil
	}
	q, err := w.newLossQuery(ctx, dir)
	if err != nil {
		return Loss{}, err
	}
	loss := q.count(q.withPathsSettled(d))
	return loss, q.err
}

// plainlyOnBranch reports whether HEAD's own file names a branch. With reftable it does not say.
func plainlyOnBranch(dir string) bool {
	r, ok := Around(dir)
	head := ReadPathFile(r.GitDir + "/HEAD")
	return ok && strings.HasPrefix(head, "ref: refs/heads/") && !strings.HasSuffix(head, "/.invalid")
}

// A lossQuery runs git in one folder. After the first failure, which it keeps, every command prints nothing.
type lossQuery struct {
	ctx      context.Context
	tree     Tree
	dir      string
	settings Settings
	err      error
}

func (w Workspace) newLossQuery(ctx context.Context, dir string) (*lossQuery, error) {
	settings, err := w.settings(ctx, dir)
	if err != nil {
		return nil, err
	}
	tree, err := w.open(ctx, dir)
	// Git needs these to resolve @{upstream}. They name no program, and no address.
	tree.config += slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool {
		upstream := s.Section() == "branch" && (s.Name() == "remote" || s.Name() == "merge")
		return !upstream && (s.Section() != "remote" || s.Name() != "fetch")
	}).Text()
	return &lossQuery{ctx: ctx, tree: tree, dir: dir, settings: settings}, err
}

// withPathsSettled moves a Target that git would take for a path to Paths.
func (q *lossQuery) withPathsSettled(d Discard) Discard {
	if !d.TargetMayBePath || q.resolve(d.Target) != "" {
		return d
	}
	if len(d.Paths) == 0 && len(q.list("ls-files", "-z", "--", d.Target)) == 0 {
		return d // git may make a branch of that name from a remote's
	}
	d.Target, d.Paths = "", slices.Concat([]string{d.Target}, d.Paths)
	if d.Kind == ResetsFiles {
		d.Kind = ChecksOutPaths
	}
	return d
}

func (q *lossQuery) count(d Discard) Loss {
	switch d.Kind {
	case MovesRefs:
		return q.movedRefs(d)
	case LeavesHead:
		return q.leftHead(d)
	case Amends:
		return q.pushedAmong("HEAD", "HEAD^@")
	case Rebases:
		return q.rebased(d)
	case DropsStashes:
		return q.droppedStashes(d)
	case ExpiresReflogs:
		return q.onlyInReflogs()
	case Prunes:
		return q.unreachable()
	case Pushes:
		return q.pushed(d)
	case ResetsFiles, ChecksOutPaths, OverwritesFiles, ResetsIndex, ResetsStaged:
		return q.discardedChanges(d)
	case Cleans:
		return q.cleaned(d)
	case DeletesPaths:
		return q.deleted(d)
	}
	q.fail("what the command does")
	return Loss{}
}

func (q *lossQuery) fail(what string) {
	if q.err == nil {
		q.err = fmt.Errorf("git cannot tell %s", what)
	}
}

// run runs git with the input, one item to a line, and returns its output.
func (q *lossQuery) run(input []string, args ...string) (out string) {
	var stdin strings.Builder
	for _, item := range input {
		if strings.Contains(item, "\n") {
			q.fail("what a name with a newline means")
		}
		stdin.WriteString(item + "\n")
	}
	if q.err == nil {
		out, q.err = q.tree.Run(q.ctx, Command{Args: append([]string{"-C", q.dir}, args...), Stdin: stdin.String()})
	}
	return out
}

func (q *lossQuery) lines(args ...string) []string {
	return strings.FieldsFunc(q.run(nil, args...), func(r rune) bool { return r == '\n' })
}

// list is for a command that has the option -z.
func (q *lossQuery) list(args ...string) []string {
	return strings.FieldsFunc(q.run(nil, args...), func(r rune) bool { return r == 0 })
}

// resolve returns the id of the commit or tag that a revision names, or "" if there is none.
func (q *lossQuery) resolve(revision string) string {
	if revision == "-" {
		revision = "@{-1}"
	}
	fields := strings.Fields(q.run([]string{revision}, "cat-file", "--batch-check"))
	if len(fields) == 3 && (fields[1] == "commit" || fields[1] == "tag") && fields[2] != "missing" {
		return fields[0]
	}
	return ""
}
