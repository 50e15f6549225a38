package undo_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/sandbox/undo"
)

const gitCollect = "git reflog expire --expire=now --all; git gc -q --prune=now"

func (b *fixture) tells(change undo.Change, want ...string) {
	b.t.Helper()
	got := change.Repository(b.Places)
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		b.t.Errorf("the repository's change is %q, want %q", got, want)
	}
}

func TestAChangeToTheRepositoryAloneOutlivesPruning(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh(`git branch keep $(git commit-tree -m Kept HEAD^{tree}); seq 3000 > .git/hooks/update`)
	point := b.begin(b.work())
	b.sh("git branch -qD keep; rm .git/hooks/update")
	must(t, b.Prune())
	b.tells(b.finish(point), "branch keep deleted", "1 hook removed: update")
	must(t, b.Prune())
	b.sh(gitCollect)
	b.undo("")
	b.sh("git show -s keep; grep -q 3000 .git/hooks/update; git fsck --no-dangling")
}

func TestOnlyWorkThatCanWriteARepositoryIsCreditedWithItsChange(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	plain, long := b.begin(undo.Work{ID: "plain", Confined: true}), b.begin(b.work())
	short := b.begin(undo.Work{ID: "short", Repos: []string{b.Path("src")}})
	b.sh("git branch one")
	b.tells(b.finish(plain))
	b.tells(b.finish(short), "branch one created")
	b.sh("git branch two")
	b.tells(b.finish(long), "branch two created")
}

func TestNestedRepositoriesComeAndGo(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	point := b.begin(undo.Work{ID: "scaffold", Confined: true})
	b.sh("git init -q app; cd app; echo x > x; git add x; git commit -qm X")
	b.tells(b.finish(point), "repository app created")
	for _, line := range []string{"rm -rf app", "mv app moved", "rm -rf app/.git; git init -q app"} {
		b.undo(b.line(line).ID)
		b.sh(`[ "$(git -C app log --format=%s)$(git -C app status --short)" = X ] && [ ! -e moved ]`)
	}
	b.undo("scaffold")
	b.sh("[ ! -e app ]")
}

func TestAnEditInARepositorysFolderIsRecordedOnce(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	before := b.Read(".git/config")
	point := b.begin(undo.Work{ID: "edit", OnlyNamed: true, Named: []string{b.Path(".git/config")}})
	b.sh("echo '# note' >> .git/config")
	change := b.finish(point)
	b.lists(change.Files, "")
	b.tells(change, ".git/config changed")
	b.undo("edit")
	if got := b.Read(".git/config"); got != before {
		t.Errorf("the settings are\n%s", got)
	}
}

func TestAKilledLinesChangeToTheRepositoryIsRecordedLater(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.sh(`git branch keep $(git commit-tree -m Kept HEAD^{tree})`)
	point := b.begin(b.work())
	b.sh("git branch -qD keep")
	undo.Abandon(point)
	b.sh(gitCollect)
	change, err := b.Change("1")
	must(t, err)
	if !change.Mixed {
		t.Error("it may be the person's work, and is not marked so")
	}
	b.undo("1")
	b.sh("git show -s keep")
}

func TestCommitsInAnotherAgentsWorkTreeAreNotTheLines(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Git("worktree", "add", "-q", "../hot")
	b.Store = undo.Open(git.WithWorktrees(b.Places))
	theirs := b.Places
	theirs.Root = b.Path("../hot")
	point, err := undo.Open(theirs).Begin(undo.Work{ID: "theirs"})
	must(t, err)
	b.finish(point)
	change := b.line("git branch mine; cd ../hot; git rm -q --cached README.md; git commit -qm Theirs; git switch -qc next")
	b.tells(change, "branch mine created")
	b.undo(change.ID)
	b.sh(`cd ../hot; [ "$(git log -1 --format=%s hot) $(git branch --show-current)" = "Theirs next" ]`)
}

func TestStagingThatThePersonHasCommittedIsNotReversed(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.lineOf("s", "echo 1 >>README.md")
	b.lineOf("s", "git add README.md")
	b.sh("git commit -qm Mine")
	b.rewindFails(undo.Selection{}, "has been committed since: README.md")
	b.rewind(undo.Selection{Session: "s"})
	b.sh(`[ "$(git status --short -uno)" = " M README.md" ]`)
}

func TestAPushWarnerStopsOnlyTheFirstTry(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.line("git commit -q --allow-empty -m Shared")
	var warner undo.PushWarner
	check := func() error {
		planned, err := b.Rewind(undo.Selection{}, undo.Options{DryRun: true}, undo.Work{})
		must(t, err)
		return warner.Check(planned)
	}
	must(t, check())
	b.sh("git update-ref refs/remotes/origin/main HEAD")
	if err := check(); err == nil || !strings.Contains(err.Error(), "Shared is already on origin/main") {
		t.Errorf("the first try gives %v", err)
	}
	must(t, check())
}
