package main_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

var (
	rewindSeed  = flag.Uint64("rewind.seed", 1, "the first seed of the random file and git operations")
	rewindSeeds = flag.Uint64("rewind.seeds", 2, "how many seeds to try")
)

// operations are lines in which each of FILE, BRANCH and TEXT stands for a random choice. They may fail.
var operations = []string{
	"echo TEXT >> FILE", "echo TEXT > FILE", "echo TEXT >> FILE", "rm -f FILE", "mv FILE FILE", "chmod +x FILE",
	"rm -rf dir", "mkdir -p dir/sub && echo TEXT > dir/sub/c", "ln -sf FILE link",
	"mkdir -p data && echo TEXT > data/ignored", "rm -rf data",
	"git add -A", "git add FILE", "git add -N FILE", "git rm -q --cached FILE", "git mv FILE FILE", "git restore --staged .",
	"git add -A && git commit -qm TEXT", "echo TEXT >> FILE && git add -A && git commit -qm TEXT", "git commit -qam TEXT",
	"echo TEXT > a && git add a && git commit -qm TEXT", "git commit -q --amend -m TEXT", "git revert --no-edit HEAD",
	"git switch -qc BRANCH", "git switch -q BRANCH", "git switch -qf BRANCH", "git switch -q --detach HEAD~1",
	"git switch -qC BRANCH --track origin/main", "git branch BRANCH", "git branch -D BRANCH", "git branch -m BRANCH",
	"git tag -f light", "git tag -fam TEXT annotated", "git tag -d light annotated",
	"git stash -q", "git stash -qu", "git stash pop -q", "git stash drop -q", "git stash clear",
	"git reset -q --hard HEAD~1", "git reset -q --soft HEAD~1", "git reset -q --hard", "git checkout -q -- .", "git clean -qfd",
	"git merge -q --no-edit BRANCH", "git merge --abort", "git cherry-pick BRANCH", "git cherry-pick --abort",
	"git rebase -q BRANCH", "git rebase --abort", "git add -A && git -c core.editor=true rebase --continue",
	"git pack-refs --all", "git gc -q",
}

func randomOperation(random *rand.Rand) string {
	choices := map[string][]string{
		"FILE":   {"a", "a", "b", "'with space'", "dir/sub/c", "README.md"},
		"BRANCH": {"main", "topic", "fix/one"},
		"TEXT":   {fmt.Sprint("text", random.IntN(1000))},
	}
	line := operations[random.IntN(len(operations))]
	return regexp.MustCompile("FILE|BRANCH|TEXT").ReplaceAllStringFunc(line, func(kind string) string {
		return choices[kind][random.IntN(len(choices[kind]))]
	})
}

// stateScript prints all of a workspace that undo is to restore, and fails if the repository is damaged.
const stateScript = `
	git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git stash list --format='%H %gs'
	git ls-files --stage; git --no-optional-locks status --porcelain=v2 --ignored -uall; git config --local --list | sort
	for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do git rev-parse -q --verify $name || true; done
	cat .git/rebase-merge/done .git/rebase-merge/git-rebase-todo 2>/dev/null || true
	find . -name .git -prune -o -name .loopcode -prune -o -name .claude -prune -o -print | sort | while read -r path; do
		if [ -L "$path" ]; then echo "$path -> $(readlink "$path")"
		elif [ -f "$path" ]; then echo "$path $(cksum <"$path") $([ -x "$path" ] && echo executable)"
		else echo "$path/"; fi
	done
	git fsck --no-dangling --no-progress 2>&1`

// A gitHome is a home in which the same operations always make the same commits.
type gitHome struct {
	testenv.Home
	t   *testing.T
	git string
}

func newGitHome(t *testing.T, git string) gitHome {
	h := gitHome{testenv.NewHome(t), t, git}
	h.must(`rm -rf .git .env secrets; git init -q; git symbolic-ref HEAD refs/heads/main; echo data > .gitignore
		git add -A; git commit -qm Start; echo a > a; git add a; git commit -qm Second
		git remote add origin ../app.git; git update-ref refs/remotes/origin/main HEAD`)
	return h
}

