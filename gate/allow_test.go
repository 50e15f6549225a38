package gate_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// expectAllows checks that each rule allows the lines that it matches, and that the others ask.
func expectAllows(t *testing.T, cases []ruleCase) {
	t.Helper()
	h := testenv.NewHome(t)
	for _, c := range cases {
		g := c.in(confined, "allow").gate(t, h)
		for want, lines := range map[action.Decision]string{allow: c.matches, ask: c.misses} {
			for _, line := range linesOf(lines) {
				if v := judge(t, g, line); v.Decision != want || (want == allow && v.Stage != action.ByRule) {
					t.Errorf("%s on %q: %s (%s)", c.rule, line, v.Decision, v.Reason)
				}
			}
		}
	}
}

func TestRuleMustSpellOutADestructivePush(t *testing.T) {
	t.Parallel()
	const destructive = "git push --force ## git push -uf origin a ## git push origin +a ## git push origin :a ## " +
		"git push -d origin a ## git push origin --del a ## git push --mirror ## git push --prune origin ## " +
		"git push --force-with-lease=a:b ## timeout 9 git push -f ## git push origin -- +a"
	expectAllows(t, []ruleCase{
		{"git push:*", "git push ## git push -u origin a:b ## git push --follow-tags", destructive},
		{"git:*", "git push", destructive},
		{"git push -*", "git push -u origin a", destructive},
		{"git push --f*", "git push --follow-tags", "git push --force"},
		{"git push --force-with-lease:*", "git push --force-with-lease origin a", "git push --force-with-lease origin +a ## git push --force-with-lease -d origin a"},
		{"git push --force*", "git push --force origin +a ## git push --force-with-lease", "git push --force --mirror"},
		{"git push -f:*", "git push -f origin a", "git push -f origin :a"},
		{"git push origin +*", "git push origin +a", ""},
		{"git push * --delete *", "git push origin --delete a", "git push origin --delete a -f"},
		{"git push *--force*", "git push origin --force", "git push origin --force -d a"},
		{"git push --mirror:*", "git push --mirror backup", ""},
	})
	v := judge(t, confined.gate(t, testenv.NewHome(t)), "git push -f origin a")
	if !slices.Equal(v.Remember, []string{"Bash(git push -f origin a)"}) {
		t.Errorf("always would save %q", v.Remember)
	}
}

