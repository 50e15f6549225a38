package gate_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

// patientGit ignores the gate's deadline, which a busy machine could miss.
type patientGit struct{ gate.Git }

func (g patientGit) Loss(ctx context.Context, dir string, d git.Discard) (git.Loss, error) {
	return g.Git.Loss(context.WithoutCancel(ctx), dir, d)
}

// prepare runs a script in the workspace. In it, "c NAME" commits a new file.
func prepare(t *testing.T, h testenv.Home, script string) {
	t.Helper()
	const commit = `c() { for name; do echo $name > $name; git add $name; git commit -qm $name; done; }` + "\n"
	if out, err := h.Shell("git", commit+script); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// repositoryWith returns a home whose workspace has no untracked files but those that the script makes.
func repositoryWith(t *testing.T, script string) testenv.Home {
	t.Helper()
	h := testenv.NewHome(t)
	prepare(t, h, "rm -r .env secrets\n"+script)
	return h
}

func expectLosses(t *testing.T, h testenv.Home, want map[string]string) {
	t.Helper()
	g := bare.gate(t, h)
	g.Git = patientGit{g.Git}
	for line, loss := range want {
		if v := judge(t, g, line); v.Decision != ask || v.Loss != loss || !strings.Contains(v.Reason, loss) {
			t.Errorf("%s: %s, as %s\n\twant the loss %q", line, v.Decision, v.Reason, loss)
		}
	}
}

func TestLostCommits(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `git branch merged; git tag kept
		git switch -qc topic; c t1 t2; git branch twin
		git switch -qc alone main; c a1
		git switch -q --detach main; c v1 v2; git tag -am One v1
		git switch -q main; c m1 m2 m3`)
	const one, two, three = "drops 1 commit that is on no other branch", "drops 2 commits that are on no other branch",
		"drops 3 commits that are on no other branch"
	const may = "may drop commits that are on no other branch"
	expectLosses(t, h, map[string]string{
		`git reset --hard HEAD~3`: three, `git reset --soft HEAD~`: one, `git reset HEAD~2`: two,
		`git reset --keep topic`: three, `cd src; git reset --har HEAD^ --`: one,
		`git branch -D alone`: one, `git branch -df topic twin alone`: three, `git branch -f alone`: one,
		`git branch -M topic alone`: one, `git checkout -B alone`: one, `git switch -C main merged`: three,
		`git update-ref -d refs/heads/alone`: one, `git update-ref -m why HEAD HEAD~2`: two,
		`git switch topic && git branch -D main`: three,
		`git tag -d v1 kept`:                     "deletes the tag v1, whose 2 commits are on no branch",
		`git tag -f v1 v1~1`:                     "moves the tag v1, whose 1 commit is on no branch",

		`git add -A`: "", `git reset --hard`: "", `git reset README.md`: "", `git reset HEAD~3 m1`: "",
		`git branch -D merged twin`: "", `git branch -d alone`: "", `git branch -D missing`: "", `git tag -d kept`: "",
		`git branch -M new`: "", `git switch -C new`: "", `git checkout topic`: "", `git commit --amend`: "",
		`git rebase topic`: "", `git commit -am x && git checkout topic`: "", `git stash clear`: "",

		`git branch -D "$B"`: may, `git reset --soft "$R"`: may, `git commit -m x && git reset --soft HEAD~2`: may,
		`git switch topic && git reset --keep HEAD~`: may, `git fetch origin +main:alone`: may,
		`git update-ref --stdin`: may, `git branch -D topic && git branch -D twin`: may,
		`git --git-dir=../x branch -D merged`: may, `sh x.sh && git branch -D merged`: may,
		`git nuke`: "may drop commits or discard uncommitted changes",
	})

	prepare(t, h, `git switch -q --detach; c d1 d2`)
	const left = "leaves behind 2 commits that are on no branch"
	expectLosses(t, h, map[string]string{
		`git switch main`: left, `git checkout -`: left, `git checkout -b new topic`: left, `git reset --hard HEAD~`: one,
		`git switch -c new`: "", `git checkout README.md`: "", `git checkout "$B"`: may,
	})
}

