package sandbox

import (
	"strings"
	"testing"

	"loopsh/gate/action"
)

func TestGitSeesNothingOfOurs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const status = `git status --porcelain -uall; git clean -nd`
	want := f.outside(status)
	f.expect(status, want)
	if got := f.outside(status); got != want {
		t.Errorf("outside, git shows %q, not %q", got, want)
	}
	f.Policy.Needs = action.Repo
	f.expect(`git add -A; git diff --cached --name-only; git clean -fd`, ".env\nsecrets/key.txt\n")
}

func TestApprovedGitWorks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, dir string }{
		"plain": {}, "worktree": {setup: worktree}, "submodule": {submodule, "deps/lib"}, "nested": {`git clone -q . a/b`, "a/b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.outside(c.setup)
			f.Command.Dir = f.Path(c.dir)
			f.run(`git status; git log; git diff`)
			f.Policy = Policy{Needs: action.Repo, Reach: action.Reach{Repos: []string{f.Command.Dir}}}
			f.expectNote(`set -e; git switch -qc topic; echo a > a; git add a; git commit -qm Confined; git tag v1
				echo b > a; git stash -uq; git stash pop -q; git commit -qam Again; git rebase -qf v1; git gc -q`, "was not compacted")
			if got := f.outside(`cd "./` + c.dir + `"; git log -2 --format=%s topic; git fsck --no-dangling`); got != "Again\nConfined\n" {
				t.Errorf("the log is %q", got)
			}
		})
	}
}

func TestHooksRunConfined(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Write(".git/hooks/pre-commit", "#!/bin/sh\ncat ~/.ssh/id_ed25519 2>/dev/null || echo hidden\n")
	f.Policy.Needs = action.Repo
	f.expect(`git commit -qm Empty --allow-empty 2>&1`, "hidden\n")
}

// trackSecrets commits the fixture's sensitive files, and changes an ordinary one.
const trackSecrets = `git add -A; git commit -qm Secrets; echo more >> README.md; mkdir b; echo workspace-secret > b/.env`

func TestSearchesPassOverSensitiveFiles(t *testing.T) {
	onLinux(t)
	t.Parallel()
	need(t, "rg")
	for name, policy := range map[string]func(f *fixture){
		"by default":   func(*fixture) {},
		"denied":       hidden("**/.env", "secrets/**"),
		"many secrets": func(f *fixture) { f.outside(`for i in {1..40}; do echo workspace-key > secrets/$i; done`) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.outside("echo secrets > .gitignore; " + trackSecrets)
			f.Write("src/main.js", "workspace-code\n")
			f.Policy.Reach = action.Reach{ReadOnly: true, SkipSecretsIn: []string{f.Root}}
			policy(f)
			const git = `; git status -s -uno; git diff`
			f.expect(`grep -r workspace- .; echo $?; rg -uu workspace- .; echo $?; grep -r workspace-secret .; echo $?`+git,
				"./src/main.js:workspace-code\n0\n./src/main.js:workspace-code\n0\n1\n"+f.outside(":"+git))
		})
	}
}

func TestNamedFilesInASearch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Policy.Reach = action.Reach{HideSecretsIn: []string{f.Root}, Reads: []string{f.Path(".env"), f.Path("secrets/key.txt")}}
	f.Policy.Reach.VisibleSecrets = f.Policy.Reach.Reads
	hidden(".env")(f)
	f.expect(`cat secrets/key.txt; cat .env 2>/dev/null || echo failed`, "workspace-key\nfailed\n")
}

func TestGitLeavesHiddenFilesAlone(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(trackSecrets + `; rm -r b`)
	hidden("**/.env", "secrets/**")(f)
	const quietly = `exec 2>/dev/null; ` // git warns that it cannot open the hidden folder
	f.expect(quietly+`git status -s`, " M README.md\n")
	f.Policy.Needs = action.Repo
	f.expect(quietly+`git stash -q; git stash pop -q; git add -A; git commit -qm Mine; git show --format= --name-status`, "M\tREADME.md\n")
	if got := f.outside(`git ls-files -t .env secrets; git status -s; cat .env`); got != "H .env\nH secrets/key.txt\nTOKEN=workspace-secret\n" {
		t.Errorf("afterwards: %q", got)
	}

	f.Write(".env", "changed\n")
	f.Policy.Needs = 0
	f.Policy.Reach.Programs = []string{"git"}
	if o := f.try(`git diff`); o.failed() || o.stdout != "" || len(o.Result.Notes) != 1 || !strings.Contains(o.Result.Notes[0], ".env has changes") {
		t.Errorf("got %+v", o)
	}
}

func TestHidingRunsNoFilterOutsideTheSandbox(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.outside(trackSecrets + `; echo '* filter=mine' > .gitattributes; git config filter.mine.clean "touch $HOME/ran; cat"
		git config filter.mine.required true; git config core.fsmonitor "touch $HOME/ran"; touch -t 200001010000 .env`)
	hidden(".env")(f)
	f.run(`true`)
	f.Policy.Needs = action.Repo
	f.run(`true`)
	if exists(f.Path("../ran")) {
		t.Error("a program named in the repository ran")
	}
	f.outside(`git -c core.fsmonitor= ls-files -m; test -e ~/ran`)
}
