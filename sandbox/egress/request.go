package egress

// This file decides where each request of a line goes.

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/mitm"
	"loopsh/internal/netguard"
	"loopsh/internal/upstream"
	"loopsh/sandbox/egress/internal/service"
)

func (l *line) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		l.serveRequest(w, r)
		return
	}
	// A client may go on to speak either of the two.
	secure, plain := origin("https", r.URL), origin("http", r.URL)
	if l.claimed(secure) || l.claimed(plain) {
		l.intercept(w, secure, plain)
	} else {
		l.tunnel(w, r, secure)
	}
}

// origin returns a scheme with an address's host, as service.Service.Claims wants them.
func origin(scheme string, address *url.URL) *url.URL {
	host := strings.ToLower(strings.TrimSuffix(address.Hostname(), "."))
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	port := address.Port()
	usual := port == "" || (scheme == "https" && port == "443") || (scheme == "http" && port == "80")
	if !usual {
		host += ":" + port
	}
	return &url.URL{Scheme: scheme, Host: host}
}

func (l *line) claimed(origin *url.URL) bool {
	return slices.ContainsFunc(l.services, func(s service.Service) bool { return s.Claims(origin) })
}

// intercept reads the requests in a tunnel. The connection ends with the line.
func (l *line) intercept(w http.ResponseWriter, secure, plain *url.URL) {
	client, err := mitm.Accept(w)
	if err != nil {
		return
	}
	authority, _ := l.proxy.authority() // the line would have no service without it
	authority.Serve(l.ctx, client, secure.Hostname(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		to := secure
		if r.TLS == nil {
			to = plain
		}
		// A server may have many sites, and goes by the Host header.
		if r.Method == http.MethodConnect || origin(to.Scheme, &url.URL{Host: r.Host}).Host != to.Host {
			l.refuse(w, Refusal{Host: to.Host, Cause: Malformed})
			return
		}
		r.URL.Scheme, r.URL.Host = to.Scheme, to.Host
		l.serveRequest(w, r)
	}))
}

// serveRequest offers a request that the proxy can read to the services, and otherwise passes it on as it is.
func (l *line) serveRequest(w http.ResponseWriter, r *http.Request) {
	to := origin(r.URL.Scheme, r.URL)
	if to.Scheme != "http" && to.Scheme != "https" {
		l.refuse(w, Refusal{Host: to.Host, Cause: Malformed})
		return
	}
	r.URL.Host, r.URL.User, r.Host = to.Host, nil, to.Host
	r.Header.Del("Proxy-Authorization")
	claimed := l.claimed(to)
	if claimed && !plainPath(r.URL) {
		l.refuse(w, Refusal{Host: to.Host, Cause: Malformed})
		return
	}
	if claimed && l.offer(w, r, to) {
		return
	}
	if l.leadsInside(to) && !claimed {
		service.Forward(w, r, &http.Transport{DialContext: l.dialInside, DisableKeepAlives: true}, nil)
		return
	}
	reach, lifetime, admitted := l.admit(to)
	switch {
	case !admitted && claimed:
		l.refuse(w, Refusal{Host: to.Host, Cause: NotGranted})
	case !admitted:
		l.refuse(w, Refusal{Host: to.Host, Cause: Unlisted})
	default:
		l.pass(lifetime, w, r, reach)
	}
}

// plainPath reports whether every server would take a path to mean what it seems to.
func plainPath(address *url.URL) bool {
	climbs := func(segment string) bool {
		segment, _, _ = strings.Cut(segment, ";") // Java's servers drop the rest
		return segment == "." || segment == ".."
	}
	segments := strings.FieldsFunc(address.Path, func(c rune) bool { return c == '/' || c == '\\' })
	return address.Opaque == "" && !slices.ContainsFunc(segments, climbs)
}

// offer reports whether a service has answered the request.
func (l *line) offer(w http.ResponseWriter, r *http.Request, to *url.URL) bool {
	r, cancel := until(l.ctx, r)
	defer cancel()
	return slices.ContainsFunc(l.services, func(s service.Service) bool { return s.Claims(to) && s.Serve(w, r) })
}

// until returns a request that also ends when ctx does.
func until(ctx context.Context, r *http.Request) (*http.Request, context.CancelFunc) {
	both, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(ctx, cancel)
	return r.WithContext(both), func() {
		stop()
		cancel()
	}
}

// admit decides whether the line may send whatever it likes to a host. It gets no credential for that.
// Its connection must be closed when the context lifetime ends.
func (l *line) admit(to *url.URL) (reach upstream.Reach, lifetime context.Context, admitted bool) {
	switch {
	case l.AnyHost:
		return upstream.Anywhere, context.Background(), true
	case l.listed(to.Hostname()):
		return upstream.PublicOnly, context.Background(), true
	}
	return upstream.PublicOnly, l.ctx, mayBePublic(to.Hostname()) && l.ask(Question{Host: to.Host})
}

// listed reports whether allowedDomains has a hostname.
func (l *line) listed(hostname string) bool {
	l.proxy.mu.Lock()
	defer l.proxy.mu.Unlock()
	return l.workspace.domains.Covers(hostname)
}

// mayBePublic reports whether a hostname is worth a question. It does no look-up, which would tell a name server.
func mayBePublic(hostname string) bool {
	const maxName = 253
	odd := strings.Trim(hostname, "abcdefghijklmnopqrstuvwxyz0123456789.-_:")
	return hostname != "" && len(hostname) <= maxName && odd == "" && netguard.CheckName(hostname) == nil
}

// pass sends a request on with nothing added.
func (l *line) pass(lifetime context.Context, w http.ResponseWriter, r *http.Request, reach upstream.Reach) {
	r, cancel := until(lifetime, r)
	defer cancel()
	// gh always sends its token, and GitHub refuses one that it does not know, even for a public read.
	if strings.HasSuffix(r.Header.Get("Authorization"), " "+placeholder) {
		r.Header.Del("Authorization")
	}
	service.Forward(w, r, roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := l.route.via(reach).RoundTrip(r)
		return response, l.noteOutcome(r.URL.Host, err)
	}), nil)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// noteOutcome reports an attempt to reach an admitted host. It turns the lack of a public address into a Refusal.
func (l *line) noteOutcome(host string, err error) error {
	if errors.Is(err, netguard.ErrNotPublic) {
		refusal := Refusal{Host: host, Cause: Private}
		l.report(event{Refusal: &refusal})
		return service.StatusError{Status: http.StatusForbidden, Err: refusal}
	}
	l.report(event{Contact: &action.Contact{Host: host}})
	return err
}

func (l *line) refuse(w http.ResponseWriter, refusal Refusal) {
	l.report(event{Refusal: &refusal})
	service.Fail(w, service.StatusError{Status: http.StatusForbidden, Err: refusal})
}

// leadsInside reports whether an origin is a server in the sandbox. A line sends
// those to the proxy when one of its remotes or registries is on the host's loopback.
func (l *line) leadsInside(to *url.URL) bool {
	_, shared := l.proxy.inside.(Host)
	return !shared && netguard.Loopback(to.Hostname())
}

func (l *line) dialInside(_ context.Context, _, target string) (net.Conn, error) {
	_, number, _ := net.SplitHostPort(target)
	port, err := net.LookupPort("tcp", number)
	if err != nil {
		return nil, err
	}
	return dialLoopback(l.proxy.inside, uint16(port))
}
