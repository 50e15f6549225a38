// Package gitremote is the proxy's service for git and Git LFS, over HTTP, HTTPS and ssh.
//
// A line reaches the repositories that its grant names, and never holds a credential for them. It may fetch from
// each. A push is passed on only after each of its commands has been checked: see push.go.
//
// A line's words only ever select a remote. The URL that is requested, and the words that ssh gets, are the grant's.
package gitremote

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/netguard"
	"loopsh/internal/secrets"
	"loopsh/sandbox/egress/internal/service"
)

// ownHost is a name that exists only in the proxy. The relay for ssh calls it, and so does Git LFS for objects.
const ownHost = "git.loopsh.invalid"

// The programs that a client can ask a server for.
const (
	uploadPack      = "git-upload-pack"
	receivePack     = "git-receive-pack"
	lfsAuthenticate = "git-lfs-authenticate"
)

// A server is the service for one line.
type server struct {
	*service.Line
	// self is the path of this program.
	self string
	// links has an http.HandlerFunc for each name below ownHost.
	links sync.Map

	mu      sync.Mutex
	remotes []*remote
}

// New returns the service for a line, or nil if its grant has no git remote.
func New(line *service.Line) (service.Service, error) {
	if len(line.Grant.Git) == 0 {
		return nil, nil
	}
	self, err := os.Executable()
	s := &server{Line: line, self: self}
	for _, grant := range line.Grant.Git {
		address, ok := git.ParseAddress(grant.URL)
		// ssh cannot be made to connect as nobody.
		if !ok || (address.Scheme == "ssh" && grant.Anonymous) {
			continue
		}
		at := slices.IndexFunc(s.remotes, func(r *remote) bool { return r.Address == address })
		if at < 0 {
			s.remotes = append(s.remotes, newRemote(line, address, grant))
		} else {
			s.remotes[at].grants = append(s.remotes[at].grants, grant)
		}
	}
	s.links.Store(relayName, http.HandlerFunc(s.serveSSH))
	return s, err
}

// find returns the remote that an address means, or nil. If the grant spells one repository
// in several ways, the spelling that was used comes first, and then one that may be pushed to.
func (s *server) find(address git.Address) *remote {
	s.mu.Lock()
	defer s.mu.Unlock()
	var best *remote
	rank := func(r *remote) int {
		rank := 0
		if strings.TrimRight(r.Path, "/") == strings.TrimRight(address.Path, "/") {
			rank += 2
		}
		if r.mayPush() {
			rank++
		}
		return rank
	}
	for _, r := range s.remotes {
		if r.isAt(address) && (best == nil || rank(r) > rank(best)) {
			best = r
		}
	}
	return best
}

// askToFetch grants a repository that the line did not show, such as a submodule's submodule, if the person agrees.
func (s *server) askToFetch(r *http.Request, address git.Address) *remote {
	if !s.Ask(r.Context(), address.HostPort(), "fetch from the repository "+address.Name()) {
		return nil
	}
	added := newRemote(s.Line, address, action.GitRemote{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remotes = append(s.remotes, added)
	return added
}

// notGranted refuses a repository that the line did not show.
func (s *server) notGranted(address git.Address, program string) error {
	what := "fetch " + address.Name()
	if program == receivePack {
		what = "push to " + address.Name()
	}
	err := forbid("this line may not %s on %s; %s", what, address.HostPort(), ownLine)
	s.Record(action.Contact{Host: address.HostPort(), What: what, Refused: err.Error()})
	return err
}

// ownLine is the way forward from most refusals.
const ownLine = "run the git command that does so as a line of its own, so that it can be approved"

func (s *server) Environ() []string {
	// Git LFS asks for a password before the server does. The person's helpers must not run here.
	helper := "!printf 'username=loopsh\\npassword=%s\\n' " + git.Quote(s.Placeholder) + " #"
	settings := git.Settings{
		{Key: "credential.helper"}, {Key: "credential.helper", Value: helper}, {Key: "http.proxy", Value: s.Proxy},
	}
	env := []string{
		"GIT_SSH_COMMAND=" + git.Quote(s.self) + " " + RelayArgument, "GIT_SSH_VARIANT=ssh", "GIT_TERMINAL_PROMPT=0",
	}
	for _, r := range s.remotes {
		if r.Scheme == "ssh" {
			continue
		}
		// The person may have a proxy for just this host, and the most exact setting wins.
		settings = append(settings, git.Setting{Key: "http." + r.URL().String() + ".proxy", Value: s.Proxy})
		if netguard.Loopback(r.Host) {
			env = append(env, "no_proxy=", "NO_PROXY=")
		}
	}
	return append(env, withInherited(settings.Variable(), s.Env))
}

// withInherited puts the value that a variable has in env, unless that is secret, in front of the one in entry.
func withInherited(entry string, env []string) string {
	name, value, _ := strings.Cut(entry, "=")
	for _, other := range env {
		inherited, ok := strings.CutPrefix(other, name+"=")
		if ok && inherited != "" && !secrets.Variable(name, inherited) {
			return name + "=" + inherited + " " + value
		}
	}
	return entry
}

func (s *server) Claims(origin *url.URL) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return origin.Host == ownHost || slices.ContainsFunc(s.remotes, func(r *remote) bool {
		return r.Scheme == origin.Scheme && r.HostPort() == origin.Host
	})
}

func (s *server) Serve(w http.ResponseWriter, r *http.Request) bool {
	if r.URL.Host != ownHost {
		return s.serveHTTP(w, r)
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if handler, ok := s.links.Load(name); ok {
		handler.(http.HandlerFunc)(w, r)
	} else {
		service.Fail(w, service.StatusError{Status: http.StatusNotFound, Err: errors.New("this link has expired")})
	}
	return true
}

// link returns a new URL at which the line can call a handler.
func (s *server) link(handler http.HandlerFunc) string {
	name := rand.Text()
	s.links.Store(name, handler)
	return "http://" + ownHost + "/" + name
}
