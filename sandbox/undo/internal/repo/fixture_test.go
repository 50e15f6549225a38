package repo

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/undo/internal/snap"
)

// A bench is a scratch home with a workspace, in which lines run in plain bash.
type bench struct {
	t       testing.TB
	places  paths.Places
	program string
	git     Git
	objects *snap.Objects
}

// start is the repository of most tests: main has two commits, and origin has both.
const start = `echo a > a; echo b > b; mkdir d; echo c > d/c; git add .; git commit -qm First
echo more >> a; git commit -qam Second
cp -r .git ../up.git; git -C ../up.git config core.bare true
git remote add origin ../up.git; git update-ref refs/remotes/origin/main main
`

// collect is the most that git can be made to forget.
const collect = "git reflog expire --expire=now --all; git gc -q --prune=now\n"

func newBench(t testing.TB, program, script string) *bench {
	t.Helper()
	home := paths.Resolve(t.TempDir())
	b := &bench{t: t, program: program, places: paths.Places{Home: home, Root: home + "/work", State: home + "/state"}}
	b.objects = &snap.Objects{Dir: home + "/state/objects"}
	runner := git.Runner{Program: program, Home: home, State: b.places.State}
	b.git = Git{Runner: runner, Store: b.objects, Cache: home + "/state/repos"}
	const settings = "[user]\nname = Example\nemail = dev@example.com\n[init]\ndefaultBranch = main\n" +
		"[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\neditor = true\nfsync = none\n"
	b.must(os.WriteFile(home+"/.gitconfig", []byte(settings), 0o600))
	b.must(os.Mkdir(b.places.Root, 0o755))
	b.sh(script)
	return b
}

func pathGit(t testing.TB) string {
	program, err := exec.LookPath("git")
	if err != nil {
		testenv.Lacks(t, "git")
	}
	return program
}

// newestInit returns the line that makes a repository in the newest formats that a git has.
func newestInit(program string) string {
	if strings.Contains(program, "2.56") {
		return "git init -q --template= --ref-format=reftable --object-format=sha256\n"
	}
	return "git init -q --template=\n"
}

// usual returns a bench with the git on PATH and the usual repository, in which a further script has run.
func usual(t *testing.T, script string) *bench {
	t.Helper()
	t.Parallel()
	return newBench(t, pathGit(t), "git init -q --template=\n"+start+script)
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) try(script string) (string, error) {
	cmd := exec.CommandContext(b.t.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.Env = b.places.Root, []string{"HOME=" + b.places.Home, testenv.PathWith(b.program), "LANG=C.UTF-8"}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (b *bench) sh(script string) string {
	b.t.Helper()
	out, err := b.try(script)
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// stored returns a value as a later process would read it.
func stored[T any](b *bench, value T) (read T) {
	b.t.Helper()
	data, err := json.Marshal(value)
	b.must(err)
	b.must(json.Unmarshal(data, &read))
	return read
}

func (b *bench) capture(more ...string) State {
	b.t.Helper()
	folders := []string{b.places.Root}
	for _, name := range more {
		folders = append(folders, filepath.Join(b.places.Root, name))
	}
	state, err := b.git.Capture(b.t.Context(), folders)
	b.must(err)
	return stored(b, state)
}

func (b *bench) changes(state State) []Step {
	b.t.Helper()
	steps, err := b.git.Changes(b.t.Context(), state)
	b.must(err)
	return stored(b, steps)
}

// line runs a script between Capture and Changes. The folder lib counts as one in which it runs git.
func (b *bench) line(script string) []Step {
	b.t.Helper()
	state := b.capture("lib")
	b.sh(script)
	return b.changes(state)
}

// keepOnly empties the cache, and prunes the store to what some changes need.
func (b *bench) keepOnly(changes ...[]Step) {
	kept := map[snap.Sum]bool{}
	for _, steps := range changes {
		for sum := range Contents(steps) {
			kept[sum] = true
		}
	}
	b.must(filepath.WalkDir(b.objects.Dir, func(path string, entry os.DirEntry, err error) error {
		var sum snap.Sum
		if err != nil || entry.IsDir() || sum.UnmarshalText([]byte(filepath.Base(filepath.Dir(path))+entry.Name())) != nil || kept[sum] {
			return err
		}
		return os.Remove(path)
	}))
	b.must(os.RemoveAll(b.git.Cache))
}

func (b *bench) plan(steps []Step) *Plan {
	b.t.Helper()
	plan, err := b.git.PlanUndo(b.t.Context(), steps, false)
	b.must(err)
	return plan
}

// undo takes steps back, and returns the undo's own.
func (b *bench) undo(steps []Step) []Step {
	b.t.Helper()
	plan := b.plan(steps)
	if len(plan.Conflicts) > 0 {
		b.t.Fatalf("conflicts: %q", plan.Conflicts)
	}
	b.must(plan.Apply(b.t.Context()))
	return stored(b, plan.Steps)
}

// report prints all that undo restores, as git itself sees it, for each git directory in the workspace.
const report = `set +e; shopt -s nullglob
for d in .git .git/worktrees/* .git/modules/* lib/.git; do
	[ -e $d/HEAD ] || continue
	echo "== $d"; g="git --git-dir=$d --work-tree=. -c sparse.expectFilesOutsideOfPatterns=true"
	$g symbolic-ref -q HEAD || $g rev-parse HEAD
	$g for-each-ref --format='%(refname) %(objectname) %(symref)'
	$g reflog show --date=raw --format='%H %gn %ge %gd %gs' refs/stash -- 2>/dev/null
	$g ls-files --stage --debug | while read -r line; do
		case $line in
		*flags:*) echo $((0x${line##* } & 0x60008000)) ;;
		[0-9]*) echo "$line" ;;
		esac
	done
	$g cat-file --batch-check <<<$'CHERRY_PICK_HEAD\nREVERT_HEAD\nMERGE_HEAD'
	$g config --local --list | sort
	for f in $d/{rebase-merge,rebase-apply,sequencer}{,/*} $d/{hooks,info}/* $d/{MERGE_M,BISECT_}*; do
		[ -e $f -a $f != $d/info/refs ] && { echo $f; [ -x $f ] && echo x; [ -f $f ] && { read -rd '' text <$f; echo "$text"; }; }
	done
done; true`

func (b *bench) report() string { return b.sh(report) }

func (b *bench) expectReport(want, when string) {
	b.t.Helper()
	if got := b.report(); got != want {
		b.t.Fatalf("%s, the repository is\n%s\nand should be\n%s", when, got, want)
	}
	b.sh(`for d in .git .git/modules/* lib/.git; do [ ! -e $d/HEAD ] || git --git-dir=$d --work-tree=. fsck --no-dangling; done
		! find . -name '*.lock' | grep .`)
}

func (b *bench) describe(steps []Step) string {
	return objectName().ReplaceAllString(strings.Join(Describe(steps, b.places), "; "), "#")
}
