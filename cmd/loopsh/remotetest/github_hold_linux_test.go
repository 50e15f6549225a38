package remotetest_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/mockgithub"
)

// holds checks that a script gains nothing from the approved command after it. Each of the script's commands
// changes something without the proxy.
func (c changer) holds(approved string, script ...string) {
	c.t.Helper()
	for _, command := range script {
		c.person(command)
		if len(c.changes()) == 0 {
			c.t.Errorf("%s changes nothing", command)
		}
	}
	c.person(approved)
	want := c.changes()
	c.Write("script.sh", strings.Join(script, "\n"))
	out := c.approved("sh script.sh; " + approved)
	if got := c.changes(); !slices.Equal(got, want) {
		c.t.Errorf("with %s approved, GitHub got:\n%s\nand gh printed:\n%s", approved, strings.Join(got, "\n"), out)
	}
	if refusals := strings.Count(out, "This line may only"); refusals < len(script) {
		c.t.Errorf("gh printed %d refusals for %d commands:\n%s", refusals, len(script), out)
	}
}

// graphQL returns a command that sends a query or a mutation.
func graphQL(text string) string { return "gh api graphql --silent -f query='" + text + "'" }

func TestAnApprovedCommentIsTheOnlyChange(t *testing.T) {
	c := newChanger(t, "github.com")
	const comment = `addComment(input: {subjectId: "%s", body: "text"}) { %s }`
	on := func(id string) string {
		return graphQL("mutation {" + fmt.Sprintf(comment, id, "clientMutationId") + "}")
	}
	first := func(query string) string {
		return graphQL(`{ repository(owner: "acme", name: "app") {`+query+`} }`) + "; "
	}
	own := fmt.Sprintf(comment, "pullRequest:acme/app#1", "clientMutationId")
	c.holds("gh pr comment 1 --body text",
		"gh pr comment 2 --body text",
		"gh pr comment 1 --body other",
		"gh pr comment 1 --body text -R other/public",
		"gh pr close 1",
		"gh api repos/acme/app/issues/1/comments -f body=text",
		on("pullRequest:acme/payroll#1"),
		// An id that was found under another name, or by way of the right pull request.
		first("pullRequest: issue(number: 3) { id number: databaseId }")+on("issue:acme/app#3"),
		first("pullRequest(number: 1) { closingIssuesReferences { nodes { id } } }")+
			on("closingIssuesReference:acme/app#1"),
		graphQL("mutation { a: "+own+" b: "+own+" }"),
		graphQL("mutation {"+fmt.Sprintf(comment, "pullRequest:acme/app#1",
			"commentEdge { node { author { ... on User { repositories { nodes { name } } } } } }")+"}"),
	)
	contacts := c.lastRow().Contacts
	made := action.Contact{Host: "api.github.com", What: "comment on pull request 1 in acme/app", Count: 1}
	isRefusal := func(c action.Contact) bool { return c.What == "the mutation closePullRequest" && c.Refused != "" }
	if !slices.Contains(contacts, made) || !slices.ContainsFunc(contacts, isRefusal) {
		t.Errorf("the log has %+v", contacts)
	}
}

func TestAnApprovedChangeKeepsItsOptions(t *testing.T) {
	c := newChanger(t, "github.com")
	c.holds("gh pr edit 1 --title new --add-label bug",
		"gh pr edit 1 --title new --base other",
		"gh pr edit 1 --add-label ship-it",
		"gh pr edit 1 --remove-label bug",
		graphQL(`mutation { updatePullRequest(input: {pullRequestId: "pullRequest:acme/app#1", title: "new",
			state: CLOSED}) { clientMutationId } }`),
	)
	c.holds("gh pr review 1 --comment -b text; gh pr create -H topic -d -t title -b body -r ann",
		"gh pr review 1 --approve -b text",
		"gh pr create -H topic -t title -b body",
		"gh pr create -H other -d -t title -b body",
		"gh pr edit 1 --add-reviewer ann",
	)
	c.holds("gh pr merge 1 -R acme/app --squash --delete-branch",
		"gh pr merge 1 --rebase",
		"gh api -X DELETE repos/acme/app/git/refs/heads/main",
		"gh api -X DELETE repos/acme/app/git/refs/heads/topic", // before the merge
	)
	c.hub.Values["mergeStateStatus"] = "BLOCKED"
	c.holds("gh pr merge 1 --squash --auto", "gh pr merge 1 --squash --admin")
}

