package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
	"loopsh/internal/paths"
	"loopsh/internal/upstream"
	"loopsh/sandbox/egress/internal/service"
)

// echo is a service that answers for /served on served.test.
type echo struct{}

func (echo) Environ() []string           { return nil }
func (echo) Claims(origin *url.URL) bool { return origin.String() == "https://served.test" }

func (echo) Serve(w http.ResponseWriter, r *http.Request) bool {
	if !strings.HasPrefix(r.URL.Path, "/served") {
		return false
	}
	fmt.Fprint(w, r.URL)
	return true
}

var anyGrant = action.RemoteGrant{Git: []action.GitRemote{{URL: "https://served.test/served"}}}

// newGateway returns one whose only service is echo, and whose internet is a server that tells a request's host.
func newGateway(t testing.TB) *Gateway {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host+r.Header.Get("Proxy-Authorization"))
	}))
	t.Cleanup(server.Close)
	private, open := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("93.184.215.14")
	realUpstream, realMakers := Upstream, serviceMakers
	t.Cleanup(func() { Upstream, serviceMakers = realUpstream, realMakers })
	serviceMakers = []func(*service.Line) (service.Service, error){func(*service.Line) (service.Service, error) { return echo{}, nil }}
	Upstream = netguard.Network{
		Own: net.InterfaceAddrs,
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			addresses, known := map[string][]netip.Addr{"a.test": {open}, "mixed.test": {private, open}, "inner.test": {private}}[host]
			if !known {
				t.Errorf("%s was looked up, which tells its name server", host)
			}
			return addresses, nil
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			if address.Addr() != open {
				t.Errorf("%s was dialled", address)
			}
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	g := New(Host{})
	t.Cleanup(g.Close)
	return g
}

// A testLine is a client with what a line is told.
type testLine struct {
	*Client
	proxy  *url.URL
	folder string
	roots  *x509.CertPool
}

