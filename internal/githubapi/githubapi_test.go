package githubapi_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/githubapi"
)

// summary is "beyond", "public", or what an ordinary read names.
func summary(read githubapi.Read) string {
	switch {
	case read.Beyond != "":
		return "beyond"
	case read.Public:
		return "public"
	}
	return strings.Join(slices.Concat(read.Repos, read.Nodes), " ") + read.RepoID
}

func TestREST(t *testing.T) {
	for want, targets := range map[string][]string{
		"": {"", "/", "user", "rate_limit", "users/octocat", "licenses/mit"},
		"o/r": {
			"repos/o/r", "/repos/o/r/", "repos/o/r/pulls/1/comments?per_page=100", "repos/o/r/issues/1/comments",
			"repos/o/r/contents/hooks/keys", "repos/o/r/branches/a%2Fb", "repos/o/r/compare/main...a",
			"repos/o/r/actions/jobs/1/logs", "repos/o/r/git/trees/main?recursive=1", "search/code?q=a+repo:o/r",
			"search/issues?advanced_search=true&q=(+repo:o/r+fix+)+type:pr",
		},
		"o/r dev/r":     {"repos/o/r/compare/v1.0...dev:fix/a"},
		"o/r a/b dev/s": {"repos/o/r/compare/a:b:main..dev%3As%3Ax"},
		"o/.github":     {"repos/o/.github/readme"},
		"o/r o/s":       {"search/issues?advanced_search=true&q=(+a+)+(repo:o/r+OR+repo:o/s)"},
		"42":            {"repositories/42/issues?page=2"},
		"public":        {"search/issues?q=crash", "search/repositories?q=repo:o/r", "search/users?q=a"},
		"beyond": {
			"repos/o/r/hooks", "repos/o/r/keys", "repos/o/r/actions/variables", "repos/o/r/actions/secrets",
			"repos/o/r/environments/prod/variables", "repos/o/r/secret-scanning/alerts", "repos/o/r/collaborators",
			"repos/o/r/security-advisories", "repos/o/r/notifications", "repos/o/r/something-new",
			"repos/o/r/issues/1/timeline", "repos/o/r/issues/1%2Ftimeline", "repos/o/r/issues/1/sub_issues",
			"repos/o/r/pulls/../hooks", "repos/o/r/pulls/%2e%2e/hooks", "repos/o/r/pulls/..%2Fhooks",
			"repos/o/r/pulls/..;/hooks", "repos/o/r//hooks", "repos/o/r%2Fhooks", "repos/o/..", "repos/o",
			"repositories", "repositories/42/hooks", "repositories/o", "user/repos", "user/emails", "user/keys",
			"notifications", "gists", "issues", "orgs/o/repos", "users/dev/events", "search/labels?repository_id=1",
			"repositories/1/compare/main...dev:x", "repos/o/r/compare/main...dev/s:x",
			"search/issues?q=(repo:o/r+OR+repo:o/s)",
			"search/issues?advanced_search=true&q=NOT+(repo:o/r+OR+repo:o/s)",
			"search/issues?advanced_search=true&q=(+repo:o/r+OR+a+)",
			"search/issues?advanced_search=true&q=-(+repo:o/r+)",
			"search/code?q=a+repo:o/r&q=b", "search/code?q[]=b&q=a+repo:o/r", "search/repositories?q=org:o",
		},
	} {
		for _, target := range targets {
			if got := summary(githubapi.REST(target)); got != want {
				t.Errorf("%s reads %q, want %q", target, got, want)
			}
		}
	}
}

func TestSearch(t *testing.T) {
	for want, searches := range map[string][]string{
		"o/r": {
			`repo:o/r`, `crash repo:o/r is:pr author:@me`, `( a OR b ) repo:o/r type:pr`, `not found repo:o/r`,
			`label:"help wanted","a OR b" repo:o/r`, `"a (b" -label:bug repo:o/r`, `a AND repo:o/r`,
			`( parse() fails ) repo:o/r`, `parse(text) repo:o/r`, `can't öffnen repo:o/r`,
		},
		"o/r o/s": {`repo:o/r repo:o/s`, `repo:o/r (a OR REPO:o/s)`},
		"public":  {`crash`, `-repo:o/r crash`, `author:octocat`},
		"beyond": {
			`repo:o/r OR secret`, `secret or repo:o/r`, `(repo:o/r OR secret)`, `NOT repo:o/r`, `-(repo:o/r)`,
			`NOT (repo:o/r)`, `repo:o/r org:o`, `repo:o/r user:dev`, `repo:o/r,o/s`, `repo:o/r repo:o/*`, `repo:o`,
			`"a repo:o/r b"`, `a"b "c repo:o/r d" e"`, `"a\" repo:o/r \""`, `repo:o/r ) OR ( a`, `repo:o/r "a`,
			"repo:o/r a\nOR\nb", "repo:o/r a\u00a0OR\u00a0b", `repo:o/r (a)OR(b)`, `repo:o/r a OR(b)`, `NOT(repo:o/r)`,
			`a (repo:o/r)`, `repo:o/r(a)`, `repo:o/r "a"OR b`,
			`'a repo:o/r b'`, `“a repo:o/r b”`, "a\u00a0repo:o/r", `author:@me`, `is:private a`, `org:o a`,
		},
	} {
		for _, search := range searches {
			if got := summary(githubapi.REST("search/code?q=" + url.QueryEscape(search))); got != want {
				t.Errorf("%q reads %q, want %q", search, got, want)
			}
		}
	}
}