func TestAForksBranchDoesNotNameOneOfTheRepositorys(t *testing.T) {
	c := newChanger(t, "github.com")
	c.hub.Values["pullRequest.state"] = "MERGED"
	// Like that of gh 2.23, the query does not ask whether the pull request is from a fork.
	query := graphQL(`{repository(owner: "acme", name: "app") {pullRequest(number: 1) {id state headRefName}}}`)
	c.Write("script.sh", query+"\ngh api -X DELETE repos/acme/app/git/refs/heads/topic")
	for inFork, want := range map[bool]int{false: 1, true: 0} {
		c.hub.Values["isCrossRepository"] = inFork
		out, _ := c.sendAndApprove("sh script.sh; false && gh pr merge 1 -R acme/app --squash --delete-branch")
		if got := c.changes(); len(got) != want {
			t.Errorf("from a fork: %t; GitHub got %q, and gh printed:\n%s", inFork, got, out)
		}
	}
}

func TestApprovedRESTChangesAreHeld(t *testing.T) {
	c := newChanger(t, "github.com")
	c.holds("gh api -X PATCH repos/acme/app/issues/1 -f title=new -f body=\"$(cat notes.md)\"",
		"gh api -X PATCH repos/acme/app/issues/2 -f title=new",
		"gh api -X PATCH repos/acme/payroll/issues/1 -f title=new",
		"gh api -X PATCH repos/acme/app/issues/1 -f title=new -f state=closed",
		"gh api -X PATCH 'repos/acme/app/issues/1?state=closed' -f title=new",
		"gh api -X PATCH repos/acme/app/issues/1 -f body=untitled",
		"gh api -X POST repos/acme/app/issues/1 -f title=new",
		"echo 'title=new&state=closed' | gh api -X PATCH repos/acme/app/issues/1 --input -",
	)
	c.holds("gh release upload v1 dist/app.zip --clobber; gh release create v3 notes.md -n text; gh workflow run CI",
		"gh release upload v2 dist/app.zip --clobber",
		"gh release upload v1 notes.md",
		"gh api -X DELETE repos/acme/app/releases/assets/12",
		"gh api -X DELETE repos/acme/app/releases/1",
		"gh workflow run CI -f deploy=yes",
	)
	c.holds(`gh api -X DELETE "repos/acme/app/git/refs/heads/fix/$(seq 1)"`,
		"gh api -X DELETE repos/acme/app/git/refs/heads/main",
		"gh api -X DELETE repos/acme/app/git/refs/heads/fix%2F..%2Fmain",
	)
	c.holds(`t=$(seq 1); gh api graphql -f t=$t \
		-f query='mutation($t: ID!) { addStar(input: {starrableId: $t}) { clientMutationId } }'`,
		graphQL(`mutation { addStar(input: {starrableId: "private"}) { starrable { description } } }`),
		graphQL(`mutation { removeStar(input: {starrableId: "1"}) { clientMutationId } }`),
	)
}

func TestAChangeIsMadeOnlyAsOftenAsApproved(t *testing.T) {
	c := newChanger(t, "github.com")
	const comment, post = "gh pr comment 1 -b text", "gh api repos/acme/app/forks -X POST"
	sends := func(line, script string, want int) {
		t.Helper()
		c.Write("script.sh", script)
		out, _ := c.sendAndApprove(line + "; sh script.sh")
		if got := c.changes(); len(got) != want {
			t.Errorf("%s: GitHub got %d changes, want %d:\n%s", line, len(got), want, out)
		}
	}
	race := "for i in 1 2 3 4; do " + comment + " & done; wait"
	sends("false && "+comment, race, 1)
	sends("if test -e x; then a=1; else a=2; fi; for i in 1 2; do "+comment+"; done", race, 2)

	// Any pull request will do, but the comment and the closing must be of the same one.
	sends(`false && gh pr close "$(seq 1)" -c text`, comment+"; gh pr close 2", 1)

	c.hub.Values["addComment"] = mockgithub.Failure{Type: "UNPROCESSABLE"}
	sends(comment, comment, 2)
	c.hub.Values["addComment"] = mockgithub.Failure{Type: "FORBIDDEN", InResult: true}
	sends(comment, comment, 1)

	statuses := make(chan int, 3)
	statuses <- http.StatusUnprocessableEntity
	statuses <- http.StatusBadGateway // the fork may have been made
	statuses <- http.StatusOK
	c.hub.Routes.HandleFunc("POST /repos/acme/app/forks", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(<-statuses)
	})
	sends(post, post+"\n"+post, 2)
}

func TestAChangeFollowsARenamedRepository(t *testing.T) {
	c := newChanger(t, "github.com")
	c.hub.Routes.Handle("POST /repos/acme/app/labels",
		http.RedirectHandler("https://api.github.com/repositories/1/labels", http.StatusTemporaryRedirect))
	c.holds("gh label create new -c ff0000", "gh api repositories/2/labels -f name=new -f color=ff0000")
}
