package egress

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/internal/upstream"
	"loopsh/sandbox/egress/internal/service"
)

// A Line is what the daemon knows of a line that uses the proxy.
type Line struct {
	Places paths.Places
	// AnyHost is set for a line that is on the host's network anyway. Such lines share no Gateway with others.
	AnyHost bool
	// Folder is the line's own, for the files that go with a grant. The line finds it, read-only, at FolderInside.
	Folder, FolderInside string
	// Objects is for service.Line.
	Objects []string
}

// A line is the proxy's state for one line.
type line struct {
	Line
	proxy     *proxy
	workspace *workspace
	route     *route
	// ctx ends with the line.
	ctx      context.Context
	caller   *caller
	services []service.Service

	// asking is held while a question is open.
	asking sync.Mutex
	// answers are guarded by the proxy's lock.
	answers map[Question]bool
}

// placeholder is what a line holds in place of a token.
const placeholder = action.Placeholder

// open gives a line the proxy until ctx ends, and returns the variables that lead the line there.
func (p *proxy) open(ctx context.Context, known Line, o opening, c *caller) ([]string, error) {
	l := &line{Line: known, proxy: p, route: p.routeFor(o.Env), ctx: ctx, caller: c, answers: map[Question]bool{}}
	user := rand.Text()
	p.mu.Lock()
	l.workspace = p.workspaces[known.Places.Root]
	l.workspace.route, l.workspace.anyHost = l.route, known.AnyHost
	p.mu.Unlock()

	address := url.URL{Scheme: "http", User: url.UserPassword(user, l.workspace.password)}
	address.Host = p.listener.Addr().String()
	env := proxyEnv(address.String())
	if len(o.Grant.Packages) > 0 {
		env = append(env, managersProxyEnv(address.String(), l.AnyHost)...)
	}
	if !o.Grant.IsZero() {
		more, err := l.startServices(o, address.String())
		if err != nil {
			return nil, err
		}
		env = append(env, more...)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.lines[user] = l
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.lines, user)
	})
	return env, nil
}

// proxyEnv sends all but loopback traffic to the proxy at address.
func proxyEnv(address string) []string {
	const loopback = "localhost,127.0.0.1,::1"
	return []string{
		"http_proxy=" + address, "HTTP_PROXY=" + address, "https_proxy=" + address, "HTTPS_PROXY=" + address,
		"no_proxy=" + loopback, "NO_PROXY=" + loopback, "NODE_USE_ENV_PROXY=1",
		"GIT_HTTP_PROXY_AUTHMETHOD=basic", // git would try without the password first
	}
}

// managersProxyEnv leads package managers to the proxy. Yarn ignores the usual variables. The others put a proxy
// in their own settings first, which only a line on the host's network can reach.
func managersProxyEnv(address string, onHostNetwork bool) []string {
	yarn := []string{"YARN_HTTP_PROXY=" + address, "YARN_HTTPS_PROXY=" + address}
	if onHostNetwork {
		return yarn
	}
	return append(yarn, "PIP_PROXY="+address, "CARGO_HTTP_PROXY="+address,
		"npm_config_proxy="+address, "npm_config_https_proxy="+address,
		"npm_config_noproxy=loopsh.invalid") // npm would ignore an empty one
}

// startServices starts those that the grant calls for, and returns the variables that the line needs for them.
func (l *line) startServices(o opening, address string) ([]string, error) {
	authority, err := l.proxy.authority()
	if err != nil {
		return nil, err
	}
	// Hosts that no service claims still show their own certificates.
	const bundle = "ca.pem"
	err = os.WriteFile(filepath.Join(l.Folder, bundle), append(authority.PEM(), l.route.bundle()...), 0o644)
	if err != nil {
		return nil, err
	}
	env := upstream.TrustEnv(filepath.Join(l.FolderInside, bundle))

	given := &service.Line{
		Context: l.ctx, Grant: o.Grant, Places: l.Places, Env: o.Env, Proxy: address, Placeholder: placeholder,
		Folder: l.Folder, FolderInside: l.FolderInside, Objects: l.Objects, Cache: &l.proxy.cache,
		Trusted: l.route.via(upstream.Anywhere), Public: l.route.via(upstream.PublicOnly),
		TrustedWith: func(more ...string) http.RoundTripper {
			return l.proxy.routeFor(append(upstream.RouteEnv(o.Env), more...)).via(upstream.Anywhere)
		},
		PublicWith: func(more ...string) http.RoundTripper {
			return l.proxy.routeFor(append(upstream.RouteEnv(o.Env), more...)).via(upstream.PublicOnly)
		},
		Open:   func(hostname string) bool { return l.AnyHost || l.listed(hostname) },
		Ask:    func(_ context.Context, host, what string) bool { return l.ask(Question{host, what}) },
		Record: func(c action.Contact) { l.report(event{Contact: &c}) },
	}
	for _, newService := range serviceMakers {
		s, err := newService(given)
		if err != nil {
			return nil, err
		}
		if s != nil {
			l.services = append(l.services, s)
			env = append(env, s.Environ()...)
		}
	}
	return env, nil
}

// maxQuestions is how often one line may interrupt the person.
const maxQuestions = 10

// ask puts a question to the person, unless they have answered it. A yes holds
// for the line. A no holds for the session, so that each build's telemetry does not ask again.
func (l *line) ask(q Question) bool {
	if l.ctx.Err() != nil {
		return false
	}
	// A request that has its answer does not wait for another's.
	if allowed, settled := l.settled(q); settled {
		return allowed
	}
	l.asking.Lock()
	defer l.asking.Unlock()
	if allowed, settled := l.settled(q); settled {
		return allowed
	}
	answer := l.caller.ask(l.ctx, q)
	l.proxy.mu.Lock()
	defer l.proxy.mu.Unlock()
	l.answers[q] = answer == Allowed
	if answer == Declined {
		l.workspace.declined[q] = true
	}
	return answer == Allowed
}

// settled returns the outcome of a question that is not to be asked.
func (l *line) settled(q Question) (allowed, settled bool) {
	l.proxy.mu.Lock()
	defer l.proxy.mu.Unlock()
	allowed, asked := l.answers[q]
	return allowed, asked || l.workspace.declined[q] || len(l.answers) >= maxQuestions
}

func (l *line) report(e event) {
	if l.ctx.Err() == nil {
		l.caller.send(e)
	}
}
