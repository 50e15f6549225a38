package git

import (
	"net"
	"net/url"
	"strings"

	"loopsh/internal/lazy"
)

// An Address is where a remote repository is.
type Address struct {
	// Scheme is "https", "http" or "ssh".
	Scheme string
	// Host is in lower case, without brackets. Port is empty if the URL has none.
	User, Host, Port string
	// Path is what the server is asked for. Over ssh, one with no leading slash is relative.
	Path string
	// Destination is what ssh is given: the user, and the host as it was written, since ssh's aliases have a case.
	Destination string
}

var (
	// scpLike matches the short form for ssh, as in git@github.com:acme/app.git.
	scpLike = lazy.Regexp(`^(?:([^@/:]+)@)?(\[[^\]/]+\]|[^@/:\[]+):([^:].*)$`)
	// plainName matches a user or a host that neither ssh nor a ProxyCommand's shell can take for more than a name.
	plainName = lazy.Regexp(`^[\w:][\w.:@+-]*$`)
	// oddPath matches a path that is empty, reads as an option, or has a control character or a dot segment.
	oddPath = lazy.Regexp(`^/*$|^-|[\x00-\x1f\x7f]|(^|/)\.\.?(/|$)`)
)

// ParseAddress reads a URL for HTTP, HTTPS or ssh as git does, and drops its password.
// It reports false for any other, such as a local path, and for one that is unsafe to pass on.
func ParseAddress(text string) (Address, bool) {
	var a Address
	if strings.Contains(text, "://") {
		u, err := url.Parse(text)
		if err != nil || strings.ContainsAny(text, "?#") {
			return Address{}, false
		}
		a = Address{Scheme: u.Scheme, User: u.User.Username(), Host: u.Hostname(), Port: u.Port(), Path: u.Path}
	} else if parts := scpLike().FindStringSubmatch(text); parts != nil {
		a = Address{Scheme: "ssh", User: parts[1], Host: strings.Trim(parts[2], "[]"), Path: parts[3]}
	}
	known := a.Scheme == "https" || a.Scheme == "http"
	if a.Scheme == "ssh" || a.Scheme == "git+ssh" || a.Scheme == "ssh+git" {
		a.Scheme, known = "ssh", a.User == "" || plainName().MatchString(a.User)
		a.Destination = strings.TrimPrefix(a.User+"@"+a.Host, "@")
		if strings.HasPrefix(a.Path, "/~") {
			a.Path = a.Path[1:]
		}
	}
	a.Host = strings.ToLower(a.Host)
	if !known || !plainName().MatchString(a.Host) || oddPath().MatchString(a.Path) {
		return Address{}, false
	}
	return a, true
}

// Name returns the path without the parts that servers let a client leave out, as in "acme/app".
func (a Address) Name() string { return strings.TrimSuffix(strings.Trim(a.Path, "/"), ".git") }

// HostPort returns the host as a URL has it, with the port unless that is the scheme's usual one.
func (a Address) HostPort() string {
	port := a.Port
	if given := a.Scheme + ":" + port; given == "https:443" || given == "http:80" || given == "ssh:22" {
		port = ""
	}
	return strings.TrimSuffix(net.JoinHostPort(a.Host, port), ":")
}

// URL returns an address for HTTP or HTTPS as a URL with no user and no slash at its end.
func (a Address) URL() *url.URL {
	return &url.URL{Scheme: a.Scheme, Host: a.HostPort(), Path: strings.TrimRight(a.Path, "/")}
}