func TestLostFiles(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `echo '*.log' > .gitignore; git add .gitignore; c a b gone
		git switch -qc topic; c theirs; git switch -q main
		git worktree add -q ../hot; git worktree add -q ../tidy; echo x > ../hot/a; touch ../hot/new ../{hot,tidy}/x.log
		echo 1 >> a; git add a; echo 2 >> a; echo 1 >> b; git add b; echo 1 >> src/main.js; rm gone
		mkdir notes; touch theirs 'naïve "name"' notes/{1,2} src/new src/x.log y.log; git init -q notes/repo`)
	changes := func(count string) string { return "discards uncommitted changes in " + count }
	expectLosses(t, h, map[string]string{
		`git reset --hard`: changes("3 files"), `git checkout -f`: changes("3 files"),
		`git switch --force topic`: changes("3 files") + " and overwrites 1 untracked file",
		`git checkout .`:           changes("2 files"), `git checkout -- '*.js'`: changes("1 file"),
		`git checkout HEAD b`: changes("1 file"), `git checkout a b`: changes("1 file"),
		`cd src && git restore .`: changes("1 file"), `git restore -SW a b`: changes("2 files"),
		`git restore -s topic theirs`: "overwrites 1 untracked file",
		`git rm -f a b`:               changes("2 files"), `git merge --abort`: changes("2 files"),
		`git reset`: "discards the staged version of 1 file",

		`git clean -f`: "deletes 3 untracked files", `git clean -fd`: "deletes 5 untracked files",
		`git clean -ffd notes`: "deletes 2 untracked files and deletes 1 nested repository",
		`git clean -fX`:        "deletes 2 ignored files", `git clean -fd -e notes -e 't*'`: "deletes 2 untracked files",
		`git -C src clean -fx`:                   "deletes 1 untracked file and deletes 1 ignored file",
		`git reset --hard && git clean -fd`:      changes("3 files") + " and deletes 5 untracked files",
		`git worktree remove -f hot`:             changes("1 file") + ", deletes 1 untracked file and deletes 1 ignored file",
		`git worktree remove ../tidy`:            "deletes 1 ignored file",
		`rm -r src`:                              changes("1 file") + " and deletes 1 untracked file",
		`rm -rf ../hot theirs notes/1 README.md`: changes("1 file") + " and deletes 3 untracked files",

		`git checkout topic`: "", `git restore b gone README.md`: "", `git restore --staged b`: "", `git rm a`: "",
		`git clean -d`: "", `git stash`: "", `git worktree remove hot`: "", `git rebase --abort`: "", `rm README.md src`: "",

		`cd src; git clean -f`:                      "deletes 1 untracked file",
		`[ "$X" ] && cd src; git clean -f`:          "may lose work, depending on the folder that it runs in",
		`git fetch && git reset --hard origin/main`: changes("3 files") + " and may drop commits that are on no other branch",

		`git restore "$F"`: "may discard uncommitted changes", `git clean -fd "$D"`: "may delete untracked files",
		`git stash pop && git restore README.md`:      "may discard uncommitted changes",
		`date > README.md; git checkout -- README.md`: "may discard uncommitted changes",
		`git -C notes/repo reset --hard`:              "may discard uncommitted changes",
		`rm -r notes/"$X"`:                            "may delete untracked or changed files",
	})
}

