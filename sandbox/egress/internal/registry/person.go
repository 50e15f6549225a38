package registry

// This file reads the person's side of the machine, and nothing that an agent can have written.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/lazy"
	"loopsh/internal/netrc"
	"loopsh/internal/paths"
	"loopsh/internal/upstream"
	"loopsh/sandbox/egress/internal/service"
)

// settings are what one package manager does outside the sandbox.
type settings struct {
	registries []registry
	// environ is for the line, and has no credential.
	environ []string
	// route has the manager's own proxy and CAs, for service.Line.TrustedWith.
	route     []string
	goFolders goFolders

	// files are those that all this comes from, and stamp sums them up.
	files []string
	stamp [sha256.Size]byte
}

// A survey finds the settings of one package manager.
type survey struct {
	settings
	line *service.Line
	// env is the person's environment, less what leads to an agent's files.
	env []string
	// tainted is set if an agent can write one of the files, and interrupted if a program was not left to finish.
	tainted, interrupted bool
}

type cacheKey action.PackageManager

// settingsOf returns a manager's settings. It asks the manager again only if a file or a variable has changed.
// What cannot be found out is left out, so that the line asks by the host's name when it goes there.
func settingsOf(line *service.Line, manager action.PackageManager) *settings {
	s := &survey{line: line, env: withoutAgentsPaths(line.Places, line.Env)}
	cached, _ := line.Cache.Load(cacheKey(manager))
	if known, ok := cached.(*settings); ok && known.stamp == s.sum(known.files) {
		return known
	}
	switch manager {
	case action.NPM, action.PNPM, action.Yarn, action.Bun:
		s.node(manager)
	case action.Pip:
		s.pip()
	case action.UV:
		s.uv()
	case action.Cargo:
		s.cargo()
	case action.GoModules:
		s.golang()
	}
	if s.tainted {
		return &settings{}
	}
	s.environ = append(addressesWithoutLogins(s.env), s.environ...)
	s.stamp = s.sum(s.files)
	if !s.interrupted && len(s.registries) > 0 {
		line.Cache.Store(cacheKey(manager), &s.settings)
	}
	return &s.settings
}

var managersVariable = lazy.Regexp(
	`(?i)^(PATH=|HOME=|NETRC=|XDG_|P?NPM_|YARN_|BUN_|COREPACK_|PIP_|UV_|CARGO_|GO[A-Z]+=)`)

// sum covers the files' contents, the managers' variables, and any other variable that a file names.
func (s *survey) sum(files []string) [sha256.Size]byte {
	var all strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(file) // one that is missing counts as empty
		fmt.Fprintf(&all, "%d:%s", len(text), text)
	}
	texts := all.String()
	for _, entry := range s.env {
		name, _, _ := strings.Cut(entry, "=")
		named := strings.Contains(texts, "${"+name) || strings.Contains(texts, "$"+name)
		if named || managersVariable().MatchString(entry) {
			fmt.Fprintf(&all, "\x00%s", entry)
		}
	}
	return sha256.Sum256([]byte(all.String()))
}

func isAgents(places paths.Places, path string) bool {
	return filepath.IsAbs(path) && (places.AgentCanWrite(paths.Resolve(path)) || places.ThroughAgentsLink(path))
}

// withoutAgentsPaths drops each variable that names a path which an agent can write, such as an active virtual
// environment, and takes such folders off PATH. A manager would load code or settings from there.
func withoutAgentsPaths(places paths.Places, env []string) (kept []string) {
	agents := func(path string) bool {
		// A shim that is a shell script would come back to loopsh through its stand-in for bash.
		isLoopsh := paths.Within(places.State, path) || slices.Contains(places.Own, path)
		return isLoopsh || isAgents(places, path)
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "PATH":
			kept = append(kept, "PATH="+strings.Join(slices.DeleteFunc(filepath.SplitList(value), agents), ":"))
		case name == "HOME" || !slices.ContainsFunc(pathsIn(value), agents):
			kept = append(kept, entry)
		}
	}
	return kept
}

// pathsIn returns the parts of a variable's value that may be paths. One may have a space, so it is cut in three ways.
func pathsIn(value string) (parts []string) {
	for _, separators := range []string{":", ":=,\"'", ":=,\"' "} {
		separates := func(c rune) bool { return strings.ContainsRune(separators, c) }
		parts = append(parts, strings.FieldsFunc(value, separates)...)
	}
	return parts
}

var login = lazy.Regexp(`://[^/\s,|]*@`)

