package registry

// This file has Go's module proxy and checksum database, and go's settings.
//
// Asked for a module that it lacks, either one contacts the host in the module's path. That host's owner
// then reads the rest of the path, so a line may name only hosts that an agent cannot have chosen.

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
	"loopsh/internal/netguard"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress/internal/service"
)

type goModules struct{}

const (
	modulePath    = `([a-z0-9-]+(?:\.[a-z0-9-]+)+)(?:/[\w!~+-][\w.!~+-]*)*`
	moduleVersion = `[\w.!~+-]+`
)

// goRead matches the requests of both protocols. Its one group that is not empty is the module's host.
var goRead = lazy.Regexp(`^(?:` + modulePath + `/(?:@latest|@v/list|@v/` + moduleVersion + `\.(?:info|mod|zip))` +
	`|(?:sumdb/[\w.-]+/)?(?:supported|latest|tile/[\d/a-z]+(?:\.p/\d+)?` +
	`|lookup/` + modulePath + `@` + moduleVersion + `))$`)

func (goModules) reads(method, path string, query url.Values) bool {
	return method == http.MethodGet && len(query) == 0 && goRead().MatchString(path)
}

func (goModules) download(context.Context, *source, *url.URL) *url.URL { return nil }

// moduleHost returns the host of the Go module that an address asks the registry about, or "".
func (s *source) moduleHost(address *url.URL) string {
	if s.protocol != (goModules{}) || !s.holds(address) {
		return ""
	}
	match := goRead().FindStringSubmatch(s.relative(address))
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

func (p *packages) mayNameModuleHost(r *http.Request, host string) bool {
	return p.line.Open(host) || p.line.Open(r.URL.Hostname()) || p.moduleHosts()[host] ||
		p.line.Ask(r.Context(), host, "have Go's module proxy fetch from it")
}

// goFolders are the person's own, outside the sandbox.
type goFolders struct{ GOROOT, GOMODCACHE string }

// knownModuleHosts returns the hosts of the modules in the person's own cache, of those that Go itself is made of,
// and of those in the workspace's go.sum as its remote has it. A local commit may be the agent's.
func knownModuleHosts(line *service.Line, folders goFolders) map[string]bool {
	hosts := map[string]bool{}
	persons := func(dir string) bool { return filepath.IsAbs(dir) && !isAgents(line.Places, dir) }
	if downloads := filepath.Join(folders.GOMODCACHE, "cache/download"); persons(downloads) {
		entries, _ := os.ReadDir(downloads) // there may be no cache yet
		for _, entry := range entries {
			hosts[entry.Name()] = true
		}
	}
	sums := publishedSums(line)
	if file := filepath.Join(folders.GOROOT, "src/cmd/go.sum"); persons(file) {
		text, _ := os.ReadFile(file) // some distributions leave it out
		sums += "\n" + string(text)
	}
	for sum := range strings.Lines(sums) {
		if end := strings.IndexAny(sum, "/ "); end > 0 {
			hosts[sum[:end]] = true
		}
	}
	return hosts
}

func publishedSums(line *service.Line) string {
	repo, ok := git.Around(line.Places.Root)
	if !ok {
		return ""
	}
	tree, err := git.Find(line.Places).Open(line.Context, repo)
	if err != nil {
		return ""
	}
	newest := []string{"for-each-ref", "--count=5", "--sort=-committerdate", "--format=%(objectname)", "refs/remotes"}
	tips, err := tree.Run(line.Context, git.Command{Args: newest})
	commits := strings.Fields(tips)
	if err != nil || len(commits) == 0 {
		return ""
	}
	search := slices.Concat([]string{"grep", "-h", "-e", " h1:"}, commits, []string{"--", "*go.sum", "*go.work.sum"})
	sums, _ := tree.Run(line.Context, git.Command{Args: search}) // it fails if there are none
	return sums
}

// goProxyItem matches one address in the list of GOPROXY.
var goProxyItem = lazy.Regexp(`[^,|\s]+`)

func (s *survey) golang() {
	s.locate(paths.GoFiles)
	var env struct {
		goFolders
		GOPROXY, GOSUMDB string
	}
	if json.Unmarshal([]byte(s.run("go", "env", "-json", "GOPROXY", "GOSUMDB", "GOROOT", "GOMODCACHE")), &env) != nil {
		return
	}
	s.goFolders = env.goFolders
	s.environ = append(s.environ, "GOPROXY="+goProxyItem().ReplaceAllStringFunc(env.GOPROXY, s.addForGo))
	// GOSUMDB is a name, perhaps with "+KEY", and perhaps followed by an address.
	switch database := strings.Fields(env.GOSUMDB); len(database) {
	case 1:
		name, _, _ := strings.Cut(database[0], "+")
		s.addForGo(name)
	case 2:
		s.environ = append(s.environ, "GOSUMDB="+database[0]+" "+s.addForGo(database[1]))
	}
	s.useNetrc("https")
}

// addForGo adds a registry, and returns the address that go is to use in the line.
// It returns a word such as "direct" as it is.
func (s *survey) addForGo(address string) string {
	if strings.Contains(address, ".") && !strings.Contains(address, ":/") {
		address = "https://" + address
	}
	r, ok := parseRegistry(goModules{}, address)
	if !ok {
		return address
	}
	inside := *r.base
	if netguard.Loopback(r.base.Hostname()) { // go never sends a request for loopback to a proxy
		r.alias = fmt.Sprintf("loopback-%d.loopsh.invalid", len(s.registries))
		inside.Host = r.alias
	}
	s.registries = append(s.registries, r)
	return strings.TrimSuffix(inside.String(), "/")
}