func TestLossesOfAnUnfinishedRebaseAndOfTheReflog(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `c forgotten; git reset -q --hard HEAD~; git commit-tree -m Loose 'HEAD^{tree}'
		for n in 1 2; do echo $n >> README.md; git stash -q; done`)
	expectLosses(t, h, map[string]string{
		`git stash drop`: "drops 1 stash", `git stash drop 'stash@{1}'`: "drops 1 stash", `git stash clear`: "drops 2 stashes",
		`git stash drop 2`: "", `git stash pop`: "", `git gc`: "", `git stash && git stash drop`: "may drop stashes",
		`git reflog expire --expire=now --all`: "drops 1 commit that is only in the reflog and drops 2 stashes",
		`git reflog expire main`:               "may drop stashes, or commits that are only in the reflog",
		`git gc --prune=now`:                   "deletes 1 commit that nothing refers to",
	})
	if v := judge(t, confined.gate(t, h), `git gc --prune=now`); v.Loss != "" && runtime.GOOS == "linux" {
		t.Errorf("a confined line cannot delete objects, yet %s", v.Reason)
	}
	prepare(t, h, `git switch -qc topic; echo ours > f; git add f; git commit -qm Ours
		git switch -q main; c f; git rebase topic || echo resolved > f`)
	expectLosses(t, h, map[string]string{
		`git rebase --abort`: "discards uncommitted changes in 1 file", `git rebase --continue`: "",
	})
}

func TestLossesOfPushedCommits(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `git init -q --bare ../up; git remote add origin ../up; git branch base
		git switch -qc old; c o1; git switch -q main; c m1 m2; git push -qu origin main old base
		git switch -qc topic; c t1 t2 t3; git push -qu origin topic; git reset -q --hard HEAD~2; c new; git branch -D old`)
	const dropped, may = "drops 2 commits from origin/topic", "may drop commits from the remote"
	expectLosses(t, h, map[string]string{
		`git push -f`: dropped, `git push --force-with-lease origin HEAD`: dropped, `git push origin +topic main`: dropped,
		`git push -f origin base:main`: "drops 2 commits from origin/main",
		`git push origin :old`:         "drops 1 commit from origin/old", `git push -d origin old`: "drops 1 commit from origin/old",
		`git push --mirror`:  "drops 3 commits from origin/topic and origin/old",
		`git rebase -i base`: "rewrites 3 commits that are already pushed", `git rebase origin/old main`: "rewrites 2 commits that are already pushed",
		`git reset --hard @{u}`: "drops 1 commit that is on no other branch",

		`git push`: "", `git push -fn`: "", `git push -f origin main HEAD:fresh`: "", `git push origin :base`: "",
		`git rebase main`: "", `git commit --amend`: "", `git branch -D main`: "",

		`git push -f ../up main`: may, `git push -f origin "$B"`: may, `git push origin :unfetched`: may,
		`git commit --amend && git push -f`: may,
	})
	prepare(t, h, `git switch -q main`)
	expectLosses(t, h, map[string]string{`git add . && git commit --amend`: "rewrites 1 commit that is already pushed"})
}

// brokenGit fails to count, and counts how often it is asked to.
type brokenGit struct {
	gate.Git
	asked *int
}

func (g brokenGit) Loss(context.Context, string, git.Discard) (git.Loss, error) {
	*g.asked++
	return git.Loss{}, errors.New("broken")
}

func TestOnlyAQuestionPaysForItsLoss(t *testing.T) {
	t.Parallel()
	g, asked := confined.with("allow", `"Bash(git reset:*)"`).gate(t, testenv.NewHome(t)), 0
	g.Git = brokenGit{g.Git, &asked}
	if v := judge(t, g, `git reset --hard`); v.Decision != allow || asked > 0 {
		t.Errorf("%s, and git was asked %d times", v.Decision, asked)
	}
	const may = "may discard uncommitted changes"
	v := judge(t, g, `git restore README.md`)
	if v.Reason != "git restore writes to the repository; this "+may || action.WithoutLoss(v.Reason+"; more") != "git restore writes to the repository; more" {
		t.Errorf("when git fails: %s", v.Reason)
	}
	facts := g.Facts(t.Context(), action.Action{Tool: action.Bash, Input: `git checkout -f`, Dir: g.Settings.Places.Root})
	if facts.Loss != may {
		t.Errorf("the reviewer is told %q", facts.Loss)
	}
}
