package github

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"loopsh/gate/action"
	"loopsh/internal/mockgithub"
	"loopsh/internal/mocknet"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress/internal/service"
)

// A reader is a line that may read acme/app, in front of a mock that it reaches with no network.
type reader struct {
	*server
	hub     *mockgithub.Server
	asked   []string
	saysYes bool
	// elsewhere answers for other hosts than the API's.
	elsewhere http.HandlerFunc
}

type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	received := r.Clone(r.Context())
	if received.Body == nil {
		received.Body = http.NoBody
	}
	w := httptest.NewRecorder()
	h(w, received)
	response := w.Result()
	response.Request = r
	return response, nil
}

func newReader(t testing.TB, host string) *reader {
	l := &reader{hub: mockgithub.New(t, mocknet.New(t), host), elsewhere: http.NotFound}
	line := &service.Line{
		Context: t.Context(), Placeholder: "placeholder", Cache: &sync.Map{}, Record: func(action.Contact) {},
		Places: paths.Places{Home: t.TempDir(), Root: t.TempDir()},
		Env:    []string{"GH_HOST=" + host, "GH_TOKEN=" + mockgithub.Token, "GH_ENTERPRISE_TOKEN=" + mockgithub.Token},
		Ask: func(_ context.Context, _, what string) bool {
			l.asked = append(l.asked, what)
			return l.saysYes
		},
		Trusted: handlerTransport(l.hub.ServeHTTP),
		Public:  handlerTransport(func(w http.ResponseWriter, r *http.Request) { l.elsewhere(w, r) }),
	}
	l.server = newServer(line, action.GitHubAccess{Host: host, Repos: []string{"acme/app"}})
	return l
}

func (l *reader) do(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	if !(&gitHub{servers: []*server{l.server}}).Serve(w, r) {
		w.Code = http.StatusMisdirectedRequest
	}
	return w
}

func (l *reader) fetch(path string) *httptest.ResponseRecorder {
	return l.do(httptest.NewRequest(http.MethodGet, l.rest.String()+path, nil))
}

func (l *reader) query(text string) string {
	body, _ := json.Marshal(map[string]string{"query": text})
	return l.do(httptest.NewRequest(http.MethodPost, l.graphQL.String(), bytes.NewReader(body))).Body.String()
}

// sawWithToken reports whether a request with the token has mentioned a text, since the last call.
func (l *reader) sawWithToken(text string) bool {
	return strings.Contains(strings.Join(l.hub.TakeSeen(), "\n"), text)
}

func (l *reader) reply(pattern, body string) {
	l.hub.Routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	})
}

func (l *reader) expectStatus(t *testing.T, want int, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if w := l.fetch(path); w.Code != want {
			t.Errorf("%s: %d, want %d: %s", path, w.Code, want, w.Body)
		}
	}
}

func TestReadsAreHeldToOwnAndPublicRepositories(t *testing.T) {
	for _, host := range []string{"github.com", "corp.ghe.com", "git.corp.example"} {
		l := newReader(t, host)
		l.expectStatus(t, http.StatusOK, "repos/acme/app/pulls/1", "repos/ACME/App/pulls/1", "repos/cli/cli/pulls/1")
		l.expectStatus(t, http.StatusForbidden, "repos/acme/payroll/pulls/1", "repos/acme/app/hooks")
		if l.sawWithToken("payroll") || len(l.asked) != 2 {
			t.Errorf("%s: the token reached another private repository, or these are wrong: %q", host, l.asked)
		}
		l.saysYes = true
		l.expectStatus(t, http.StatusOK, "repos/acme/payroll/pulls/1", "repos/acme/app/hooks")
		l.saysYes, l.access.AnyRead = false, true
		l.expectStatus(t, http.StatusOK, "repos/acme/payroll/pulls/1", "notifications")
	}
}

