package gate_test

import (
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// confinedRules returns settings with broad rules in a list of permissions, and more members beside permissions.
func confinedRules(list, more string) setting {
	const rules = `"Bash(git:*)", "Bash(npm:*)", "Bash(curl:*)", "Bash(docker:*)", "Bash(gh:*)", "Bash(LOOPSH_NEEDS=* make:*)"`
	return setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true, "` + list + `": [` + rules + `]}` + more + `}`}
}

func TestAllowConfinedGrantsOnlyWhatStaysInTheSandbox(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("init", "-q", "--bare", "../other.git")
	h.Git("init", "-q", "--bare", "../mirror.git")
	h.Git("remote", "add", "origin", "https://github.com/acme/app.git")
	h.Git("remote", "add", "mirror", h.Path("../mirror.git"))
	expect(t, h, confinedRules("allowConfined", ""), allow,
		`git commit -m x`, `git add -A && git commit -m x | tail`, `git reset --hard`, `git fetch mirror`, `npm install`)

	beyond := []string{
		`git push`, `git commit -S -m x`, `git fetch https://example.com/a.git`, `git fetch git://example.com/a.git`,
		`git fetch ../other.git`, `git remote add up https://example.com/a.git`, `git remote set-url origin /x`,
		`git fetch . HEAD:refs/remotes/origin/x`, `git pull . HEAD:remotes/origin/x`,
		`git commit -m x && docker ps`, `git commit -m x && git push`, `gh pr merge 1`, `npm publish`,
		`curl https://example.com`, `LOOPSH_NEEDS=host make`, `LOOPSH_NEEDS=network make`, `LOOPSH_NEEDS=secrets make`,
	}
	expect(t, h, confinedRules("allow", ""), allow, beyond...)
	expect(t, h, confinedRules("allowConfined", ""), ask, beyond...)
}

func TestAllowConfinedAsksWhenGitWouldNotBeConfinedOrUndone(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	check := func(s setting, why string) {
		t.Helper()
		if v := judge(t, s.gate(t, h), "git commit -m x"); v.Decision != ask || !strings.Contains(v.Reason, why) {
			t.Errorf("%s (%s), want an ask because %s", v.Decision, v.Reason, why)
		}
	}
	noSandbox := confinedRules("allowConfined", "")
	noSandbox.sandbox = false
	check(noSandbox, "only in the sandbox")
	check(confinedRules("allowConfined", `, "sandbox": {"enabled": false}`), "only in the sandbox")
	check(confinedRules("allowConfined", `, "sandbox": {"excludedCommands": ["git"]}`), "only in the sandbox")
	check(confinedRules("allowConfined", `, "undo": {"enabled": false}`), "only while undo is on")
	h.Git("config", "commit.gpgsign", "true")
	check(confinedRules("allowConfined", ""), "only in the sandbox")

	// It takes nothing from a rule of the same text in permissions.allow.
	both := setting{sandbox: true, user: `{"permissions": {"allowConfined": ["Bash(git commit:*)"], "allow": ["Bash(git commit:*)"]}}`}
	expect(t, h, both, allow, "git commit -m x")
}

func TestAllowConfinedSeesPastGitsFolderOption(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("init", "-q", "../other")
	s := confined.with("allowConfined", `"Bash(git add:*)"`)
	expect(t, h, s, allow, `git -C src add .`, `git -C `+h.Root+` -C src add .`)
	expect(t, h, s, ask, `git -C ../other add .`, `git -C "$(cat x)" add .`, `git -C add commit`, `git -C . -c a.b=c add .`,
		`git -C . add .env`)
}

func TestAllowConfinedTakesOnlyRulesForCommands(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := confined.with("allowConfined", `"Bash", "Bash(*)", "Read(~/**)"`)
	expect(t, h, s, ask, `git commit -m x`, `cat ~/notes`)
	if warnings := s.gate(t, h).Settings.Warnings; len(warnings) != 3 {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestTheAgentIsToldToSendProjectCodeApart(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true,
		"allowConfined": ["Bash(git stash:*)", "Bash(git commit:*)"], "ask": ["Bash(git stash drop:*)"]}}`}
	g := s.gate(t, h)
	for line, name := range map[string]string{
		"git stash && go build": "go build", "npm test 2>&1 | tail && git commit -m x": "npm test",
		"npm test && git tag v1": "", "npm test && git stash drop": "", "git tag v1 && git stash": "",
	} {
		v := judge(t, g, line)
		told := strings.Contains(v.Hint, "as a line of its own")
		if v.Decision != ask || told != (name != "") || !strings.Contains(v.Hint, name) {
			t.Errorf("%q: %s (%s), hint %q", line, v.Decision, v.Reason, v.Hint)
		}
	}
	expect(t, h, s, allow, "git stash", "go build", "npm test 2>&1 | tail", "git commit -m x")
}