func openLine(t testing.TB, g *Gateway, workspace string, access Access, domains ...action.Domain) testLine {
	l := testLine{folder: t.TempDir(), roots: x509.NewCertPool()}
	socket, err := g.Attend(Line{Places: paths.Places{Root: workspace}, Folder: l.folder}, domains)
	if err == nil {
		l.Client, err = Open(socket, access, nil)
	}
	if err == nil {
		l.proxy, err = url.Parse(strings.TrimPrefix(l.Env[0], "http_proxy="))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	bundle, _ := os.ReadFile(filepath.Join(l.folder, "ca.pem")) // only a line with a grant has one
	l.roots.AppendCertsFromPEM(bundle)
	return l
}

// get returns the status and the body, or the error.
func (l testLine) get(address string) string {
	transport := &http.Transport{Proxy: http.ProxyURL(l.proxy), TLSClientConfig: &tls.Config{RootCAs: l.roots}}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func (l testLine) as(user, password string) testLine {
	l.proxy = &url.URL{Scheme: "http", Host: l.proxy.Host, User: url.UserPassword(user, password)}
	return l
}

// connect returns a connection to served.test.
func (l testLine) connect(t testing.TB) *tls.Conn {
	conn, err := upstream.NewRoute(netguard.System, []string{"https_proxy=" + l.proxy.String()}).Dial(t.Context(), "served.test:443", upstream.Anywhere)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return tls.Client(conn, &tls.Config{ServerName: "served.test", RootCAs: l.roots})
}

func TestWhoReachesWhat(t *testing.T) {
	g := newGateway(t)
	wide := openLine(t, g, "/wide", Access{}, "a.test", "mixed.test", "inner.test")
	narrow := openLine(t, g, "/narrow", Access{}, "a.test")
	granted := openLine(t, g, "/narrow", Access{Grant: anyGrant}, "a.test")
	ended := openLine(t, g, "/narrow", Access{Grant: anyGrant}, "a.test")
	ended.Close()
	revoked := openLine(t, g, "/revoked", Access{}, "a.test")
	g.Admit("/revoked", nil, nil)
	widePassword, _ := wide.proxy.User.Password()

	for i, c := range []struct {
		line          testLine
		address, want string
	}{
		{wide, "http://a.test", "200 a.test"},
		{wide, "http://A.TEST.:80", "200 a.test"},
		{wide, "http://mixed.test", "200 mixed.test"},
		{wide, "http://other.test", "403 loopsh: other.test is not in"},
		{wide, "http://inner.test", "403 loopsh: inner.test has a private address"},
		{narrow, "http://mixed.test", "403"},
		{revoked, "http://a.test", "403"},
		{wide.as("", ""), "http://a.test", "407"},
		{wide.as(wide.proxy.User.Username(), "guess"), "http://a.test", "407"},
		{granted, "https://served.test/served", "200 https://served.test/served"},
		{granted, "https://SERVED.test:443/served?a=..", "200 https://served.test/served?a=.."},
		{granted, "https://served.test/other", "403 loopsh: served.test is open to this line only"},
		{granted, "https://served.test/served/../other", "403"},
		{granted, "https://served.test/served/%2e%2E%2fother", "403"},
		{granted, "https://served.test/served/..;/other", "403"},
		{granted, "https://served.test/served%5c..%5cother", "403"},
		{granted, "https://served.test:8443/served", "Forbidden"},
		{granted, "http://served.test/served", "403"},
		{granted.as(granted.proxy.User.Username(), widePassword), "https://served.test/served", "Forbidden"},
		{narrow, "https://served.test/served", "Forbidden"},
		{ended, "https://served.test/served", "Forbidden"},
		{ended, "http://a.test", "200 a.test"},
	} {
		if got := c.line.get(c.address); !strings.Contains(got, c.want) {
			t.Errorf("%d: %s: got %q, want %q", i, c.address, got, c.want)
		}
	}
	if got := wide.Close(); got == nil || *got != (Refusal{"inner.test", Private}) {
		t.Errorf("the last refusal is %v", got)
	}
}

func TestOpenConnectionEndsWithItsLine(t *testing.T) {
	l := openLine(t, newGateway(t), "/w", Access{Grant: anyGrant})
	conn := l.connect(t)
	answers := bufio.NewReader(conn)
	status := func(host string) string {
		fmt.Fprintf(conn, "HEAD /served HTTP/1.1\r\nHost: %s\r\n\r\n", host)
		response, err := http.ReadResponse(answers, &http.Request{Method: http.MethodHead})
		if err != nil {
			return "closed"
		}
		response.Body.Close()
		return response.Status
	}
	got := []string{status("served.test"), status("other.test")}
	l.Close()
	if got = append(got, status("served.test")); !slices.Equal(got, []string{"200 OK", "403 Forbidden", "closed"}) {
		t.Errorf("got %q", got)
	}
}

func TestLinesFolderHasNoKey(t *testing.T) {
	l := openLine(t, newGateway(t), "/w", Access{Grant: anyGrant})
	entries, _ := os.ReadDir(l.folder)
	text, err := os.ReadFile(filepath.Join(l.folder, "ca.pem"))
	if err != nil || len(entries) != 1 || strings.Count(string(text), "BEGIN") != strings.Count(string(text), "BEGIN CERTIFICATE") {
		t.Errorf("%v, %v:\n%s", entries, err, text)
	}
}

func TestQuestionsAreFewAndPlain(t *testing.T) {
	var asked []string
	ask := func(_ context.Context, q Question) Answer {
		asked = append(asked, q.Host)
		return Unanswered
	}
	l := openLine(t, newGateway(t), "/w", Access{Ask: ask}, "a.test")
	for _, host := range []string{"10.0.0.1", "localhost", "[::1]", "a!b.test", "h0.test"} {
		l.get("http://" + host)
	}
	for i := range 2 * maxQuestions {
		l.get(fmt.Sprintf("https://h%d.test", i))
	}
	if l.Close(); len(asked) != maxQuestions || asked[0] != "h0.test" || asked[1] != "h1.test" {
		t.Errorf("asked about %q", asked)
	}
}

// A path that passes stays under its first segment, however a server cleans it.
func TestAnAllowedHostDoesNotWaitForAnotherQuestion(t *testing.T) {
	pending := make(chan struct{})
	l := openLine(t, newGateway(t), "/work", Access{Ask: func(ctx context.Context, q Question) Answer {
		if q.Host == "a.test" {
			return Allowed
		}
		close(pending)
		<-ctx.Done()
		return Unanswered
	}})
	l.get("http://a.test")
	go l.get("http://other.test")
	<-pending
	if got := l.get("http://a.test"); got != "200 a.test" {
		t.Errorf("got %q", got)
	}
}

func FuzzPlainPath(f *testing.F) {
	for _, seed := range []string{"a/b", "../x", "%2e%2e/x", `a\..\..\x`, "..;/x", "a//b", ".%2e%2fx"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		address, err := url.ParseRequestURI("/repo/" + rest)
		if err != nil || !plainPath(address) {
			return
		}
		for _, read := range []string{address.Path, address.EscapedPath(), strings.ReplaceAll(address.Path, `\`, "/")} {
			if !strings.HasPrefix(path.Clean(read)+"/", "/repo/") {
				t.Errorf("%q leads to %q", rest, path.Clean(read))
			}
		}
	})
}
