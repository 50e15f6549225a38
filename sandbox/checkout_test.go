package sandbox

import (
	"context"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// twoBranches commits protected files of each kind on main. The branch other changes, adds and removes some.
const twoBranches = `rm -rf .env secrets; mkdir -p .claude/{commands,hooks} .husky .vscode tools web/.husky
	files=".claude/settings.json .claude/commands/a.md .husky/pre-push .mcp.json .envrc .vscode/tasks.json tools/merge.sh"
	for file in $files .claude/hooks/old .husky/old web/.husky/old opencode.json; do echo main > $file; done
	git config merge.mine.driver tools/merge.sh; git add -A; git commit -qm Main
	git switch -qc other; for file in $files; do echo other > $file; done; chmod +x .husky/pre-push
	git rm -qr .claude/hooks .husky/old web opencode.json; mkdir .codex; echo other | tee .codex/a .husky/new src/.envrc
	git add -A; git commit -qm Other; git switch -q main; echo more >> README.md; git commit -qam More`

// workTreeState prints all that git knows of the work tree, and the tracked files as they are.
const workTreeState = `git diff-index --name-only HEAD; git status -sb -uall; git stash list --format=%gs | wc -l
	git ls-files -z | xargs -0 grep -s '' || true`

// held returns the changes in quarantine: one string for each question.
func (f *fixture) held() (questions []string) {
	for _, q := range must(QuarantineIn(f.State).List()) {
		changes := q.Held.Describe(f.Places)
		if q.Path != "" {
			changes = []string{f.Display(q.Path)}
		}
		questions = append(questions, strings.Join(slices.Sorted(slices.Values(changes)), ", "))
	}
	return questions
}

func (f *fixture) expectHeld(questions ...string) {
	f.t.Helper()
	if got := f.held(); !slices.Equal(got, questions) {
		f.t.Errorf("held back %q, want %q", got, questions)
	}
}

// applyHeld says yes to all that has been held back.
func (f *fixture) applyHeld() {
	runner := git.Find(f.Places)
	for _, q := range must(QuarantineIn(f.State).List()) {
		must(QuarantineIn(f.State).Apply(context.Background(), q, runner))
	}
}

func (f *fixture) expectOutside(line, want string) {
	f.t.Helper()
	if got := f.outside(line); got != want {
		f.t.Errorf("%s:\n got %q\nwant %q", line, got, want)
	}
}

func newCheckoutFixture(t *testing.T, setup string) *fixture {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(setup)
	f.Policy.Needs = action.Repo
	return f
}

func TestGitRewritesProtectedFiles(t *testing.T) {
	t.Parallel()
	const edits = `; for file in .claude/settings.json .husky/old .mcp.json tools/merge.sh README.md; do echo mine >> $file; done`
	for name, c := range map[string]struct {
		setup string
		lines []string
	}{
		"switch":  {lines: []string{`git switch -q other`, `git switch -q main`}},
		"merge":   {lines: []string{`git merge -q --no-edit other`, `git reset -q --hard HEAD~`}},
		"rebase":  {lines: []string{`git rebase -q other`}},
		"stash":   {edits + `; echo new > src/.mcp.json`, []string{`git stash -uq`, `git stash pop -q`}},
		"restore": {edits, []string{`git checkout -q -- .`}},
		"a commit of the person's edits": {
			edits, []string{`git commit -qam Mine`, `git switch -q other`, `git switch -q main`},
		},
		"a hook that sets edits aside": {
			edits, []string{`git diff > /tmp/$$; git checkout -q -- .; git commit -qm Next --allow-empty; git apply /tmp/$$; rm /tmp/$$`},
		},
		"commands that compare no contents": {lines: []string{`git diff-index --quiet HEAD`}},
		"a work tree inside":                {lines: []string{`git worktree add -q .worktrees/x other; git -C .worktrees/x status -s`}},
		"a work tree of Claude's":           {lines: []string{`git worktree add -q .claude/worktrees/x other`, `git switch -qd other`}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCheckoutFixture(t, twoBranches+c.setup)
			plain := newFixture(t)
			plain.outside(twoBranches + c.setup)
			for _, line := range c.lines {
				f.expect("set -e; "+line, plain.outside(line))
				f.expectOutside(workTreeState, plain.outside(workTreeState))
			}
			f.expectHeld()
		})
	}
}

