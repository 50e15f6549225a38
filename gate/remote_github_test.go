package gate_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

var readsGitHub = setting{sandbox: true, user: `{"sandbox": {"network": {"allowReads": ["github"]}}}`}

// onGitHub returns a workspace whose origin is acme/app. The person has also logged in to an Enterprise server.
func onGitHub(t *testing.T, script string) testenv.Home {
	t.Parallel()
	h := repositoryWith(t, "git remote add origin git@github.com:acme/app.git\n"+script)
	h.Write("../.config/gh/hosts.yml", "github.com:\n    user: dev\nghe.example:\n    user: dev\n")
	return h
}

// expectGitHub checks the needs of lines, and what they may read besides acme/app. A "?" follows a repository
// that is read only if it is public, and "*" stands for any read.
func expectGitHub(t *testing.T, h testenv.Home, s setting, want map[string]string) {
	t.Helper()
	g := s.gate(t, h)
	for line, summary := range want {
		v := judge(t, g, line)
		got := strings.Fields(v.Needs.String())
		for _, access := range v.Remote.GitHub {
			if access.Host != "github.com" {
				got = append(got, access.Host+":")
			}
			got = append(got, slices.DeleteFunc(access.Repos, func(repo string) bool { return repo == "acme/app" })...)
			for _, repo := range access.IfPublic {
				got = append(got, repo+"?")
			}
			if access.AnyRead {
				got = append(got, "*")
			}
		}
		if strings.Join(got, " ") != summary || (v.Decision == allow) != (v.Needs == 0) {
			t.Errorf("%s\n\t got %q, %s (%s)\n\twant %q", line, got, v.Decision, v.Reason, summary)
		}
	}
}

func TestGitHubReadsThatNeedNobody(t *testing.T) {
	const query = `gh api graphql -f query='query($o: String!, $n: String!) {repository(owner: $o, name: $n) {id}}' `
	h := onGitHub(t, "git init -q nested; git -C nested remote add origin https://github.com/x/y")
	expectGitHub(t, h, readsGitHub, map[string]string{
		`gh pr view 12 --json body | jq -r .body`:                                           "",
		`gh run view $id --log > run.log; gh run download 1`:                                "",
		`for n in $(cat list); do gh api repos/$REPO/pulls/$n; done`:                        "",
		`gh api "$url"; gh api repos/$o/$r/pulls repos/$o/app/issues`:                       "",
		`gh api 'repos/{owner}/{repo}/pulls' /repos/ACME/App`:                               "",
		`gh search issues -R acme/app a OR b; gh ruleset list`:                              "",
		`gh auth token; gh api user`:                                                        "",
		`gh search repos shell --visibility public`:                                         "",
		`gh pr list --search 'a OR b'`:                                                      "",
		query + `-F o={owner} -F n={repo}`:                                                  "",
		query + `-f o=x -f n=y`:                                                             "x/y?",
		`gh pr view -R x/y 1`:                                                               "x/y?",
		`gh pr view -R a/b https://github.com/x/y/pull/1/files`:                             "x/y?",
		`gh repo view https://www.github.com/x/y.git`:                                       "x/y?",
		`GH_REPO=x/y gh pr list`:                                                            "x/y?",
		`export GH_REPO=x/y; gh api repos/:owner/:repo`:                                     "x/y?",
		`GH_REPO=x/y; gh pr list`:                                                           "",
		`cd nested && gh pr list`:                                                           "x/y?",
		`gh api https://api.github.com/repos/x/y/pulls?state=all`:                           "x/y?",
		`gh api -X GET search/issues -f q='repo:x/y crash'`:                                 "x/y?",
		`gh search prs crash -R x/y,x/z`:                                                    "x/y? x/z?",
		`gh pr list -R ghe.example/x/y`:                                                     "ghe.example: x/y?",
		`GH_HOST=ghe.example gh pr list -R x/y`:                                             "ghe.example: x/y?",
		`gh api --hostname ghe.example repos/x/y`:                                           "ghe.example: x/y?",
		`gh api https://ghe.example/api/v3/repos/x/y`:                                       "ghe.example: x/y?",
		`gh auth status`:                                                                    "ghe.example:",
		"gh api graphql -F query=@- <<'E'\n{repository(owner: \"x\", name: \"y\") {id}}\nE": "x/y?",
		`echo '{"query": "{viewer {login}}"}' | gh api graphql --input -`:                   "",
	})
	plan := readsGitHub
	plan.mode = action.Plan
	expect(t, h, plan, allow, `gh pr view 12 | head`)
	expect(t, h, plan, deny, `gh run download 1`, `gh pr comment 1 -b x`)
}