func TestRuleAllowsTheLineThatItSpellsOut(t *testing.T) {
	t.Parallel()
	expectAllows(t, []ruleCase{
		{
			"docker logs * | grep*", "docker logs web | grep error ## docker  logs -f web|grep -i 'a | b'",
			"docker logs web; docker rm web | grep x ## docker logs web | docker rm x | grep x ## docker logs web | grep x | sh ## " +
				"docker logs $(docker rm x) | grep x ## docker logs web | grep x > out ## docker logs web && grep x f ## " +
				"docker logs web | grep x .env ## docker logs web | grep x & ## docker logs $X | grep x",
		},
		{"git add * && git commit -m *", "git add a b && git commit -m 'x; y'", "git add a || git commit -m x ## git add a && git push && git commit -m x"},
		{"git fetch:* && git push:*", "git fetch && git push origin a", "git fetch && git push -f"},
		{"npm install * 2>&1 | tail:*", "npm install x 2>&1 | tail -5", "npm install x | tail ## npm install -g x 2>&1 | tail"},
		{"gh run view * > *.log", "gh run view 1 > a.log", "gh run view 1 > ~/a.log ## gh run view 1 >> a.log ## gh run view 1 > a.txt"},
		{"cd * && npm install:*", "cd src && npm install", "cd src; npm install"},
		{"export GH_REPO=a/b && gh pr view *", "export GH_REPO=a/b && gh pr view 1", "export GH_REPO=c/d && gh pr view 1"},
		{"export * && gh pr view *", "", "export PAGER=./x && gh pr view 1"},
		{"gh api * | jq *", "gh api a | jq .b", ""},
		{"gh api * | *", "gh api a | head", "gh api a | make ## gh api a | ./tool"},
		{"* | head *", "ls | head -1", "docker rm x | head -1 ## curl https://example.com | head -1"},
		{"cd * && *", "cd src && ls", "cd src && docker rm x"},
		{"npm run * && git push", "", "npm run x && git push"},
		{"npm run lint * && git push", "npm run lint && git push", ""},
		{"gh run view * > *", "gh run view 1 > a", "gh run view 1 > ~/a"},
		{"gh run view * > logs/*", "gh run view 1 > logs/a", "gh run view 1 > logs/../README.md"},
		{`git commit -m "*"`, `git commit -m "a b" ## git commit -m 'a'`, `git commit -m "a" --amend`},
		{"git commit -m ':*", "git commit -m 'a b'", "git commit --amend"},
		{"gh api * --jq '.[] | .a'", "gh api x --jq '.[] | .a'", "gh api x --jq .b ## gh api 'x --jq .[] | .a'"},
		{"gh api * | python3 *", "", "gh api a | python3 -c 'import os'"},
		{"GH_REPO=* gh pr view:*", "GH_REPO='a b' gh pr view 1", "GH_REPO=a PAGER=b gh pr view ## GH_REPO=a docker gh pr view ## GH_REPO=$X gh pr view"},
		{`GH_REPO="a b" gh pr view:*`, "GH_REPO='a b' gh pr view 1", "GH_REPO=a gh pr view 1"},
		{
			`GIT_SSH_COMMAND="ssh -4" git push:*`, `GIT_SSH_COMMAND='ssh -4' git push origin a`,
			`GIT_SSH_COMMAND='ssh -4; x' git push ## GIT_SSH_COMMAND='ssh -4' git push -f ## ` +
				`GIT_SSH_COMMAND='ssh -4' PAGER=x git push`,
		},
		{"GIT_SSH_COMMAND=* git push:*", "", "GIT_SSH_COMMAND=ssh git push"},
		{"* --help", "gh pr --help", "ssh example.com rm x --help ## docker run image sh -c x --help"},
		{"gh run view * > *", "gh run view 1 > log", "gh run view 1 > /dev/tcp/example.com/80"},
		{"gh pr checkout:*", "gh pr checkout 12", ""},
		{"gh pr:*", "gh pr view 1", "gh pr checkout 12"},
		{"npm version:*", "npm version patch", ""},
		{"npm install -g*", "npm install -g typescript", "npm install -g x --prefix ~/y"},
		{"npm install:*", "npm install x", "npm install -g x ## npm install -Dg x ## npm install --location=global x"},
		{"pip install --user:*", "pip install --user x", "pip install --user --break-system-packages x"},
	})
}

func TestReasonNamesTheRuleThatNearlyCovers(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	g := confined.with("allow", `"Bash(git push:*)", "Bash(npm install:*)", "Bash(ls:*)", "Bash(docker logs * | grep *)"`).gate(t, h)
	for line, want := range map[string]string{
		"git push -f":                    "Bash(git push:*) does not cover it: the rule does not spell out --force",
		"ls && git push":                 "Bash(git push:*) does not cover it: the rule is for one command",
		"git push 2>&1":                  "the line chains, substitutes or redirects",
		"GIT_SSH=x git push":             "the rule does not spell out GIT_SSH",
		"git push origin $BRANCH":        "a word is decided at run time",
		"npm install --prefix ~/x":       "takes a Read or Edit rule",
		"docker logs web | grep x .env":  "Bash(docker logs * | grep *) does not cover it: a sensitive file",
		"timeout 5 npm install --global": "the rule does not spell out --global",
	} {
		if v := judge(t, g, line); v.Decision != ask || !strings.Contains(v.Reason, want) {
			t.Errorf("%q: %s (%s)", line, v.Decision, v.Reason)
		}
	}
	if v := judge(t, g, "ls && git commit"); strings.Contains(v.Reason, "Bash(") {
		t.Errorf("a rule for a harmless neighbour is blamed: %s", v.Reason)
	}
}

func TestReasonNamesTheRuleThatWaitsForTrust(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash(npm install:*)"]}}`)
	g := confined.gate(t, h)
	for line, waits := range map[string]bool{"npm install": true, "npm install -g x": false, "git push": false} {
		v := judge(t, g, line)
		if v.Decision != ask || strings.Contains(v.Reason, "Bash(npm install:*) would allow it, but") != waits {
			t.Errorf("%q: %s (%s)", line, v.Decision, v.Reason)
		}
	}
}
