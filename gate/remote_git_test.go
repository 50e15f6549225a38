package gate_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

const withOrigin = `git remote add origin https://example.com/app.git; git tag v1; git branch topic
	git update-ref refs/remotes/origin/main HEAD; git update-ref refs/remotes/origin/theirs HEAD
	`

// expectGrants checks what lines would be granted. "host" stands for a line that is not confined.
func expectGrants(t *testing.T, h testenv.Home, s setting, want map[string]string) {
	t.Helper()
	g := s.gate(t, h)
	for line, grant := range want {
		v := judge(t, g, line)
		got := strings.ReplaceAll(v.Remote.String(), "example.com/", "")
		if !v.Sandboxed && v.Remote.IsZero() {
			got = "host"
		}
		if got != grant {
			t.Errorf("%s\n\t got %q (%s)\n\twant %q", line, got, v.Reason, grant)
		}
	}
}

// TestAPushIsGrantedWhatGitDoes also runs each line, with a folder in the server's place.
func TestAPushIsGrantedWhatGitDoes(t *testing.T) {
	t.Parallel()
	const upstream = `git config branch.main.remote origin; git config branch.main.merge refs/heads/theirs; `
	for _, c := range []struct{ setup, line, want string }{
		{"", `git push -u origin HEAD`, "push main to app"},
		{"", `git push origin topic v1 main:new`, "push topic and push the tag v1 and push new to app"},
		{"", `git push origin tag v1 v1:v2`, "push the tag v1 and push the tag v2 to app"},
		{"", `git push origin +topic HEAD:refs/for/main`, "force-push topic and push refs/for/main to app"},
		{"", `git push --force-with-lease=main origin main topic`, "force-push main and push topic to app"},
		{"", `git push -fu origin @`, "force-push main to app"},
		{"", `git push origin --del theirs`, "delete theirs from app"},
		{"", `git push origin :old`, "delete old and delete the tag old from app"},
		{"", `git push --all --prune`, "push any branch and delete any branch from app"},
		{"", `git push --mirror`, "force-push any ref and delete any ref from app"},
		{"", `git push --tags`, "push any tag to app"},
		{"", `git tag -am Two v2 && git push origin v2`, "push the tag v2 to app"},
		{"", `git switch -c x && git commit --allow-empty -m y && git push -u origin HEAD`, "push x to app"},
		{"", `git checkout topic && git checkout README.md && git push origin HEAD`, "push topic to app"},
		{"", `git checkout -q theirs && git commit --allow-empty -m y && git push`, "push theirs to app"},
		{"", `git worktree add fix && git -C fix push origin HEAD`, "push fix to app"},
		{"", `git branch -M trunk && git push origin HEAD`, "push trunk to app"},
		{"", `git worktree add -b fix w && cd w && git push origin HEAD`, "push fix to app"},
		{"", `git worktree add -b fix w && git push origin HEAD`, "push main to app"},
		{"", `git push origin "$(git branch --show-current)"`, "push main to app"},
		{"git config push.default current", `git push`, "push main to app"},
		{"git config push.default matching", `git push`, "push any branch to app"},
		{upstream + "git config push.default upstream", `git push`, "push theirs to app"},
		{upstream + "git config push.default upstream", `git push origin main`, "push theirs to app"},
		{"git config remote.origin.push 'refs/heads/*:refs/heads/me/*'", `git push origin topic`, "push me/topic to app"},
		{"git config remote.origin.push +HEAD:refs/heads/wip", `git push`, "force-push wip to app"},
		{"git config push.followTags true; git tag -am Two v2", `git push origin main`, "push main and push any tag to app"},
	} {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			h := repositoryWith(t, withOrigin+`git init -q --bare ../app.git
				git push -q ../app.git main main:theirs main:old; c newer; `+c.setup)
			expectGrants(t, h, confined, map[string]string{c.line: c.want})
			pushes := judge(t, confined.gate(t, h), c.line).Remote.Git[0].Pushes
			onServer := func() map[string]string {
				refs := map[string]string{}
				for row := range strings.Lines(h.Git("-C", "../app.git", "show-ref")) {
					id, ref, _ := strings.Cut(strings.TrimSpace(row), " ")
					refs[ref] = id
				}
				return refs
			}
			before := onServer()
			prepare(t, h, `git config url."$HOME/".insteadOf https://example.com/; `+c.line)
			after := onServer()
			if maps.Equal(before, after) {
				t.Fatal("git changed nothing")
			}
			for _, ref := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
				covers := func(p action.Push) bool {
					matches, _ := path.Match(strings.ReplaceAll(p.Ref, "/", " "), strings.ReplaceAll(ref, "/", " "))
					return matches && p.Delete == (after[ref] == "")
				}
				if before[ref] != after[ref] && !slices.ContainsFunc(pushes, covers) {
					t.Errorf("git changed %s, which %v does not cover", ref, pushes)
				}
			}
		})
	}
}

