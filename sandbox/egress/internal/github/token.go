package github

import (
	"cmp"
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/githubapi"
	"loopsh/internal/memo"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress/internal/service"
)

// tokenTimeout leaves the person time to unlock their keyring.
const tokenTimeout = time.Minute

// A tokenKey has a stamp of hosts.yml, so that "gh auth switch" and "gh auth logout" take effect at once.
type tokenKey struct{ host, stamp string }

// Token returns the token that the person's gh has for a host, or "" if it has none.
func Token(line *service.Line, host string) string { return findToken(line, host, "") }

// findToken is Token that asks gh again if the cached token is the rejected one, since gh renews those that expire.
func findToken(line *service.Line, host, rejected string) string {
	config := configOf(line)
	given := givenToken(config, host)
	switch {
	case !config.Knows(host):
		return ""
	case given != "" || config.Dir == "":
		return given
	}
	stamp, _ := memo.Stamp(filepath.Join(config.Dir, "hosts.yml"))
	key := tokenKey{host, stamp}
	cached, _ := line.Cache.Load(key)
	if token, ok := cached.(string); ok && token != rejected {
		return token
	}
	token := askGH(line, config, host)
	line.Cache.Store(key, token)
	return token
}

// givenToken returns the token that the person's environment has for a host, or "".
func givenToken(config githubapi.Config, host string) string {
	variable := tokenVariable(host)
	return cmp.Or(config.Getenv(variable), config.Getenv(strings.Replace(variable, "GH_", "GITHUB_", 1)))
}

// tokenVariable returns the variable in which gh first looks for a host's token.
func tokenVariable(host string) string {
	if githubapi.Hosted(host) {
		return "GH_TOKEN"
	}
	return "GH_ENTERPRISE_TOKEN"
}

// askGH runs the person's gh, never the workspace's, in a folder that no line can write.
func askGH(line *service.Line, config githubapi.Config, host string) string {
	program, err := line.Places.LookPathIn(config.Getenv("PATH"), "gh")
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(line.Context, tokenTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "auth", "token", "--hostname="+host)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", slices.Concat(line.Env, quietGH()), time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// configOf returns the person's settings for gh. If a line could have written them, it returns none, with no Dir.
func configOf(line *service.Line) githubapi.Config {
	config := githubapi.LoadConfig(line.Env, line.Places.Home)
	if !filepath.IsAbs(config.Dir) || line.Places.Writable(paths.Resolve(filepath.Join(config.Dir, "hosts.yml"))) {
		config.Dir, config.Hosts, config.Protocols = "", nil, nil
	}
	return config
}

// send sends a request to one of the server's APIs with the person's token, if they have one.
// After a 401 it asks for the token again, and repeats a request whose body it can still read.
func (s *server) send(r *http.Request) (*http.Response, error) {
	token := Token(s.line, s.access.Host)
	response, err := s.sendWith(r, token)
	if err != nil || response.StatusCode != http.StatusUnauthorized || token == "" {
		return response, err
	}
	renewed := findToken(s.line, s.access.Host, token)
	if renewed == token || renewed == "" || r.Body != nil && r.GetBody == nil {
		return response, nil
	}
	response.Body.Close()
	if r.Body != nil {
		r.Body, _ = r.GetBody() // it reads from memory
	}
	return s.sendWith(r, renewed)
}

func (s *server) sendWith(r *http.Request, token string) (*http.Response, error) {
	r = r.Clone(r.Context())
	if token != "" {
		r.Header.Set("Authorization", "token "+token)
	}
	return s.line.Trusted.RoundTrip(r)
}
