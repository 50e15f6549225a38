package registry

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"loopsh/gate/action"
	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

// node finds the registries of npm, and those of another manager, which also reads npm's files.
func (s *survey) node(manager action.PackageManager) {
	files := s.locate(paths.NPMFiles)
	switch manager {
	case action.PNPM:
		files = append(files, s.locate(paths.PNPMFiles)...)
		s.addListed("pnpm")
	case action.Yarn:
		s.yarn()
	case action.Bun:
		s.bun()
	}
	listed := s.addListed("npm")
	values := map[string]string{}
	for _, file := range slices.Concat([]string{listed["globalconfig"]}, files, []string{listed["userconfig"]}) {
		maps.Copy(values, parseNpmrc(s.read(file), s.getenv))
	}
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		if prefix, key, _ := strings.Cut(name, "//"); strings.EqualFold(prefix, "npm_config_") {
			values["//"+key] = value
		}
	}
	s.useRoute(cmp.Or(values["https-proxy"], values["proxy"]), values["cafile"])
	s.useNpmTokens(values)
}

// addListed adds the registries that npm or pnpm lists, and returns all its settings that are text.
func (s *survey) addListed(program string) map[string]string {
	var listed map[string]json.RawMessage
	_ = json.Unmarshal([]byte(s.run(program, "config", "list", "--json")), &listed) // it may not be installed
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		var text string
		_ = json.Unmarshal(listed[key], &text) // other types are of no use here
		texts[key] = text
		if isRegistryKey(key) {
			s.add(npmRegistry{}, login().ReplaceAllString(text, "://"), "") // it prints stars for a password
		}
	}
	return texts
}