// call runs a program with a fixed time for commits, and returns its output and whether it succeeded.
func (h gitHome) call(program string, args ...string) (string, bool) {
	cmd := command(h.t, h.Home, program, args...)
	cmd.Env = append(cmd.Env, testenv.PathWith(h.git), "LOOPSH_SESSION=agent",
		"GIT_AUTHOR_DATE=1700000000 +0000", "GIT_COMMITTER_DATE=1700000000 +0000")
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (h gitHome) must(script string) string {
	h.t.Helper()
	out, ok := h.call("bash", "-ec", script)
	if !ok {
		h.t.Fatalf("%s:\n%s", script, out)
	}
	return out
}

// state leaves out the folders that the sandbox makes to mount over.
func (h gitHome) state() string {
	h.t.Helper()
	return regexp.MustCompile(`(?m)^! \.(loopcode|claude)/.*\n`).ReplaceAllString(h.must(stateScript), "")
}

// approved sends a line, and says yes if it asks.
func (h gitHome) approved(line string) (string, bool) {
	out, ok := h.call(binary, "-c", line)
	if request := regexp.MustCompile(`loopsh approve (\w+)`).FindStringSubmatch(out); !ok && request != nil {
		h.call(binary, "approve", request[1])
		return h.call(binary, "-c", line)
	}
	return out, ok
}

// TestRandomWorkMatchesBashAndRewinds runs the same random lines confined and in plain bash. It then goes
// to earlier points in any order, with all that the repository no longer refers to removed in between.
func TestRandomWorkMatchesBashAndRewinds(t *testing.T) {
	t.Parallel()
	needsSandbox(t, testenv.NewHome(t))
	testenv.EachGit(t, func(t *testing.T, git string) {
		for seed := *rewindSeed; seed < *rewindSeed+*rewindSeeds; seed++ {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				stream := crc32.ChecksumIEEE([]byte(t.Name())) // so each version of git gets other lines
				matchesBashAndRewinds(t, git, rand.New(rand.NewPCG(seed, uint64(stream))))
			})
		}
	})
}

func matchesBashAndRewinds(t *testing.T, git string, random *rand.Rand) {
	type point struct{ id, state string }
	const lines, rewinds = 20, 5
	confined, plain := newGitHome(t, git), newGitHome(t, git)
	var points []point
	state := confined.state()
	for range lines {
		line := randomOperation(random)
		_, wanted := plain.call("bash", "-c", line)
		out, succeeded := confined.approved(line)
		rows := logged(t, confined.Home)
		row := rows[len(rows)-1]
		t.Logf("%s  %s", row.ID, line)
		if succeeded != wanted || !row.Sandboxed {
			t.Fatalf("it succeeded: %v, and in bash: %v; confined: %v\n%s", succeeded, wanted, row.Sandboxed, out)
		}
		points = append(points, point{row.ID, state})
		state = confined.state()
		sameState(t, "confined and in bash", state, plain.state())
	}
	for range rewinds {
		confined.must(`for ref in HEAD $(git for-each-ref --format='%(refname)' refs/heads); do git reflog expire --expire=now $ref || true; done
			git gc -q --prune=now`)
		to := points[random.IntN(len(points))]
		out, succeeded := confined.call(binary, "undo", "--since", to.id)
		if !succeeded && (state != to.state || !strings.Contains(out, "no change")) {
			t.Fatalf("undo --since %s: %s", to.id, out)
		}
		state = confined.state()
		sameState(t, "after undo --since "+to.id, state, to.state)
	}
}

func sameState(t *testing.T, when, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	only := func(in, other []string) []string {
		return slices.DeleteFunc(slices.Clone(in), func(line string) bool { return slices.Contains(other, line) })
	}
	t.Fatalf("%s, these should not be there: %q\nand these are missing: %q", when, only(gotLines, wantLines), only(wantLines, gotLines))
}