func TestTheTokenTellsWhatIsPublicWhereNothingElseCan(t *testing.T) {
	l := newReader(t, "git.corp.example")
	l.hub.LoginRequired = true
	l.reply("/repos/team/internal", `{"private": false, "visibility": "internal"}`)
	l.reply("/repos/team/unknown", `{}`)
	l.expectStatus(t, http.StatusOK, "repos/team/open/pulls/1")
	l.expectStatus(t, http.StatusForbidden,
		"repos/acme/payroll/pulls/1", "repos/team/internal/pulls/1", "repos/team/unknown/pulls/1")
}

func TestRenamedRepositoriesAndParents(t *testing.T) {
	l := newReader(t, "github.com")
	moved := http.RedirectHandler(l.rest.String()+"repositories/42", http.StatusMovedPermanently)
	l.hub.Routes.Handle("/repos/acme/app", moved)
	l.reply("/repositories/42",
		`{"id": 42, "full_name": "acme/renamed", "private": true, "parent": {"id": 43, "full_name": "acme/upstream"}}`)
	l.expectStatus(t, http.StatusMovedPermanently, "repos/acme/app")
	l.expectStatus(t, http.StatusOK, "repositories/42/pulls?page=2", "repositories/43/pulls",
		"repos/acme/renamed/pulls", "repos/acme/upstream/pulls")
	l.expectStatus(t, http.StatusForbidden, "repositories/44/pulls", "repositories/42/hooks")
}

func TestOnlyIDsFromTheLinesOwnAnswersAreFollowed(t *testing.T) {
	l := newReader(t, "github.com")
	byID := func(id string) string { return l.query(`{node(id: "` + id + `") {... on PullRequest {title}}}`) }
	const own, other, linked = "pullRequest:acme/app#12", "pullRequest:acme/payroll#1", "parent:acme/app#0"
	if out := byID(own); !strings.Contains(out, "LOOPSH_NEEDS=remote") {
		t.Errorf("an id from nowhere was followed: %s", out)
	}
	l.hub.Values["pullRequest.body"] = other
	l.query(`{repository(owner: "acme", name: "app") {parent {id} pullRequest(number: 12) {key: id id: body}}}`)
	for id, want := range map[string]string{own: "Mock title", other: "may not", linked: "may not"} {
		if out := byID(id); !strings.Contains(out, want) {
			t.Errorf("%s: %s", id, out)
		}
	}
}

func TestASearchInNoRepositoryHasNoToken(t *testing.T) {
	l := newReader(t, "github.com")
	l.expectStatus(t, http.StatusOK, "search/issues?q=password")
	l.expectStatus(t, http.StatusForbidden, "search/code?q=password") // GitHub wants a login for it
	if l.sawWithToken("password") {
		t.Error("a search everywhere had the token")
	}
	l.expectStatus(t, http.StatusOK, "search/code?q=password+repo:acme/app")
}

func TestRequestsThatAreRefusedWhateverTheGrant(t *testing.T) {
	l := newReader(t, "github.com")
	l.access.AnyRead = true
	const mutation = `mutation {a}`
	for _, c := range []struct{ method, path, header, body string }{
		{"GET", "user", "Authorization: token of-a-stranger", ""},
		{"GET", "user", "Authorization: Basic YTpi", ""},
		{"GET", "user?access_token=a", "", ""},
		{"GET", "user?a=b;access_token=a", "", ""},
		{"GET", "user?_method=DELETE", "", ""},
		{"GET", "user", "X-HTTP-Method-Override: DELETE", ""},
		{"GET", "user", "", "a body"},
		{"GET", "repos/acme/app/%2e%2e/payroll", "", ""},
		{"GET", "graphql?query=" + url.QueryEscape(mutation), "", ""},
		{"GET", "GraphQL/?query=" + url.QueryEscape(mutation), "", ""},
		{"DELETE", "repos/acme/app", "", ""},
		{"POST", "graphql", "", `{"query": "` + mutation + `"}`},
		{"POST", "graphql", "", `[{"query": "{a}"}]`},
		{"POST", "graphql", "", `{"query": "{a}"} {"query": "` + mutation + `"}`},
		{"POST", "graphql", "", `{"query": "{a}", "variables": "{}"}`},
		{"POST", "graphql", "", `{"query": "{a}", "variables": {"a": "` + strings.Repeat("a", maxGraphQL) + `"}}`},
	} {
		r := httptest.NewRequest(c.method, l.rest.String()+c.path, strings.NewReader(c.body))
		if name, value, has := strings.Cut(c.header, ": "); has {
			r.Header.Set(name, value)
		}
		if out := l.do(r).Body.String(); !strings.Contains(out, "loopsh: ") || len(l.hub.TakeSeen()) > 0 {
			t.Errorf("%s %s %s %.80s was sent on: %s", c.method, c.path, c.header, c.body, out)
		}
	}
}

