package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
	"loopsh/sandbox/egress/internal/service"
)

// A fakeNetwork answers with pages, where "-> URL" is a redirect. It notes each request as "[token] [headers] URL".
type fakeNetwork struct {
	pages  map[string]string
	public bool
	seen   *[]string
}

func (n fakeNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := netguard.CheckName(r.URL.Hostname()); n.public && err != nil {
		return nil, err
	}
	note := r.URL.String()
	if strings.Contains(fmt.Sprint(r.Header), "from-the-line") {
		note = "headers " + note
	}
	if r.Header.Get("Authorization") != "" {
		note = r.Header.Get("Authorization") + " " + note
	}
	*n.seen = append(*n.seen, note)
	w := httptest.NewRecorder()
	if to, redirects := strings.CutPrefix(n.pages[r.URL.String()], "-> "); redirects {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
	w.Header().Set("Set-Cookie", "session=1")
	_, _ = io.WriteString(w, n.pages[r.URL.String()])
	response := w.Result()
	response.Request = r
	return response, nil
}

// serve sends "METHOD URL [AUTHORIZATION]" to a service with one registry. The status is 0 if it was not taken.
func serve(t *testing.T, p protocol, pages map[string]string, request string) (status int, seen []string) {
	r, _ := parseRegistry(p, "https://corp.example/r")
	r.authorization = "token"
	from := &source{registry: r, trusted: fakeNetwork{pages, false, &seen}, public: fakeNetwork{pages, true, &seen}}
	s := &packages{
		sources: []*source{from}, moduleHosts: func() map[string]bool { return map[string]bool{"known.example": true} },
		line: &service.Line{
			Placeholder: "placeholder", Record: func(action.Contact) {},
			Open: func(hostname string) bool { return hostname == "open.example" },
			Ask:  func(context.Context, string, string) bool { return false },
		},
	}
	words := append(strings.SplitN(request, " ", 3), "")
	address, err := url.Parse(words[1])
	if err != nil {
		return 0, nil
	}
	header := http.Header{"Range": {"from-the-line"}, "Cookie": {"a"}, "Authorization": {words[2]}}
	w := httptest.NewRecorder()
	if !s.Serve(w, (&http.Request{Method: words[0], URL: address, Header: header}).WithContext(t.Context())) {
		return 0, seen
	}
	if w.Header().Get("Set-Cookie") != "" {
		t.Errorf("%s: the line got a cookie", request)
	}
	return w.Code, seen
}

func fakePages() map[string]string {
	packument := func(link string) string { return `{"versions": {"1.0.0": {"dist": {"tarball": "` + link + `"}}}}` }
	return map[string]string{
		"https://corp.example/r/a":      packument("https://cdn.example/a/-/a-1.0.0.tgz"),
		"https://corp.example/r/@s%2fb": packument("https://corp.example/r/download/@s/b/1.0.0/ff"),
		"https://corp.example/r/c":      packument("https://10.0.0.1/c/-/c-1.0.0.tgz"),
		"https://corp.example/r/d":      packument("https://corp.example/admin/d/-/tokens"),
		"https://corp.example/r/app":    packument("https://corp.example/acme/app/-/archive/main/app-1.0.0.tgz"),
		"https://corp.example/r/@s%2ff": packument("https://corp.example/projects/7/npm/@s/f/-/@s/f-1.0.0.tgz"),
		"https://corp.example/r/e": `{"readme": {"versions": 1}, "versions": {"1.0.0":
			{"tarball": "https://x.example/e-1.0.0.tgz", "Dist": {"tarball": "https://x.example/e-1.0.0.tgz"}}}}`,

		"https://corp.example/r/away":    "-> https://cdn.example/away",
		"https://cdn.example/away":       "-> https://corp.example/r/back.tgz",
		"https://corp.example/r/admin":   "-> /admin",
		"https://corp.example/r/Moved":   "-> moved",
		"https://corp.example/r/open":    "-> https://open.example/",
		"https://corp.example/r/private": "-> http://127.0.0.1/",

		"https://corp.example/r/a-b/": `<a data-yanked=" href='https://x.example/a_b-3.zip'" data-requires-python=">=3"
			href="../../files/A.b-1.0.tar.gz#sha256=ff">a</a> <A HREF='https://cdn.example/a_b-2-py3-none-any.whl?s=1&amp;t=2'>`,
		"https://corp.example/r/config.json": `{"dl": "https://cdn.example/{prefix}/{crate}-{version}.crate",
			"api": "https://corp.example"}`,
	}
}

func TestWhatGetsOut(t *testing.T) {
	const r, refused = "https://corp.example/r/", http.StatusForbidden
	type outcome struct {
		status int
		// last is the last request that left.
		last string
	}
	for p, cases := range map[protocol]map[string]outcome{
		npmRegistry{}: {
			"GET " + r + "@s%2fb":                        {200, "token headers " + r + "@s%2fb"},
			"HEAD " + r + "a Bearer placeholder":         {200, "token headers " + r + "a"},
			"GET " + r + "a Bearer ${NPM_TOKEN}":         {200, "token headers " + r + "a"},
			"GET " + r + "-/v1/search?text=a":            {200, "token headers " + r + "-/v1/search?text=a"},
			"GET " + r + "download/@s/b/1.0.0/ff":        {200, "token headers " + r + "download/@s/b/1.0.0/ff"},
			"GET https://cdn.example/a/-/a-1.0.0.tgz":    {200, "https://cdn.example/a/-/a-1.0.0.tgz"},
			"GET " + r + "a Bearer theirs":               {refused, ""},
			"GET " + r + "a " + basic("them", "theirs"):  {refused, ""},
			"GET " + r + "a?write=true":                  {refused, ""},
			"GET " + r + "-/v1/search?token=a":           {refused, ""},
			"GET " + r + "-/whoami":                      {refused, ""},
			"GET " + r + "%2d/whoami":                    {refused, ""},
			"PUT " + r + "a":                             {refused, ""},
			"POST " + r + "-/v1/login":                   {refused, ""},
			"GET https://corp.example/r%2fa":             {0, ""},
			"GET http://corp.example/r/a":                {0, ""},
			"GET https://corp.example/admin/d/-/tokens":  {0, ""},
			"GET https://cdn.example/a/-/a-1.0.0.tgz?hi": {0, "token " + r + "a"},
			"GET https://cdn.example/a/-/a-hello.tgz":    {0, "token " + r + "a"},
			"GET https://x.example/e-1.0.0.tgz":          {0, "token " + r + "e"},
			"GET https://10.0.0.1/c/-/c-1.0.0.tgz":       {refused, "token " + r + "c"},

			"GET https://corp.example/acme/app/-/archive/main/app-1.0.0.tgz": {0, ""},
			"GET https://corp.example/projects/7/npm/@s/f/-/@s/f-1.0.0.tgz": {
				200, "token headers https://corp.example/projects/7/npm/@s/f/-/@s/f-1.0.0.tgz",
			},

			"GET " + r + "away":    {200, r + "back.tgz"},
			"GET " + r + "admin":   {200, "headers https://corp.example/admin"},
			"GET " + r + "Moved":   {302, "token headers " + r + "Moved"},
			"GET " + r + "open":    {302, "token headers " + r + "open"},
			"GET " + r + "private": {refused, "token headers " + r + "private"},
		},
		simpleIndex{}: {
			"GET https://corp.example/files/A.b-1.0.tar.gz": {200, "token headers https://corp.example/files/A.b-1.0.tar.gz"},
			"GET https://cdn.example/a_b-2-py3-none-any.whl.metadata?s=hello": {
				200, "https://cdn.example/a_b-2-py3-none-any.whl.metadata?s=1&t=2",
			},
			"GET https://x.example/a_b-3.zip": {0, "token " + r + "a-b/"},
			"POST " + r + "a-b/":              {refused, ""},
		},
		sparseIndex{}: {
			"GET " + r + "3/a/abc":                         {200, "token headers " + r + "3/a/abc"},
			"GET https://cdn.example/3/a/abc-1.0.0.crate":  {200, "https://cdn.example/3/a/abc-1.0.0.crate"},
			"GET https://corp.example/api/v1/crates?q=a":   {200, "token headers https://corp.example/api/v1/crates?q=a"},
			"GET https://corp.example/api/v1/me":           {0, "token " + r + "config.json"},
			"GET https://cdn.example/other/abc-1.0.0.data": {0, "token " + r + "config.json"},
		},
		goModules{}: {
			"GET " + r + "known.example/%21a/@v/list":         {200, "token headers " + r + "known.example/%21a/@v/list"},
			"GET " + r + "sumdb/a.b/tile/8/0/x001/2.p/3":      {200, "token headers " + r + "sumdb/a.b/tile/8/0/x001/2.p/3"},
			"GET " + r + "x.example/data/@latest":             {refused, ""},
			"GET " + r + "known.example.x.example/@v/list":    {refused, ""},
			"GET " + r + "lookup/x.example/data@v1.0.0":       {refused, ""},
			"GET " + r + "sumdb/a.b/lookup/x.example/@v/list": {refused, ""},
		},
	} {
		for request, want := range cases {
			status, seen := serve(t, p, fakePages(), request)
			if got := (outcome{status, cmp.Or(seen[max(len(seen)-1, 0):]...)}); got != want {
				t.Errorf("%s: got %v, want %v", request, got, want)
			}
		}
	}
}

// Whatever a line asks for, no other origin gets the token or a header, or an address that the registry did not name.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		"corp.example/r/a", "cdn.example/a/-/a-1.0.0.tgz", "cdn.example/a_b-2-py3-none-any.whl?s=1", "corp.example/r/away",
		"cdn.example/1/a-1.0.0.crate", "corp.example/r/known.example/@v/v1.zip", "corp.example/r/-/whoami",
	} {
		f.Add(seed)
	}
	named := []string{
		"https://cdn.example/a/-/a-1.0.0.tgz", "https://cdn.example/away", "https://cdn.example/a_b-2-py3-none-any.whl?s=1&t=2",
		"https://cdn.example/a_b-2-py3-none-any.whl.metadata?s=1&t=2",
	}
	f.Fuzz(func(t *testing.T, address string) {
		if parsed, err := url.Parse("https://" + address); err != nil || parsed.User != nil || strings.Contains(address, "#") {
			t.Skip("the proxy passes no such address to a service")
		}
		for _, p := range []protocol{npmRegistry{}, simpleIndex{}, sparseIndex{}, goModules{}} {
			_, seen := serve(t, p, fakePages(), "GET https://"+address)
			for _, note := range seen {
				sent := strings.TrimPrefix(strings.TrimPrefix(note, "token "), "headers ")
				isCrate := strings.HasPrefix(note, "https://cdn.example/") && strings.HasSuffix(note, ".crate")
				isOwn := strings.HasPrefix(sent, "https://corp.example/") && !strings.HasSuffix(sent, "/r/-/whoami")
				if !isOwn && !isCrate && !slices.Contains(named, note) {
					t.Errorf("%T sent %s", p, note)
				}
			}
		}
	})
}

