package egress

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
)

// A Proxy serves several workspaces, each with a password and a list of its own.
type Proxy struct {
	upstream netguard.Network
	plain    http.Handler

	mu       sync.Mutex
	accounts map[string]*account // by workspace
}

// An account holds what the lines of one workspace may reach.
type account struct {
	password string
	domains  action.Domains
	// refusals counts the requests that were turned down, and latest is the last of them.
	refusals int
	latest   Refusal
}

// A Refusal is a request that was turned down.
type Refusal struct {
	Host string
	// Private is set if the host is listed but has no public address.
	Private bool
}

func (r Refusal) Error() string {
	if r.Private {
		return r.Host + " has a private address, which the sandbox's proxy does not connect to"
	}
	return r.Host + " is not in sandbox.network.allowedDomains"
}

// NewProxy returns a Proxy that reaches the network through upstream.
func NewProxy(upstream netguard.Network) *Proxy {
	p := &Proxy{upstream: upstream, accounts: map[string]*account{}}
	p.plain = &httputil.ReverseProxy{
		Rewrite:       func(*httputil.ProxyRequest) {},
		Transport:     &http.Transport{DialContext: p.dial, DisableCompression: true, IdleConnTimeout: time.Minute},
		FlushInterval: -1,
		ErrorHandler:  p.fail,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
	return p
}

// dial connects to a public address, and turns the lack of one into a Refusal.
func (p *Proxy) dial(ctx context.Context, network, target string) (net.Conn, error) {
	conn, err := p.upstream.DialPublic(ctx, network, target)
	if errors.Is(err, netguard.ErrNotPublic) {
		hostname, _, _ := net.SplitHostPort(target)
		return nil, Refusal{Host: hostname, Private: true}
	}
	return conn, err
}

// Serve answers on listener until it is closed.
func (p *Proxy) Serve(listener net.Listener) {
	server := http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	_ = server.Serve(listener)
}

// Allow replaces a workspace's list, for running jobs too. It returns the
// password, and a function that gives the latest refusal since, if there is one.
func (p *Proxy) Allow(workspace string, domains action.Domains) (string, func() *Refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.accounts[workspace]
	if a == nil {
		a = &account{password: rand.Text()}
		p.accounts[workspace] = a
	}
	a.domains = domains
	before := a.refusals
	return a.password, func() *Refusal {
		p.mu.Lock()
		defer p.mu.Unlock()
		if a.refusals == before {
			return nil
		}
		return new(a.latest)
	}
}

// accountOf returns the account whose password r carries. The caller holds the lock.
func (p *Proxy) accountOf(r *http.Request) *account {
	_, encoded, _ := strings.Cut(r.Header.Get("Proxy-Authorization"), " ")
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	_, password, _ := strings.Cut(string(decoded), ":")
	for _, a := range p.accounts {
		if a.password == password {
			return a
		}
	}
	return nil
}

// ServeHTTP passes a request on if its password is known and its host is listed.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	a := p.accountOf(r)
	listed := a != nil && a.domains.Covers(r.URL.Hostname())
	p.mu.Unlock()
	r = r.WithContext(context.WithValue(r.Context(), accountKey{}, a))
	switch {
	case a == nil:
		w.Header().Set("Proxy-Authenticate", `Basic realm="loopsh"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	case !listed:
		p.fail(w, r, Refusal{Host: r.URL.Hostname()})
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	default:
		p.plain.ServeHTTP(w, r)
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.dial(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	if _, err := io.CopyN(server, buffered, int64(buffered.Reader.Buffered())); err == nil {
		Join(client, server)
	}
}

// fail answers a request with err, and records it if it is a Refusal.
func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	refusal, refused := errors.AsType[Refusal](err)
	if refused {
		status, err = http.StatusForbidden, refusal
		a := r.Context().Value(accountKey{}).(*account)
		p.mu.Lock()
		a.refusals++
		a.latest = refusal
		p.mu.Unlock()
	}
	http.Error(w, fmt.Sprint("loopsh: ", err), status)
}

// accountKey is the key of a request's account in its context.
type accountKey struct{}

// Join copies between two connections until both directions have ended.
func Join(a, b net.Conn) {
	relay := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		tcp, isTCP := to.(*net.TCPConn)
		if isTCP && err == nil {
			err = tcp.CloseWrite() // the other direction goes on
		}
		if !isTCP || err != nil {
			to.Close()
		}
	}
	var both sync.WaitGroup
	both.Go(func() { relay(a, b) })
	relay(b, a)
	both.Wait()
}
