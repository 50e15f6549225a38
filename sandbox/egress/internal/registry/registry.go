package registry

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// A registry is one that the person's manager or settings name.
type registry struct {
	protocol protocol
	// base has no login or query, and its path ends in a slash.
	base *url.URL
	// authorization is the header with the person's credential, or is empty.
	authorization string
	// implied is set if the settings have a token for it, but send no package there.
	implied bool
	// alias, if set, is the host under which the line knows it.
	alias string
}

// parseRegistry takes any login out of an address. It reports false for one that is not of HTTP, such as a folder.
func parseRegistry(p protocol, address string) (registry, bool) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !isWeb(parsed) {
		return registry{}, false
	}
	r := registry{protocol: p, base: normalized(parsed).JoinPath("/")}
	if !strings.HasPrefix(r.base.Path, "/") {
		r.base.Path = "/" + r.base.Path
	}
	r.base.RawQuery = ""
	if parsed.User != nil {
		password, _ := parsed.User.Password()
		r.authorization = basic(parsed.User.Username(), password)
	}
	return r, true
}

func isWeb(address *url.URL) bool {
	return (address.Scheme == "https" || address.Scheme == "http") && address.Hostname() != ""
}

// normalized returns an address with no login or fragment, and with its host as the proxy writes a request's.
func normalized(address *url.URL) *url.URL {
	clean := *address
	clean.User, clean.Fragment, clean.RawFragment = nil, "", ""
	usualPort := ":443"
	if clean.Scheme == "http" {
		usualPort = ":80"
	}
	clean.Host = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(clean.Host), usualPort), ".")
	return &clean
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (r registry) hasOrigin(address *url.URL) bool {
	return address.Scheme == r.base.Scheme && address.Host == r.base.Host
}

// holds reports whether an address is under the registry's. It compares
// the paths as they are sent, since servers differ on whether %2F is a slash.
func (r registry) holds(address *url.URL) bool {
	return r.hasOrigin(address) && strings.HasPrefix(address.EscapedPath(), r.base.EscapedPath())
}

// relative returns the decoded path of an address that the registry holds, less the registry's own.
func (r registry) relative(address *url.URL) string {
	return strings.TrimPrefix(address.Path, r.base.Path)
}
