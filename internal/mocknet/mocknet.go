// Package mocknet plays the internet in tests. It poses as the person's HTTPS_PROXY, ends TLS
// for every host with a CA of its own, and hands each request to a test's handler. It dials nothing.
//
//	internet := mocknet.New(t)
//	internet.Handle("api.github.com", handler)
//	cmd.Env = append(cmd.Env, internet.Env()...)
package mocknet

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"loopsh/internal/mitm"
	"loopsh/internal/upstream"
)

// An Internet is a set of hosts behind one proxy.
type Internet struct {
	// URL is the proxy's, and CAFile holds the certificate of the CA that signs for every host.
	URL, CAFile string

	t         testing.TB
	authority *mitm.Authority
	mu        sync.Mutex
	hosts     map[string]http.Handler
	requests  []Request
}

// A Request is one that a host received.
type Request struct {
	Method, Host string
	// URI is the path with its query.
	URI    string
	Header http.Header
}

// New starts an Internet with no hosts, which ends with the test.
func New(t testing.TB) *Internet {
	authority, err := mitm.NewAuthority("mocknet")
	if err != nil {
		t.Fatal(err)
	}
	n := &Internet{t: t, authority: authority, hosts: map[string]http.Handler{}}
	n.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(n.CAFile, authority.PEM(), 0o644); err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(n.proxy))
	t.Cleanup(proxy.Close)
	n.URL = proxy.URL
	return n
}

// Handle adds a host, named without a port.
func (n *Internet) Handle(hostname string, handler http.Handler) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts[hostname] = handler
}

// ServeTLS starts a server that is reached with no proxy, at https://127.0.0.1:PORT. It returns that URL.
func (n *Internet) ServeTLS(handler http.Handler) string {
	certificate, err := n.authority.Certificate("127.0.0.1")
	if err != nil {
		n.t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	n.t.Cleanup(server.Close)
	return server.URL
}

// Env returns the variables of a person who is behind this proxy.
func (n *Internet) Env() []string {
	proxy := []string{"HTTPS_PROXY=" + n.URL, "http_proxy=" + n.URL, "HTTP_PROXY=" + n.URL, "NO_PROXY=127.0.0.1"}
	return append(proxy, upstream.TrustEnv(n.CAFile)...)
}

// TakeRequests returns what the hosts have received since the last call, unknown hosts included.
func (n *Internet) TakeRequests() []Request {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := slices.Clone(n.requests)
	n.requests = nil
	return taken
}

func (n *Internet) proxy(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		n.serve(w, r)
		return
	}
	if n.handler(r.Host) == nil {
		n.serve(w, r) // so that the attempt is on record
		return
	}
	client, err := mitm.Accept(w)
	if err == nil {
		n.authority.Serve(n.t.Context(), client, r.URL.Hostname(), http.HandlerFunc(n.serve))
	}
}

func (n *Internet) serve(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	n.requests = append(n.requests, Request{r.Method, r.Host, r.URL.RequestURI(), r.Header.Clone()})
	n.mu.Unlock()
	handler := n.handler(r.Host)
	if handler == nil {
		http.Error(w, "no such host", http.StatusBadGateway)
		return
	}
	handler.ServeHTTP(w, r)
}

func (n *Internet) handler(host string) http.Handler {
	if hostname, _, err := net.SplitHostPort(host); err == nil {
		host = hostname
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hosts[host]
}
