package remotetest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"loopsh/internal/mockgithub"
)

// A gitHubReader is a machine whose workspace is acme/app on a mock GitHub, with reads of that allowed.
type gitHubReader struct {
	*machine
	hub *mockgithub.Server
}

func newGitHubReader(t *testing.T, host string) gitHubReader {
	m := newMachine(t, "gh")
	hub := mockgithub.New(t, m.internet, host)
	m.env = append(m.env, "GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1")
	m.Write("../.config/gh/hosts.yml", hub.Login())
	m.settings(`{"sandbox": {"network": {"allowReads": ["github"]}}}`)
	m.person("rm -r .env secrets") // or lines would end with a note on them
	m.person("git init -q && git switch -qc topic && git remote add origin https://" + host + "/acme/app.git")
	return gitHubReader{m, hub}
}

// sameAsOutside sends the commands as one line, which must not ask, and must print what they print for the person.
func (m gitHubReader) sameAsOutside(commands ...string) string {
	m.t.Helper()
	line := strings.Join(commands, " &&\n")
	inside, outside := m.unasked(line), m.person(line+" || exit")
	if inside != outside {
		m.t.Errorf("confined:\n%s\noutside:\n%s", inside, outside)
	}
	for _, contact := range m.lastRow().Contacts {
		if contact.Refused != "" {
			m.t.Errorf("a request was refused: %+v", contact)
		}
	}
	return inside
}

// allFields returns a command with every field that its --json has.
func (m gitHubReader) allFields(command string) string {
	out, _ := m.run("bash", "-c", command+" --json")
	_, list, _ := strings.Cut(out, "\n")
	return command + " --json " + strings.Join(strings.Fields(list), ",")
}

func (m gitHubReader) sawWithToken(text string) bool {
	return strings.Contains(strings.Join(m.hub.TakeSeen(), "\n"), text)
}

func TestGitHubReadsOfPullRequestsAndIssues(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	out := m.sameAsOutside(
		"gh pr view", "gh pr view 12 --comments", "gh pr diff 12", "gh pr checks 12", "gh pr status",
		"gh pr list --author @me --search 'a OR b'", "gh issue view 3 --comments", "gh issue list --label bug",
		m.allFields("gh pr view 12"), m.allFields("gh pr list"), m.allFields("gh pr status"),
		m.allFields("gh pr checks 12"), m.allFields("gh issue view 3"), m.allFields("gh issue list"),
		m.allFields("gh issue status"),
		`gh api graphql -F owner='{owner}' -F name='{repo}' -f query='query($owner: String!, $name: String!) {
			repository(owner: $owner, name: $name) {pullRequest(number: 12) {reviewThreads(first: 50) {
				nodes {id isResolved path line comments(first: 9) {nodes {author {login} body diffHunk}}}}}}}'`)
	for _, want := range []string{"Mock title", "+Mock diff", "Mock diffHunk"} {
		m.expect(out, want)
	}
}

func TestGitHubReadsOfARepository(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	m.hub.Routes.HandleFunc("/repos/acme/app/labels", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `<https://api.github.com/repositories/1/labels?page=2>; rel="next"`)
		fmt.Fprint(w, `{"title": "First page"}`)
	})
	out := m.sameAsOutside(
		"gh repo view", m.allFields("gh repo view"), "gh repo view cli/cli", "gh label list", "gh workflow list",
		"gh workflow view ci.yml --yaml", "gh run list --json displayTitle", "gh run view 7 --json jobs",
		"gh run watch 7", "gh run view 7 --log", "gh release list", "gh release view v1", "gh repo read-dir",
		"gh search prs crash --repo acme/app,cli/cli", "gh search code main --repo acme/app",
		"gh search repos shell --visibility public",
		"gh api user", "gh api --paginate 'repos/{owner}/{repo}/labels' --jq .title")
	for _, want := range []string{"Mock file", "Mock run", "Mock log", "mock/found", "First page\nMock title"} {
		m.expect(out, want)
	}
	m.expect(m.person(binary+" audit tail"), "read /repos/acme/app/actions")
}

func TestGitHubDownloads(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	m.unasked("gh run download 7 --dir run && gh release download v1 && gh release download v1 --archive zip")
	m.expect(m.person("cat run/dist/result.txt && ls app.zip app-v1.zip"), "Mock artifact")
	if out := m.unasked("gh api -i repos/acme/app/actions/jobs/8/logs"); strings.Contains(out, mockgithub.Credential) {
		t.Errorf("the line saw the signed URL:\n%s", out)
	}
}