func TestOnlyWhatWasJudgedIsSentOn(t *testing.T) {
	l := newReader(t, "github.com")
	var got *http.Request
	l.line.Trusted = handlerTransport(func(_ http.ResponseWriter, r *http.Request) { got = r })
	body := `{"query": "mutation {a}", "QUERY": "{viewer {login}} # hidden", "id": "stored"}`
	r := httptest.NewRequest(http.MethodPost, l.graphQL.String()+"?query=mutation", strings.NewReader(body))
	r.Header = http.Header{"Cookie": {"a"}, "X-Data": {"a"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	l.do(r)
	sent, _ := io.ReadAll(got.Body)
	if string(sent) != `{"query":"{viewer{login}}"}` || got.URL.RawQuery != "" || len(got.Header) != 3 ||
		!strings.HasPrefix(got.Header.Get("Content-Type"), "application/json") {
		t.Errorf("sent %s %v %s", got.URL, got.Header, sent)
	}
}

func TestAnswersHaveNoCredentials(t *testing.T) {
	l := newReader(t, "github.com")
	l.hub.Routes.HandleFunc("/repos/acme/app/pulls/2", func(w http.ResponseWriter, r *http.Request) {
		echo := r.Header.Get("Authorization")
		w.Header().Set("X-Echo", echo)
		w.Header().Set("Set-Cookie", mockgithub.Credential)
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		const body = `{"title": %q, "a": "https://a/?b=c\u0026sig=%s\u0026jwt=%[2]s"}`
		fmt.Fprintf(zipped, body, echo, mockgithub.Credential)
		_ = zipped.Close()
	})
	answers := []string{l.query(`{repository(owner: "acme", name: "app") {object(oid: "a") {title a: tarballUrl}}}`)}
	for _, path := range []string{"", "/contents/a", "/pulls/2"} {
		w := l.fetch("repos/acme/app" + path)
		answers = append(answers, fmt.Sprint(w.Header(), w.Body))
		if !json.Valid(w.Body.Bytes()) {
			t.Errorf("%s is no longer JSON: %s", path, w.Body)
		}
	}
	for _, answer := range answers {
		if !strings.Contains(answer, "removed-by-loopsh") || strings.Contains(answer, mockgithub.Credential) ||
			strings.Contains(answer, mockgithub.Token) {
			t.Errorf("the answer is %s", answer)
		}
	}
}

func TestFilesAndTextAreNotRewritten(t *testing.T) {
	l := newReader(t, "github.com")
	const file = `{"token": "a fixture", "url": "https://example.com/?token=a"}`
	comment, _ := json.Marshal(map[string]string{"body": "see " + file})
	l.reply("/repos/acme/app/issues/1", string(comment))
	l.hub.Routes.HandleFunc("/repos/acme/app/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.github.raw+json")
		_, _ = io.WriteString(w, map[string]string{"a.json": file, "1": "diff\n+" + file}[filepath.Base(r.URL.Path)])
	})
	answers := map[string]string{"contents/a.json": file, "pulls/1": "diff\n+" + file, "issues/1": string(comment)}
	for path, want := range answers {
		if got := l.fetch("repos/acme/app/" + path).Body.String(); got != want {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestTheTokenIsMaskedAcrossReads(t *testing.T) {
	text := strings.Repeat("a secret, sec, ", 5000)
	for _, from := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		var out strings.Builder
		err := copyMasked(&out, from, "secret")
		if err != nil || out.String() != strings.ReplaceAll(text, "secret", "******") {
			t.Errorf("%v: %.60s", err, out.String())
		}
	}
}

func TestDownloads(t *testing.T) {
	l := newReader(t, "github.com")
	l.access.IfPublic = []string{"cli/cli"}
	l.elsewhere = func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "expired") {
			http.Error(w, r.URL.String(), http.StatusGone)
			return
		}
		fmt.Fprint(w, "the file", r.Header.Get("Authorization"))
	}
	for _, path := range []string{"acme/app/actions/jobs/8/logs", "cli/cli/releases/assets/5", "other/x/tarball/v1"} {
		if w := l.fetch("repos/" + path); w.Body.String() != "the file" {
			t.Errorf("%s: %d %s", path, w.Code, w.Body)
		}
	}
	l.hub.Routes.Handle("/repos/acme/app/pulls/2", http.RedirectHandler("https://example.com/", http.StatusFound))
	l.hub.Routes.Handle("/repos/acme/app/tarball/plain", http.RedirectHandler("http://example.com/", http.StatusFound))
	l.expectStatus(t, http.StatusBadGateway, "repos/acme/app/pulls/2", "repos/acme/app/tarball/plain")
	l.expectStatus(t, http.StatusForbidden, "repos/other/x/releases/assets/5")
	w := l.fetch("repos/acme/app/tarball/expired")
	if w.Code != http.StatusGone || strings.Contains(w.Body.String(), "sig=") {
		t.Errorf("a failed download: %d %s", w.Code, w.Body)
	}
}

