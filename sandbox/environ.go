package sandbox

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"loopsh/internal/netguard"
	"loopsh/internal/paths"
)

// An Env is a list of NAME=value entries.
type Env []string

// Get returns a variable's value, or nothing.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Set gives a variable a value.
func (e *Env) Set(name, value string) {
	*e = append(slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }), name+"="+value)
}

// addresses lead to the host's sockets. Without them, most programs do without the service.
var addresses = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR",
	"DISPLAY", "WAYLAND_DISPLAY", "TMUX", "TMUX_PANE", "STY",
}

// Scrub returns env without secrets and the addresses of the host's sockets,
// bar those that keep names. It also returns the names of the secrets.
func Scrub(env, keep []string) (clean Env, withheld []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case slices.ContainsFunc(keep, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }):
			clean = append(clean, entry)
		case slices.Contains(addresses, name):
		case paths.SecretVariable(name) || (holdsPassword(value) && !strings.HasSuffix(strings.ToUpper(name), "_PROXY")):
			withheld = append(withheld, name)
		default:
			clean = append(clean, entry)
		}
	}
	return clean, withheld
}

// holdsPassword reports whether value is a URL with a password for another machine.
func holdsPassword(value string) bool {
	if !strings.Contains(value, "://") || !strings.Contains(value, "@") {
		return false
	}
	address, err := url.Parse(value)
	if err != nil {
		return true
	}
	_, ok := address.User.Password()
	return ok && !netguard.Loopback(address.Hostname())
}

// UseProxy sends all but loopback traffic through the proxy at address, if there
// is one. It takes the place of the host's, which a line without its network cannot reach.
func (e *Env) UseProxy(address string) {
	*e = slices.DeleteFunc(*e, func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToLower(entry), "=")
		return name == "http_proxy" || name == "https_proxy" || name == "all_proxy"
	})
	if address == "" {
		return
	}
	for _, name := range []string{"http_proxy", "https_proxy"} {
		e.Set(name, address)
		e.Set(strings.ToUpper(name), address)
	}
	e.Set("no_proxy", "localhost,127.0.0.1,::1")
	e.Set("NO_PROXY", "localhost,127.0.0.1,::1")
	e.Set("NODE_USE_ENV_PROXY", "1")
}
