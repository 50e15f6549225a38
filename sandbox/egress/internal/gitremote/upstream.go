package gitremote

// This file adds the person's credential to a request, when and where their own git would.

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"loopsh/internal/git"
	"loopsh/internal/netrc"
	"loopsh/sandbox/egress/internal/github"
)

// An upstream sends requests to the server of a remote that has an HTTP or HTTPS URL.
type upstream struct {
	remote  *remote
	account git.Account
	via     http.RoundTripper
	// header is the person's http.extraHeader.
	header http.Header

	mu sync.Mutex
	// address is the remote's, or where the server says that it has moved.
	address git.Address
	// authorization is the login in use. tried is how many of the sources of logins have been used up.
	authorization string
	tried         int
}

func (r *remote) connect() (*upstream, error) {
	account, err := r.account()
	if err != nil {
		return nil, err
	}
	settings, err := account.HTTP(r.line.Context, r.URL())
	u := &upstream{remote: r, account: account, via: r.line.Trusted, header: http.Header{}, address: r.Address}
	var route []string
	if settings.Proxy != "" {
		route = append(route, "https_proxy="+settings.Proxy, "http_proxy="+settings.Proxy)
	}
	if settings.CAFile != "" {
		route = append(route, "GIT_SSL_CAINFO="+settings.CAFile)
	}
	if settings.CAFolder != "" {
		route = append(route, "SSL_CERT_DIR="+settings.CAFolder)
	}
	if len(route) > 0 {
		u.via = r.line.TrustedWith(route...)
	}
	for _, text := range settings.Headers {
		if name, value, ok := strings.Cut(text, ":"); ok && !r.anonymous() {
			u.header.Add(name, strings.TrimSpace(value))
		}
	}
	return u, err
}

// base returns the repository's URL.
func (u *upstream) base() *url.URL {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.address.URL()
}

// sources returns the places where the person may keep a login, in the order in which git looks. gh comes last.
func (u *upstream) sources() []func() (git.Login, bool) {
	line := u.remote.line
	if u.remote.anonymous() && !line.Ask(line.Context, u.remote.HostPort(), "log in to fetch from "+u.remote.Name()) {
		return nil
	}
	return []func() (git.Login, bool){
		func() (git.Login, bool) { return u.account.LoginInURL(u.remote.Address) },
		func() (git.Login, bool) {
			file := filepath.Join(line.Places.Home, ".netrc")
			user, password, ok := netrc.Lookup(file, u.address.Host, u.address.User)
			return git.Login{User: user, Password: password}, ok
		},
		func() (git.Login, bool) { return u.account.LoginFromHelpers(line.Context, u.address) },
		func() (git.Login, bool) {
			if u.address.Scheme != "https" {
				return git.Login{}, false
			}
			token := github.Token(line, u.address.HostPort())
			return git.Login{User: "x-access-token", Password: token}, token != ""
		},
	}
}

// nextLogin replaces a login that the server has refused, unless another request has. It reports whether there is one.
func (u *upstream) nextLogin(refused string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.authorization != refused {
		return u.authorization != ""
	}
	u.authorization = ""
	for sources := u.sources(); u.authorization == "" && u.tried < len(sources); u.tried++ {
		if login, ok := sources[u.tried](); ok {
			u.authorization = basic(login)
		}
	}
	return u.authorization != ""
}

func basic(login git.Login) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.User+":"+login.Password))
}

// RoundTrip sends a request to the repository's own server. As git does, it sends no login until the server asks.
func (u *upstream) RoundTrip(request *http.Request) (*http.Response, error) {
	for {
		u.mu.Lock()
		authorization := u.authorization
		u.mu.Unlock()
		attempt := request.Clone(request.Context())
		for name, values := range u.header {
			attempt.Header[name] = values
		}
		if authorization != "" {
			attempt.Header.Set("Authorization", authorization)
		}
		if request.GetBody != nil {
			attempt.Body, _ = request.GetBody() // it is in memory
		}
		response, err := u.via.RoundTrip(attempt)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		response.Body.Close()
		canRepeat := request.Body == nil || request.GetBody != nil
		if !canRepeat || !u.nextLogin(authorization) {
			return nil, u.remote.record("log in to", u.noLogin(authorization != ""))
		}
	}
}

func (u *upstream) noLogin(refused bool) error {
	problem := "and none is stored"
	switch {
	case refused:
		problem = "and refuses the stored one"
	case u.remote.anonymous():
		return forbid("%s wants a login, which this line may not use; start it with LOOPSH_NEEDS=remote", u.base())
	}
	return forbid("%s wants a login, %s; check the address, or ask the user to log in with their own git "+
		"(cookies, Kerberos and NTLM take LOOPSH_NEEDS=host)", u.base(), problem)
}

// checkCredential refuses a request that carries somebody else's credential.
func (u *upstream) checkCredential(r *http.Request) error {
	placeholder := u.remote.line.Placeholder
	given := r.Header.Get("Authorization")
	_, password, _ := r.BasicAuth()
	if given == "" || password == placeholder || strings.HasSuffix(given, " "+placeholder) {
		return nil
	}
	// A line that may read the repository's settings sends what it finds there.
	inURL, _ := u.account.LoginInURL(u.remote.Address)
	if given == basic(inURL) || slices.Contains(u.header.Values("Authorization"), given) {
		return nil
	}
	return u.remote.record("log in to", forbid("a line may not send a credential of its own; loopsh adds the user's"))
}

// maxRepeatable is more than git sends in one piece. Before it streams a request, it logs in with a short one.
const maxRepeatable = 2 << 20

// setBody gives a request a body that can be sent again after a 401, if it is short, and that is streamed otherwise.
func setBody(r *http.Request, body io.Reader) error {
	start, err := io.ReadAll(io.LimitReader(body, maxRepeatable))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), body))
	if len(start) < maxRepeatable {
		r.ContentLength, r.TransferEncoding = int64(len(start)), nil
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(start)), nil }
	}
	return err
}