func TestABrokenDownloadDoesNotPassForWhole(t *testing.T) {
	w := httptest.NewRecorder()
	defer func() {
		if recover() == nil || w.Body.String() != "a part" {
			t.Errorf("the connection was not broken after what had come: %s", w.Body)
		}
	}()
	body := io.MultiReader(strings.NewReader("a part"), iotest.ErrReader(io.ErrUnexpectedEOF))
	_ = stream(w, &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, "")
}

func TestAnUnaskedLineHasALimit(t *testing.T) {
	l := newReader(t, "github.com")
	l.requests.Store(maxRequests - 1)
	l.expectStatus(t, http.StatusOK, "user")
	l.expectStatus(t, http.StatusForbidden, "user")
}

// installGH writes a gh that prints the file "token" beside it, and adds a line to the file "runs".
func installGH(t *testing.T, dir, token string) {
	script := fmt.Sprintf("#!/bin/sh\necho \"$PWD $*\" >> %s/runs\nread t < %[1]s/token; echo $t\n", dir)
	for name, text := range map[string]string{"gh": script, "token": token} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheTokenComesFromThePersonsGHAndIsRenewed(t *testing.T) {
	l := newReader(t, "github.com")
	own := t.TempDir()
	installGH(t, l.line.Places.Root, "planted")
	installGH(t, own, l.hub.Token)
	l.line.Env = []string{"PATH=" + l.line.Places.Root + ":" + own}
	l.expectStatus(t, http.StatusOK, "user", "user")
	l.hub.Token = "renewed"
	installGH(t, own, l.hub.Token)
	if out := l.query(`{viewer {login}}`); !strings.Contains(out, "dev") {
		t.Errorf("after the token expired: %s", out)
	}
	runs, _ := os.ReadFile(filepath.Join(own, "runs"))
	if want := strings.Repeat("/ auth token --hostname=github.com\n", 2); string(runs) != want {
		t.Errorf("gh ran as\n%s", runs)
	}

	l.line.Env = append(l.line.Env, "GH_ENTERPRISE_TOKEN=a", "GH_CONFIG_DIR="+l.line.Places.Root)
	for _, host := range []string{"github.com", "unknown.example"} {
		if token := Token(l.line, host); token != "" {
			t.Errorf("%s gets %q, from settings in the workspace or for a host that gh does not know", host, token)
		}
	}
}

// Whatever reaches GitHub with the token must be a read, and name no private repository but the grant's.
func FuzzOnlyGrantedReadsAreSentOn(f *testing.F) {
	for _, path := range []string{
		"repos/acme/app/pulls/1", "repos/acme/payroll", "repos/acme/app/contents/..%2F..%2Fpayroll", "user",
		"search/code?q=repo:acme/app+OR+a", "search/code?q=repo:acme/app", "repositories/7", "repos/a/b?_method=PUT",
	} {
		f.Add("GET", path, "")
	}
	for _, query := range []string{
		`{repository(owner:\"acme\",name:\"app\"){id}}`, `{repository(owner:\"acme\",name:\"payroll\"){id}}`,
		`mutation{a}`, `query A{viewer{login}} mutation B{a}`, `{...F} fragment F on Query{viewer{login}}`,
		`query($n:String=\"app\"){repository(owner:\"acme\",name:$n){owner{login}}}`,
	} {
		f.Add("POST", "graphql", `{"query":"`+query+`","variables":{"n":"payroll"}}`)
	}
	l := newReader(f, "github.com")
	f.Fuzz(func(t *testing.T, method, path, body string) {
		r, err := http.NewRequest(method, l.rest.String()+path, strings.NewReader(body))
		if err != nil {
			return
		}
		l.asked = nil
		l.requests.Store(0)
		l.line.Cache.Clear()
		l.do(r)
		for _, seen := range l.hub.TakeSeen() {
			parts := strings.SplitN(seen, " ", 3)
			if fault := judgeAgain(parts[0], parts[1], parts[2]); fault != "" {
				t.Fatalf("%s: %s", fault, seen)
			}
		}
	})
}

// judgeAgain is a second opinion on a request, which shares no code with the service.
func judgeAgain(method, uri, body string) (fault string) {
	address, _ := url.Parse(uri)
	path := strings.ToLower(filepath.Clean(address.Path)) + "/"
	namesRepo := regexp.MustCompile(`(^|[\s(])repo:`).MatchString(address.Query().Get("q"))
	switch {
	case method == "POST" && uri == "/graphql":
		return judgeQueryAgain(body)
	case method != "GET" && method != "HEAD" || body != "" || strings.HasPrefix(path, "/graphql"):
		return "not a read"
	case strings.HasPrefix(path, "/repos/acme/") && !strings.HasPrefix(path, "/repos/acme/app/"):
		return "another private repository"
	case strings.HasPrefix(path, "/search/") && !namesRepo:
		return "a search everywhere"
	}
	return ""
}

func judgeQueryAgain(body string) (fault string) {
	var sent struct {
		Query     string
		Variables map[string]any
	}
	_ = json.Unmarshal([]byte(body), &sent)
	document, err := parser.ParseQuery(&ast.Source{Input: sent.Query})
	if err != nil || slices.ContainsFunc(document.Operations, func(o *ast.OperationDefinition) bool {
		return o.Operation != ast.Query
	}) {
		return "not a query"
	}
	if len(document.Operations) > 1 {
		return ""
	}
	for _, selection := range document.Operations[0].SelectionSet {
		field, _ := selection.(*ast.Field)
		if field == nil || field.Name != "repository" {
			continue
		}
		owner, _ := field.Arguments.ForName("owner").Value.Value(sent.Variables)
		name, _ := field.Arguments.ForName("name").Value.Value(sent.Variables)
		if owner == "acme" && name != nil && !strings.EqualFold(fmt.Sprint(name), "app") {
			return "another private repository"
		}
	}
	return ""
}
