package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"loopsh/internal/githubapi"
)

// factsLast is how long the session goes by what GitHub said of a repository.
const factsLast = 10 * time.Minute

// repoFacts are from GitHub's description of a repository. They are zero if it has none to show.
type repoFacts struct {
	ID             json.Number
	Name           string `json:"full_name"`
	Private        *bool
	Visibility     string
	Parent, Source *repoFacts
}

func (f *repoFacts) isPublic() bool {
	return f.Private != nil && !*f.Private && (f.Visibility == "" || f.Visibility == "public")
}

// is reports whether a name or a number is the repository's.
func (f *repoFacts) is(repo string) bool {
	return f != nil && (strings.EqualFold(f.Name, repo) || string(f.ID) == repo)
}

// questionAbout returns what the person must allow before the line reads a repository, or "".
// repo is "owner/name", or the repository's number.
func (s *server) questionAbout(ctx context.Context, repo string, answer githubapi.Answer) (string, error) {
	own, err := s.isOwn(ctx, repo)
	if own || err != nil {
		return "", err
	}
	facts, err := s.publicFacts(ctx, repo)
	if err != nil {
		return "", err
	}
	named := func(name string) bool { return strings.EqualFold(name, repo) || facts.is(name) }
	switch {
	case !facts.isPublic() && !strings.Contains(repo, "/"):
		return "read the private repository with the id " + repo, nil
	case !facts.isPublic():
		return "read the private repository " + repo + ", if there is one", nil
	case answer == githubapi.Asset && !slices.ContainsFunc(s.access.IfPublic, named):
		// Anyone sees how often each file was downloaded, so a script could spell out a secret.
		return "download the releases of " + repo + ", which it does not name", nil
	}
	return "", nil
}

// isOwn reports whether a repository is one of the grant's, under its present name too,
// or one that they were forked from.
func (s *server) isOwn(ctx context.Context, repo string) (bool, error) {
	if slices.ContainsFunc(s.access.Repos, func(own string) bool { return strings.EqualFold(own, repo) }) {
		return true, nil
	}
	for _, own := range s.access.Repos {
		facts, err := s.facts(ctx, own, withToken)
		if _, refused := errors.AsType[statusError](err); refused {
			continue
		}
		if err != nil {
			return false, err
		}
		if facts.is(repo) || facts.Parent.is(repo) || facts.Source.is(repo) {
			return true, nil
		}
	}
	return false, nil
}

// publicFacts asks with no token, so that the token is never used on a repository that the line may not read.
// That cannot tell at the rate limit, or on a server that shows nothing without a login.
func (s *server) publicFacts(ctx context.Context, repo string) (repoFacts, error) {
	facts, err := s.facts(ctx, repo, anonymous)
	if _, refused := errors.AsType[statusError](err); refused {
		return s.facts(ctx, repo, withToken)
	}
	return facts, err
}

type login bool

const withToken, anonymous login = true, false

type factsKey struct {
	host, repo string
	login      login
}

type datedFacts struct {
	repoFacts
	err error
	at  time.Time
}

func (s *server) facts(ctx context.Context, repo string, as login) (repoFacts, error) {
	key := factsKey{s.access.Host, strings.ToLower(repo), as}
	cached, _ := s.line.Cache.Load(key)
	if known, ok := cached.(datedFacts); ok && time.Since(known.at) < factsLast {
		return known.repoFacts, known.err
	}
	var facts repoFacts
	err := s.get(ctx, as, repoPath(repo), &facts)
	status, refused := errors.AsType[statusError](err)
	if status == http.StatusNotFound {
		err = nil
	}
	if err == nil || refused && as == anonymous {
		s.line.Cache.Store(key, datedFacts{facts, err, time.Now()})
	}
	return facts, err
}

// repoPath returns the path of a repository, which is "owner/name" or a number.
func repoPath(repo string) string {
	if strings.Contains(repo, "/") {
		return "repos/" + repo
	}
	return "repositories/" + repo
}

// A statusError is the status with which GitHub turned down a look-up of the proxy's own.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("GitHub answered a look-up with %d %s", int(e), http.StatusText(int(e)))
}

// get looks something up for the proxy itself. The path is escaped, and may have a query.
func (s *server) get(ctx context.Context, as login, path string, into any) error {
	const maxRedirects = 3 // a renamed repository takes one
	for range maxRedirects {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.rest.String()+path, nil)
		if err != nil {
			return err
		}
		request.Header.Set("User-Agent", "loopsh")
		send := s.line.Trusted.RoundTrip
		if as == withToken {
			send = s.send
		}
		response, err := send(request)
		if err != nil {
			return err
		}
		body, err := readDocument(response)
		if err != nil {
			return err
		}
		if response.StatusCode == http.StatusOK {
			return githubapi.DecodeJSON(body, into)
		}
		moved, isMoved := s.movedTo(response)
		if !isMoved {
			return statusError(response.StatusCode)
		}
		path = moved
	}
	return statusError(http.StatusLoopDetected)
}

// movedTo returns the path and query to which an answer redirects, if that is in the same API.
func (s *server) movedTo(response *http.Response) (string, bool) {
	location, err := response.Location()
	if err != nil {
		return "", false
	}
	path, inAPI := below(s.rest, location)
	return strings.TrimSuffix(path+"?"+location.RawQuery, "?"), inAPI
}