func TestGitHubLinesThatAsk(t *testing.T) {
	h := onGitHub(t, "")
	expectGitHub(t, h, readsGitHub, map[string]string{
		`gh ruleset list --org acme`:                     "remote *",
		`gh discussion list --search 'a OR b'`:           "remote *",
		`gh secret list`:                                 "remote *",
		`gh repo list`:                                   "remote *",
		`gh status`:                                      "remote *",
		`gh api repos/acme/app/hooks`:                    "remote *",
		`gh api repos/$REPO/hooks`:                       "remote *",
		`gh api notifications`:                           "remote *",
		`gh search issues crash`:                         "remote *",
		`gh search code key --owner acme`:                "remote *",
		`gh pr list --search org:acme`:                   "remote *",
		`gh api graphql -f query='{node(id: "a") {id}}'`: "remote *",
		`gh api graphql -f query='{viewer {repositories {nodes{id}}}}'`: "remote *",
		`LOOPSH_NEEDS=remote sh report.sh`:                              "remote *",
		`gh pr comment 1 -b x`:                                          "remote",
		`gh pr comment 1 -b x -R x/y`:                                   "remote x/y",
		`gh pr view -R x/y && gh pr ready`:                              "remote x/y",
		`gh pr merge -sd`:                                               "repo,remote",
		`gh pr merge 1 -sd -R acme/app`:                                 "remote",
		`gh pr checkout 1`:                                              "repo,remote",
		`gh pr checkout 1 -R x/y`:                                       "host",
		`gh pr view -R other.example/x/y`:                               "host",
		`GH_HOST=other.example gh api user`:                             "host",
		`GH_TOKEN=mine gh pr list`:                                      "host",
		`GITHUB_TOKEN=mine gh pr list`:                                  "host",
		`gh pr view --web`:                                              "host",
		`gh run watch 1 &`:                                              "host",
		`./gh pr list`:                                                  "host",
		`npx gh pr list`:                                                "host",
	})
	expect(t, h, readsGitHub, ask, `gh api -X $M repos/acme/app`, `gh api graphql -f query="$Q"`,
		`gh api graphql -F query=@q.graphql`, `gh api repos/acme/app/issues -f title=x`,
		`gh api -X GET repos/acme/app -F a=@../.ssh/id_ed25519`, `gh run download 1 -D ~/elsewhere`)
	// With no allowReads, a yes lets a line read what it names.
	expectGitHub(t, h, confined, map[string]string{
		`gh pr view 1`: "remote", `gh pr view -R x/y`: "remote x/y", `gh pr view -R "$R"`: "remote *",
	})
}

func TestGHsChoiceOfRepository(t *testing.T) {
	for setup, want := range map[string]string{
		"": "acme/app",
		"git remote add upstream https://github.com/up/app":                                            "up/app",
		"git remote add upstream https://gitlab.example/up/app":                                        "acme/app",
		"git remote add upstream https://github.com/up/app; git config remote.origin.gh-resolved base": "acme/app",
		"git config remote.origin.gh-resolved parent/app":                                              "parent/app",
		"git remote set-url origin ssh://git@ghe.example:2222/corp/app.git":                            "corp/app",
		"git remote set-url origin alias:acme/app.git":                                                 "",
	} {
		t.Run(setup, func(t *testing.T) {
			got := ""
			for _, access := range judge(t, confined.gate(t, onGitHub(t, setup)), "gh pr ready 1").Remote.GitHub {
				got = access.Changes[0].Repo
			}
			if got != want {
				t.Errorf("the change is in %q, want %q", got, want)
			}
		})
	}
}

func TestAnExportedHostIsNoGitHub(t *testing.T) {
	h := onGitHub(t, "")
	g := readsGitHub.gate(t, h)
	g.Environ = append(g.Environ, "GH_HOST=other.example")
	line := action.Action{Tool: action.Bash, Input: "gh api user", Dir: h.Root}
	if v := g.Judge(t.Context(), line); v.Decision != allow || v.Remote.GitHub[0].Host != "other.example" {
		t.Errorf("with the person's GH_HOST: %+v", v)
	}
	line.Exported = []string{"GH_HOST=other.example"}
	if v := g.Judge(t.Context(), line); v.Needs != action.Host {
		t.Errorf("with an earlier line's GH_HOST: %+v", v)
	}
}

