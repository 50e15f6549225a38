// Package registry lets a line download and look up packages, and do nothing else at a registry.
//
// No host is listed here. The registries are those of the package managers, asked outside the sandbox, and of the
// person's own settings (person.go, and a file for each kind of manager). A request passes in one of two ways:
//
//   - It is under a registry's address, and the registry's protocol says that it is a download or a look-up.
//   - The registry, asked by the proxy, names that very address as a package's download.
//
// The proxy then makes a request of its own (fetch.go). It adds the person's token only for the registry's own
// origin, and sends nothing of the line's to any other.
package registry

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
	"loopsh/sandbox/egress/internal/service"
)

// A protocol is the language of one kind of registry.
type protocol interface {
	// reads reports whether a request is a download or a look-up. path is decoded, and follows the registry's.
	// The method is POST, or else GET, which stands for HEAD too.
	reads(method, path string, query url.Values) bool
	// download returns the registry's own link for an address that a line wants, or nil if it has none.
	download(ctx context.Context, from *source, wanted *url.URL) *url.URL
}

// A source is a registry as one line uses it.
type source struct {
	registry
	manager         action.PackageManager
	trusted, public http.RoundTripper
	// lookedUp holds what the protocol has learnt from the registry. A link may expire, so it ends with the line.
	lookedUp sync.Map
}

type packages struct {
	line *service.Line
	// sources have the longest paths first.
	sources []*source
	environ []string
	// moduleHosts is for goModules.
	moduleHosts func() map[string]bool
}

// New returns the service for a line, or nil if its grant has no package manager.
func New(line *service.Line) (service.Service, error) {
	managers := line.Grant.Packages
	if len(managers) == 0 {
		return nil, nil
	}
	found := make([]*settings, len(managers))
	var all sync.WaitGroup
	for i, manager := range managers {
		all.Go(func() { found[i] = settingsOf(line, manager) })
	}
	all.Wait()

	p := &packages{line: line}
	var goFolders goFolders
	for i, s := range found {
		p.environ = append(p.environ, s.environ...)
		goFolders = cmp.Or(s.goFolders, goFolders)
		trusted, public := line.TrustedWith(s.route...), line.PublicWith(s.route...)
		for _, r := range s.registries {
			p.sources = append(p.sources, &source{registry: r, manager: managers[i], trusted: trusted, public: public})
		}
	}
	slices.SortStableFunc(p.sources, func(a, b *source) int { return len(b.base.Path) - len(a.base.Path) })
	p.moduleHosts = sync.OnceValue(func() map[string]bool { return knownModuleHosts(line, goFolders) })
	return p, nil
}

func (p *packages) Environ() []string {
	if slices.ContainsFunc(p.sources, func(s *source) bool { return netguard.Loopback(s.base.Hostname()) }) {
		return append(slices.Clip(p.environ), "no_proxy=", "NO_PROXY=")
	}
	return p.environ
}

// Claims takes every public origin that the line cannot reach anyway. With a lock file,
// a manager goes straight to a download, and only the request shows which package that is of.
func (p *packages) Claims(origin *url.URL) bool {
	hostname := origin.Hostname()
	isRegistry := func(s *source) bool {
		onItsHost := hostname == s.base.Hostname() && !netguard.Loopback(hostname)
		return onItsHost || s.hasOrigin(origin) || (s.alias != "" && hostname == s.alias)
	}
	return slices.ContainsFunc(p.sources, isRegistry) || (netguard.CheckName(hostname) == nil && !p.line.Open(hostname))
}

func (p *packages) Serve(w http.ResponseWriter, r *http.Request) bool {
	address := p.withoutAlias(r.URL)
	from, target := p.find(r, address)
	switch {
	case from != nil && p.hasForeignCredential(r, from):
		return p.refuse(w, r, from, "the request has a credential that is not from your own settings")
	case from != nil:
		return p.download(w, r, from, target)
	}
	at := slices.IndexFunc(p.sources, func(s *source) bool { return s.holds(address) })
	return at >= 0 && p.refuse(w, r, p.sources[at], "only downloads and look-ups of packages are allowed")
}

func (p *packages) withoutAlias(address *url.URL) *url.URL {
	actual := *address
	for _, s := range p.sources {
		if s.alias != "" && address.Host == s.alias {
			actual.Host = s.base.Host
		}
	}
	return &actual
}

// find returns the registry for which a request is a download or a look-up, and the address to fetch. Else it is nil.
func (p *packages) find(r *http.Request, address *url.URL) (*source, *url.URL) {
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	gets := method == http.MethodGet && r.ContentLength == 0
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil || (!gets && method != http.MethodPost) {
		return nil, nil
	}
	for _, s := range p.sources {
		if s.holds(address) && s.protocol.reads(method, s.relative(address), query) && s.serves(r.Context(), address) {
			return s, address
		}
	}
	if !gets {
		return nil, nil
	}
	// The registry on the address's own origin goes first, so that no other hears of a private package.
	for _, own := range []bool{true, false} {
		for _, s := range p.sources {
			if s.hasOrigin(address) != own || (s.implied && !own) {
				continue
			}
			if link := s.protocol.download(r.Context(), s, address); link != nil {
				return s, link
			}
		}
	}
	return nil, nil
}

func (p *packages) download(w http.ResponseWriter, r *http.Request, from *source, target *url.URL) bool {
	if host := from.moduleHost(target); host != "" && !p.mayNameModuleHost(r, host) {
		return p.refuse(w, r, from, "the Go module proxy would contact "+host+", from which you have no module yet")
	}
	p.line.Record(action.Contact{Host: target.Host, What: from.manager.String()})
	service.Forward(w, r, fetcher{from, target, p.line}, nil)
	return true
}

// hasForeignCredential reports whether a request would log in as someone else. The line's own Authorization is
// never sent on, so one that is only what is left of the person's withheld credential does no harm.
func (p *packages) hasForeignCredential(r *http.Request, from *source) bool {
	return slices.ContainsFunc(r.Header.Values("Authorization"), func(header string) bool {
		scheme, secret, _ := strings.Cut(header, " ")
		if login, err := base64.StdEncoding.DecodeString(secret); scheme == "Basic" && err == nil {
			_, secret, _ = strings.Cut(string(login), ":")
		} else if scheme != "Bearer" {
			secret = header // cargo sends no scheme
		}
		withheld := secret == "" || secret == p.line.Placeholder || strings.HasPrefix(secret, "$")
		return !withheld && header != from.authorization
	})
}

const wayForward = "; to ask for more, send the line again with LOOPSH_NEEDS=network in front"

// refuse answers in words that the manager prints, and reports true. For a line
// that may reach the host anyway, it leaves the request to the proxy, which adds no credential.
func (p *packages) refuse(w http.ResponseWriter, r *http.Request, from *source, reason string) bool {
	if p.line.Open(r.URL.Hostname()) {
		return false
	}
	p.line.Record(action.Contact{Host: from.base.Host, Refused: reason})
	message := "loopsh: " + reason + wayForward
	if from.protocol != (npmRegistry{}) {
		http.Error(w, message, http.StatusForbidden)
		return true
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": message}) // the client may have gone
	return true
}

// onlyKeys reports whether a query has no keys but those listed.
func onlyKeys(query url.Values, keys ...string) bool {
	for key := range query {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}
