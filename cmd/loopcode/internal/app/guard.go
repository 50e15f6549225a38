package app

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A guard rejects every request that does not come from the person's own page.
//
// The token is the first segment of every path. A cookie would not do: browsers send one to
// every port of a hostname, and so to any dev server that a confined command starts.
// The token is in no file, argument or variable.
type guard struct {
	port, token string

	mu sync.Mutex
	// invitation can be exchanged for the token once, before it expires.
	invitation string
	expires    time.Time
}

const invitationLife = 2 * time.Minute

// With Trusted Types and no policy, the browser refuses to turn any string into markup or script.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'",
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"X-DNS-Prefetch-Control":       "off",
	"Referrer-Policy":              "no-referrer",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

func newGuard(address net.Addr) *guard {
	_, port, _ := net.SplitHostPort(address.String()) // a listener's address has a port
	return &guard{port: port, token: rand.Text()}
}

func (g *guard) address(secret string) string {
	return "http://127.0.0.1:" + g.port + "/" + secret + "/"
}

func (g *guard) invite() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.invitation, g.expires = rand.Text(), time.Now().Add(invitationLife)
	return g.address(g.invitation)
}

// redeem reports whether secret is the invitation, which then expires.
func (g *guard) redeem(secret string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	valid := time.Now().Before(g.expires) && equalSecret(secret, g.invitation)
	if valid {
		g.expires = time.Time{}
	}
	return valid
}

func equalSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (g *guard) wrap(page http.Handler) http.Handler {
	page = http.StripPrefix("/"+g.token, page)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		secret, _, inside := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch origin := r.Header.Get("Origin"); {
		case r.Host != "127.0.0.1:"+g.port && r.Host != "localhost:"+g.port:
			// This stops DNS rebinding: another site's hostname that is made to resolve to this address.
			http.Error(w, "The app answers only at 127.0.0.1:"+g.port+".", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The app takes no request from another page.", http.StatusForbidden)
		case equalSecret(secret, g.token) && inside:
			page.ServeHTTP(w, r)
		case equalSecret(secret, g.token) || g.redeem(secret):
			http.Redirect(w, r, "/"+g.token+"/", http.StatusSeeOther)
		default:
			const advice = "This needs the link that loopcode app printed. Each start has a new one."
			http.Error(w, advice, http.StatusUnauthorized)
		}
	})
}
