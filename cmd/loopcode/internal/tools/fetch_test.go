package tools

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/mocknet"
	"loopsh/internal/netguard"
)

const publicAddress, ownAddress = "93.184.215.14", "93.184.215.15"

// An internet is a fake resolver and dialer. Whatever is dialled, the test's own server answers.
type internet struct {
	sync.Mutex
	// names has the addresses of hostnames. Any other has publicAddress.
	names           map[string][]string
	looked, dialled []string
}

func (b *bench) internet(handler http.HandlerFunc) *internet {
	server := httptest.NewServer(handler)
	b.t.Cleanup(server.Close)
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		b.t.Setenv(name, "")
		b.t.Setenv(strings.ToUpper(name), "")
	}
	n := &internet{names: map[string][]string{}}
	b.set.web.network = netguard.Network{
		Lookup: func(_ context.Context, host string) (found []netip.Addr, _ error) {
			n.Lock()
			defer n.Unlock()
			n.looked = append(n.looked, host)
			if n.names[host] == nil {
				n.names[host] = []string{publicAddress}
			}
			for _, address := range n.names[host] {
				found = append(found, netip.MustParseAddr(address))
			}
			return found, nil
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			n.Lock()
			defer n.Unlock()
			n.dialled = append(n.dialled, address.String())
			return net.Dial("tcp", server.Listener.Addr().String())
		},
		Own: func() ([]net.Addr, error) { return []net.Addr{&net.IPNet{IP: net.ParseIP(ownAddress)}}, nil },
	}
	return n
}

// redirector sends a request on to its "to", if it has one.
func redirector(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	} else if r.URL.Path == "/loop" {
		http.Redirect(w, r, "/loop", http.StatusFound)
	}
	fmt.Fprint(w, "page of "+r.Host)
}

func TestFetchNeverDialsAnInnerAddress(t *testing.T) {
	b := newBench(t, action.BypassPermissions)
	b.configure(`{"permissions": {"allow": ["WebFetch"]}}`)
	n := b.internet(redirector)
	const private = `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.31.0.1 192.168.1.1 169.254.169.254 100.64.0.1
		100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255
		::1 :: fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1
		::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::127.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2001::1 `
	for address := range strings.FieldsSeq(private + ownAddress) {
		n.names["inner.test"] = []string{address}
		b.fails("WebFetch", `{"url": "http://inner.test"}`, "not on the public internet")
		literal := net.JoinHostPort(strings.ReplaceAll(address, "%", "%25"), "80")
		b.fails("WebFetch", object("url", "https://"+literal), "not on the public internet")
	}
	b.fails("WebFetch", `{"url": "http://app.localhost.:3000"}`, "curl in Bash")
	if len(n.dialled) > 0 {
		t.Fatalf("dialled %v", n.dialled)
	}
	n.names["mixed.test"] = []string{"10.0.0.1", publicAddress}
	b.passes("WebFetch", `{"url": "http://mixed.test"}`, "page of mixed.test")
	b.fails("WebFetch", `{"url": "http://a.test/?to=http://inner.test"}`, "not on the public internet", "redirected to")
	b.fails("WebFetch", `{"url": "http://a.test/?to=http://169.254.169.254"}`, "not on the public internet")
	got := slices.Compact(n.dialled)
	if !slices.Equal(got, []string{publicAddress + ":80"}) {
		t.Errorf("looked up %v, dialled %v", n.looked, got)
	}
}

func TestFetchGoesThroughThePersonsProxy(t *testing.T) {
	b := newBench(t, action.BypassPermissions)
	n := b.internet(redirector)
	n.names["inner.test"] = []string{"10.0.0.1"}
	company := mocknet.New(t)
	for _, hostname := range []string{"a.test", "inner.test"} {
		company.Handle(hostname, http.HandlerFunc(redirector))
	}
	t.Setenv("HTTPS_PROXY", company.URL)
	t.Setenv("NODE_EXTRA_CA_CERTS", company.CAFile)
	b.passes("WebFetch", `{"url": "https://a.test"}`, "page of a.test")
	b.fails("WebFetch", `{"url": "https://inner.test"}`, "not on the public internet")
	if seen := company.TakeRequests(); len(seen) != 1 || len(n.dialled) > 0 {
		t.Errorf("the proxy saw %v, and %v were dialled", seen, n.dialled)
	}
}

