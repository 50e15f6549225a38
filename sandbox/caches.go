package sandbox

import (
	"cmp"
	"os"
	"path/filepath"

	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// cacheVersion changes when what is in a cache folder can no longer be used.
const cacheVersion = "v1"

// CacheDir returns where the caches of a workspace are kept.
func CacheDir(places paths.Places) string {
	return filepath.Join(places.State, "cache", cacheVersion, places.Key())
}

// Caches points a line's tools at folders that nothing outside the sandbox uses.
type Caches struct {
	Line plan.Line
	// Dir is the folder of caches on the host, and Inside is where the line finds it.
	Dir, Inside string
	// Session is a folder in which to note what has been done in this session.
	Session string
}

// A cache starts empty, and its tool fills it.
type cache struct {
	variable string
	// usual is its place in home, and private its place among the workspace's caches.
	usual, private string
	// follows is set when the tool goes by XDG_CACHE_HOME unless variable is set.
	follows bool
}

var caches = []cache{
	{variable: "XDG_CACHE_HOME", usual: ".cache", private: "cache"},
	{variable: "XDG_STATE_HOME", usual: ".local/state", private: "state"},
	{variable: "GOCACHE", usual: ".cache/go-build", private: "cache/go-build"},
	{variable: "npm_config_cache", usual: ".npm", private: "npm"},
	{variable: "BUN_INSTALL_CACHE_DIR", usual: ".bun/install/cache", private: "bun"},
	{variable: "NPM_CONFIG_CACHE", private: "npm", follows: true},
	{variable: "PIP_CACHE_DIR", private: "cache/pip", follows: true},
	{variable: "UV_CACHE_DIR", private: "cache/uv", follows: true},
	{variable: "YARN_CACHE_FOLDER", private: "cache/yarn", follows: true},
	{variable: "CCACHE_DIR", private: "cache/ccache", follows: true},
}

// installed are what tools keep among their caches but cannot do without. A line reads the host's.
var installed = map[string][]string{
	"XDG_CACHE_HOME": {"ms-playwright", "Cypress", "node/corepack", "pypoetry/virtualenvs"},
	"XDG_STATE_HOME": {"mise/trusted-configs"},
}

// Apply fills Dir, which must exist, and sets the variables in env.
func (c Caches) Apply(env *Env) error {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, cache := range caches {
		set := env.Get(cache.variable)
		host := cmp.Or(set, filepath.Join(c.Line.Places.Home, cache.usual))
		if (cache.follows && set == "") || c.usable(host) {
			continue
		}
		for _, name := range installed[cache.variable] {
			share(root, filepath.Join(cache.private, name), filepath.Join(host, name))
		}
		env.Set(cache.variable, filepath.Join(c.Inside, cache.private))
	}
	for _, store := range stores {
		c.useStore(root, env, store)
	}
	return nil
}

// usable reports whether a line can keep the value that a variable has: a folder
// that it may write, or something that is no folder, such as "off".
func (c Caches) usable(value string) bool {
	return !filepath.IsAbs(value) || c.Line.Places.Writable(filepath.Clean(value))
}

func (c Caches) online() bool { return c.Line.HostNetwork() || c.Line.Proxied() }

// share makes name a link to the host's path, if the host has it and the cache has nothing there.
func share(root *os.Root, name, host string) {
	if _, err := os.Stat(host); err == nil && root.MkdirAll(filepath.Dir(name), 0o700) == nil {
		_ = root.Symlink(host, name)
	}
}
