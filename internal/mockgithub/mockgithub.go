// Package mockgithub plays GitHub's API in tests, well enough for the real gh.
//
// Repositories of the owner "acme" are private, and all others are public. A query's answer is made
// from its shape, so any query has one.
//
//	hub := mockgithub.New(t, internet, "github.com")
//	home.Write("../.config/gh/hosts.yml", hub.Login())
package mockgithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopsh/internal/githubapi"
	"loopsh/internal/mocknet"
)

// Token is the person's, and Credential is one of those that GitHub puts in its answers.
const (
	Token      = "gho_MockTokenOfThePerson"
	Credential = "AMOCKTEMPORARYCREDENTIAL"
)

// StorageHost serves downloads, to anyone who has the signed URL.
const StorageHost = "results7.blob.example.com"

// A Server is one GitHub. Set its fields before the first request.
type Server struct {
	// Token is the one that it accepts.
	Token string
	// LoginRequired refuses all requests with no token, as an Enterprise server in private mode does.
	LoginRequired bool
	// Values replace GraphQL fields' usual values. A key is "field", or "parent.field" as in "pullRequest.state".
	Values map[string]any
	// Routes answer GETs in place of the usual ones. Their patterns start at the API's root.
	Routes *http.ServeMux

	t         testing.TB
	host, api string
	usual     *http.ServeMux

	mu   sync.Mutex
	seen []string
}

// New adds a GitHub to an internet. Any host but github.com and *.ghe.com is an Enterprise server.
func New(t testing.TB, internet *mocknet.Internet, host string) *Server {
	s := &Server{Token: Token, Values: map[string]any{}, Routes: http.NewServeMux(), t: t, host: host}
	if githubapi.Hosted(host) {
		s.api = "https://api." + host
		internet.Handle("api."+host, s)
		internet.Handle("uploads."+host, s)
	} else {
		s.api = "https://" + host + "/api/v3"
		internet.Handle(host, s)
	}
	s.usual = s.routes()
	internet.Handle(StorageHost, http.HandlerFunc(s.storage))
	return s
}

// Login returns the entry of gh's hosts.yml for a person who is logged in.
func (s *Server) Login() string {
	return fmt.Sprintf("%s:\n    user: dev\n    oauth_token: %s\n", s.host, s.Token)
}

// TakeSeen returns "METHOD URI BODY" for each request that had the token, since the last call.
func (s *Server) TakeSeen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := slices.Clone(s.seen)
	s.seen = nil
	return taken
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	for _, prefix := range []string{"/api/v3", "/api/uploads", "/api"} {
		r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, prefix), strings.TrimPrefix(r.URL.RawPath, prefix)
	}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	known := credential == s.Token || r.URL.Query().Get("access_token") == s.Token
	if known {
		s.mu.Lock()
		s.seen = append(s.seen, fmt.Sprintf("%s %s %s", r.Method, r.URL.RequestURI(), body))
		s.mu.Unlock()
	}
	w.Header().Set("X-Oauth-Scopes", "repo, read:org, workflow")
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	path := strings.ToLower(r.URL.Path)
	switch {
	case !known && (credential != "" || !reads || s.LoginRequired || path == "/user" || path == "/search/code"):
		reply(w, http.StatusUnauthorized, object{"message": "Requires authentication"})
	case !known && (strings.HasPrefix(path, "/repos/acme/") || strings.HasPrefix(path, "/repositories/")):
		reply(w, http.StatusNotFound, object{"message": "Not Found"})
	case path == "/graphql":
		s.graphQL(w, r, body)
	case !reads:
		s.change(w, r, nil)
	default:
		s.get(w, r)
	}
}

func (s *Server) get(w http.ResponseWriter, r *http.Request) {
	if _, pattern := s.Routes.Handler(r); pattern != "" {
		s.Routes.ServeHTTP(w, r)
		return
	}
	s.usual.ServeHTTP(w, r)
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
