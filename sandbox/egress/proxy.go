package egress

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/mitm"
	"loopsh/internal/upstream"
)

// A proxy serves the lines of a session. A request names its line and its workspace, as user and password.
// Once the line has ended, its jobs keep the listed domains or the host's network, and nothing of its grant.
type proxy struct {
	inside   Network
	listener net.Listener
	// authority is made when a line first has a service.
	authority func() (*mitm.Authority, error)
	// cache is service.Line.Cache.
	cache sync.Map

	mu         sync.Mutex
	workspaces map[string]*workspace // by folder
	lines      map[string]*line      // by user name
	routes     map[string]*route     // by the variables that describe them
}

// A workspace holds what outlasts a line. The proxy's lock guards it.
type workspace struct {
	password string
	domains  action.Domains
	// route and anyHost are the latest line's. Lines on the host's network have a proxy to themselves.
	route   *route
	anyHost bool
	// declined are the questions to which the person has said no.
	declined map[Question]bool
}

// A route is the person's way to the network, with the connections that are open on it.
type route struct {
	*upstream.Route
	transports map[upstream.Reach]func() *upstream.Transport
	bundle     func() []byte
}

func (r *route) via(reach upstream.Reach) http.RoundTripper { return r.transports[reach]() }

func newProxy(inside Network, listener net.Listener) *proxy {
	p := &proxy{
		inside: inside, listener: listener,
		authority:  sync.OnceValues(func() (*mitm.Authority, error) { return mitm.NewAuthority("loopsh's proxy") }),
		workspaces: map[string]*workspace{}, lines: map[string]*line{}, routes: map[string]*route{},
	}
	server := http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	return p
}

// setDomains replaces a workspace's list, for running jobs too.
func (p *proxy) setDomains(folder string, domains action.Domains) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workspaces[folder] == nil {
		p.workspaces[folder] = &workspace{password: rand.Text(), declined: map[Question]bool{}}
	}
	p.workspaces[folder].domains = domains
}

// routeFor returns the route that the person's environment describes.
func (p *proxy) routeFor(env []string) *route {
	env = upstream.RouteEnv(env)
	key := strings.Join(env, "\x00")
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.routes[key] == nil {
		r := upstream.NewRoute(Upstream, env)
		lazily := func(reach upstream.Reach) func() *upstream.Transport {
			return sync.OnceValue(func() *upstream.Transport { return r.Transport(reach) })
		}
		transports := map[upstream.Reach]func() *upstream.Transport{
			upstream.PublicOnly: lazily(upstream.PublicOnly), upstream.Anywhere: lazily(upstream.Anywhere),
		}
		p.routes[key] = &route{r, transports, sync.OnceValue(r.Bundle)}
	}
	return p.routes[key]
}

// ServeHTTP hands a request to the line that sent it.
func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l := p.sender(r)
	if l == nil {
		w.Header().Set("Proxy-Authenticate", `Basic realm="loopsh"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	l.serve(w, r)
}

// sender returns the line whose user and password r carries, or nil.
func (p *proxy) sender(r *http.Request) *line {
	_, encoded, _ := strings.Cut(r.Header.Get("Proxy-Authorization"), " ")
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	user, password, _ := strings.Cut(string(decoded), ":")
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.lines[user]; l != nil && l.workspace.password == password {
		return l
	}
	for _, w := range p.workspaces {
		if w.password == password && w.route != nil {
			// A job of a line that has ended has no grant, and nobody to ask or report to.
			ended, end := context.WithCancel(context.Background())
			end()
			return &line{Line: Line{AnyHost: w.anyHost}, proxy: p, workspace: w, route: w.route, ctx: ended}
		}
	}
	return nil
}