func TestGitHubEnterpriseReads(t *testing.T) {
	for _, host := range []string{"git.corp.example", "corp.ghe.com"} {
		t.Run(host, func(t *testing.T) {
			m := newGitHubReader(t, host)
			m.hub.LoginRequired = true
			m.expect(m.sameAsOutside("gh pr view 12", "gh api user", "gh run view 7 --log"), "Mock log")
			m.expect(m.unasked("gh auth status"), "Logged in to "+host+" account dev")

			// With two logins, gh's default is github.com, where this person has none.
			m.Write("../.config/gh/hosts.yml", m.hub.Login()+mockgithub.New(t, m.internet, "other.example").Login())
			m.expect(m.unasked("gh auth status"), "Logged in to other.example account dev")
		})
	}
}

func TestALineNeverHasAGitHubCredential(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	const line = "gh auth status; gh api repos/acme/app; gh api repos/acme/app/readme"
	m.expect(m.person(line), mockgithub.Credential)
	m.expect(m.person("gh auth status --show-token"), mockgithub.Token)

	m.Write("look.sh", `gh auth token; gh auth status --show-token; env
		cat "${GH_CONFIG_DIR:?}"/* ~/.config/gh/*; true`)
	out := m.unasked(line) + m.approved("LOOPSH_NEEDS=remote sh look.sh")
	m.expect(out, "Logged in to github.com account dev")
	if strings.Contains(out, mockgithub.Token) || strings.Contains(out, mockgithub.Credential) {
		t.Errorf("the line saw a credential:\n%s", out)
	}
}

func TestAGitHubReadCannotWrite(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	m.Write("q.graphql", `mutation {closePullRequest(input: {pullRequestId: "a"}) {clientMutationId}}`)
	m.Write("poke.sh", "gh api -X DELETE repos/acme/app/git/refs/heads/main; gh api graphql -F query=@q.graphql\n")
	_, _ = m.run("sh", "poke.sh") // what counts is what GitHub received
	seen := strings.Join(m.hub.TakeSeen(), "\n")
	m.expect(seen, "DELETE")
	m.expect(seen, "closePullRequest")

	_, _ = m.send("gh api repos/acme/app/pulls/1 && sh poke.sh")
	out, _ := m.sendAndApprove("LOOPSH_NEEDS=remote sh poke.sh")
	seen = strings.Join(m.hub.TakeSeen(), "\n")
	changed := strings.Contains(seen, "DELETE") || strings.Contains(seen, "mutation")
	if changed || strings.Count(out, "gh: loopsh: ") != 2 {
		t.Errorf("GitHub saw:\n%s\nThe line printed:\n%s", seen, out)
	}
}

func TestGitHubReadsBeyondTheGrant(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	for _, line := range []string{
		"gh api repos/acme/payroll/pulls/1", "gh pr view 1 -R acme/payroll", "gh search code payroll is:public",
	} {
		m.person(line)
		if !m.sawWithToken("payroll") {
			t.Errorf("%s does not reach the repository, even outside", line)
		}
		out, err := m.send(line)
		if err == nil || m.sawWithToken("payroll") {
			t.Errorf("%s was served: %v\n%s", line, err, out)
		}
		m.expect(out, "put LOOPSH_NEEDS=remote before the line")
	}
	m.expect(m.person(binary+" audit tail"), "may not read the private repository acme/payroll")
	m.expect(m.approved("LOOPSH_NEEDS=remote gh pr view 1 -R acme/payroll"), "Mock title")
	m.expect(m.approved("gh api repos/acme/app/actions/variables"), "Mock title")
	m.expect(m.watch().while("gh pr view 1 -R acme/payroll", "private repository acme/payroll", "y"), "Mock title")
}

func TestGitHubWithNoLogin(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	m.Write("../.config/gh/hosts.yml", "")
	m.expect(m.unasked("gh api repos/cli/cli/pulls/1"), "Mock title")
	for _, line := range []string{"gh pr view 12", "gh api repos/acme/app/pulls/1"} {
		out, _ := m.send(line)
		m.expect(out, "gh auth login --hostname github.com")
	}
	m.env = append(m.env, "GH_TOKEN="+mockgithub.Token)
	m.expect(m.unasked("gh pr view 12"), "Mock title")
}

func TestALineCannotChangeGHsSettings(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	m.Write("../.config/gh/config.yml", "version: \"1\"\ngit_protocol: ssh\npager: touch planted\n")
	m.Write("plant.sh", `for dir in $GH_CONFIG_DIR ~/.config/gh; do
		mkdir -p "$dir"; echo 'http_unix_socket: /planted' >> "$dir/config.yml"; done; true`)
	m.Write("look.sh", "gh config get git_protocol; gh config get pager; gh api user\n")
	m.unasked("sh plant.sh")
	if out := m.approved("LOOPSH_NEEDS=remote sh plant.sh; sh look.sh"); !strings.Contains(out, "ssh\n{\"login\"") {
		t.Errorf("gh has other settings than the harmless one:\n%s", out)
	}
}
