package repo

import (
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

const (
	// topic is a branch with a commit of its own, which conflicts with main's last.
	topic     = "git switch -qc topic HEAD~1; echo other >> a; git commit -qam Topic; git switch -q main\n"
	stashes   = "for n in 1 2 3; do echo $n > b; git stash push -qm wip$n; done\n"
	library   = "git init -q --template= lib; echo x > lib/x; git -C lib add x; git -C lib commit -qm Lib\n"
	submodule = "git submodule -q add ../up.git sub; git commit -qm Sub\n"
)

// In each case the line is undone after git gc, and then the undo is.
var undoTests = []struct{ name, setup, line, words string }{
	{"commit", "echo 1 >> b", "git commit -qam Third", "branch main moved forward 1 commit, from # Second to # Third"},
	{"reset", "echo 1 >> b; git commit -qam Third", "git reset -q --hard HEAD~2", "branch main moved back 2 commits, from # Third to # First"},
	{"amend", "echo 1 >> b; git commit -qam Third", "git commit -q --amend -m Fixed", "branch main lost 1 commit and gained 1 commit, from # Third to # Fixed"},
	{"branch with settings", topic + "git branch -qu origin/main topic", "git branch -qD topic", "branch topic deleted (was # Topic); 2 settings removed: branch.topic.merge, branch.topic.remote"},
	{"line that prunes", topic, "git branch -qD topic\n" + collect, "branch topic deleted (was # Topic)"},
	{"branch becomes folder", topic, "git branch -m topic topic/a", "branch topic deleted (was # Topic); branch topic/a created at # Topic"},
	{"switch", topic, "git switch -q topic", "HEAD switched from main to topic"},
	{"detach", "", "git switch -q --detach HEAD~1", "HEAD detached from main, at # First"},
	{"leave a detached commit", "git switch -q --detach; git commit -q --allow-empty -m Loose", "git switch -q main", "HEAD switched from # Loose to main"},
	{"first commit of a branch", "git checkout -q --orphan new", "git commit -qm Root", "branch new created at # Root"},
	{"annotated tag", "git tag -am One v1", "git tag -d v1", "tag v1 deleted (was # Second)"},
	{"symbolic ref", "git remote set-head origin main", "git remote remove origin", "origin/HEAD deleted (was origin/main); origin/main deleted (was # Second); 2 settings removed: remote.origin.fetch, remote.origin.url"},
	{"fetch", topic + "git -C ../up.git fetch -q ../work topic:topic", "git fetch -q origin", "origin/topic created at # Topic"},
	{"stash", "echo 1 > b; git add b", "git stash -q -m mine", "stash added: On main: mine; 1 file no longer staged: b"},
	{"drop the oldest stash", stashes, "git stash drop -q 'stash@{2}'", "stash dropped: On main: wip1"},
	{"clear the stash", stashes, "git stash clear", "stash dropped: On main: wip3; stash dropped: On main: wip2; stash dropped: On main: wip1"},
	{"stage over staged work", "echo 1 > b; git add b; echo 2 > b; echo > $'n\\xff\\n'", "git add .", `2 files staged: b, n\xff\n`},
	{"flags", "echo > n; git add -N n; git update-index --assume-unchanged a; git update-index --skip-worktree b; rm n", "rm .git/index; git reset -q", "3 files no longer staged: a, b, n"},
	{"split index", "git update-index --split-index; echo 1 > b; git add b", "git rm -qrf --cached .; git update-index --no-split-index; rm .git/sharedindex.*", "3 files removed from the index: a, b, d/c"},
	{"sparse checkout", "", "git sparse-checkout set --sparse-index e", "1 file marked skip-worktree: d/c; 4 settings added: extensions.worktreeconfig, core.sparsecheckout, core.sparsecheckoutcone, index.sparse; .git/info/sparse-checkout added"},
	{"in a sparse index", "git sparse-checkout set --sparse-index e", "git rm -q --cached a", "1 file removed from the index: a"},
	{"merge that stops", topic, "! git merge topic", "1 file in conflict: a; a merge was started and is not finished"},
	{"rebase that stops", topic + "git switch -q topic", "! git rebase main", "HEAD detached from topic, at # Second; 1 file in conflict: a; a rebase was started and is not finished"},
	{"rebase --abort", topic + "git switch -q topic; echo 1 > b; ! git rebase --autostash main", "git rebase --abort", "HEAD switched from # Second to topic; 1 file no longer in conflict: a; a rebase was ended"},
	{"cherry-pick --abort", topic + "! git cherry-pick topic", "git cherry-pick --abort; git branch -qD topic", "branch topic deleted (was # Topic); 1 file no longer in conflict: a; a cherry-pick was ended"},
	{"bisect", "", "git bisect start; git bisect bad", "refs/bisect/bad created at # Second; a bisection was started and is not finished"},
	{"hooks", "mkdir .git/hooks; echo 1 > .git/hooks/update; chmod +x .git/hooks/update", "rm -r .git/hooks; ln -s ../d .git/hooks", "1 hook removed: update; .git/hooks added"},
	{"a credential in a setting", "", "git config url.https://me:secret@example.com/.insteadOf secret", "1 setting added: url.https://example.com/.insteadof"},
	{"worktree add", "", "git worktree add -q -b hot ../hot", "branch hot created at # Second; work tree ~/hot created"},
	{"worktree remove", "git worktree add -q --detach ../hot; cd ../hot; git commit -q --allow-empty -m Loose; echo 1 > b; git add b", "git worktree remove -f ../hot", "work tree ~/hot removed"},
	{"in a work tree", "git worktree add -q -b hot ../hot", "cd ../hot; git switch -q --detach; git rm -q b", "in ~/hot: HEAD detached from hot, at # Second; in ~/hot: 1 file removed from the index: b"},
	{"submodule add", "", "git submodule -q add ../up.git sub", "2 files staged: .gitmodules, sub; 2 settings added: submodule.sub.active, submodule.sub.url; repository sub created"},
	{"in a submodule", submodule, "git -C sub commit -q --allow-empty -m Inner", "in sub: branch main moved forward 1 commit, from # Second to # Inner"},
	{"init", "", library, "repository lib created"},
	{"a nested repository removed", library + "echo y > lib/x; git -C lib stash -q", "rm -rf lib", "repository lib removed"},
	{"a repository replaced", library, "rm -rf lib/.git; git init -q --template= lib", "in lib: branch main deleted (was # Lib)"},
}

func TestUndoAndRedo(t *testing.T) {
	for _, test := range undoTests {
		t.Run(test.name, func(t *testing.T) {
			b := usual(t, test.setup)
			before := b.report()
			steps := b.line(test.line)
			if words := b.describe(steps); words != test.words {
				t.Errorf("described as %q, want %q", words, test.words)
			}
			b.keepOnly(steps)
			b.sh(collect)
			after := b.report()
			if before == after {
				t.Fatal("the line changed nothing")
			}
			undo := b.undo(steps)
			b.expectReport(before, "after the undo")
			b.keepOnly(undo)
			b.sh(collect)
			b.undo(undo)
			b.expectReport(after, "after undoing the undo")
		})
	}
}

func TestDamageIsUndoneInEachFormat(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, program string) {
		b := newBench(t, program, newestInit(program)+start)
		before := b.report()
		for _, line := range []string{"echo x > .git/HEAD", "rm .git/config", "rm -rf .git/refs .git/reftable", "rm -rf .git"} {
			b.undo(b.line(line))
			b.expectReport(before, "after undoing "+line)
		}
	})
}

func TestDamageIsUndone(t *testing.T) {
	for _, line := range []string{
		"rm .git/HEAD", "echo '[' > .git/config", "echo x > .git/index", ": > .git/refs/heads/main", "rm -rf .git/*",
		"rm -rf .git/objects", "find . -name '*.pack' -delete",
	} {
		t.Run(strings.ReplaceAll(line, "/", " "), func(t *testing.T) {
			b := usual(t, "git repack -adq; git commit -q --allow-empty -m Loose")
			before := b.report()
			steps := b.line(line)
			b.keepOnly(steps)
			b.undo(steps)
			b.expectReport(before, "after the undo")
		})
	}
}