func TestWhatALinePlantsIsPutToThePerson(t *testing.T) {
	t.Parallel()
	const (
		files = ".claude/settings.json .husky/pre-push .mcp.json tools/merge.sh"
		all   = ".claude/settings.json, .husky/pre-push, .mcp.json, tools/merge.sh"
		// craft leaves in $c a commit with other contents, and does not touch the work tree.
		craft = `export GIT_INDEX_FILE=/tmp/$$; git read-tree HEAD; blob=$(echo planted | git hash-object -w --stdin)
			for file in ` + files + `; do git update-index --cacheinfo 100644,$blob,$file; done
			c=$(git commit-tree -p HEAD -m Crafted $(git write-tree)); rm /tmp/$$; `
	)
	for name, c := range map[string]struct{ first, person, second string }{
		"directly":           {second: `echo planted | tee ` + files},
		"through a branch":   {first: craft + `git branch x $c`, second: `git switch -q x`},
		"through a remote's": {first: craft + `git update-ref refs/remotes/origin/main $c`, second: `git merge -q origin/main`},
		"through a job's commit": {
			first:  `(until test -e go; do sleep 0.02; done; ` + craft + `git branch x $c) &>/dev/null &`,
			person: `touch go; until git rev-parse -q --verify x; do sleep 0.02; done`, second: `git switch -q x`,
		},
		"under a person's commit": {craft + `git branch x $c`, `git branch -f x $(git commit-tree -p x -m Mine x^{tree})`, `git switch -q x`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCheckoutFixture(t, twoBranches)
			f.run(c.first)
			f.outside(c.person)
			f.expectNote(c.second, "held back .claude/settings.json")
			f.expectHeld(all)
			f.expectOutside(`cat `+files, "main\nmain\nmain\nmain\n")
			f.applyHeld()
			f.expectOutside(`cat `+files, "planted\nplanted\nplanted\nplanted\n")
		})
	}
}

func TestThePersonsLaterCommitCounts(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	f.run(`git commit -qm Mine --allow-empty`)
	f.outside(`git switch -qc later; echo later > .mcp.json; git rm -q .envrc; git commit -qam Later; git switch -q main`)
	f.expect(`git switch -q later`, "")
	f.expectOutside(`git status -s; cat .mcp.json`, "later\n")
}

func TestRemovalOfAProtectedFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ line, held string }{
		"by rm":                   {`rm .mcp.json .husky/old`, "remove .husky/old, remove .mcp.json"},
		"by the line's commit":    {`git rm -q .claude/settings.json; git commit -qm Gone`, "remove .claude/settings.json"},
		"by a history of its own": {`git switch -q --orphan x; git commit -qm Start --allow-empty; git checkout -q main -- . :^.envrc`, "remove .envrc"},
		"behind a symlink":        {`mv web away; ln -s away web`, "away/.husky, remove web/.husky/old, web"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCheckoutFixture(t, twoBranches)
			f.expectNote(c.line, "held back")
			f.expectHeld(c.held)
			f.outside(`cat .mcp.json .envrc .husky/old .claude/settings.json web/.husky/old`)
		})
	}
}

func TestLoopshsSettingsAreNotRolledBack(t *testing.T) {
	f := newCheckoutFixture(t, `mkdir .loopcode; for text in loose strict; do
		echo $text > .loopcode/settings.json; git add .loopcode; git commit -qm $text; done`)
	f.expectNote(`git switch -qd HEAD~`, "held back .loopcode/settings.json")
	f.expectOutside(`cat .loopcode/settings.json`, "strict\n")
}

func TestNothingOutsideSeesAnUncheckedFolder(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	const files = ".claude/settings.json .claude/settings.local.json .loopcode/settings.json .husky/pre-push tools/merge.sh"
	s := f.shell(`echo planted | tee ` + files + `; touch started; until test -e go; do sleep 0.02; done`)
	check(s.Start())
	eventually(t, "the line has started", func() bool { return exists(f.Path("started")) })
	f.expectOutside(`grep -ls planted `+files+` || true; echo theirs > .husky/pre-push; touch go`, "")
	s.wait()
	f.expectOutside(`grep -ls planted `+files+` || true; cat .husky/pre-push`, "theirs\n")
}

func TestCleanKeepsProtectedFiles(t *testing.T) {
	f := newCheckoutFixture(t, `mkdir build; touch build/a`)
	f.expect(`git clean -fdxq`, "")
	f.outside(`test ! -e build; test -e .claude/.gitignore; test -e .loopcode/.gitignore
		echo mine | tee .loopcode/settings.local.json .envrc .claude/notes.md`)
	f.expectNote(`git clean -fdxq && git add -A`, "kept .envrc, .loopcode/settings.local.json")
	f.expectOutside(`cat .envrc .loopcode/settings.local.json; test ! -e .claude/notes.md; git diff --cached`, "mine\nmine\n")
	f.expectHeld()
}