func isRegistryKey(key string) bool {
	return key == "registry" || (strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry"))
}

var npmVariable = lazy.Regexp(`\$\{\w+\??\}`)

// parseNpmrc returns the settings in a file, with ${NAME} filled in.
func parseNpmrc(text string, getenv func(string) string) map[string]string {
	values := map[string]string{}
	fill := func(variable string) string { return getenv(strings.Trim(variable, "${?}")) }
	for line := range strings.Lines(npmVariable().ReplaceAllStringFunc(text, fill)) {
		key, value, assigns := strings.Cut(strings.TrimSpace(line), "=")
		if !assigns || strings.HasPrefix(key, "#") || strings.HasPrefix(key, ";") {
			continue
		}
		value = strings.TrimSpace(value)
		if comment := strings.IndexAny(value, "#;"); comment >= 0 && value[0] != '"' && value[0] != '\'' {
			value = strings.TrimSpace(value[:comment])
		}
		values[strings.Trim(key, " \t\"'")] = strings.Trim(value, `"'`)
	}
	return values
}

// useNpmTokens gives each registry the credential with the longest key that leads to it, as in "//host/path/:_auth".
// A key that leads to none names a registry too, since often only a project's file says which scope goes there.
func (s *survey) useNpmTokens(values map[string]string) {
	logins := map[string]string{}
	for key, value := range values {
		if isRegistryKey(key) && login().MatchString(value) {
			s.add(npmRegistry{}, value, "")
		}
		at := strings.LastIndex(key, ":")
		if at < 0 || !strings.HasPrefix(key, "//") || value == "" {
			continue
		}
		if authorization := npmLogin(values, key[:at+1]); authorization != "" {
			logins[strings.TrimSuffix(key[:at], "/")+"/"] = authorization
		}
	}
	listed := len(s.registries)
	for _, prefix := range slices.Backward(slices.Sorted(maps.Keys(logins))) {
		used := false
		for i, r := range s.registries[:listed] {
			if strings.HasPrefix("//"+r.base.Host+r.base.EscapedPath(), prefix) {
				s.registries[i].authorization = cmp.Or(r.authorization, logins[prefix])
				used = true
			}
		}
		if r, ok := parseRegistry(npmRegistry{}, "https:"+prefix); ok && !used {
			r.authorization, r.implied = logins[prefix], true
			s.registries = append(s.registries, r)
		}
	}
}

func npmLogin(values map[string]string, prefix string) string {
	password, _ := base64.StdEncoding.DecodeString(values[prefix+"_password"])
	switch {
	case values[prefix+"_authToken"] != "":
		return "Bearer " + values[prefix+"_authToken"]
	case values[prefix+"_auth"] != "":
		return "Basic " + values[prefix+"_auth"]
	case len(password) > 0:
		return basic(values[prefix+"username"], string(password))
	}
	return ""
}

// A yarnServer is a registry in the settings of Yarn 2 or later.
type yarnServer struct{ NpmRegistryServer, NpmAuthToken, NpmAuthIdent string }

func (y yarnServer) authorization() string {
	user, password, plain := strings.Cut(y.NpmAuthIdent, ":")
	switch {
	case y.NpmAuthToken != "":
		return "Bearer " + y.NpmAuthToken
	case plain:
		return basic(user, password)
	case user != "":
		return "Basic " + user
	}
	return ""
}

func (s *survey) yarn() {
	text := ""
	for _, file := range s.locate(paths.YarnFiles) {
		text += s.read(file)
	}
	if strings.HasPrefix(s.run("yarn", "--version"), "1.") {
		s.add(npmRegistry{}, s.run("yarn", "config", "get", "registry"), "")
		return
	}
	// Yarn is slow to start, so it is asked only for what is set.
	get := func(name string) []byte {
		if name != "npmRegistryServer" && !strings.Contains(text, name) && s.getenv("YARN_NPM_AUTH_TOKEN") == "" {
			return nil
		}
		return []byte(s.run("yarn", "config", "get", name, "--json", "--no-redacted"))
	}
	// What is not set does not parse, and stays empty.
	var main yarnServer
	var scopes, servers map[string]yarnServer
	_ = json.Unmarshal(get("npmRegistryServer"), &main.NpmRegistryServer)
	_ = json.Unmarshal(get("npmAuthToken"), &main.NpmAuthToken)
	_ = json.Unmarshal(get("npmAuthIdent"), &main.NpmAuthIdent)
	_ = json.Unmarshal(get("npmScopes"), &scopes)
	_ = json.Unmarshal(get("npmRegistries"), &servers)
	for address, server := range servers {
		if strings.HasPrefix(address, "//") {
			address = "https:" + address
		}
		s.add(npmRegistry{}, address, server.authorization())
	}
	for _, scope := range scopes {
		s.add(npmRegistry{}, scope.NpmRegistryServer, scope.authorization())
	}
	s.add(npmRegistry{}, main.NpmRegistryServer, main.authorization())
	// With npmAlwaysAuth, Yarn sends no request unless it has some token.
	s.environ = append(s.environ, "YARN_NPM_AUTH_TOKEN="+s.line.Placeholder)
}

func (s *survey) bun() {
	files := s.locate(paths.BunFiles)
	s.addAsked(npmRegistry{}, "loopsh", "BUN_INSTALL_CACHE_DIR=DIR", "bun", "info", "loopsh")
	for _, file := range files {
		var bunfig struct {
			Install struct{ Scopes map[string]toml.Primitive }
		}
		meta, _ := toml.Decode(s.read(file), &bunfig) // bun reports a broken file
		for _, value := range bunfig.Install.Scopes {
			var scope struct{ URL, Token, Username, Password string }
			if meta.PrimitiveDecode(value, &scope.URL) != nil && meta.PrimitiveDecode(value, &scope) != nil {
				continue
			}
			login := yarnServer{NpmAuthToken: os.Expand(scope.Token, s.getenv)}
			if scope.Password != "" {
				login.NpmAuthIdent = os.Expand(scope.Username+":"+scope.Password, s.getenv)
			}
			s.add(npmRegistry{}, scope.URL, login.authorization())
		}
	}
}
