package githubapi

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// DotCom is the host of the public GitHub.
const DotCom = "github.com"

// A Config is the harmless part of the person's settings for gh.
type Config struct {
	// Dir is the folder that holds them.
	Dir string
	// Hosts are those that the person has logged in to.
	Hosts []string
	// Protocols has git_protocol for each host that sets it, and under "" for the others.
	Protocols map[string]string
	// Users has the account in use on each host.
	Users map[string]string

	// chosenHost is GH_HOST.
	chosenHost string
	environ    []string
}

var (
	hostLine     = lazy.Regexp(`^["']?([\w.-]+(?::\d+)?)["']?:`)
	userLine     = lazy.Regexp(`^\s+user:\s*["']?([\w.-]+)`)
	protocolLine = lazy.Regexp(`^\s*git_protocol:\s*["']?(ssh|https)\b`)
)

// LoadConfig reads the files that gh would. One that is missing counts as empty.
// It reads them by line, as gh writes them, since a YAML library would slow every start of loopsh.
func LoadConfig(environ []string, home string) Config {
	c := Config{Protocols: map[string]string{}, Users: map[string]string{}, environ: environ}
	base := cmp.Or(c.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	c.Dir = cmp.Or(c.Getenv("GH_CONFIG_DIR"), filepath.Join(base, "gh"))
	c.chosenHost = strings.ToLower(c.Getenv("GH_HOST"))
	for _, name := range []string{"config.yml", "hosts.yml"} {
		text, _ := os.ReadFile(filepath.Join(c.Dir, name))
		host := ""
		for line := range strings.Lines(string(text)) {
			if found := protocolLine().FindStringSubmatch(line); found != nil {
				c.Protocols[host] = found[1]
			}
			if found := userLine().FindStringSubmatch(line); found != nil {
				c.Users[host] = found[1]
			}
			if found := hostLine().FindStringSubmatch(line); found != nil && name == "hosts.yml" {
				host = strings.ToLower(found[1])
				c.Hosts = append(c.Hosts, host)
			}
		}
	}
	return c
}

// Getenv returns a variable of the environment that the settings were loaded with.
func (c Config) Getenv(name string) string {
	for _, entry := range slices.Backward(c.environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Knows reports whether the person uses a host as a GitHub. gh itself would send GH_ENTERPRISE_TOKEN to any.
func (c Config) Knows(host string) bool {
	return host == DotCom || host != "" && host == c.chosenHost || slices.Contains(c.Hosts, host)
}

// ChosenHost returns the host that gh uses when nothing else names one, or "" if it falls back to DotCom.
func (c Config) ChosenHost() string {
	if c.chosenHost == "" && len(c.Hosts) == 1 {
		return c.Hosts[0]
	}
	return c.chosenHost
}

// Hosted reports whether GitHub runs a host itself. Its API is then at "api." and the host, and takes GH_TOKEN.
func Hosted(host string) bool { return host == DotCom || strings.HasSuffix(host, ".ghe.com") }
