package github

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
	"loopsh/sandbox/egress/internal/service"
)

// FuzzChange sends any request under a grant for one edit by REST, and one mutation. If the request is admitted,
// what would go to GitHub is read again, by other means, and must be just that change.
func FuzzChange(f *testing.F) {
	const path = "repos/acme/app/issues/1"
	for _, body := range []string{
		`{"title": "new", "labels": ["a", {"b": 1}]}`, `{"title": "old", "title": "new"}`, `{"title": ["new"]}`,
		`{"title": "new", "labels[": 1}`, `{"Title": "new"}`, `title=new`, `{"title": "new"} {}`, `null`,
	} {
		f.Add("PATCH", path, body)
	}
	for _, target := range []string{path + "?state=closed", path + "%2F..%2F2", "repos/ACME/app/issues%2F1"} {
		f.Add("PATCH", target, `{"title": "new"}`)
	}
	for _, query := range []string{
		`mutation { addStar(input: {starrableId: "a"}) { clientMutationId } }`,
		`mutation($i: ID = "a") { ...F }
			fragment F on Mutation { b: addStar(input: {starrableId: $i}) { __typename } }`,
		`mutation { }`,
		`mutation { ... on Mutation }`,
		`mutation { addStar: removeStar(input: {starrableId: "a"}) { clientMutationId } }`,
	} {
		body, _ := json.Marshal(graphQLBody{Query: query})
		f.Add("POST", "graphql", string(body))
	}
	pinned := func(name, value string) action.GitHubInput {
		return action.GitHubInput{Name: name, Digests: []string{action.InputDigest(value)}}
	}
	access := action.GitHubAccess{Host: "github.com", Changes: []action.GitHubChange{{
		Times: 1,
		Requests: []action.GitHubRequest{
			{Method: "PATCH", Path: "repos/acme/{any}/issues/1", Times: 1,
				Inputs: []action.GitHubInput{pinned("title", "new"), {Name: "labels", Open: true}}},
			{Mutation: "addStar", Times: 1, Inputs: []action.GitHubInput{pinned("input[starrableId]", "a")}},
		},
	}}}
	f.Fuzz(func(t *testing.T, method, target, body string) {
		address, err := url.Parse("https://api.github.com/" + target)
		if err != nil {
			return
		}
		s := newServer(&service.Line{}, access)
		sent := httptest.NewRequestWithContext(t.Context(), "POST", "/", strings.NewReader(body))
		sent.Method, sent.URL = method, address
		r := s.route(sent)
		if r == nil || r.parse("placeholder") != nil || r.reads() {
			return
		}
		if _, _, err := s.admitAll(r); err != nil {
			return
		}
		forwarded, _ := io.ReadAll(r.Body)
		var fields map[string]any
		if err := json.Unmarshal(forwarded, &fields); err != nil && !json.Valid(forwarded) {
			t.Fatalf("%s: %v", forwarded, err)
		}
		if r.URL.RawQuery != "" || !isGrantedChange(r, fields) {
			t.Errorf("admitted %s %s %s", method, r.URL, forwarded)
		}
	})
}

func isGrantedChange(r *request, fields map[string]any) bool {
	if r.isGraphQL {
		variables, _ := fields["variables"].(map[string]any)
		name, _ := fields["operationName"].(string)
		operation, err := githubapi.ParseGraphQL(fields["query"].(string), name, variables)
		return err == nil && len(operation.Fields) == 1 && operation.Fields[0].Name == "addStar" &&
			reflect.DeepEqual(operation.Fields[0].Args, map[string]any{"input": map[string]any{"starrableId": "a"}})
	}
	delete(fields, "labels")
	title, _ := fields["title"].(string)
	segments := strings.Split(strings.ToLower(r.URL.Path), "/")
	return r.Method == http.MethodPatch && len(fields) == 1 && strings.TrimRight(title, "\n") == "new" &&
		len(segments) == 6 && segments[2] == "acme" && segments[4] == "issues" && segments[5] == "1"
}