func TestRemotesAreResolvedAsGitDoes(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin+`git remote add fork short:fork; git remote add two https://example.com/one
		git remote set-url --add two ssh://git@example.com:2222/two; git config remotes.both 'origin fork'
		git remote add split https://me:hunter2@example.com/read; git remote set-url --push split git@example.com:write
		git config --global url.https://example.com/.insteadOf short:
		git config --global url.git@example.com:.pushInsteadOf short:
		git config branch.topic.pushRemote fork; git config branch.topic.remote two`)
	const everyRemote = "fetch from app; fetch from fork; fetch from one; fetch from me@read"
	expectGrants(t, h, confined, map[string]string{
		`git fetch`:                       "fetch from app",
		`git -C src pull --rebase fork x`: "fetch from fork",
		`git fetch origin "$branch"`:      "fetch from app",
		`git fetch --all`:                 everyRemote,
		`git remote update`:               everyRemote,
		`git fetch both`:                  "fetch from app; fetch from fork",
		`git fetch --multiple two fork`:   "fetch from fork; fetch from one",
		`git remote show origin`:          "fetch from app",
		`git lfs pull`:                    "fetch from app",
		`git ls-remote --get-url origin`:  "",
		`git clone --depth 1 short:other`: "fetch from other",
		`git submodule add ../lib.git`:    "fetch from lib",
		`git fetch upstream`:              "",

		`git push two main`:                  "push main to one; push main to ssh://git@example.com:2222/two",
		`git push split main`:                "push main to example.com:write",
		`git switch topic && git pull`:       "fetch from one",
		`git switch topic && git push`:       "push topic to example.com:fork",
		`./release.sh && git push origin v2`: "push v2 and push the tag v2 to app",
		`git push origin "$branch"`:          "begin a push to app, and ask about each ref",
		`git checkout gone.txt && git push`:  "begin a push to app, and ask about each ref",
		`git switch - && git push`:           "begin a push to app, and ask about each ref",
		`git push --dry-run -f origin x`:     "begin a push to app, and ask about each ref",
		`git push origin main $more`:         "push main to app, and ask about other refs",

		`git remote add up short:up && git fetch up`:                                               "fetch from up",
		`git remote add -f up short:up`:                                                            "fetch from up",
		`git clone short:lib /tmp/l && cd /tmp/l && git fetch origin`:                              "fetch from lib; fetch from lib",
		`git init new && cd new && git remote add origin short:new && git switch -c a && git push`: "push a to example.com:new",
		`git fetch & wait`: "fetch from app",
	})
	for _, line := range []string{
		`git fetch git://example.com/a`, `git fetch 'ext::ssh a'`, `git fetch "$remote"`, `git push --signed`,
		`git push -o ci.skip`, `git push --receive-pack=x`, `git push --recurse-submodules=on-demand`, `git pull -S`,
		`git send-pack short:a`, `git clone --recursive short:a`, `git clone https://me:hunter2@example.com/a`,
		`GIT_SSH_COMMAND='ssh -i key' git fetch`, `git -c http.proxy=x fetch`, `git fetch &`, `git fetch; docker ps`,
		`cd "$dir" && git push`, `git remote set-url origin "$url" && git push`,
	} {
		expectGrants(t, h, confined, map[string]string{line: "host"})
	}
	expectGrants(t, h, bare, map[string]string{`git fetch`: "host"})
	h.Git("config", "push.gpgSign", "if-asked")
	h.Git("config", "core.sshCommand", "ssh -i key")
	expectGrants(t, h, confined, map[string]string{
		`git push`: "host", `git fetch git@example.com:a`: "host", `git fetch`: "fetch from app",
	})
}

