package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func TestGitsLocalWorkIsConfined(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("update-ref", "refs/remotes/origin/theirs", "HEAD")
	h.Git("switch", "-qc", "hooked")
	h.Write(".husky/pre-commit", "true\n")
	h.Git("add", ".husky")
	h.Git("commit", "-qm", "Add a hook")
	h.Git("switch", "-q", "main")
	h.Git("worktree", "add", "-q", "trees/a")
	check := func(want action.Needs, lines ...string) {
		t.Helper()
		g := setting{mode: action.BypassPermissions, sandbox: true}.gate(t, h)
		for _, line := range lines {
			v := judge(t, g, line)
			if v.Needs != want || v.Sandboxed == (want == action.Host) || v.Grants.Writes() || v.Decision != ask {
				t.Errorf("%q: %s (%s), needs %q and %q, want %q", line, v.Decision, v.Reason, v.Needs, v.Grants, want)
			}
		}
	}
	check(action.Repo,
		`git switch hooked`, `git merge hooked`, `git checkout hooked -- .`, `git co hooked`, `git clean -fdx`, `git stash -a`,
		`git switch theirs`, `git checkout -b x origin/theirs`, `git switch --track "$B"`, `git branch -u origin/theirs`,
		`git branch -d hooked`, `git branch -m new`, `git gc`, `git reflog expire --all`, `cd "$DIR" && git gc`,
		`git init`, `git init sub`, `git init /tmp/x`, `git clone . copy`, `git sparse-checkout set src`, `git bisect start`,
		`git worktree add trees/b`, `git worktree move trees/a trees/c`, `git worktree remove a`, `git worktree prune`,
		`git remote add up https://example.com/a`, `git remote set-url up x`, `git remote rename a b`, `git remote rm a`,
		`git config user.name "$NAME"`, `git config set --local a.b c`, `git config -f .gitmodules a.b c`,
		`git submodule init`, `git submodule deinit -f a`, `git submodule update -N`, `git submodule add ./lib vendor/lib`,
		`git lfs track '*.png'`, `git lfs install --local`, `git lfs checkout`, `git lfs prune`, `git maintenance run`,
		`git subtree split -P src`, `git filter-branch -f HEAD`,
	)
	h.Git("remote", "add", "origin", "https://example.com/a")
	check(action.Repo|action.Remote,
		`git remote update`, `git remote prune origin`, `git remote set-head origin -a`, `git clone https://example.com/a`,
		`git submodule add git@example.com:a`, `git submodule add ../lib`, `git lfs pull`,
	)
	check(action.Host,
		`git config --global a.b c`, `git config set --global a.b c`, `git config --system --unset a.b`, `git config $X c`,
		`git remote add -f up x`, `git submodule update --remote`, `git lfs install`, `git lfs prune --verify-remote`,
		`git maintenance start`, `git subtree pull -P a origin main`, `git subtree add -P a origin main`,
		`git commit -S -m x`, `git tag -s v1`,
	)
	h.Git("config", "commit.gpgsign", "yes")
	check(action.Host, `git commit -m x`, `git rebase hooked`)
	check(action.Repo, `git tag -d v1`, `git commit --no-gpg-sign -m x`)
}

func TestGitGetsAGrantForWhatItWritesOutside(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("worktree", "add", "-q", "../trees/hot")
	h.Git("clone", "-q", ".", "../other")
	h.Git("-C", "../other", "worktree", "add", "-q", "../other-tree")
	g := confined.gate(t, h)
	for line, want := range map[string]string{
		`git worktree add ../new -b new`:            "write ~/new in [~/work]",
		`git worktree remove ../trees/hot`:          " in [~/work]",
		`git worktree remove hot`:                   " in [~/work]",
		`git worktree move hot ../moved`:            "write ~/moved in [~/work]",
		`git init ../x && git -C ../x add .`:        "write ~/x in [~/x]",
		`git clone ../other copy`:                   "read ~/other in [~/work/copy]",
		`git -C ../other commit -m x`:               "write ~/other in [~/other]",
		`cd ../other/src && git stash`:              "write ~/other in [~/other/src]",
		`git -C ../other-tree add .`:                "write ~/other, write ~/other-tree in [~/other ~/other-tree]",
		`git --git-dir ../other/.git tag v1`:        "write ~/other in [~/other ~/work]",
		`git -C ../trees/hot commit -m x`:           " in [~/trees/hot]",
		`gh pr merge -d && git -C ../other pull`:    " in [~/other ~/work]",
		`git -C ../other pull && gh pr checkout 12`: " in [~/other ~/work]",
	} {
		v := judge(t, g, line)
		got := strings.ReplaceAll(fmt.Sprint(v.Grants, " in ", v.Reach.Repos), h.Home, "~")
		if got != want || v.Sandboxed == strings.Contains(line, "pull") {
			t.Errorf("%q: %q, want %q; needs %s", line, got, want, v.Needs)
		}
	}
	expect(t, h, confined.with("allow", `"Bash(git:*)"`), ask,
		`git -C ../other commit -m x`, `git init ../x`, `git worktree add ../new`)
}