func TestATokenThatALineSetsIsNotReplaced(t *testing.T) {
	h := onGitHub(t, "")
	for _, test := range []struct {
		earlier, line string
		want          action.Needs
	}{
		{"GITHUB_TOKEN=mine", "gh api user", action.Host},
		{"GITHUB_TOKEN=" + action.Placeholder, "gh api user", 0},
		{"GITHUB_TOKEN=" + action.Placeholder, "GITHUB_TOKEN=mine gh api user", action.Host},
		{"GITHUB_TOKEN=" + action.Placeholder, "env GITHUB_TOKEN=mine gh api user", action.Host},
		{"A=b", "env -u GH_TOKEN gh api user", action.Host},
	} {
		g := readsGitHub.gate(t, h)
		g.Environ = append(g.Environ, test.earlier)
		line := action.Action{Tool: action.Bash, Input: test.line, Dir: h.Root, Exported: []string{test.earlier}}
		if v := g.Judge(t.Context(), line); v.Needs != test.want {
			t.Errorf("after %s, %s needs %q, want %q", test.earlier, test.line, v.Needs, test.want)
		}
	}
}

func TestRulesForGH(t *testing.T) {
	h := onGitHub(t, "git init -q nested; git -C nested remote add origin https://gitlab.example/x/y")
	g := readsGitHub.gate(t, h)
	for line, want := range map[string]string{
		`gh pr comment 1 -b x`:                    "Bash(gh pr comment:*)",
		`gh pr new --fill`:                        "Bash(gh pr new:*)",
		`gh api repos/acme/app/issues -f title=x`: "Bash(gh api repos/acme/app/issues -f title=x)",
		`gh api repos/acme/app/hooks`:             "Bash(gh api repos/acme/app/hooks)",
	} {
		if got := judge(t, g, line).Remember; !slices.Equal(got, []string{want}) {
			t.Errorf("%s: remembers %q, want %s", line, got, want)
		}
	}
	s := setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true,
		"allow": ["Bash(gh api:*)", "Bash(gh pr view:*)", "Bash(gh pr comment:*)", "Bash(gh repo clone:*)",
			"Bash(gh pr checkout:*)"]}}`}
	expect(t, h, s, allow, `gh api repos/acme/app/issues -f title=x`, `gh api graphql -F query=@README.md`,
		`gh pr view 1 | head`, `gh pr comment 1 -b x`, `gh repo clone x/y`,
		`gh pr view 1 --web`, `gh pr view -w https://github.com/x/y/pull/1`, `gh pr comment 1 -b x --attach README.md`)
	// A rule for a command that runs confined does not let other arguments take it to another server, or run hooks.
	expect(t, h, s, ask, `gh pr view -R other.example/x/y`, `gh pr view --web -R other.example/x/y`,
		`gh pr view --web -R "$r"`, `gh pr view --web "https://$url"`, `gh pr view --web $more`,
		`gh pr view --web HTTPS://other.example/x/y/pull/1`,
		`cd nested && gh pr view`, `cd nested && gh pr view --web`, `gh pr view --web; sh x.sh`,
		`BROWSER=./x gh pr view --web`, `gh pr checkout 1 --recurse-submodules`)
}

func TestAllowReadsTakesNothingFromARule(t *testing.T) {
	s := setting{sandbox: true, user: `{"sandbox": {"network": {"allowReads": ["github"]}},
		"permissions": {"matchEachCommand": true, "allow": ["Bash(gh pr view:*)"]}}`}
	expectGitHub(t, onGitHub(t, ""), s, map[string]string{
		`gh pr view 1 -R acme/payroll`:                  "acme/payroll",
		`gh pr view 1 -R acme/payroll | head`:           "acme/payroll",
		`gh pr view 1 -R acme/payroll; sh x.sh`:         "acme/payroll?",
		`gh issue view 1 -R acme/payroll`:               "acme/payroll?",
		`gh pr view 1; gh issue view 1 -R acme/payroll`: "acme/payroll?",
	})
}

func TestARuleForGHLendsNoWiderRead(t *testing.T) {
	h := onGitHub(t, "")
	s := setting{sandbox: true, user: `{"sandbox": {"network": {"allowReads": ["github"]}},
		"permissions": {"matchEachCommand": true, "allow": ["Bash(gh repo list:*)", "Bash(gh pr ready:*)"]}}`}
	expect(t, h, s, allow, `gh repo list; gh pr view 1`)
	expect(t, h, s, ask, `gh repo list; gh pr view -R acme/payroll`, `gh repo list; gh api "$path"`)

	const elsewhere = `cd /tmp; gh pr ready 1; gh api "$path"`
	if v := judge(t, s.gate(t, h), elsewhere); v.Decision != allow || v.Remote.GitHub[0].AnyRead {
		t.Errorf("%s: %s (%s), and may %s", elsewhere, v.Decision, v.Reason, v.Remote)
	}
}