// reading returns a setting with allowReads for git, and with allow rules that count for each command.
func reading(rules string) setting {
	return setting{sandbox: true, user: `{"sandbox": {"network": {"allowReads": ["git"]}},
		"permissions": {"matchEachCommand": true, "allow": [` + rules + `]}}`}
}

func TestAllowReadsCoversOnlyReadsOfTheRemotes(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin+`git init -q nested; git -C nested remote add origin https://example.com/other`)
	expect(t, h, reading(""), allow, `git ls-remote origin | head -1`, `git remote show origin`,
		`git ls-remote https://example.com/app`)
	expect(t, h, reading(""), ask, `git fetch`, `git ls-remote https://example.com/other`, `git -C nested ls-remote`,
		`git ls-remote https://data@example.com/app`, `git ls-remote http://example.com/app`, `LOOPSH_NEEDS=remote git ls-remote`)
	for line, want := range map[string]action.Needs{
		`git fetch`: action.Repo, `git pull origin main`: action.Repo, `git clone https://example.com/app`: action.Repo | action.Remote,
		`git remote add up https://example.com/up && git fetch up`: action.Repo | action.Remote,
		`git push --dry-run`: action.Repo | action.Remote, `git ls-remote && git ls-remote a:b`: action.Remote,
	} {
		if v := judge(t, reading("").gate(t, h), line); v.Needs != want {
			t.Errorf("%q needs %q, want %q", line, v.Needs, want)
		}
	}
	expect(t, h, reading(`"Bash(git remote:*)"`), ask, `git remote add up https://example.com/up`)
	expect(t, h, reading(`"Bash(git remote add up https://example.com/up)"`), allow, `git remote add up https://example.com/up`)

	planning, unconfined := reading(""), reading("")
	planning.mode, unconfined.sandbox = action.Plan, false
	expect(t, h, planning, allow, `git ls-remote origin`)
	expect(t, h, planning, deny, `git fetch`)
	expect(t, h, unconfined, ask, `git ls-remote origin`)

	v := judge(t, reading("").gate(t, h), `git ls-remote && npm test`)
	if v.Decision != allow || !slices.Contains(v.Reach.HideSecretsIn, h.Root) {
		t.Errorf("a line with a grant: %s, with secrets hidden in %q", v.Decision, v.Reach.HideSecretsIn)
	}
	for line, want := range map[string][]action.ReadService{`git ls-remote`: {action.GitReads}, `git fetch`: nil, `git ls-remote a:b`: nil} {
		if got := judge(t, confined.gate(t, h), line).RememberReads; !slices.Equal(got, want) {
			t.Errorf("%q offers allowReads %q, want %q", line, got, want)
		}
	}
}

func TestAPlantedAddressGetsNoCredentialUnasked(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin+`for name in web keys same; do git init -q $name; done
		git -C web remote add origin https://example.com/private; git -C keys remote add origin git@example.com:private
		git -C same remote add origin https://example.com/app
		git config -f .gitmodules submodule.web.path web; git config -f .gitmodules submodule.far.path far
		git init -q far; git -C far remote add origin https://example.org/far`)
	ruled := confined.with("allow", `"Bash(git:*)"`)
	const everything = "fetch from app; fetch from private; fetch from example.org/far"
	expectGrants(t, h, ruled, map[string]string{
		`git -C web fetch`:              "fetch anonymously from private",
		`git -C same push origin x`:     "push x to app",
		`git fetch`:                     "fetch from app; fetch anonymously from private",
		`git submodule update --remote`: "fetch anonymously from private; fetch anonymously from example.org/far",
	})
	expect(t, h, ruled, ask, `git -C keys fetch`, `git -C web push origin x`)
	expectGrants(t, h, confined, map[string]string{
		`git -C web fetch`: "fetch from private", `git fetch`: everything,
		`LOOPSH_NEEDS=remote make`: everything + "; read all that you can on github.com",
	})
	if v := judge(t, confined.gate(t, h), `git -C web push origin x`); len(v.Remember) > 0 {
		t.Errorf("always would save %q", v.Remember)
	}
	// A repository's settings can send even an address that the line shows elsewhere.
	const shown = `git -C web push https://example.com/shown x`
	expect(t, h, exactly(shown), allow, shown)
	h.Git("-C", "web", "config", "url.https://example.com/private.insteadOf", "https://example.com/shown")
	expect(t, h, exactly(shown), ask, shown)
	expectGrants(t, h, ruled, map[string]string{
		`git -C web ls-remote https://example.com/shown`: "fetch anonymously from private",
	})
	h.Write("keys/.git/config", "[")
	expect(t, h, ruled, ask, `git -C keys push`)
	h.Git("-C", "far", "remote", "set-url", "origin", "git://example.org/far")
	expect(t, h, ruled, ask, `git submodule update --remote`)
}

