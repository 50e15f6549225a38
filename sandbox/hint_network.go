package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
)

var (
	offlineSigns = []string{
		"network is unreachable", "network unreachable", "enetunreach", "enotfound ", "eai_again", "getaddrinfo",
		"resolve host", "name resolution", "dial tcp", "unknownhostexception", "unknown host", "lookup address",
		"name or service not known", "nodename nor servname", "failure resolving", "dns error", "dns lookup",
		"fetch failed", "failed to fetch", "error sending request", "failed to connect to", "failedtoopensocket",
		"dnsresolvefailed", "connectionrefused downloading", "unable to connect", "network connection",
	}
	refusedSigns      = []string{"connection refused", "econnrefused", "failed to connect", "couldn't connect"}
	proxySigns        = []string{"403", "proxy", "tunnel"}
	unauthorizedSigns = []string{"401", "403", "unauthorized", "eneedauth", "authentication", "no token found"}
)

// An attempt is what the kernel says of whether a line tried to reach beyond its loopback.
type attempt int

const (
	// attemptUnknown is for a sandbox whose network cannot be looked at.
	attemptUnknown attempt = iota
	attemptNone
	// attemptByAny was made by the line, or by something else that ran in the session meanwhile.
	attemptByAny
	attemptByLine
)

// countUnsent returns how many packets and connections had nowhere to go in the network of process pid.
// Those are the ones with no route, and datagrams to a closed port, as for a resolver on loopback.
func countUnsent(pid int) (count int, known bool) {
	dir := "/proc/" + strconv.Itoa(pid) + "/net/"
	table, err := os.ReadFile(dir + "snmp")
	if err != nil {
		return 0, false
	}
	var names []string
	for row := range strings.Lines(string(table)) { // a row of names, then one of values
		fields := strings.Fields(row)
		if i := slices.IndexFunc(names, isUnsentCounter); i >= 0 && i < len(fields) {
			value, _ := strconv.Atoi(fields[i])
			count += value
		}
		names = fields
	}
	table, _ = os.ReadFile(dir + "snmp6") // it is missing without IPv6
	for row := range strings.Lines(string(table)) {
		if name, text, _ := strings.Cut(row, " "); isUnsentCounter(name) {
			value, _ := strconv.Atoi(strings.TrimSpace(text))
			count += value
		}
	}
	return count, true
}

func isUnsentCounter(name string) bool {
	return name == "OutNoRoutes" || name == "NoPorts" || name == "Ip6OutNoRoutes" || name == "Udp6NoPorts"
}

func (e *evidence) offline(m message) hint {
	if m.aboutLoopback() || m.has("to the bus", "to bus", "to socket") {
		return ""
	}
	switch e.attempt() {
	case attemptByLine, attemptByAny:
		return e.noNetwork("")
	case attemptUnknown:
		if e.failed {
			return e.noNetwork("if that is why the line failed, ")
		}
	case attemptNone:
	}
	return ""
}

// aboutLoopback reports whether m names a local server, other than a resolver.
func (m message) aboutLoopback() bool {
	return m.has("localhost", "127.0.0.1", "::1", "0.0.0.0") && !m.has("lookup")
}

// noNetwork puts a condition before the ways forward.
func (e *evidence) noNetwork(condition string) hint {
	if e.line.Proxied() {
		return hint("the sandbox has no network but its proxy, which a program did not use; " +
			condition + e.wayToNetwork())
	}
	return hint("the sandbox has no network; " + condition + e.wayToNetwork() +
		", or list the host in sandbox.network.allowedDomains")
}

// fetchCommands have, for each program that also fetches packages without saying so, the command that only fetches.
var fetchCommands = []string{"cargo fetch", "go mod download", "uv sync"}

// wayToNetwork names first the way forward that needs nobody, if there is one.
func (e *evidence) wayToNetwork() string {
	for _, command := range fetchCommands {
		program, _, _ := strings.Cut(command, " ")
		if e.line.ReadsPackages && len(e.line.Downloads) == 0 && slices.Contains(e.line.Reach.Programs, program) {
			return "to get missing packages, send `" + command + "`, which needs no approval; " +
				"for anything else, " + withNeed("network")
		}
	}
	return withNeed("network")
}

// proxy explains a refusal by the proxy that did not make the line fail.
func (e *evidence) proxy(message) hint {
	if e.refusal == nil {
		return ""
	}
	return e.refused()
}