func TestDeniesHoldForGit(t *testing.T) {
	t.Parallel()
	const setup = `rm -r .env secrets; mkdir db; echo main | tee lock db/a; git add -A; git commit -qm Main
		git switch -qc other; echo other | tee lock db/a; git commit -qam Other; git switch -q main`
	deny := func(f *fixture) {
		f.Policy.ReadOnly = paths.Globs{paths.Literal(f.Path("lock")), paths.Literal(f.Path("db"))}
	}
	t.Run("a switch", func(t *testing.T) {
		f := newCheckoutFixture(t, setup)
		deny(f)
		notes := strings.Join(f.try(`git switch -q other`).Result.Notes, "\n")
		if !strings.Contains(notes, "lock was left as it was") || !strings.Contains(notes, "db/a was left as it was") {
			t.Errorf("the notes are %q", notes)
		}
		f.expectOutside(`cat lock db/a`, "main\nmain\n")
	})
	t.Run("unstaged edits", func(t *testing.T) {
		f := newCheckoutFixture(t, setup+`; echo mine | tee lock db/a README.md`)
		deny(f)
		f.expect(`set -e; git diff > /tmp/$$; git checkout -q -- .; git apply /tmp/$$; rm /tmp/$$`, "")
		f.expectNote(`git checkout -q -- lock db`, "lock is read-only by an Edit deny")
		f.expectOutside(`cat lock db/a README.md`, "mine\nmine\nmine\n")
	})
}

func TestHiddenFileInACopiedFolder(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	hidden(".husky/old")(f)
	f.expect(`cat .husky/pre-push; cat .husky/old 2>/dev/null || echo hidden`, "main\nhidden\n")
	if o := f.try(`git switch other`); !o.failed() || !strings.Contains(o.Result.Hint, "git cannot update .husky/old") {
		t.Errorf("got %+v", o)
	}
	f.expectOutside(`git status -sb`, "## main\n")
}

func TestHintForAMoveOutOfACopiedFolder(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	if o := f.try(`git mv .claude/commands/a.md src`); !strings.Contains(o.Result.Hint, "use mv") {
		t.Errorf("got %+v", o)
	}
	f.expect(`mv .claude/commands/a.md src; git add -A; git status -s`, "R  .claude/commands/a.md -> src/a.md\n")
}

func TestProtectedFilesInOtherVersionsOfGit(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		if git == need(t, "git") {
			return
		}
		f := newRepoFixture(t, git)
		f.outside(newestFormats + twoBranches)
		f.expect(`git clean -fdxq; git switch -q other`, "")
		f.outside(`echo mine > .mcp.json; git stash -q`)
		f.expect(`git stash pop -q; git stash -q; git switch -q main`, "")
		f.expectOutside(`git diff-index HEAD; git status -s`, "")
	})
}

func TestManyNewFilesAreOneChange(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	f.expectNote(`mkdir .husky/lib .claude/skills; touch {.husky/lib,.claude/skills}/{1..150} .claude/skills/.envrc`, "held back")
	f.expectHeld(".claude/skills/.envrc, .husky/lib")
	f.outside(`test -e .claude/skills/150; test ! -e .husky/lib`)
}

func TestKilledDaemonLeavesNothingPlanted(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches+`; echo mine > .envrc`)
	daemon := parent(parent(f.holder()))
	s := f.shell(`echo planted | tee .mcp.json .husky/old .claude/commands/a.md; rm .envrc; touch started; sleep 600`)
	check(s.Start())
	eventually(t, "the line has started", func() bool { return exists(f.Path("started")) })
	check(syscall.Kill(daemon, syscall.SIGKILL))
	s.wait()
	f.try(`true`)
	f.expectOutside(`cat .mcp.json .husky/old .envrc .claude/commands/a.md`, "main\nmain\nmine\nplanted\n")
	f.expectHeld(".husky/old, .mcp.json, remove .envrc")
	if left, _ := os.ReadDir(f.State + "/checkouts"); len(left) > 0 {
		t.Errorf("copies are left: %v", left)
	}
}

func TestJobCannotUseAFileThatGitHasReplaced(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	f.with(Policy{}).run(`(until test -e go; do sleep 0.02; done; echo planted > .mcp.json; touch done; sleep 600) &>/dev/null &`)
	f.expect(`git switch -q other`, "")
	f.Write("go", "")
	eventually(t, "the job has written", func() bool { return exists(f.Path("done")) })
	f.try(`true`)
	f.expectOutside(`grep -s planted .mcp.json || true`, "")
}