func TestRulesCoverRemoteLines(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin)
	pushing := reading(`"Bash(git push:*)", "Bash(git commit:*)", "Bash(git push; npm test)"`)
	expect(t, h, pushing, allow, `git push -u origin topic`, `git commit -m x && git push 2>&1 | tail`, `git push; npm test`)
	expect(t, h, pushing, ask, `git push -f`, `git push origin +x`, `git push origin :x`, `git push origin "$x"`,
		`git push && npm test`, `git push -o x`, `git push &`, `cd "$(cat README.md)" && git push`)
	v := judge(t, confined.gate(t, h), `git push origin topic`)
	if v.Reason != "git push would push topic to example.com/app" || !slices.Equal(v.Remember, []string{"Bash(git push:*)"}) {
		t.Errorf("the person is told %q, and offered %q", v.Reason, v.Remember)
	}
	for _, start := range []string{"git ls-remote &&", "LOOPSH_NEEDS=secrets", "LOOPSH_NEEDS=remote"} {
		v = judge(t, confined.gate(t, h), start+` git push -f origin topic`)
		if !strings.Contains(v.Reason, "force-push topic to example.com/app") {
			t.Errorf("after %q, the person is told only %q", start, v.Reason)
		}
	}

	// Nothing that the agent can change takes a covered line out of the sandbox.
	h.Write(".lfsconfig", "[lfs]\nurl = https://example.org/lfs\n")
	expect(t, h, pushing, ask, `git push`, `git push; npm test`)
	h.Write(".lfsconfig", "")
	expect(t, h, exactly(`git pull; npm test`), allow, `git pull; npm test`)
	h.Git("config", "commit.gpgsign", "true")
	expect(t, h, exactly(`git pull; npm test`), ask, `git pull; npm test`)
	h.Git("config", "remote.origin.mirror", "true")
	expect(t, h, pushing, ask, `git push`)
	h.Git("remote", "remove", "origin")
	expectGrants(t, h, pushing, map[string]string{`git push; npm test`: ""})
	h.Git("init", "-q", "origin")
	expect(t, h, pushing, ask, `git push origin main`)
}

func TestARuleCoversAPushElsewhereOnlyIfItLimitsTheAddress(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin)
	for _, rules := range []string{`"Bash(git push:*)", "Bash(git clone:*)", "Bash(git remote:*)"`, `"Bash(git:*)"`} {
		s := confined.with("allow", rules)
		expect(t, h, s, allow, `git push origin main`, `git push https://example.com/app main`)
		expect(t, h, s, ask, `git push https://example.com/other main`, `git push git@example.org:app main`,
			`git push --repo=https://example.org/app`, `git push git://example.org/app main`,
			`git remote add up https://example.org/app && git push up main`)
	}
	mine := confined.with("allow", `"Bash(git push https://example.com/me/*)"`)
	expect(t, h, mine, allow, `git push https://example.com/me/fork main`)
	expect(t, h, confined.with("allow", `"Bash(* origin main)"`), ask, `git push origin main`)
	const line = `git push https://example.org/app main`
	if v := judge(t, confined.gate(t, h), line); !slices.Equal(v.Remember, []string{"Bash(" + line + ")"}) {
		t.Errorf("always would save %q", v.Remember)
	}
}

