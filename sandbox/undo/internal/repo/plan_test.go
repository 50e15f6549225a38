package repo

import (
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

func TestConflicts(t *testing.T) {
	for _, test := range []struct{ name, setup, line, person, want string }{
		{"a commit on top", "", "git commit -q --allow-empty -m Line", "git commit -q --allow-empty -m Mine", "branch main"},
		{"staged again", "echo 1 > b", "git add b", "echo 2 > b; git add b", "the staged b"},
		{"the name is taken", topic, "git branch -qD topic", "git branch topic/mine", "branch topic/mine"},
		{"the path is taken", "", "git rm -q d/c", "echo > d; git add d", "the staged d"},
		{"the new branch is checked out", "", "git branch new", "git switch -q new", "HEAD (now on new)"},
		{"the old branch is gone", topic, "git switch -q topic", "git branch -qD main", "branch main"},
		{"work on the other branch", topic, "git switch -q topic", "git commit -q --allow-empty -m Mine", "branch topic"},
		{"the stash is popped", "echo 1 > b", "git stash -q", "git stash pop -q; echo 2 > b; git stash -q", "the stash"},
		{"the same setting", "", "git config a.b 1", "git config a.b 2", "the setting a.b"},
		{"work in a new repository", "", library, "git -C lib branch mine", "branch mine"},
		{"work in a new work tree", "", "git worktree add -q --detach ../hot", "echo 1 > ../hot/b; git -C ../hot add b", "the staged b in hot"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := usual(t, test.setup)
			steps := b.line(test.line)
			b.sh(test.person)
			plan := b.plan(steps)
			if got := strings.Join(plan.Conflicts, ", "); got != test.want {
				t.Errorf("conflicts are %q, want %q", got, test.want)
			}
			if plan.Apply(t.Context()) == nil {
				t.Error("a plan with conflicts was applied")
			}
		})
	}
}