// addressesWithoutLogins returns the managers' variables that have a login in an address, without it.
// The sandbox withholds those whole, and a manager would then look for a private package in a public registry.
func addressesWithoutLogins(env []string) (clean []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		isSource := strings.Contains(name, "INDEX") || strings.Contains(strings.ToUpper(name), "REGISTRY")
		if isSource && managersVariable().MatchString(entry) && login().MatchString(value) {
			clean = append(clean, name+"="+login().ReplaceAllString(value, "://"))
		}
	}
	return clean
}

func (s *survey) getenv(name string) string {
	for _, entry := range slices.Backward(s.env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// locate returns where a manager's files are, and notes that the settings depend on them.
func (s *survey) locate(list paths.ManagerFiles) []string {
	files := s.line.Places.Locate(list, s.env)
	for _, file := range files {
		s.read(file)
	}
	return files
}

// read returns a file's text, or "" if it has none.
func (s *survey) read(file string) string {
	s.tainted = s.tainted || isAgents(s.line.Places, file)
	if s.tainted || !filepath.IsAbs(file) {
		return ""
	}
	if !slices.Contains(s.files, file) {
		s.files = append(s.files, file)
	}
	text, _ := os.ReadFile(file)
	return string(text)
}

// run returns what a manager prints, or "" if it is not installed. It runs in the root folder, where no project's
// settings apply, and may install nothing. Leading arguments of the form NAME=value are further variables.
func (s *survey) run(args ...string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	program, err := s.line.Places.LookPathIn(s.getenv("PATH"), args[at])
	if err != nil || s.tainted {
		return ""
	}
	ctx, cancel := context.WithTimeout(s.line.Context, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args[at+1:]...)
	cmd.Args[0] = args[at] // a version manager's shim goes by its name
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = slices.Concat(s.env, s.ownFolders(), args[:at], []string{
		"COREPACK_ENABLE_NETWORK=0", "RUSTUP_AUTO_INSTALL=0", "GOTOOLCHAIN=local", "npm_config_update_notifier=false",
		"YARN_ENABLE_TELEMETRY=0", "PIP_DISABLE_PIP_VERSION_CHECK=1", "NO_COLOR=1", "COLUMNS=1000",
	})
	out, err := cmd.Output()
	s.interrupted = s.interrupted || ctx.Err() != nil
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// ownFolders returns the variables that move a manager off the folders which an agent can write.
// It would run what it finds there, such as compiled code in /tmp, or corepack's pnpm in a cache that allowWrite names.
func (s *survey) ownFolders() []string {
	own := filepath.Join(s.line.Places.State, "managers")
	_ = os.MkdirAll(own, 0o700) // a manager that cannot do without it fails
	env := []string{"TMPDIR=" + own}
	for _, name := range s.line.Places.AgentsLocations(s.env) {
		env = append(env, name+"="+filepath.Join(own, name))
	}
	return env
}

// add adds a registry. A login in its address comes before authorization, which may be empty.
func (s *survey) add(p protocol, address, authorization string) {
	r, ok := parseRegistry(p, address)
	if !ok {
		return
	}
	r.authorization = cmp.Or(r.authorization, authorization)
	same := func(other registry) bool { return other.base.String() == r.base.String() }
	if at := slices.IndexFunc(s.registries, same); at >= 0 {
		s.registries[at].authorization = cmp.Or(s.registries[at].authorization, r.authorization)
		return
	}
	s.registries = append(s.registries, r)
}

// useRoute notes the proxy and the file of CAs in a manager's settings. Either may be empty.
func (s *survey) useRoute(proxy, caFile string) {
	if proxy != "" {
		s.route = append(s.route, "https_proxy="+proxy, "http_proxy="+proxy)
	}
	// A route trusts the files of all such variables, so one that is free adds to the person's.
	free := slices.DeleteFunc(upstream.CAVariables(), func(name string) bool { return s.getenv(name) != "" })
	if len(free) > 0 && filepath.IsAbs(caFile) && !isAgents(s.line.Places, caFile) {
		s.route = append(s.route, free[0]+"="+caFile)
	}
}

// useNetrc gives each registry that has no credential the login for its host in .netrc.
func (s *survey) useNetrc(schemes ...string) {
	file := cmp.Or(s.getenv("NETRC"), filepath.Join(s.line.Places.Home, ".netrc"))
	if s.read(file) == "" {
		return
	}
	for i, r := range s.registries {
		user, password, ok := netrc.Lookup(file, r.base.Hostname(), "")
		if ok && slices.Contains(schemes, r.base.Scheme) {
			s.registries[i].authorization = cmp.Or(r.authorization, basic(user, password))
		}
	}
}
