package egress

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
)

func TestProxy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host+r.Header.Get("Proxy-Authorization"))
	}))
	defer server.Close()
	private, open := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("93.184.215.14")
	p := NewProxy(netguard.Network{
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
	})
	front := httptest.NewServer(p)
	defer front.Close()
	wide, refusal := p.Allow("/wide", action.Domains{"a.test", "mixed.test", "inner.test"})
	narrow, _ := p.Allow("/narrow", action.Domains{"a.test"})
	revoked, _ := p.Allow("/revoked", action.Domains{"a.test"})
	p.Allow("/revoked", nil)

	for _, c := range []struct {
		password, host string
		status         int
	}{
		{wide, "a.test", 200}, {wide, "mixed.test", 200}, {wide, "other.test", 403}, {wide, "inner.test", 403},
		{narrow, "a.test", 200}, {narrow, "mixed.test", 403}, {revoked, "a.test", 403}, {"", "a.test", 407}, {"guess", "a.test", 407},
	} {
		via := &url.URL{Scheme: "http", Host: front.Listener.Addr().String(), User: url.UserPassword("loopsh", c.password)}
		response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via)}}).Get("http://" + c.host)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || (c.status == 200 && string(body) != c.host) {
			t.Errorf("%+v: got %s, %q", c, response.Status, body)
		}
	}
	if got := refusal(); got == nil || *got != (Refusal{"inner.test", true}) {
		t.Errorf("the last refusal is %v", got)
	}
}
