package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// newRepoFixture returns a fixture whose lines have the repo need, and whose new commits have a fixed time.
func newRepoFixture(t *testing.T, git string) *fixture {
	onLinux(t)
	f := newFixture(t)
	f.Policy.Needs = action.Repo
	f.Programs = map[string]string{"git": git}
	f.setenv(testenv.PathWith(git), "GIT_EDITOR=true", "GIT_AUTHOR_DATE=1700000000 +0000", "GIT_COMMITTER_DATE=1700000000 +0000")
	f.Write("../.gitconfig", f.Read("../.gitconfig")+"[protocol \"file\"]\nallow = always\n[init]\ndefaultBranch = main\n")
	check(errors.Join(os.Remove(f.Path(".env")), os.RemoveAll(f.Path("secrets"))))
	return f
}

// commitFunction defines `c FILE [TEXT]`, which commits a file.
const commitFunction = `set -e; c() { echo "${2:-$1}" > "$1"; git add "$1"; git commit -qm "$1 $2"; }; `

// repositoryState prints all that git knows of the workspace, and fails if the repository is not sound.
const repositoryState = `git fsck --no-dangling --no-progress; git for-each-ref; git rev-parse --symbolic-full-name HEAD
	ls -d .git/worktrees || true; git stash list; git ls-files -sv; git status; git config --local --list; git worktree list --porcelain
	git log -g --all --format='%H %gd %gs' | sort; test ! -e .gitmodules ||
	git submodule foreach --recursive 'git fsck; git status; git config --local -l'
	cd .git; find . -name objects -prune -o -type f -print | grep -Ev 'refs|reftable|sharedindex' | sort`

// gitFiles returns a checksum for each file in .git but the objects. It is much quicker than state.
func (f *fixture) gitFiles() string {
	f.t.Helper()
	return f.outside(`find .git -regex '.*/objects/..' -prune -o ! -type d -exec cksum {} + | sort`)
}

func (f *fixture) state() string {
	f.t.Helper()
	return strings.ReplaceAll(f.outside(repositoryState), f.Places.Home, "~")
}

const (
	withOrigin  = `git clone -q --bare . up.git; echo up.git >> .git/info/exclude; git remote add origin "$PWD/up.git"; git fetch -q origin; `
	withLibrary = `git init -q lib; (cd lib; c a); echo /lib >> .git/info/exclude; `
	diverged    = `git switch -qc topic; c f topic; c g; git switch -q main; c f main; `
)

// gitWork is a day's work with git: what the person has set up, and the lines of the agent.
var gitWork = map[string][]string{
	"branches": {withOrigin + `git branch a; git branch b/c; git tag -am Old old; git pack-refs --all`,
		`git switch -qc topic --track origin/main; c a; git tag -am New new; git notes add -m Note; git push -qu origin topic`,
		`git branch -qd a b/c; git branch a/b; git branch b; git tag -d old; git branch -m topic done; git remote rename origin up`,
		`git symbolic-ref refs/heads/alias refs/heads/b; git switch -q --detach; c d; git remote remove up`},
	"stash": {`echo 1 > README.md; git stash -qm One`,
		`echo 2 > README.md; git stash -qm Two; echo 3 > new; git stash -qum Three`, `git stash drop -q stash@{1}; git stash pop -q; git add -N new`},
	"unfinished": {diverged + `git config rerere.enabled true`,
		`! git merge topic`, `git merge --abort; ! git cherry-pick main..topic`, `git cherry-pick --abort; git switch -q topic; ! git rebase main`,
		`echo both > f; git add f; git rebase --continue; git bisect start HEAD HEAD~3 -- f g`},
	"work trees": {`echo /trees >> .git/info/exclude`,
		`git worktree add -q trees/a; git worktree add -q trees/b; cd trees/a; c a; git worktree move ../b ../c`,
		`git worktree remove trees/a; git worktree remove trees/c`},
	"submodules": {withLibrary, `git submodule -q add ./lib deps/lib; git commit -qm Lib`, `cd deps/lib; c b; cd ../..; git commit -qam Newer`},
	"nested submodules": {withLibrary + `git init -q lib/in; (cd lib/in; c i; cd ..; git submodule -q add ./in inner; git commit -qm Inner)
		git submodule -q add ./lib deps; git commit -qm Lib; git submodule -q deinit deps; rm -rf .git/modules`,
		`git submodule -q update --init --recursive; git submodule -q sync --recursive`},
	"sparse":      {`mkdir doc; c doc/a`, `git sparse-checkout init --cone; git sparse-checkout set doc`, `c doc/b`, `git sparse-checkout disable`},
	"split index": {`git config core.splitIndex true; git update-index --split-index`, `c a`, `git rm -q a; git update-index --index-version 4`},
	"shallow": {`c a; c b; mv .git up.git; git clone -q --depth 1 "file://$PWD/up.git" new; mv new/.git .; rm -r new; echo up.git >> .git/info/exclude`,
		`c c; git fetch -q --deepen 1`, `git -c fetch.unpackLimit=1 fetch -q --unshallow`},
}

// remake replaces the fixture's repository with one whose first commit has the same name each time.
const remake = `rm -rf .git; git init -q; git add -A; git commit -qm Start; `

func compareWithPlainGit(t *testing.T, git, prepare string, work []string) {
	confined, plain := newRepoFixture(t, git), newRepoFixture(t, git)
	confined.Policy.Reach.RemovedTrees = []string{confined.Path("trees/a"), confined.Path("trees/c")}
	for _, f := range []*fixture{confined, plain} {
		f.outside(commitFunction + prepare + remake + work[0])
	}
	for _, line := range work[1:] {
		confined.run(commitFunction + line)
		plain.outside(commitFunction + line)
		if got, want := confined.state(), plain.state(); got != want {
			t.Fatalf("after %s:\n%s\nbut with plain git:\n%s", line, got, want)
		}
	}
	if left := must(filepath.Glob(confined.State + "/git-views/*/*")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestConfinedGitDoesWhatPlainGitDoes(t *testing.T) {
	t.Parallel()
	for name, work := range gitWork {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compareWithPlainGit(t, need(t, "git"), "", work)
		})
	}
}

// preferNewestFormats has a new repository use reftable and SHA-256. A git that lacks those settings ignores them.
const preferNewestFormats = `printf '[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n[index]\nsparse\n' >> ~/.gitconfig; `

// newestFormats remakes the repository in those formats.
const newestFormats = preferNewestFormats + remake

func TestOtherVersionsAndFormatsOfGit(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		if git == need(t, "git") {
			return
		}
		for _, name := range []string{"branches", "unfinished", "work trees", "submodules", "sparse"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				compareWithPlainGit(t, git, preferNewestFormats, gitWork[name])
			})
		}
	})
}