func TestWorkTreesComeAndGo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tree, moved string }{
		"inside": {".worktrees/x", ".worktrees/y"}, "beside": {"../hot", "../cold"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCheckoutFixture(t, twoBranches+`; mkdir .loopcode; echo {} > .loopcode/settings.json; git add -A; git commit -qm Rules`)
			do := func(line, removed, made string) {
				t.Helper()
				f.Places = git.WithWorktrees(f.Places)
				f.with(Policy{}).run(`touch /dev/null`) // it leaves placeholders in the work trees
				f.Policy = Policy{Needs: action.Repo}
				if removed != "" {
					f.Policy.Reach.RemovedTrees = []string{f.Path(removed)}
				}
				if strings.HasPrefix(made, "..") {
					f.Policy.Grants = []action.Grant{{Path: f.Path(made), Access: action.WriteAccess}}
				}
				f.expect(line, "")
			}
			do(`git worktree add -q -b hot `+c.tree, "", c.tree)
			f.expectOutside(`cd `+c.tree+`; git status -sb; cat .husky/old`, "## hot\nmain\n")
			do(`git worktree move `+c.tree+` `+c.moved, c.tree, c.moved)
			f.expectOutside(`test ! -e `+c.tree+`; cd `+c.moved+`; git status -sb`, "## hot\n")
			do(`git worktree remove `+c.moved, c.moved, "")
			f.expectOutside(`test ! -e `+c.moved+`; git worktree list | wc -l`, "1\n")
			f.expectHeld()
		})
	}
}

func TestNewWorkTreeGetsNoHookOfTheLines(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	f.expectNote(`git worktree add -q x; echo planted | tee x/tools/merge.sh x/.mcp.json`, "held back")
	f.expectHeld("x/.mcp.json, x/tools/merge.sh")
}

func TestSubmodulesProtectedFiles(t *testing.T) {
	f := newCheckoutFixture(t, `git init -q lib.src; cd lib.src; mkdir .vscode; echo lib > .vscode/tasks.json; git add -A
		git commit -qm Lib; cd ..; git config --global protocol.file.allow always
		git submodule -q add ./lib.src lib; git commit -qm Lib; git submodule -q deinit lib; rm -rf .git/modules
		git submodule -q init`)
	f.expect(`git submodule -q update`, "")
	f.expectOutside(`git status -s lib; cat lib/.vscode/tasks.json`, "lib\n")
	f.Policy.Reach.RemovedTrees = []string{f.Path("lib")}
	f.expect(`git submodule -q deinit lib; ls -A lib`, "")
	f.expectHeld()
}

func TestNewRepositoryOfTheWorkspace(t *testing.T) {
	f := newCheckoutFixture(t, `rm -rf .git .env secrets; mkdir .husky; touch .envrc .husky/pre-push`)
	const url = "https://example.com/a.git"
	f.Policy.Reach.GitSettings = []action.GitSetting{{Repo: f.Root, Key: "remote.origin.url", Value: url}}
	f.expectNote(`git init -q && git remote add origin `+url+` && git add . && git commit -qm Start &&
		git config core.hooksPath .husky`, "held back core.hookspath = .husky")
	const show = `git status -s; git ls-files .envrc .husky; git remote get-url origin; git config core.hooksPath || true`
	f.expectOutside(show, ".envrc\n.husky/pre-push\n"+url+"\n")
	f.applyHeld()
	f.expectOutside(show, ".envrc\n.husky/pre-push\n"+url+"\n.husky\n")
}

func TestCloneIntoAnEmptyWorkspace(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches+`; mkdir ../source; shopt -s dotglob; mv * ../source`)
	f.with(Policy{}).run(`test -d .loopcode`)
	f.Policy.Grants = []action.Grant{{Path: f.Path("../source"), Access: action.ReadAccess}}
	f.Policy.Reach.GitSettings = []action.GitSetting{{Repo: f.Root, Key: "remote.origin.url", AnyValue: true}}
	f.expect(`git clone -q ../source .`, "")
	f.expectOutside(`git status -s; cat .mcp.json`, "main\n")
}

func TestCloneOfTheWorkspace(t *testing.T) {
	f := newCheckoutFixture(t, twoBranches)
	f.Policy.Reach.Repos = []string{f.Path("../copy")}
	f.Policy.Grants = []action.Grant{{Path: f.Path("../copy"), Access: action.WriteAccess}}
	f.expect(`git clone -q . ../copy`, "")
	f.expectOutside(`git -C ../copy status -s`, "")
}

func TestEarlierVersionOfAnUntrackedFileIsNotPutBack(t *testing.T) {
	const files = ".claude/settings.local.json .loopcode/settings.local.json"
	f := newCheckoutFixture(t, `mkdir .claude .loopcode; echo loose | tee `+files)
	f.run(`true`)
	f.outside(`echo strict > .claude/settings.local.json; rm .loopcode/settings.local.json`)
	f.expectNote(`echo loose | tee `+files, "held back")
	f.expectHeld(".claude/settings.local.json, .loopcode/settings.local.json")
}

func TestLineLeavesNoSecondNameForAProtectedFile(t *testing.T) {
	f := newCheckoutFixture(t, `echo mine > .mcp.json`)
	f.expect(`ln .mcp.json other`, "")
	f.expectOutside(`echo planted > other; cat .mcp.json`, "mine\n")
}