// Text that a package's author writes never becomes a link, and no page makes a parser fail.
func FuzzPages(f *testing.F) {
	for _, page := range fakePages() {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text)
		links := func(scan linkScanner, page string) (all []string) {
			scan(strings.NewReader(page), func(link string) bool {
				all = append(all, link)
				return false
			})
			return all
		}
		found := slices.Concat(
			links(scanAnchors, `<a data-yanked="`+html.EscapeString(text)+`" href="link">`),
			links(scanPackument, fmt.Sprintf(`{"readme": %s, "versions": {%[1]s: {"dist": {"tarball": "link"}}}}`, quoted)))
		if !slices.Equal(found, []string{"link", "link"}) {
			t.Errorf("the links are %q", found)
		}
		links(scanAnchors, text)
		links(scanPackument, text)
		parseSparseConfig(strings.NewReader(text))
		parseNpmrc(text, func(string) string { return "" })
	})
}

func TestNpmTokensGoToTheirOwnRegistries(t *testing.T) {
	var s survey
	for _, address := range []string{"https://a.example/team/x", "https://a.example/teamwork", "http://b.example:80"} {
		s.add(npmRegistry{}, address, "")
	}
	s.useNpmTokens(parseNpmrc(`
		//a.example/:_authToken = wide ; a comment
		//a.example/team/:_authToken="${TOKEN}"
		; //b.example/:_authToken=old
		//b.example/:username=dev
		//b.example/:_password=cHc=
		//c.example/npm:_auth=YTpi
		//d.example/:_authToken=${UNSET}`, func(name string) string { return map[string]string{"TOKEN": "team"}[name] }))
	var got []string
	for _, r := range s.registries {
		got = append(got, r.base.String()+" "+r.authorization)
	}
	want := []string{
		"https://a.example/team/x/ Bearer team", "https://a.example/teamwork/ Bearer wide",
		"http://b.example/ " + basic("dev", "pw"), "https://c.example/npm/ Basic YTpi",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
