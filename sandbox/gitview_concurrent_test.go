package sandbox

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// paused starts a line, and returns once its commands have run. The line ends when finish is called.
func (f *fixture) paused(line string) (s *shell, finish func() outcome) {
	s = f.shell(commitFunction + line + "\necho ready; read -r || true")
	stdin := must(s.StdinPipe())
	s.started()
	return s, func() outcome {
		stdin.Close()
		return s.wait()
	}
}

// expectSound checks that a script prints want, that git finds nothing wrong, and that no lock is left.
func (f *fixture) expectSound(script, want string) {
	f.t.Helper()
	if got := f.outside(script + "\ngit fsck --no-dangling --no-progress; find .git -name '*.lock'"); got != want {
		f.t.Errorf("%s prints\n%s\nnot\n%s", script, got, want)
	}
}

func (o outcome) notes() string { return strings.Join(o.Result.Notes, "\n") }

func testPersonsGitAtTheSameTime(t *testing.T, git, prepare string) {
	f := newRepoFixture(t, git)
	f.outside(commitFunction + prepare + `git branch other; git branch old; git worktree add -q ../other other
		echo 0 > README.md; git stash -qm Zero; echo 1 > README.md; git stash -qm One`)
	_, finish := f.paused(`c a; git branch -qD old; git stash drop -q stash@{1}; echo 2 > README.md; git stash -qm Line
		git config user.name Line; echo b > b; git add -N b; echo line >> .git/info/exclude`)
	f.outside(commitFunction + `echo p > p; git add p; (cd ../other; c o; echo 3 > README.md; git stash -qm Person)
		git pack-refs --all; git config pull.ff only; git tag person; echo person >> .git/info/exclude; git status`)
	if o := finish(); o.failed() || o.notes() != "" {
		t.Errorf("got %+v", o)
	}
	f.expectSound(`git for-each-ref --format='%(refname:short) %(subject)' refs/heads refs/tags; git stash list --format=%gs
		git log -1 --format=%s stash; git reflog -1 --format=%gs main; git status -s
		git config user.name; git config pull.ff; tail -n2 .git/info/exclude`,
		"main a\nother o\nperson Start\nOn main: Line\nOn other: Person\nOn main: One\nOn main: Line\ncommit: a\n"+
			" A b\nA  p\nLine\nonly\nperson\nline\n")

	// Both commit to one branch.
	f.outside(`git reset -q --hard`)
	_, finish = f.paused(`c mine; git branch unapplied`)
	f.outside(commitFunction + `c theirs`)
	o := finish()
	saved := strings.TrimSpace(f.outside(`git gc -q --prune=now; git for-each-ref --format='%(refname)' 'refs/loopsh/*/heads/main'`))
	if o.Result.Code != 1 || saved == "" || !strings.Contains(o.notes(), saved) || !strings.Contains(o.notes(), "main was also changed") {
		t.Fatalf("%q: got %+v", saved, o)
	}
	f.expectSound(`git log -1 --format=%s; git show `+saved+`:mine; git branch --list unapplied; git status -s`, "theirs\nmine\n?? mine\n")

	// One switches to a branch that the other changes.
	for _, both := range [][2]string{
		{`git branch -qD side`, `git switch -q side`},
		{`git branch -f side main`, `git worktree add -q ../side side`},
		{`git switch -q side`, `git branch -f side main`},
	} {
		f.outside(`git switch -qf main; rm -rf ../side; git worktree prune; git branch -f side main~`)
		_, finish = f.paused(both[0])
		want := f.outside(both[1] + `; git rev-parse side; git branch --show-current`)
		if o := finish(); o.Result.Code != 1 || !strings.Contains(o.notes(), "switched to side") {
			t.Errorf("%q: got %+v", both, o)
		}
		f.expectSound(`git rev-parse side; git branch --show-current`, want)
	}
}

func TestPersonsGitAtTheSameTime(t *testing.T) {
	t.Parallel()
	testPersonsGitAtTheSameTime(t, need(t, "git"), "")
}

func TestPersonsGitAtTheSameTimeInOtherVersionsOfGit(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		if git != need(t, "git") {
			testPersonsGitAtTheSameTime(t, git, newestFormats)
		}
	})
}

func TestTwoRepoLinesAtOnce(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	reader := f.with(Policy{})
	reader.expect(`git status -s`, "")
	_, finish := f.paused(`echo a > a; git add a; git tag a`)
	f.run(`echo b > b; git add b; git tag b`)
	reader.expect(`git status -s; git tag`, "A  b\n?? a\nb\n")
	if o := finish(); o.failed() {
		t.Errorf("got %+v", o)
	}
	reader.expect(`git status -s; git tag`, "A  a\nA  b\na\nb\n")

	_, finish = f.paused(`echo first > a; git add a`)
	f.run(`echo second > a; git add a`)
	if o := finish(); !o.failed() || !strings.Contains(o.notes(), "what is staged for a") {
		t.Errorf("got %+v", o)
	}
	f.expectSound(`git show :a; GIT_INDEX_FILE=$(echo `+f.State+`/git-views/*/*.kept/index) git show :a`, "second\nfirst\n")
}