func TestAChosenDefaultRemoteTakesNoRuleToTheHost(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin+`git init -q --bare ../backup.git; git remote add backup "$HOME/backup.git"`)
	const line = `git push; npm test`
	expect(t, h, exactly(line), allow, line)
	h.Git("config", "branch.main.pushRemote", "backup")
	expect(t, h, exactly(line), ask, line)
	expect(t, h, exactly(`git push backup main`), allow, `git push backup main`)
	h.Git("remote", "remove", "origin")
	expect(t, h, exactly(line), allow, line) // it could never have been confined
}

func TestSettingsThatTheProxyCannotFollowNeedTheHost(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"http.sslVerify false": "host", "http.https://*.com/.sslCert me.pem": "host",
		"http.https://example.com.cookieFile jar": "host", "http.cookieFile jar": "fetch from app",
		"http.https://example.org/.sslVerify false": "fetch from app", "http.sslVerify true": "fetch from app",
	} {
		h := repositoryWith(t, withOrigin+"set -f; git config --global "+setting)
		expectGrants(t, h, confined, map[string]string{`git fetch`: want, `git fetch a:b`: "fetch from a:b"})
	}
}

func TestAllowConfinedLooksPastRtkAlone(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin)
	s := confined.with("allowConfined", `"Bash(git add:*)", "Bash(git push:*)"`)
	expect(t, h, s, allow, `rtk git add src`)
	expect(t, h, s, ask, `rtk git push`, `rtk git commit -m x`, `uv run git add src`, `./rtk git add src`, `A=b rtk git add src`)
}

func TestDeclaringRemoteGrantsReadsOfWhatTheLineNames(t *testing.T) {
	t.Parallel()
	g := reading("").gate(t, repositoryWith(t, withOrigin))
	v := judge(t, g, `LOOPSH_NEEDS=remote ./get.sh git+https://example.com/lib.git@v1#egg=lib git@example.com:b HEAD:x`)
	const want = "fetch from example.com:b; fetch from example.com/app; fetch from example.com/lib"
	if got := (action.RemoteGrant{Git: v.Remote.Git}).String(); got != want || v.Decision != ask || v.Needs != action.Remote {
		t.Errorf("%s, needs %q, grants %q", v.Decision, v.Needs, got)
	}
}

func TestDeclaringRemoteLeavesAnInstallsNeedAsItIs(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin)
	packages := setting{sandbox: true, user: `{"sandbox": {"network": {"allowReads": ["packages"]}}}`}
	for s, want := range map[setting]action.Needs{confined: action.Remote | action.Network, packages: action.Remote} {
		v := judge(t, s.gate(t, h), `LOOPSH_NEEDS=remote npm install`)
		if v.Needs != want || (len(v.Remote.Packages) > 0) != (s == packages) {
			t.Errorf("%s: needs %q, and may %s", s.user, v.Needs, v.Remote)
		}
	}
}

func TestRestrictionsOnTheHostHoldForRemotes(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, withOrigin)
	strict := setting{sandbox: true, user: `{"permissions": {"allow": ["Bash(git push:*)"]},
		"sandbox": {"allowUnsandboxedCommands": false, "network": {"allowReads": ["git"]}}}`}
	expect(t, h, strict, deny, `git push`, `LOOPSH_NEEDS=remote make`)
	expect(t, h, strict, allow, `git ls-remote`)

	g := reading(`"Bash(git push:*)"`).gate(t, h)
	for _, c := range []struct {
		limits     action.SandboxLimits
		push, read action.Decision
	}{
		{action.SandboxLimits{OpenNetwork: true}, allow, allow},
		{action.SandboxLimits{OpenNetwork: true, Forbidden: action.Host}, deny, allow},
		{action.SandboxLimits{Forbidden: action.Host | action.Network}, deny, deny},
		{action.SandboxLimits{Asked: action.Host | action.Network}, ask, ask},
		{action.SandboxLimits{DeniedDomains: action.Domains{"example.com"}}, deny, deny},
	} {
		limits := []action.Limits{{Source: "the agent", Sandbox: &c.limits}}
		g.Settings = settings.Load(t.Context(), settings.Sources{Places: h.Places, Limits: limits})
		push, read := judge(t, g, `git push`), judge(t, g, `git ls-remote`)
		if push.Decision != c.push || read.Decision != c.read || read.RememberReads != nil {
			t.Errorf("%+v: a push is %s and a read %s, which offers %q", c.limits, push.Decision, read.Decision, read.RememberReads)
		}
	}
}
