package registry

// This file makes the requests that leave the machine.

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/lazy"
	"loopsh/internal/netguard"
	"loopsh/sandbox/egress/internal/service"
)

// A fetcher answers a line's request with what a registry has at target.
type fetcher struct {
	from   *source
	target *url.URL
	line   *service.Line
}

func (f fetcher) RoundTrip(r *http.Request) (*http.Response, error) {
	const maxAudit = 32 << 20
	request := (&http.Request{Method: r.Method, URL: f.target, Header: http.Header{}}).WithContext(r.Context())
	known := []string{
		"Accept", "Accept-Encoding", "User-Agent", "Range", "If-Range", "If-None-Match", "If-Modified-Since",
	}
	if r.Method == http.MethodPost && r.Body != nil {
		request.Body, request.ContentLength = http.MaxBytesReader(nil, r.Body, maxAudit), r.ContentLength
		known = append(known, "Content-Type", "Content-Encoding")
	}
	for _, name := range known {
		if value := r.Header.Get(name); value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := f.from.follow(request, f.line.Open)
	if errors.Is(err, netguard.ErrNotPublic) {
		f.line.Record(action.Contact{Host: f.target.Host, Refused: "the download is at a private address"})
		return nil, service.StatusError{Status: http.StatusForbidden, Err: fmt.Errorf("%w%s", err, wayForward)}
	}
	if err != nil {
		return nil, err
	}
	response.Header.Del("Set-Cookie") // it may stand for the token
	response.Header.Del("Authorization")
	return response, nil
}

// follow sends a request, and follows its redirects, so that the line never connects to where they lead.
// It returns a redirect to another look-up in the registry, because a page's links start from its address.
// It also returns one to another host that is open to the line, which may be private.
func (s *source) follow(request *http.Request, open func(hostname string) bool) (*http.Response, error) {
	const maxRedirects = 10
	// Once another host has had a say in the address, the registry's origin is a host like any other.
	atRegistry := true
	for hop := range maxRedirects {
		address := request.URL
		atRegistry = atRegistry && s.hasOrigin(address)
		response, err := s.send(request, atRegistry, hop == 0 || isArchive(address) || s.isLookUp(address))
		if err != nil {
			return nil, err
		}
		next, err := response.Location()
		redirects := response.StatusCode/100 == 3 && err == nil
		if !redirects || request.Method == http.MethodPost {
			return response, nil
		}
		next = normalized(next)
		if (atRegistry && s.alias == "" && s.isLookUp(next)) || (!s.hasOrigin(next) && open(next.Hostname())) {
			return response, nil
		}
		response.Body.Close()
		if !isWeb(next) {
			return nil, errors.New("the registry redirects to an address that is not of HTTP")
		}
		request = request.Clone(request.Context())
		request.URL = next
	}
	return nil, errors.New("the registry redirects too often")
}

func (s *source) isLookUp(address *url.URL) bool {
	return s.holds(address) && s.protocol.reads(http.MethodGet, s.relative(address), address.Query())
}

// send makes one request. Another host may belong to a package's author,
// so it gets the bare address: even a Range's numbers could carry data.
func (s *source) send(request *http.Request, atRegistry, withToken bool) (*http.Response, error) {
	request = request.Clone(request.Context())
	if atRegistry {
		if withToken && s.authorization != "" {
			request.Header.Set("Authorization", s.authorization)
		}
		return s.trusted.RoundTrip(request)
	}
	request.Header = http.Header{"User-Agent": {"loopsh"}}
	via := s.public
	if request.URL.Hostname() == s.base.Hostname() && !netguard.Loopback(s.base.Hostname()) {
		via = s.trusted
	}
	response, err := via.RoundTrip(request)
	if err == nil {
		response.Header.Del("Accept-Ranges")
	}
	return response, err
}

var archiveName = lazy.Regexp(`\.(tgz|whl|zip|tar\.(gz|bz2|xz)|crate)(\.metadata)?$`)

// isArchive reports whether an address is named like a package's file.
func isArchive(address *url.URL) bool {
	return archiveName().MatchString(address.Path) && !strings.ContainsAny(address.Path, ";?#")
}

// lookUp opens a page of the registry for the proxy's own use, and returns its address. The body is nil on any failure.
func (s *source) lookUp(ctx context.Context, path, accept string) (io.ReadCloser, *url.URL) {
	const maxMoves = 3
	address, err := s.base.Parse("./" + path)
	for range maxMoves {
		if err != nil {
			break
		}
		header := http.Header{"Accept": {accept}, "Accept-Encoding": {"gzip"}, "User-Agent": {"loopsh"}}
		request := &http.Request{Method: http.MethodGet, URL: normalized(address), Header: header}
		response, failure := s.follow(request.WithContext(ctx), func(string) bool { return false })
		if failure != nil {
			break
		}
		if response.StatusCode == http.StatusOK {
			return decoded(response), request.URL
		}
		response.Body.Close()
		if address, err = response.Location(); err == nil && !s.isLookUp(normalized(address)) {
			break
		}
	}
	return nil, nil
}

// decoded returns a response's body, unpacked, or nil if it cannot be.
func decoded(response *http.Response) io.ReadCloser {
	const maxPage = 512 << 20
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			response.Body.Close()
			return nil
		}
		body = unpacked
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(body, maxPage), response.Body}
}

// A linkScanner calls found with each download link in a page, until that returns true.
type linkScanner func(page io.Reader, found func(link string) bool)

// findLink returns the link in one of the registry's pages that leads to wanted, or nil.
// A signed link differs each time, so the query is the registry's and not the line's.
func (s *source) findLink(ctx context.Context, wanted *url.URL, path, accept string, scan linkScanner) *url.URL {
	if known, ok := s.lookedUp.Load(wanted.String()); ok {
		return known.(*url.URL)
	}
	page, address := s.lookUp(ctx, path, accept)
	if page == nil {
		return nil
	}
	defer page.Close()
	var match *url.URL
	scan(page, func(text string) bool {
		link, err := address.Parse(text)
		if err != nil {
			return false
		}
		link = normalized(link)
		same := link.Scheme == wanted.Scheme && link.Host == wanted.Host && link.Path == wanted.Path
		climbs := slices.Contains(strings.Split(link.Path, "/"), "..")
		if same && !climbs && (wanted.RawQuery == "" || link.RawQuery != "") {
			match = link
			s.lookedUp.Store(wanted.String(), link)
		}
		return match != nil
	})
	return match
}
