// Package github is the proxy's service for GitHub's REST and GraphQL APIs.
//
// The line holds only a placeholder. The service parses each request, and sends on what it has parsed,
// with the person's token, if the grant covers it. It takes credentials out of the answers.
// read.go decides on reads, and change.go on all other requests.
package github

import (
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
	"loopsh/sandbox/egress/internal/service"
)

type gitHub struct {
	environ []string
	servers []*server
}

// A server is one GitHub, as one line may use it.
type server struct {
	line   *service.Line
	access action.GitHubAccess
	// The URLs of the APIs. Those of rest and uploads end in a slash.
	rest, uploads, graphQL url.URL

	requests atomic.Int64
	changes  changeState

	mu sync.Mutex
	// nodes are the objects in the answers to this line's queries, by id.
	nodes map[string]githubapi.Node
}

// New returns the service for a line, or nil if the line may not use GitHub.
func New(line *service.Line) (service.Service, error) {
	if len(line.Grant.GitHub) == 0 {
		return nil, nil
	}
	g := &gitHub{}
	for _, access := range line.Grant.GitHub {
		g.servers = append(g.servers, newServer(line, access))
	}
	// On macOS, Go before 1.27 trusts only the keychain, so gh would not accept the proxy's CA.
	return g, g.setUpGH(line, runtime.GOOS == "darwin")
}

func newServer(line *service.Line, access action.GitHubAccess) *server {
	s := &server{line: line, access: access, nodes: map[string]githubapi.Node{}}
	at := func(host, path string) url.URL { return url.URL{Scheme: "https", Host: host, Path: path} }
	host := access.Host
	if githubapi.Hosted(host) {
		s.rest, s.uploads, s.graphQL = at("api."+host, "/"), at("uploads."+host, "/"), at("api."+host, "/graphql")
	} else {
		s.rest, s.uploads, s.graphQL = at(host, "/api/v3/"), at(host, "/api/uploads/"), at(host, "/api/graphql")
	}
	return s
}

func (g *gitHub) Environ() []string { return g.environ }

func (g *gitHub) Claims(origin *url.URL) bool {
	for _, s := range g.servers {
		if origin.Scheme == "https" && (origin.Host == s.rest.Host || origin.Host == s.uploads.Host) {
			return true
		}
	}
	return false
}

func (g *gitHub) Serve(w http.ResponseWriter, r *http.Request) bool {
	for _, s := range g.servers {
		if routed := s.route(r); routed != nil {
			s.serve(w, routed)
			return true
		}
	}
	return false
}

// route returns nil for a request that is not to one of the server's APIs.
func (s *server) route(r *http.Request) *request {
	if rest, ok := below(s.graphQL, r.URL); ok && rest == "" {
		return &request{Request: r, path: "graphql", isGraphQL: true}
	}
	if path, ok := below(s.rest, r.URL); ok {
		return &request{Request: r, path: path}
	}
	if path, ok := below(s.uploads, r.URL); ok {
		return &request{Request: r, path: path, upload: true}
	}
	return nil
}

// below returns what follows base in an address's escaped path.
func below(base url.URL, address *url.URL) (path string, ok bool) {
	path, ok = strings.CutPrefix(address.EscapedPath(), base.Path)
	return path, ok && address.Scheme == base.Scheme && strings.EqualFold(address.Host, base.Host)
}

func (s *server) serve(w http.ResponseWriter, r *request) {
	err := r.parse(s.line.Placeholder)
	switch {
	case err != nil:
		s.refuse(w, r, "a request", err.Error())
	case r.reads():
		s.read(w, r)
	default:
		s.change(w, r)
	}
}