func TestLocksOfThePersonsGit(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	lock := f.Path(".git/index.lock")
	_, finish := f.paused(`c a`)
	f.Write(".git/index.lock", "")
	if o := finish(); !o.failed() || !strings.Contains(o.notes(), "not applied yet") {
		t.Errorf("got %+v", o)
	}
	check(os.Remove(lock))
	eventually(t, "the commit is applied", func() bool { return len(must(filepath.Glob(f.State+"/git-views/*/*"))) == 0 })
	f.expectSound(`git log -1 --format=%s; git status -s`, "a\n")

	// A stale lock stops the line's git as it would any other, and the line can remove it.
	f.outside(`touch -t 200001010000 .git/index.lock`)
	f.run(commitFunction + `touch b; if git add b; then exit 1; fi; rm .git/index.lock; c b`)
	f.expectSound(`git log -1 --format=%s`, "b\n")
}

func TestWhatAJobCommitsIsApplied(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.run(commitFunction + `c a; { until test -e go; do sleep 0.02; done; c b; sleep 600; } &>/dev/null &`)
	f.expectSound(`git log -1 --format=%s; touch go`, "a\n")
	eventually(t, "the job's commit is applied", func() bool { return f.outside(`git log -1 --format=%s`) == "b\n" })
}

func TestAKillLosesNothing(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(`echo TOKEN=secret > .env; git add .env; git commit -qm Secret`)
	hidden(".env")(f)
	const work = `c f%[1]d; for i in {1..20}; do echo create refs/tags/t%[1]d/$i HEAD; done | git update-ref --stdin
		git config user.name n%[1]d; echo s > README.md; git stash -qm s%[1]d`
	_, finish := f.paused(fmt.Sprintf(work, 0))
	start := time.Now()
	finish()
	applying := time.Since(start)

	random := rand.New(rand.NewPCG(1, 2))
	for round := 1; round <= 8; round++ {
		s, finish := f.paused(fmt.Sprintf(work, round))
		holder := f.holder()
		daemon := parent(parent(holder))
		victims := [][]int{{s.Process.Pid, daemon}, {daemon}, {s.Process.Pid}, {holder}}[round%4]
		killed := make(chan struct{})
		time.AfterFunc(time.Duration(random.Int64N(int64(applying))), func() {
			for _, pid := range victims {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
			}
			close(killed)
		})
		finish()
		<-killed
		if got := f.outside(`git fsck --no-dangling --no-progress; git ls-files -v .env`); got != "H .env\n" {
			t.Fatalf("round %d, before recovery: %s", round, got)
		}
		eventually(t, "the view is applied", func() bool {
			if round == 4 {
				f.with(Policy{}).try(`true`)
			} else {
				must(Recover(f.Places))
			}
			return len(must(filepath.Glob(f.State+"/git-views/*/*"))) == 0
		})
		f.expectSound(`git log -1 --format=%s; git tag | wc -l; git config user.name; git stash list | wc -l; git status -s`,
			fmt.Sprintf("f%d\n%d\nn%[1]d\n%[3]d\n", round, 20*(round+1), round+1))
	}
	f.try(`true`) // a session that has a daemon clears up after itself
}

func TestAGarbageCollectionThatDetachesDoesNotMatter(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	o := f.try(`git config gc.auto 1; for i in {1..600}; do echo $i > f$i; done; git add -A; git commit -qm Many`)
	if o.failed() {
		t.Errorf("got %+v", o)
	}
	f.expectSound(`git log -1 --format=%s; git status -s`, "Many\n")
}

func TestNoCommitOfABusyPersonIsLost(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(`git worktree add -q ../other`)
	// Like any git, theirs fails when it meets a lock. They try again.
	person := exec.Command("bash", "-c", `until test -e ../stop; do ((++n)); echo $n > p$n
		until git add p$n; do :; done; git status; git pack-refs --all; until git -C ../other commit --allow-empty -m $n; do :; done
		done &>/dev/null; echo $n`)
	var rounds strings.Builder
	person.Dir, person.Env, person.Stdout = f.Root, f.Command.Env, &rounds
	check(person.Start())
	defer stop(person)
	const lines = 5
	for i := range lines {
		f.run(fmt.Sprintf(`touch a%d; git add a%[1]d; git branch b%[1]d; git branch gone%[1]d; git branch -qD gone%d || true`, i, i-1))
	}
	f.Write("../stop", "")
	check(person.Wait())
	f.expectSound(`git ls-files 'p[0-9]*' | wc -l; git rev-list --count main..other; git ls-files 'a*' | wc -l; git branch --list 'b*' 'gone*' | wc -l`,
		fmt.Sprintf("%s%[1]s%d\n%d\n", &rounds, lines, lines+1))
}
