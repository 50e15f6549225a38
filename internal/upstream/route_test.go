package upstream_test

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/mocknet"
	"loopsh/internal/netguard"
	"loopsh/internal/upstream"
)

var errNoAnswer = errors.New("no answer")

// behindProxy is a machine that knows one name of its own network, and can dial nothing itself.
var behindProxy = netguard.Network{
	Own: net.InterfaceAddrs,
	Lookup: func(_ context.Context, hostname string) ([]netip.Addr, error) {
		if hostname == "wiki.test" {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return nil, errNoAnswer
	},
	Dial: func(context.Context, netip.AddrPort) (net.Conn, error) { return nil, errNoAnswer },
}

func TestRouteFollowsThePersonsProxyAndCAs(t *testing.T) {
	internet := mocknet.New(t)
	for _, hostname := range []string{"a.test", "wiki.test", "10.0.0.1"} {
		internet.Handle(hostname, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "page") }))
	}
	proxy, ca := "HTTPS_PROXY="+internet.URL, "SSL_CERT_FILE="+internet.CAFile
	for _, c := range []struct {
		env           []string
		address, want string
		reach         upstream.Reach
	}{
		{[]string{proxy, ca}, "https://a.test", "page", upstream.PublicOnly},
		{[]string{"ALL_PROXY=" + internet.URL}, "http://a.test", "page", upstream.PublicOnly},
		{[]string{proxy, "NODE_EXTRA_CA_CERTS=" + internet.CAFile}, "https://a.test", "page", upstream.PublicOnly},
		{[]string{proxy, "SSL_CERT_DIR=" + filepath.Dir(internet.CAFile)}, "https://a.test", "page", upstream.PublicOnly},
		{[]string{proxy, ca, "SSL_CERT_FILE=/nonexistent"}, "https://a.test", "page", upstream.PublicOnly},
		{[]string{proxy}, "https://a.test", "certificate", upstream.PublicOnly},
		{[]string{proxy, ca, "no_proxy=.test"}, "https://a.test", "no answer", upstream.PublicOnly},
		{[]string{proxy, ca}, "https://wiki.test", "not on the public internet", upstream.PublicOnly},
		{[]string{proxy, ca}, "https://10.0.0.1", "not on the public internet", upstream.PublicOnly},
		{[]string{proxy, ca}, "https://wiki.test", "page", upstream.Anywhere},
	} {
		var got []byte
		response, err := (&http.Client{Transport: upstream.NewRoute(behindProxy, c.env).Transport(c.reach)}).Get(c.address)
		if err != nil {
			got = []byte(err.Error())
		} else {
			got, _ = io.ReadAll(response.Body)
			response.Body.Close()
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTunnelThroughAProxyThatWantsAPassword(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cEBzcw==" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\ngreeting from "+r.Host)
	}))
	defer proxy.Close()
	dial := func(user, target string) (net.Conn, error) {
		route := upstream.NewRoute(behindProxy, []string{"https_proxy=http://" + user + "@" + proxy.Listener.Addr().String()})
		return route.Dial(t.Context(), target, upstream.PublicOnly)
	}
	conn, err := dial("me:p%40ss", "a.test:22")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "greeting from a.test:22" {
		t.Errorf("got %q", got)
	}
	if _, err := dial("me:hunter2", "a.test:22"); err == nil || !strings.Contains(err.Error(), "407") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a wrong password gave %v", err)
	}
	if _, err := dial("me:p%40ss", "wiki.test:22"); !errors.Is(err, netguard.ErrNotPublic) {
		t.Errorf("a private host gave %v", err)
	}
}

func TestBundleLeavesOutKeys(t *testing.T) {
	certificate, _ := os.ReadFile(mocknet.New(t).CAFile)
	file := filepath.Join(t.TempDir(), "both.pem")
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("secret")})
	if err := os.WriteFile(file, append(key, certificate...), 0o600); err != nil {
		t.Fatal(err)
	}
	bundle := string(upstream.NewRoute(behindProxy, []string{"SSL_CERT_FILE=" + file, "PIP_CERT=" + file}).Bundle())
	if strings.Count(bundle, string(certificate)) != 1 || strings.Contains(bundle, "PRIVATE KEY") {
		t.Errorf("got\n%s", bundle)
	}
}
