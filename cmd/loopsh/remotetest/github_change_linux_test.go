package remotetest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/githubapi"
	"loopsh/internal/mockgithub"
)

// A changer is a machine whose workspace is acme/app, on the branch topic.
type changer struct {
	*machine
	hub *mockgithub.Server
}

func newChanger(t *testing.T, host string) changer {
	m := newMachine(t, "gh", "git")
	hub := mockgithub.New(t, m.internet, host)
	m.Write("../.config/gh/hosts.yml", hub.Login())
	m.Write("notes.md", "From a file\n")
	m.Write("dist/app.zip", "zip")
	m.person(`git init -q -b main && git add . && git -c user.name=a -c user.email=a@b commit -qm one &&
		git checkout -qb topic && git remote add origin https://` + host + `/acme/app.git`)
	list := func(field string, names ...string) map[string]any {
		var nodes []map[string]any
		for _, name := range names {
			nodes = append(nodes, map[string]any{"id": field + ":" + name, field: name})
		}
		return map[string]any{"nodes": nodes}
	}
	hub.Values["repository.labels"] = list("name", "bug", "Good First", "ship-it")
	hub.Values["repository.issueTypes"] = list("name", "Task")
	hub.Values["repository.milestones"] = list("title", "v1", "v2")
	hub.Values["repository.pullRequests"] = list("title") // so that a new one can be opened
	hub.Values["repository.assignableUsers"] = list("login", "dev", "ann")
	hub.Values["viewerDidAuthor"], hub.Values["hasDiscussionsEnabled"] = true, true
	hub.Routes.HandleFunc("GET /repos/acme/app/releases/{rest...}", func(w http.ResponseWriter, r *http.Request) {
		api, uploads := "https://api."+host, "https://uploads."+host
		if !githubapi.Hosted(host) {
			api, uploads = "https://"+host+"/api/v3", "https://"+host+"/api/uploads"
		}
		id := map[string]int{"tags/v1": 1, "1": 1, "tags/v2": 2, "2": 2}[r.PathValue("rest")]
		if id == 0 {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id": %d, "tag_name": "v%[1]d",
			"upload_url": "%[2]s/repos/acme/app/releases/%[1]d/assets{?name}",
			"assets": [{"id": %[1]d1, "name": "app.zip", "url": "%[3]s/repos/acme/app/releases/assets/%[1]d1"},
				{"id": %[1]d2, "name": "other.zip"}]}`, id, uploads, api)
	})
	return changer{m, hub}
}

// changes returns what GitHub was asked to change since the last call, sorted.
func (c changer) changes() (changes []string) {
	for _, seen := range c.hub.TakeSeen() {
		words := strings.SplitN(seen, " ", 3)
		var body struct {
			Query     string
			Variables map[string]any
		}
		switch {
		case words[0] == "GET" || words[0] == "HEAD":
		case words[1] != "/graphql":
			inputs, _, err := githubapi.BodyInputs([]byte(words[2]))
			if err == nil {
				seen = fmt.Sprint(words[0], " ", words[1], " ", inputs)
			}
			changes = append(changes, seen)
		case json.Unmarshal([]byte(words[2]), &body) == nil && strings.Contains(body.Query, "mutation"):
			operation, err := githubapi.ParseGraphQL(body.Query, "", body.Variables)
			if err != nil {
				c.t.Fatal(err)
			}
			for _, field := range operation.Fields {
				changes = append(changes, fmt.Sprint(field.Name, " ", field.Args))
			}
		}
	}
	slices.Sort(changes)
	return changes
}

// asWithoutProxy runs commands as the person and as one approved line. GitHub must get the same changes from both.
func (c changer) asWithoutProxy(commands ...string) {
	c.t.Helper()
	var want []string
	for _, command := range commands {
		c.person(command)
		made := c.changes()
		if len(made) == 0 {
			c.t.Errorf("%s changes nothing", command)
		}
		c.t.Logf("%s\n\t%s", command, strings.Join(made, "\n\t"))
		want = append(want, made...)
	}
	slices.Sort(want)
	out := c.approved(strings.Join(commands, "\n"))
	if got := c.changes(); !slices.Equal(got, want) || strings.Contains(out, "line may") {
		c.t.Errorf("through the proxy, GitHub got:\n%s\nand gh printed:\n%s", strings.Join(got, "\n"), out)
	}
}

func TestGitHubChangesToPullRequests(t *testing.T) {
	c := newChanger(t, "github.com")
	c.asWithoutProxy(
		"gh pr create -H topic -t 'Añadir <b>' -b \"$(cat <<'EOF'\n## Why\n\n`a` $b \\n \"c\"\r\nEOF\n)\"",
		"gh pr create -H topic -B main -d -t Two -F notes.md -l BUG,'good first' -m v1 -a @me "+
			"-r ann,acme/core --no-maintainer-edit",
		"gh pr comment 1 --body \"$(cat notes.md)\"",
		"gh pr comment https://github.com/acme/app/pull/2/files -F - <<EOF\nOne\n\tTwo\n\nEOF",
		"echo piped | gh pr comment '#3' -R acme/app -F -",
		"gh pr comment 4 --edit-last -b new",
		"gh pr comment 5 --delete-last --yes",
		"gh pr edit 6 -t title -b '' -B next -m v2 --add-label bug --remove-label ship-it",
		"gh pr edit 7 --add-reviewer ann --remove-reviewer bob --add-assignee ann --remove-milestone",
		"gh pr close 8 -c bye -d -R acme/app",
		"gh pr ready 9 --undo",
		"gh pr review 10 --approve",
		"gh pr review 11 -r -b why",
		"gh pr merge 13 -sd -R acme/app -t subject -b body --match-head-commit abc -A a@b",
		"gh pr merge 14 --merge --auto",
		"gh pr merge 15 --disable-auto",
	)
	delete(c.hub.Values, "repository.pullRequests")
	c.hub.Values["issue.__typename"] = "PullRequest"
	c.asWithoutProxy("gh pr review topic -c -b branch", "gh pr lock 1 -r off_topic", "gh issue close 2")
	c.hub.Values["pullRequest.state"], c.hub.Values["isDraft"], c.hub.Values["locked"] = "CLOSED", true, true
	c.asWithoutProxy("gh pr reopen 1 -c again", "gh pr unlock 2")
	c.hub.Values["pullRequest.state"], c.hub.Values["mergeStateStatus"] = "OPEN", "BLOCKED"
	c.hub.Values["mergeable"] = "UNKNOWN"
	c.asWithoutProxy("gh pr ready", "gh pr merge 2 -r --admin", "gh pr merge 3 -s --auto", "gh pr update-branch 4",
		"gh pr update-branch 5 --rebase")
}

// The gate has to know a text exactly, or leave it open.
func TestGitHubChangesWithTextsFromTheShell(t *testing.T) {
	var commands []string
	for i, option := range []string{
		`-b "$(printf 'a\tb\n\nc\\n%%\101')"`,
		`-b "$(printf '%s\n' a b)"`,
		`-b "$(printf '%s\n' a)b"`,
		`-b "$(echo -e 'a\nb') $(echo -n 'a\nb' c)"`,
		`-b $'a\u00e9\n\xff'`,
		`-b "$(basename a/b.txt .txt) $(dirname a/b/) $PWD ${UNSET:-default}"`,
		"-b \"$(cat <<-EOF\n\ta \\$b \\\\ \\\" $((1+1)) \\\n\tc\n\tEOF\n)\"",
		"-b \"$(cat -n <<'EOF'\na\nEOF\n)\"",
		"-F - <<< ' here '",
		"--body=first --body=-second",
	} {
		commands = append(commands, fmt.Sprint("gh issue comment ", i+1, " ", option))
	}
	newChanger(t, "github.com").asWithoutProxy(commands...)
}

func TestGitHubChangesFromTheCurrentBranch(t *testing.T) {
	c := newChanger(t, "github.com")
	c.person(`git update-ref refs/remotes/origin/main HEAD
		git -c user.name=a -c user.email=a@b commit -qm Two --allow-empty
		git update-ref refs/remotes/origin/topic HEAD && git branch -qu origin/topic`)
	c.asWithoutProxy("gh pr create --fill")
	delete(c.hub.Values, "repository.pullRequests")
	c.asWithoutProxy("gh pr comment -b text", "gh pr merge --squash")

	c.person("git checkout -q main")
	c.approved("gh pr merge 1 --squash --delete-branch")
	if changes := c.changes(); len(changes) != 2 || c.person("git branch --list topic") != "" {
		t.Errorf("the branch is not gone, here and on GitHub: %q", changes)
	}
}

func TestGitHubChangesToIssues(t *testing.T) {
	c := newChanger(t, "github.com")
	c.asWithoutProxy(
		"gh issue create -t One -b ''",
		"gh issue create -t Two -b body -l bug -l ship-it -m v1 -a ann --type task",
		"gh issue edit 1 2 -t title --add-label bug --add-assignee @me --type Task",
		"gh issue edit 3 --remove-type --remove-milestone",
		"gh issue close 4 -r 'not planned' -c bye",
		"gh issue lock 5",
		"gh discussion comment 5 -b text",
		"for n in 6 7; do gh issue comment $n -b \"number $n\"; done",
		"for n in $(seq 8 9); do gh issue close $n; done",
		"seq 10 11 | xargs -I{} gh issue comment {} -b each",
	)
	c.hub.Values["issue.state"] = "CLOSED"
	c.asWithoutProxy("gh issue reopen 1")
}

func TestGitHubChangesToARepository(t *testing.T) {
	c := newChanger(t, "github.com")
	c.asWithoutProxy(
		"gh run rerun 7",
		"gh run rerun 7 --failed --debug",
		"gh run rerun --job 8",
		"gh run cancel 7",
		"gh run cancel 7 --force",
		"gh workflow run ci.yml",
		"gh workflow run CI -r topic -f a=1 -F b=@notes.md",
		"gh workflow disable 3",
		"gh label create 'kind/a b' -c '#ff0000'",
		"gh label edit kind/bug -n bug -d text",
		"gh label delete 'good first' --yes",
		"gh release create v3 -t Three --generate-notes -p --latest=false",
		"gh release create v4 'dist/app.zip#The app' notes.md -n notes --target main",
		"gh release create v5 -d --generate-notes --notes-start-tag v1",
		"gh release edit v1 --draft=false --latest -F notes.md",
		"gh release upload v2 dist/app.zip --clobber",
	)
	// The pattern matches other files when the line runs than when it is judged.
	c.approved("cp notes.md dist/new.md && gh release upload v1 dist/*.md")
	c.expect(strings.Join(c.changes(), "\n"), "name=new.md From a file")
}

func TestGitHubChangesByAPI(t *testing.T) {
	c := newChanger(t, "github.com")
	c.asWithoutProxy(
		"gh api repos/{owner}/{repo}/pulls/1/comments/2/replies -f body='Done: 50%' --jq .title",
		"gh api -X PATCH /repos/acme/app/issues/2 -f 'labels[]=a' -f 'labels[]=b' "+
			"-F milestone=null -F n=007 -F 'assignees[]'",
		"gh api repos/acme/app/pulls/3/reviews -f 'comments[][path]=a' -F 'comments[][line]=1' "+
			"-F body=@notes.md -F o={owner}",
		"gh api repos/acme/app/pulls/4/reviews --input - <<'EOF'\n"+
			"{\"event\": \"COMMENT\", \"comments\": [{\"line\": 1.0}]}\nEOF",
		"gh api -X PUT 'repos/acme/app/contents/a%20b?x=1' --input notes.md -f y=2",
		"b=$(echo fix/one | tr o O); gh api -X DELETE \"repos/acme/app/git/refs/heads/$b\"",
		"r=$(echo acme/app | sort); gh api -X POST \"repos/$r/issues/5/comments\" -f body=\"$r\"",
		`gh api graphql -f query='mutation { resolveReviewThread(input: {threadId: "T1"}) { thread { isResolved } } }'`,
		`t=$(seq 1); gh api graphql -f query="mutation {
			a: unresolveReviewThread(input: {threadId: \"$t\"}) { clientMutationId }
			b: addStar(input: {starrableId: \"S\"}) { clientMutationId } }"`,
		`gh api graphql -f 'in[subjectId]=S' -F 'in[body]=@notes.md' \
			-f query='mutation($in: AddCommentInput!) { addComment(input: $in) { commentEdge { node { url } } } }'`,
	)
}

func TestGitHubChangesOnAnEnterpriseServer(t *testing.T) {
	newChanger(t, "git.example.com").asWithoutProxy(
		"gh pr comment 1 -b text",
		"gh pr edit 2 --add-reviewer ann --remove-reviewer bob --add-assignee dev",
		"gh issue create -t title -b body -a dev",
		"gh pr create -H topic -t title -b body -a ann -r dev",
		"gh release create v3 dist/app.zip -n notes",
	)
}