func TestFetchJudgesEveryRedirect(t *testing.T) {
	b := newBench(t, action.Default)
	b.configure(`{"permissions": {"allow": ["WebFetch(domain:*.ok.test)"], "deny": ["WebFetch(domain:bad.ok.test)"]}}`)
	n := b.internet(redirector)
	b.passes("WebFetch", `{"url": "http://a.ok.test/?to=//b.ok.test/x"}`, "From http://b.ok.test/x",
		"page of b.ok.test")
	rows, _, err := audit.In(b.State).Tail(2)
	b.must(err)
	if len(rows) != 2 || rows[1].Line != "WebFetch(http://b.ok.test/x)" {
		t.Errorf("the log has %+v", rows)
	}
	for to, want := range map[string]string{
		"http://other.test":       "no rule covers",
		"http://bad.ok.test":      "matches WebFetch(domain:bad.ok.test)",
		"http://BAD.ok.test.:81":  "matches WebFetch(domain:bad.ok.test)",
		"http://ｂad.ok.test":      "matches WebFetch(domain:bad.ok.test)",
		"http://a.ok.test@x.test": "user name",
		"file:///etc/hostname":    "must start with",
	} {
		b.fails("WebFetch", object("url", to), want)
		b.fails("WebFetch", object("url", "http://a.ok.test/?to="+to), want)
	}
	b.fails("WebFetch", `{"url": "http://a.ok.test/loop"}`, "more than 10 times")
	got := slices.Compact(slices.Sorted(slices.Values(n.looked)))
	if !slices.Equal(got, []string{"a.ok.test", "b.ok.test"}) {
		t.Errorf("looked up %v", got)
	}
}

func TestFetchAsksOnceForAHost(t *testing.T) {
	b := newBench(t, action.Default)
	b.internet(redirector)
	b.fails("WebFetch", `{"url": "http://10.0.0.1"}`, "not on the public internet")
	// The rule is there for the verdict alone, as an answer of "once" is.
	b.beforeVerdict = func() { b.configure(`{"permissions": {"allow": ["WebFetch(domain:a.test)"]}}`) }
	b.afterVerdict = func() { b.configure(`{}`) }
	b.passes("WebFetch", `{"url": "http://a.test/?to=/moved"}`, "From http://a.test/moved")
	if len(b.actions) != 1 {
		t.Errorf("judged %v", b.actions)
	}
}

func TestFetchReturnsText(t *testing.T) {
	b := newBench(t, action.BypassPermissions)
	var kind, body string
	b.internet(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		fmt.Fprint(w, body)
	})
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range [][3]string{
		{"text/html", `<h1>T</h1><script>x()</script><a href="../b?c">l</a><img src="data:image/png;base64,AAAA"><pre>a  b</pre>`, "# T\n\n[l](http://a.test/b?c)\n\n```\na  b\n```"},
		{"text/html", `<table><tr><th>a<th>b<tr><td>1<td>2</table>`, "| a | b |\n|---|---|\n| 1 | 2 |"},
		{"text/html; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/html", `<meta charset="shift_jis">` + "\x93\xfa", "日"},
		{"text/html", padding + "café", "café"},
		{"application/json", `{"a": "<b>"}`, `{"a": "<b>"}`},
		{"", "<html><b>x</b>", "**x**"},
	} {
		kind, body = c[0], c[1]
		b.gives("WebFetch", `{"url": "http://a.test/docs/page#part"}`, "From http://a.test/docs/page:\n\n"+c[2])
	}
	kind, body = "image/png", "\x89PNG\x00"
	b.fails("WebFetch", `{"url": "http://a.test"}`, "image/png, not text")

	kind = "text/html"
	for _, body = range []string{
		`<table><tr><td colspan=999999999 rowspan=999999999>x</table>`,
		"<table><tr>" + strings.Repeat("<td>x", 2000) + strings.Repeat("<tr><td>x", 2000),
		strings.Repeat("<blockquote>", 400) + strings.Repeat("x<br>", 500),
	} {
		if result := b.passes("WebFetch", `{"url": "http://a.test"}`, "x"); len(result.Text) > maxOutput/2 {
			t.Errorf("%.40s gives %s", body, result.Summary)
		}
	}
}

func TestFetchIsBounded(t *testing.T) {
	b := newBench(t, action.BypassPermissions)
	b.internet(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		switch r.URL.Path {
		case "/endless":
			w.Header().Set("Content-Encoding", "gzip")
			for packed, part := gzip.NewWriter(w), strings.Repeat("日", 1<<16); ; {
				_, err := io.WriteString(packed, part)
				if err != nil || packed.Flush() != nil || r.Context().Err() != nil {
					return
				}
			}
		case "/stalls":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			http.Error(w, "no such page", http.StatusNotFound)
		}
	})
	b.passes("WebFetch", `{"url": "http://a.test/endless", "offset": 3}`, "\n\n日",
		fmt.Sprintf("日\n(bytes 3-%d of", maxOutput+3), "first 5 MiB")
	b.fails("WebFetch", `{"url": "http://a.test/gone"}`, "404 Not Found", "no such page")
	b.set.web.timeout = 50 * time.Millisecond
	b.fails("WebFetch", `{"url": "http://a.test/stalls"}`, "within 50ms")
}
