package sandbox

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"loopsh/gate/action"
)

// withAndWithoutHolder runs test in a session's sandbox and in a fresh one.
func withAndWithoutHolder(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	need(t, "curl")
	for name, programs := range map[string]map[string]string{"holder": nil, "no nsenter": {"nsenter": ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Programs = programs
			test(t, f)
		})
	}
}

func TestHostNetwork(t *testing.T) {
	withAndWithoutHolder(t, func(t *testing.T, f *fixture) {
		line := "curl -s localhost:" + servePort(t, greeter)
		f.with(Policy{Needs: action.Network}).expect(line, "greetings\n")
		f.with(Policy{Network: true}).expect(line, "greetings\n")
	})
}

func TestNoInterfaceButLoopback(t *testing.T) {
	onLinux(t)
	withAndWithoutHolder(t, func(_ *testing.T, f *fixture) {
		f.expect(`tail -n +2 /proc/net/route; grep -c ' lo:' /proc/net/dev`, "1\n")
	})
}

func TestLocalPorts(t *testing.T) {
	onLinux(t)
	withAndWithoutHolder(t, func(t *testing.T, f *fixture) {
		port := servePort(t, greeter)
		f.with(Policy{LocalPorts: []uint16{uint16(must(strconv.Atoi(port)))}}).expect("curl -s localhost:"+port, "greetings\n")
		if !f.try("curl -s localhost:" + port).failed() {
			t.Error("the port stayed open once it was no longer listed")
		}
	})
}

// serveTLS returns the port of a server for example.com, and has every tool trust it.
func (f *fixture) serveTLS(handler http.Handler) string {
	server := httptest.NewTLSServer(handler)
	f.t.Cleanup(server.Close)
	f.Write("ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for _, name := range []string{"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "npm_config_cafile", "PIP_CERT", "CARGO_HTTP_CAINFO"} {
		f.setenv(name + "=" + f.Path("ca.crt"))
	}
	return must(url.Parse(server.URL)).Port()
}

func TestAllowedDomains(t *testing.T) {
	withAndWithoutHolder(t, func(t *testing.T, f *fixture) {
		plain, secure := servePort(t, greeter), f.serveTLS(greeter)
		f.Policy.Domains = action.Domains{"example.com", "*.listed.test"}
		f.expect("curl -s http://a.listed.test:"+plain+" https://example.com:"+secure, "greetings\ngreetings\n")
		for target, hint := range map[string]string{
			"http://other.test:" + plain:               "other.test is not in sandbox.network.allowedDomains",
			"https://example.com.other.test:" + secure: "example.com.other.test is not in",
			"http://intranet.listed.test:" + plain:     "intranet.listed.test has a private address",
			"https://intranet.listed.test:" + secure:   "intranet.listed.test has a private address",
		} {
			if o := f.try("curl -sf " + target); !o.failed() || o.stdout != "" || !strings.Contains(o.Result.Hint, hint) {
				t.Errorf("%s: got %+v", target, o)
			}
		}
	})
}

func TestJobKeepsTheProxy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Policy.Domains = action.Domains{"listed.test"}
	f.run(`(until test -e go; do sleep 0.02; done; curl -s listed.test:` + servePort(t, greeter) + ` > draft; mv draft got) &>/dev/null &`)
	f.expect(`touch go; until test -e got; do sleep 0.02; done; cat got`, "greetings\n")
}