func (e *evidence) refused() hint {
	switch e.refusal.Cause {
	case egress.Unlisted:
		return hint(e.refusal.Error() + "; add it there, or " + e.wayToNetwork())
	case egress.Malformed:
		return hint(e.refusal.Error())
	}
	return hint(e.refusal.Error() + "; " + withNeed("network"))
}

// localPort explains a refused connection to a server of the host's.
func (e *evidence) localPort(m message) hint {
	if e.line.HostNetwork() || !m.aboutLoopback() {
		return ""
	}
	for _, word := range m.words() {
		word, _, _ = strings.Cut(word, "/")
		number, err := strconv.ParseUint(word, 10, 16)
		port := uint16(number)
		isErrno := m.has("errno "+word, "error "+word)
		if err == nil && !isErrno && !slices.Contains(e.line.LocalPorts, port) && slices.Contains(e.hostPorts(), port) {
			return hint(fmt.Sprintf("port %d is open on the host, not in the sandbox; "+
				"add it to sandbox.network.allowLocalPorts, or %s", port, withNeed("network")))
		}
	}
	return ""
}

// packageManagers has, for a word in the path of a settings file, the programs that log in with it.
var packageManagers = map[string][]string{
	"npmrc": {"npm", "npx", "pnpm", "yarn", "bun"}, "pnpm": {"pnpm"}, "yarnrc": {"yarn"}, "bunfig": {"bun"},
	"pip.conf": {"pip", "pip3"}, "uv.toml": {"uv", "uvx"}, "pypoetry": {"poetry"}, "pypirc": {"twine"},
	"condarc": {"conda"}, "cargo": {"cargo"}, "/.m2/": {"mvn", "mvnw", "maven"}, "gradle": {"gradle", "gradlew"},
	"/.gem": {"gem"}, "/.bundle/": {"bundle"}, "composer": {"composer"}, "NuGet": {"dotnet", "nuget"},
}

// registry explains a registry's refusal of a package manager that was not shown its credentials.
func (e *evidence) registry(m message) hint {
	online := e.line.HostNetwork() || e.line.Proxied() || len(e.line.LocalPorts) > 0
	isStatus := func(word string) bool { return strings.HasSuffix(word, "401") || strings.HasSuffix(word, "403") }
	refused := m.has("unauthorized", "eneedauth", "authentication", "no token found") ||
		(slices.ContainsFunc(m.words(), isStatus) && m.has("err", "forbidden", "http", "status"))
	if !online || !refused || e.refusal != nil {
		return ""
	}
	words := message{text: m.inContext().lower}.words()
	for _, path := range e.withheldSettings() {
		name := strings.TrimPrefix(path, e.line.Places.Home)
		for word, programs := range packageManagers {
			visible := overlap(programs, e.line.Reach.Programs)
			if strings.Contains(name, word) && (visible || overlap(programs, words)) {
				return e.whyNoCredentials(path, visible)
			}
		}
	}
	return ""
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// withheldSettings returns the files with credentials that the line saw without them, or not at all.
func (e *evidence) withheldSettings() (files []string) {
	const maxSize = 1 << 20
	for _, m := range e.plan().Mounts {
		// A copy may have settings of loopsh's at its end.
		cleaned := m.Kind == plan.Copy &&
			!strings.HasPrefix(readPart(m.Source, 0, maxSize), readPart(m.Path, 0, maxSize))
		if cleaned || (m.Kind == plan.HiddenFile && e.line.Places.InWorkspace(m.Path)) {
			files = append(files, m.Path)
		}
	}
	for _, file := range paths.RegistryFiles {
		path := paths.Resolve(filepath.Join(e.line.Places.Home, file.Name))
		if onHost(path) && !e.sees(path) {
			files = append(files, path)
		}
	}
	return files
}

// whyNoCredentials explains a settings file. visible is set if the line itself runs the package manager.
func (e *evidence) whyNoCredentials(path string, visible bool) hint {
	places := e.line.Places
	if places.InWorkspace(path) || e.line.Hides(path) {
		return e.whyHidden(path)
	}
	cause := "the line did not get the credentials in " + places.Display(path) + "; "
	comesWithNeed := slices.ContainsFunc(paths.RegistryFiles, func(file paths.RegistryFile) bool {
		return file.Registry != "" && paths.Resolve(filepath.Join(places.Home, file.Name)) == path
	})
	if visible && comesWithNeed && !e.line.Needs.Has(action.Secrets) {
		return hint(cause + "if the registry wants them, " + withNeed("secrets"))
	}
	return hint(cause + e.byNaming("ls", path))
}
