// Package upstream reaches the network as the person's own programs do: through their
// proxy, and trusting their CAs. The sandbox's proxy and WebFetch both use it.
//
//	transport := upstream.NewRoute(netguard.System, os.Environ()).Transport(upstream.PublicOnly)
package upstream

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"loopsh/internal/netguard"
)

// A Route is the person's way to the network: their proxy, if they have one, and the CAs that they trust.
type Route struct {
	network  netguard.Network
	env      []string
	proxyFor func(*url.URL) (*url.URL, error)
	roots    func() *x509.CertPool
	// checked holds what checkBehindProxy found for each hostname.
	checked sync.Map
}

// A Reach says which addresses a connection may go to.
type Reach bool

// The two reaches.
const (
	// PublicOnly is for a host that an agent chose.
	PublicOnly Reach = false
	// Anywhere is for a host that the person chose, which may be on their own network.
	Anywhere Reach = true
)

// NewRoute returns the route that a list of NAME=value entries describes.
func NewRoute(n netguard.Network, env []string) *Route {
	either := func(names ...string) string {
		for _, name := range names {
			for _, spelling := range []string{name, strings.ToUpper(name)} {
				if value := lookup(env, spelling); value != "" {
					return value
				}
			}
		}
		return ""
	}
	proxies := httpproxy.Config{
		HTTPProxy: either("http_proxy", "all_proxy"), HTTPSProxy: either("https_proxy", "all_proxy"),
		NoProxy: either("no_proxy"),
	}
	r := &Route{network: n, env: env, proxyFor: proxies.ProxyFunc()}
	r.roots = sync.OnceValue(r.loadRoots)
	return r
}

// RouteEnv returns the entries of env that NewRoute reads.
func RouteEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		isCA := slices.Contains(CAVariables(), name) || name == caFolderVariable
		return !isCA && !strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// A Transport sends requests along a Route. It follows no redirect, and leaves bodies as they are.
type Transport struct {
	route           *Route
	reach           Reach
	direct, proxied *http.Transport
}

// Transport returns a new transport, with connections of its own.
func (r *Route) Transport(reach Reach) *Transport {
	direct := &http.Transport{
		DialContext:     r.dialer(reach),
		TLSClientConfig: &tls.Config{RootCAs: r.roots()}, TLSHandshakeTimeout: 30 * time.Second,
		DisableCompression: true, MaxResponseHeaderBytes: 256 << 10,
		IdleConnTimeout: 30 * time.Second, MaxIdleConnsPerHost: 32,
	}
	proxied := direct.Clone()
	proxied.DialContext = r.dialer(Anywhere)
	proxied.Proxy = func(request *http.Request) (*url.URL, error) { return r.proxyFor(request.URL) }
	return &Transport{r, reach, direct, proxied}
}

// Decompress makes a new transport ask for compressed bodies, and unpack them.
func (t *Transport) Decompress() {
	t.direct.DisableCompression, t.proxied.DisableCompression = false, false
}

// RoundTrip sends one request.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	proxy, err := t.route.choose(request.Context(), request.URL, t.reach)
	switch {
	case err != nil:
		return nil, err
	case proxy == nil:
		return t.direct.RoundTrip(request)
	}
	return t.proxied.RoundTrip(request)
}

// CloseIdleConnections closes those that no request is using.
func (t *Transport) CloseIdleConnections() {
	t.direct.CloseIdleConnections()
	t.proxied.CloseIdleConnections()
}

// Dial opens a TCP connection to a host and port.
func (r *Route) Dial(ctx context.Context, target string, reach Reach) (net.Conn, error) {
	proxy, err := r.choose(ctx, &url.URL{Scheme: "https", Host: target}, reach)
	switch {
	case err != nil:
		return nil, err
	case proxy == nil:
		return r.dialer(reach)(ctx, "tcp", target)
	}
	conn, err := r.tunnel(ctx, proxy, target)
	if err != nil {
		return nil, fmt.Errorf("your proxy %s: %w", proxy.Host, err)
	}
	return conn, nil
}

func (r *Route) dialer(reach Reach) func(ctx context.Context, network, target string) (net.Conn, error) {
	if reach == PublicOnly {
		return r.network.DialPublic
	}
	return (&net.Dialer{Timeout: 30 * time.Second}).DialContext
}

// choose returns the person's proxy for an address, or nil.
func (r *Route) choose(ctx context.Context, address *url.URL, reach Reach) (*url.URL, error) {
	proxy, err := r.proxyFor(address)
	if err == nil && proxy != nil && reach == PublicOnly {
		err = r.checkBehindProxy(ctx, address.Hostname())
	}
	return proxy, err
}

// checkBehindProxy refuses a hostname that this machine knows to be private. That is all that
// can be done, since a proxy looks names up itself, and a machine behind one often cannot.
func (r *Route) checkBehindProxy(ctx context.Context, hostname string) error {
	if err := netguard.CheckName(hostname); err != nil {
		return err
	}
	isPrivate, _ := r.checked.LoadOrStore(hostname, sync.OnceValue(func() bool {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return r.network.KnownPrivate(ctx, hostname)
	}))
	if isPrivate.(func() bool)() {
		return fmt.Errorf("%s %w", hostname, netguard.ErrNotPublic)
	}
	return nil
}