func TestTreesThatGitRemoves(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `git worktree add -q ../hot; git clone -q . ../lib
		for name in a b; do git -c protocol.file.allow=always submodule -q add ../lib vendor/$name; done`)
	g := confined.gate(t, h)
	for line, want := range map[string]string{
		`git worktree remove hot`:           "[~/hot]",
		`git worktree move ../hot ../cold`:  "[~/hot]",
		`git submodule deinit -f vendor/b`:  "[~/work/vendor/b]",
		`git -C src submodule deinit --all`: "[~/work/vendor/a ~/work/vendor/b]",
		`cd vendor && git rm a`:             "[~/work/vendor/a]",
		`git rm -r src`:                     "[]",
		`git rm --cached vendor/a`:          "[]",
	} {
		v := judge(t, g, line)
		if got := strings.ReplaceAll(fmt.Sprint(v.Reach.RemovedTrees), h.Home, "~"); got != want || !v.Sandboxed {
			t.Errorf("%q removes %s, want %s; needs %s", line, got, want, v.Needs)
		}
	}
}

func TestVisibleGitSettings(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	g := confined.gate(t, h)
	for line, want := range map[string]string{
		`git config Core.HooksPath .husky`:         "core.hookspath=.husky",
		`git config set url.Git@A:.insteadOf -x`:   "url.Git@A:.insteadof=-x",
		`git config --add -f .git/config a.b c`:    "a.b=c",
		`git config --replace-all a.b c old`:       "a.b=c",
		`git config core.pager "$P"`:               "core.pager=?",
		`git config --unset core.pager less`:       "core.pager=",
		`git config unset core.pager`:              "core.pager=",
		`git -C src config a.b c`:                  "src:a.b=c",
		`git remote add -t main up https://a/b`:    "remote.up.url=https://a/b",
		`git remote set-url --push up new old`:     "remote.up.pushurl=new",
		`git remote set-url --delete up old`:       "remote.up.url=",
		`git remote rm up`:                         "remote.up.url= remote.up.pushurl=",
		`git remote rename a b`:                    "remote.a.url= remote.a.pushurl= remote.b.url=? remote.b.pushurl=?",
		`git submodule add /srv/lib.git`:           "submodule.lib.url=/srv/lib.git",
		`git submodule add --name n ./lib v/lib`:   "submodule.n.url=?",
		`git clone -o up -c a.B=c https://a/b.git`: "b:remote.up.url=https://a/b.git b:a.b=c",

		`git config core.pager`: "", `git config --get core.pager less`: "", `git config "core.$K" x`: "",
		`git config --global a.b c`: "", `git config -f other a.b c`: "", `git config --rename-section a.b c.d`: "",
		`git -c core.pager=x commit`: "", `git remote add "$R" x`: "", `sh configure.sh`: "",
	} {
		var got []string
		for _, s := range judge(t, g, line).Reach.GitSettings {
			if s.AnyValue {
				s.Value += "?"
			}
			got = append(got, strings.TrimPrefix(s.Repo+":", h.Root)[1:]+s.Key+"="+s.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: %q, want %q", line, got, want)
		}
	}
}

func TestNoRuleCoversASettingThatRunsTheAgentsCode(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("init", "-q", "--bare", "bare.git")
	for _, s := range []setting{confined, bare, {sandbox: true, mode: action.Auto}} {
		s = s.with("allow", `"Bash(git:*)"`)
		expect(t, h, s, allow, `git remote add up https://example.com/a`, `git remote rm up`, `git init sub`,
			`git submodule add ./src lib`)
		g := s.gate(t, h)
		for _, line := range []string{
			`git config core.fsmonitor x`, `git config set core.hooksPath x`, `git config unset core.hooksPath`, `git config edit`,
			`git remote add up ./bare.git`, `git remote set-url up bare`, `git remote add up 'ext::sh x'`, `git remote add up "$U"`,
			`git submodule add ./bare.git lib`, `git submodule set-url lib planted::x`, `git clone bare.git copy`,
			`git clone -c core.fsmonitor=x . copy`,
		} {
			if v := judge(t, g, line); v.Decision != ask || v.Reviewable {
				t.Errorf("%q with %+v: %s (%s)", line, s, v.Decision, v.Reason)
			}
		}
	}
}
