package sandbox

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"loopsh/internal/paths"
	"loopsh/internal/secrets"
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
	*e = slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	*e = append(*e, name+"="+value)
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
		kept := slices.ContainsFunc(keep, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
		// A line with the host's network needs the host's proxy. UseProxy takes it from every other line.
		switch {
		case kept || isProxy(name):
			clean = append(clean, entry)
		case slices.Contains(addresses, name):
		case secrets.Variable(name, value):
			withheld = append(withheld, name)
			// git refuses to start if one of its numbered settings is missing.
			if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
				clean = append(clean, name+"=loopsh.withheld")
			} else if strings.HasPrefix(name, "GIT_CONFIG_VALUE_") {
				clean = append(clean, name+"=")
			}
		default:
			clean = append(clean, entry)
		}
	}
	return clean, withheld
}

func isProxy(name string) bool {
	return slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy"}, strings.ToLower(name))
}

// UseProxy takes the host's proxy out of the environment, and sets the variables of the sandbox's own, if any.
// A PATH among those goes in front of the one that is there.
func (e *Env) UseProxy(variables []string) {
	*e = slices.DeleteFunc(*e, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return isProxy(name)
	})
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		// npm reads its variables in either case.
		*e = slices.DeleteFunc(*e, func(entry string) bool {
			return strings.HasPrefix(name, "npm_config_") && strings.HasPrefix(strings.ToLower(entry), name+"=")
		})
		if name == "PATH" {
			value += ":" + cmp.Or(e.Get(name), paths.DefaultPath)
		}
		e.Set(name, value)
	}
}

// noRetries keep package managers from trying again, which some do for more than a minute.
var noRetries = []string{
	"npm_config_fetch_retries=0", "pnpm_config_fetch_retries=0", "YARN_HTTP_RETRY=0", "BUN_CONFIG_HTTP_RETRY_COUNT=0",
	"UV_HTTP_RETRIES=0", "CARGO_NET_RETRY=0", "RUSTUP_MAX_RETRIES=0", "BUNDLE_RETRY=0",
	// pip names the error only when it tries again, and its first retry has no delay.
	"PIP_RETRIES=1",
	// npm's look for a newer npm would pass for the line's own need of the network.
	"npm_config_update_notifier=false",
}

// failFastOffline is for a line that has no way to the network. It leaves the variables that are set.
func (e *Env) failFastOffline() {
	for _, entry := range noRetries {
		name, _, _ := strings.Cut(entry, "=")
		if e.Get(strings.ToLower(name)) == "" && e.Get(strings.ToUpper(name)) == "" {
			*e = append(*e, entry)
		}
	}
}
