// Package service is what the proxy and its services know of each other.
//
// A service understands one protocol, such as git's. It is made for one line, from that line's grant.
// It reads each request, adds the person's credential to those that the grant covers, and refuses the rest.
// Whatever a line sends is hostile until it has been checked.
package service

import (
	"context"
	"net/http"
	"net/url"
	"sync"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// A Service serves one line. Its methods may be called at the same time.
type Service interface {
	// Environ returns the NAME=value entries that make the line's programs use the service.
	// The proxy's address and its CA are set already. A PATH is put in front of the line's own.
	Environ() []string
	// Claims reports whether the service wants to read the requests to an origin. That has a scheme,
	// and a host in lower case with its port, unless the port is the scheme's usual one.
	Claims(origin *url.URL) bool
	// Serve answers a request to a claimed origin, or reports false if it is not of this protocol.
	// It must then have left the body unread. r.URL is absolute, and its path has no "." or ".." segment.
	Serve(w http.ResponseWriter, r *http.Request) bool
}

// A Line is what a service is given.
type Line struct {
	// Context ends with the line.
	Context context.Context
	Grant   action.RemoteGrant
	Places  paths.Places
	// Env is the person's whole environment, for the programs that run outside the sandbox.
	Env []string
	// Proxy is the URL at which the line reaches the proxy, with its password.
	Proxy string
	// Placeholder is what the line holds in place of any token.
	Placeholder string
	// Folder is for files that the line has to read. It finds them, read-only, at FolderInside.
	Folder, FolderInside string
	// Objects are folders of git objects that hold what the line has committed so far, beside the repositories' own.
	Objects []string
	// Cache lasts for the session.
	Cache *sync.Map

	// Trusted and Public send requests through the person's own proxy, and trust their CAs. Trusted is for
	// hosts that the grant or the person's settings name. Public reaches no private address.
	Trusted, Public http.RoundTripper
	// TrustedWith and PublicWith are for a program that has a proxy or a CA in its own settings. Those are given
	// as the variables that mean the same, such as "https_proxy=URL" and "GIT_SSL_CAINFO=FILE".
	TrustedWith, PublicWith func(env ...string) http.RoundTripper
	// Open reports whether the line may reach a hostname anyway, by its network need or by allowedDomains.
	Open func(hostname string) bool
	// Ask reports whether the person lets the line do something that its grant does not cover, as in
	// "read the private repository acme/payroll". It is false if nobody is there. Nothing is asked twice.
	Ask func(ctx context.Context, host, what string) bool
	// Record adds one request to the line's row in the log.
	Record func(action.Contact)
}