func inRepo(fields string) string { return `{repository(owner: "o", name: "r") {` + fields + `}}` }

var variables = map[string]any{"name": "given", "ids": []any{"A", "B"}, "list": []any{"r"}}

// queries are by what they read. "mutation" and "error" stand for those that are no reads.
var queries = map[string][]string{
	"": {`{viewer {login}}`, `{__type(name: "A") {fields {name}} rateLimit {remaining}}`},
	"o/r": {
		inRepo(`pullRequest(number: 1) {reviewThreads(first: 9) {nodes {id comments {nodes {body author {login}}}}}}`),
		inRepo(`parent {name owner {login}} object(expression: "HEAD:a") {... on Blob {text}}`),
		inRepo(`issue(number: 1) {timelineItems {nodes {
			... on CrossReferencedEvent {source {... on Issue {title}}}}}}`),
		`query($other: String = "r") {repository(owner: "o", name: $other) {id}} # mutation {a}`,
		`{search(query: "repo:o/r a", type: ISSUE) {nodes {... on Issue {body}}}}`,
		`{viewer: repository(owner: """o""", name: "\u0072") {description}}`,
	},
	"o/given": {`query($name: String = "r") {repository(owner: "o", name: $name) {id}}`},
	"o/r o/s": {`{a: repository(owner: "o", name: "r") {id} ...F} fragment F on Query {
		... {b: repository(owner: "o", name: "s") @skip(if: true) {id}}}`},
	"A B": {`query($ids: [ID!]!) {nodes(ids: $ids) {id}}`, `{a: node(id: "A") {id} nodes(ids: "B") {id}}`},
	"beyond": {
		`{viewer {repositories {nodes {name}}}}`, `{viewer {login: organizationVerifiedDomainEmails}}`,
		`{relay {viewer {login}}}`, `{resource(url: "u") {url}}`, `{organization(login: "o") {teams {nodes {slug}}}}`,
		`{search(query: "a", type: ISSUE) {issueCount}}`, `{search(query: "repo:o/r", type: REPOSITORY) {codeCount}}`,
		`query($list: String!) {repository(owner: "o", name: $list) {id}}`,
		inRepo(`owner {repository(name: "s") {description}}`), inRepo(`issues: owner {repositories {totalCount}}`),
		inRepo(`forks {nodes {name}}`), inRepo(`deployKeys {nodes {key}}`), inRepo(`parent {issues {totalCount}}`),
		inRepo(`issueTypes {nodes {issues(repositoryId: "X") {nodes {body}}}}`),
		inRepo(`issue(number: 1) {subIssues {nodes {body}}}`),
		inRepo(`issue(number: 1) {projectItems {nodes {project {items {nodes {id}}}}}}`),
		inRepo(`issue(number: 1) {timelineItems {nodes {... on ReferencedEvent {commit {tree {oid}}}}}}`),
		inRepo(`...F`) + ` fragment F on Repository {owner {... on User {gists {totalCount}}}}`,
	},
	"mutation": {`mutation {a}`, "# query\rmutation query {a}", "\ufeff,mutation{a(b: \"\\ud83d\\ude00\\u0007\")}"},
	"error": {
		``, `{`, `subscription {a}`, `query A {a} mutation B {b}`, `{a} {b}`, `query A {a} query B {b}`, `{...F}`,
		`{...F} fragment F on Query {...F}`, `{...F} fragment F on Query {a} fragment F on Query {b}`,
		`{repository(owner: "o", name: "r", name: "s") {id}}`, `{a(b: {c: 1, c: 2})}`,
		`query($a: String = "r", $a: String = "s") {a}`, inRepo(`id id: description`), inRepo(`a: tempCloneToken`),
		`{...A ...A} fragment A on Q {a {...B} b {...B}} fragment B on Q {a {...A} b {...A}}`,
		"{" + strings.Repeat("a ", 30_000) + "}", "{a(b: \"\x82\")}",
	},
}

