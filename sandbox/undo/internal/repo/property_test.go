package repo

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// randomLines may fail, and are run all the same. F is a file, B a branch and N a number that is new each time.
var randomLines = []string{
	"echo N >> F; git add F", "echo N > F; git add F; git commit -qm N", "echo N > F; git add F; git commit -qm N",
	"git commit -qa --amend -m N", "git rm -q --cached F", "echo N > newN; git add -N newN", "chmod +x F; git add F",
	"git update-index --assume-unchanged F", "git update-index --skip-worktree F", "git update-index --split-index",
	"git reset -q --hard HEAD~1", "git reset -q --soft B", "git reset -q", "git checkout -qf B", "git checkout -qfB B",
	"git checkout -q --detach HEAD~1", "git checkout -q --orphan B", "git branch -D B", "git branch -m B", "git branch -f B HEAD~1",
	"git tag -fa -m N vB", "git tag -d vB", "git symbolic-ref refs/alias refs/remotes/origin/main",
	"echo N >> F; git stash -qm N", "echo N >> F; git stash -qm N", "git stash pop -q", "git stash drop -q 'stash@{1}'",
	"git merge -q --no-edit B", "git merge --abort", "git rebase -q B", "git rebase --abort", "git add -u; git rebase --continue",
	"git cherry-pick B", "git cherry-pick --abort", "git revert --no-edit HEAD",
	"git branch -u origin/main", "git config --add test.key N", "git config --unset-all test.key", "git notes add -fm N",
	"git worktree add -q --detach ../treeN", "for w in ../tree*; do git worktree remove -f $w; done",
	"git pack-refs --all", "git gc -q --prune=now", "git init -q --template= lib; git -C lib commit -q --allow-empty -m N", "rm -rf lib",
}

func randomLine(random *rand.Rand, n int) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	names := strings.NewReplacer(
		" F", " "+pick("a", "a", "b", "d/c"), " B", " "+pick("main", "topic", "x", "x/y"), "vB", pick("v1", "v2"),
		" -N", " -N", "N", strconv.Itoa(n),
	)
	return names.Replace(pick(randomLines...))
}

// TestRewindToAnyPoint runs random lines. Then it goes back in jumps, each time after git gc, and at last redoes them all.
// LOOPSH_TEST_SEEDS sets how many seeds it tries.
func TestRewindToAnyPoint(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("LOOPSH_TEST_SEEDS"))
	testenv.EachGit(t, func(t *testing.T, program string) {
		for seed := range max(seeds, 1) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				b := newBench(t, program, newestInit(program)+start+topic)
				rewind(b, rand.New(rand.NewPCG(uint64(seed), uint64(len(t.Name())))))
			})
		}
	})
}

func rewind(b *bench, random *rand.Rand) {
	const lines = 20
	reports := []string{b.report()}
	var changes [][]Step
	for n := range lines {
		line := randomLine(random, n)
		changes = append(changes, b.line("set +e; "+line+"; true"))
		reports = append(reports, b.report())
		b.t.Logf("%d: %s: %s", n, line, b.describe(changes[n]))
	}
	var undos [][]Step
	for at := lines; at > 0; {
		to := max(at-1-random.IntN(10), 0)
		b.keepOnly(append(undos, changes[:at]...)...)
		b.sh("git -c gc.refs/stash.reflogExpire=never -c gc.refs/stash.reflogExpireUnreachable=never -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now")
		undos = append(undos, b.undo(b.sum(changes[to:at])))
		b.expectReport(reports[to], fmt.Sprintf("after going back from %d to %d", at, to))
		at = to
	}
	b.keepOnly(undos...)
	b.sh(collect)
	b.undo(b.sum(undos))
	b.expectReport(reports[lines], "after undoing all undos")
}

func (b *bench) sum(changes [][]Step) (sum []Step) {
	for _, steps := range changes {
		var gaps []string
		if sum, gaps = Sum(sum, steps); len(gaps) > 0 {
			b.t.Fatalf("gaps: %q", gaps)
		}
	}
	return sum
}