func TestPersonsOtherWorkStays(t *testing.T) {
	b := usual(t, topic+"echo 1 > a; git stash -qm old; echo 2 > a")
	steps := b.line("git add a; git branch -qD topic; git stash drop -q; git config a.b 1; git update-ref refs/remotes/origin/main HEAD~1")
	b.sh(`echo 1 > b; git stash push -qm mine b; echo 2 > b; git add b; git tag mine; echo '# mine' >> .git/config; git config a.c 2
		git update-ref refs/remotes/origin/main refs/stash; touch d/c; git status`)
	b.undo(steps)
	const want = " M a\nM  b\nOn main: mine\nOn main: old\n  topic\nmine\n# mine\na.c 2\nOn main: mine\nloopsh undo\n"
	got := b.sh(`git status --short; git stash list --format=%gs; git branch --list topic; git tag; grep '^#' .git/config
		git config --get-regexp '^a\.'; git log -1 --format=%s origin/main; git reflog -1 --format=%gs topic`)
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestForcedUndoCanBeUndone(t *testing.T) {
	b := usual(t, "")
	before := b.report()
	steps := b.line("git commit -q --allow-empty -m Line; git config a.b 1")
	b.sh("git commit -q --allow-empty -m Mine; git config a.b 2")
	mine := b.report()
	plan, err := b.git.PlanForcedUndo(t.Context(), steps, false)
	b.must(err)
	b.must(plan.Apply(t.Context()))
	b.expectReport(before, "after the forced undo")
	b.sh(collect)
	b.undo(plan.Steps)
	b.expectReport(mine, "after undoing that")
}

func TestPushes(t *testing.T) {
	const commit = "git commit -q --allow-empty -m Fix; "
	for _, test := range []struct{ name, setup, line, later, pushed, left, remote string }{
		{"pushed later", "", commit, "git push -q origin main", "commit # Fix is already on origin/main", "", "Fix"},
		{"pushed by the line", "", commit + "git push -q origin main", "", "commit # Fix is already on origin/main", "the push to origin/main", "Fix"},
		{"with no reflog", "git config core.logAllRefUpdates false; rm -r .git/logs", commit + "git push -q origin main", "", "commit # Fix is already on origin/main", "the push to origin/main", "Fix"},
		{"not pushed", "", commit, "", "", "", "Second"},
		{"pulled", commit + "git -C ../up.git fetch -q ../work main:main; git reset -q HEAD~1", "git pull -q --ff-only origin main", "", "", "", "Second"},
		{"merged from the remote", commit + "git push -q origin main; git reset -q HEAD~1", "git merge -q origin/main", "", "", "", "Fix"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := usual(t, test.setup)
			steps := b.line(test.line)
			b.sh(test.later)
			plan := b.plan(steps)
			b.must(plan.Apply(t.Context()))
			got := []string{
				objectName().ReplaceAllString(strings.Join(plan.Pushed, "; "), "#"), strings.Join(plan.Left, "; "),
				b.sh("git log -1 --format=%s main; git log -1 --format=%s origin/main"),
			}
			if want := []string{test.pushed, test.left, "Second\n" + test.remote + "\n"}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestFetchBeforeAPushStays(t *testing.T) {
	b := usual(t, "git update-ref refs/remotes/origin/main HEAD~1")
	fetch := b.line("git fetch -q origin")
	push := b.line("git commit -q --allow-empty -m Fix; git push -q origin main")
	b.undo(b.sum([][]Step{fetch, push}))
	b.sh(`[ "$(git log -1 --format=%s origin/main)" = Fix ]`)
}

func TestGaps(t *testing.T) {
	b := usual(t, "")
	first := b.line("git commit -q --allow-empty -m One; git config a.b 1")
	b.sh("git config a.mine 1")
	sum := b.sum([][]Step{first, b.line("git commit -q --allow-empty -m Two; git config a.b 2")})
	if got, want := b.describe(sum), "branch main moved forward 2 commits, from # Second to # Two; 1 setting added: a.b"; got != want {
		t.Errorf("the sum is %q, want %q", got, want)
	}
	undo := b.undo(sum)
	b.sh("git config a.mine; ! git config a.b")
	if rest, _ := Sum(sum, undo); rest != nil {
		t.Errorf("a change and its undo add up to %q", b.describe(rest))
	}
	first = b.line("git commit -q --allow-empty -m One")
	b.sh("git commit -q --allow-empty -m Mine")
	if _, gaps := Sum(first, b.line("git commit -q --allow-empty -m Two")); !slices.Equal(gaps, []string{"branch main"}) {
		t.Errorf("gaps are %q", gaps)
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ name, person, want string }{
		{"locked", "touch .git/packed-refs.lock", "packed-refs.lock exists"},
		{"objects gone", "git branch -qD topic\n" + collect, "git no longer has the object"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := usual(t, topic+"git branch twin topic")
			steps := b.line("git branch -qD twin; git branch new")
			b.sh(test.person)
			if _, err := b.git.PlanUndo(t.Context(), steps, false); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

// Whatever gets in the way after the plan is made, Apply changes nothing.
func TestApplyIsAllOrNothing(t *testing.T) {
	for name, obstacle := range map[string]string{
		"index locked": "touch .git/index.lock", "packed refs locked": "touch .git/packed-refs.lock",
		"branch moved": "git commit -q --allow-empty -m Mine", "staged again": "echo 3 > b; git add b",
	} {
		t.Run(name, func(t *testing.T) {
			b := usual(t, topic+stashes)
			plan := b.plan(b.line(library + "git branch -qD topic; git tag v1; git pack-refs --all; git stash clear; git config a.b 1; echo 2 > b; git commit -qam B"))
			b.sh(obstacle)
			before := b.report()
			if plan.Apply(t.Context()) == nil {
				t.Error("Apply went on")
			}
			b.sh("rm -f .git/*.lock")
			b.expectReport(before, "after the failure")
		})
	}
}

func TestKilledUndoIsResumed(t *testing.T) {
	b := usual(t, topic+stashes+"git switch -q topic; git worktree add -q --detach ../hot")
	before := b.report()
	steps := b.line("git stash drop -q 'stash@{2}'; git config a.b 1; git worktree remove ../hot; ! git rebase main\n" + library)
	after := b.report()
	for _, done := range []kind{kindFile, kindRef, kindStash, kindIndex} {
		plan := b.plan(steps)
		whole := plan.Steps
		plan.Steps = where(whole, func(s Step) bool { return s.Kind == done || s.Kind == kindRepository })
		b.must(plan.Apply(t.Context()))
		b.must(os.WriteFile(b.places.Root+"/.git/index.lock", []byte(ownLock), 0o600))
		resumed, err := b.git.PlanUndo(t.Context(), steps, true)
		b.must(err)
		b.must(resumed.Apply(t.Context()))
		b.expectReport(before, "after resuming from "+string(done))
		b.undo(whole)
		b.expectReport(after, "after undoing that")
	}
}

func TestPushIsToldFromFetch(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, program string) {
		b := newBench(t, program, newestInit(program)+start+topic+"git -C ../up.git fetch -q ../work topic:topic")
		plan := b.plan(b.line("git fetch -q; git commit -q --allow-empty -m Fix; git push -q origin main"))
		b.must(plan.Apply(t.Context()))
		if len(plan.Pushed) != 1 || !strings.HasSuffix(plan.Pushed[0], "Fix is already on origin/main") {
			t.Errorf("Pushed is %q", plan.Pushed)
		}
		if got := b.sh("git for-each-ref --format='%(refname) %(subject)' refs/remotes"); got != "refs/remotes/origin/main Fix\n" {
			t.Errorf("the remote-tracking refs are %q", got)
		}
	})
}