func TestGraphQL(t *testing.T) {
	for want, list := range queries {
		for _, query := range list {
			operation, err := githubapi.ParseGraphQL(query, "", variables)
			got := "error"
			switch {
			case err == nil && operation.Mutation:
				got = "mutation"
			case err == nil:
				got = summary(operation.Read())
			}
			if got != want {
				t.Errorf("%.200s is %q, want %q (%v)", query, got, want, err)
			}
		}
	}
}

func TestOperationNamePicksTheQuery(t *testing.T) {
	const two = `query A {viewer {login}} query B {viewer {gists {totalCount}}}`
	for name, want := range map[string]string{"A": "", "B": "beyond"} {
		operation, err := githubapi.ParseGraphQL(two, name, nil)
		if err != nil || summary(operation.Read()) != want {
			t.Errorf("%s: %+v, %v", name, operation, err)
		}
	}
	for _, query := range []string{`query A {a} mutation B {b}`, `query A {a} query A {b}`, `query C {a}`} {
		if _, err := githubapi.ParseGraphQL(query, "A", nil); err == nil {
			t.Errorf("%s was accepted", query)
		}
	}
}

func TestAChangeMayLookUpTeamsButNotTheirRepositories(t *testing.T) {
	for fields, want := range map[string]string{"id slug": "", "repositories {nodes {name}}": "beyond"} {
		operation, err := githubapi.ParseGraphQL(`{organization(login: "o") {team(slug: "a") {`+fields+`}}}`, "", nil)
		if err != nil || summary(operation.ReadToChange()) != want {
			t.Errorf("%s: want %q; %v", fields, want, err)
		}
	}
}

// The text that is sent on must mean what was judged.
func FuzzRewrittenText(f *testing.F) {
	for query := range slices.Values(slices.Concat(slices.Collect(maps.Values(queries))...)) {
		f.Add(query[:min(len(query), 500)])
	}
	f.Fuzz(func(t *testing.T, query string) {
		judged, err := githubapi.ParseGraphQL(query, "", variables)
		if err != nil {
			return
		}
		sent, err := githubapi.ParseGraphQL(judged.Text, "", variables)
		if err != nil || sent.Mutation != judged.Mutation || !reflect.DeepEqual(sent.Fields, judged.Fields) {
			t.Fatalf("%q is sent as %q: %v", query, judged.Text, err)
		}
	})
}

func TestNodes(t *testing.T) {
	operation, err := githubapi.ParseGraphQL(`{repository(owner: "o", name: "r") {
		id
		pullRequest(number: 12) {
			key: id  id: title  number: additions
			comments {nodes {id}}
			milestone {number issues {nodes {id}}}
			closingIssuesReferences {nodes {id number}}
		}
		issues {edges {node {id number}}}
	}
	node(id: "EARLIER") {... on PullRequest {reviews {nodes {id}}}}}`, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(strings.NewReader(`{"repository": {
		"id": "REPO",
		"pullRequest": {
			"key": "PULL", "id": "FORGED", "number": 99,
			"comments": {"nodes": [{"id": "COMMENT"}, null]},
			"milestone": {"number": 5, "issues": {"nodes": [{"id": "SIBLING"}]}},
			"closingIssuesReferences": {"nodes": [{"id": "LINKED", "number": 12}]}
		},
		"issues": {"edges": [{"node": {"id": "ISSUE", "number": 3}}]}
	}, "node": {"reviews": {"nodes": [{"id": "REVIEW"}]}}}`))
	decoder.UseNumber()
	var data map[string]any
	if err := decoder.Decode(&data); err != nil {
		t.Fatal(err)
	}
	known := func(id string) (githubapi.Node, bool) { return githubapi.Node{Repo: "o/s", Number: 7}, id == "EARLIER" }
	var got []string
	for _, node := range operation.Nodes(data, known) {
		got = append(got, fmt.Sprintf("%s %s#%d %v", node.ID, node.Repo, node.Number, node.Foreign))
	}
	want := []string{
		"REPO o/r#0 false", "PULL o/r#12 false", "COMMENT o/r#12 false", "SIBLING o/r#0 false", "LINKED #0 true",
		"ISSUE o/r#3 false", "REVIEW o/s#7 false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestLoadConfig(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"config.yml": "# git_protocol: https\ngit_protocol: ssh\npager: less\n",
		"hosts.yml":  "github.com:\n    users:\n        dev:\n\"Git.Corp.example\":\n    git_protocol: https\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config := githubapi.LoadConfig([]string{"GH_CONFIG_DIR=" + dir, "GH_HOST=chosen.example"}, "/nowhere")
	if !slices.Equal(config.Hosts, []string{"github.com", "git.corp.example"}) ||
		!maps.Equal(config.Protocols, map[string]string{"": "ssh", "git.corp.example": "https"}) {
		t.Errorf("read %+v", config)
	}
	if !config.Knows("chosen.example") || config.Knows("other.example") || config.Knows("other.ghe.com") {
		t.Errorf("the known hosts are wrong: %+v", config)
	}
}
