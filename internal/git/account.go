package git

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/paths"
)

// An Account is how the person's own git would reach remotes from one repository.
//
// The repository's settings may supply a credential. Only the person's, with what those include for
// the repository, may name a program, a proxy or a CA.
type Account struct {
	// Env is the person's environment, for a helper or ssh. It leads to no file in the workspace, and to no prompt.
	Env []string

	runner Runner
	// personal is all less the settings that a line may have written.
	all, personal Settings
}

// A Login is a user's name and password.
type Login struct{ User, Password string }

// OpenAccount reads the settings for the repository around dir, which may be empty. env is the person's.
func OpenAccount(ctx context.Context, places paths.Places, env []string, dir string) (Account, error) {
	a := Account{Env: outsideEnv(places, env)}
	a.runner = Runner{Home: places.Home, State: places.State, Env: configEnvOf(a.Env)}
	a.runner.Program, _ = places.LookPathIn(a.Getenv("PATH"), "git") // each call reports that it is missing
	repo, _ := Around(dir)
	list := Command{Args: []string{"config", "--list", "-z", "--show-scope", "--show-origin"}}
	out, err := a.runner.execute(ctx, "/", a.runner.settingsEnv(repo), list)
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		scope, s := fields[0], parseSetting(fields[2])
		file, inFile := strings.CutPrefix(fields[1], "file:")
		file = paths.Resolve(a.runner.absolute("/", file))
		// The scope counts, and not only the file, since a repository can include any file at all.
		ofRepo := scope == "local" || scope == "worktree"
		if !ofRepo && (!inFile || !places.AgentCanWrite(file)) {
			a.personal = append(a.personal, s)
		} else if s.Section() == "http" && (file != repo.config() || !slices.Contains(places.Workspace(), repo.Top)) {
			continue // a header is bound to no host, and could be another repository's
		}
		a.all = append(a.all, s)
	}
	return a, err
}

// outsideEnv takes the workspace and loopsh's stand-ins for the shell out of every path and list of paths in env.
func outsideEnv(places paths.Places, env []string) []string {
	var kept []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		unsafe := func(path string) bool {
			if !filepath.IsAbs(path) {
				return false
			}
			path = paths.Resolve(path)
			isOurs := paths.Within(places.State, path) || slices.Contains(places.Own, path)
			// Other variables may lead to /tmp, where ssh-agent has its socket.
			return isOurs || places.Writable(path) || (strings.HasSuffix(name, "PATH") && places.InTmp(path))
		}
		items := slices.DeleteFunc(strings.Split(value, ":"), unsafe)
		if len(items) > 0 && name != "GIT_DIR" && name != "GIT_WORK_TREE" {
			kept = append(kept, name+"="+strings.Join(items, ":"))
		}
	}
	return append(kept,
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "SHELL=/bin/sh")
}

// Getenv returns the value of a variable in Env.
func (a Account) Getenv(name string) string { return Runner{Env: a.Env}.getenv(name) }

// Runner returns the person's git.
func (a Account) Runner() Runner { return a.runner }

// SSHCommand returns the shell command that the person's git starts for ssh.
func (a Account) SSHCommand() string {
	program := Quote(cmp.Or(a.Getenv("GIT_SSH"), "ssh"))
	return cmp.Or(a.Getenv("GIT_SSH_COMMAND"), a.personal.Get("core.sshcommand").Value, program)
}

// HTTPSettings are those that apply to one URL.
type HTTPSettings struct {
	Proxy, CAFile, CAFolder string
	// Headers go with every request. Each is "NAME: VALUE".
	Headers []string
}

// HTTP returns the settings for a URL.
func (a Account) HTTP(ctx context.Context, address *url.URL) (HTTPSettings, error) {
	var wanted Settings
	for _, s := range a.all {
		switch name := s.Name(); {
		case s.Section() != "http":
		case name == "extraheader":
			// Git reports one value of a key, and this key may have several.
			wanted = append(wanted, Setting{Key: fmt.Sprintf("%s%04d", s.Key, len(wanted)), Value: s.Value})
		case (name == "proxy" || name == "sslcainfo" || name == "sslcapath") && slices.Contains(a.personal, s):
			wanted = append(wanted, s)
		}
	}
	var found HTTPSettings
	if len(wanted) == 0 {
		return found, nil
	}
	args := []string{"config", "--file", "-", "-z", "--get-urlmatch", "http", address.String()}
	out, err := a.runner.execute(ctx, "/", []string{"GIT_DIR=/dev/null"}, Command{Args: args, Stdin: wanted.Text()})
	if err != nil && !Refused(err) { // git fails if nothing matches
		return found, err
	}
	for item := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		s := parseSetting(item)
		switch {
		case s.Name() == "proxy":
			found.Proxy = s.Value
		case s.Name() == "sslcainfo":
			found.CAFile = a.runner.absolute("/", s.Value)
		case s.Name() == "sslcapath":
			found.CAFolder = a.runner.absolute("/", s.Value)
		case s.Value == "":
			found.Headers = nil
		default:
			found.Headers = append(found.Headers, s.Value)
		}
	}
	return found, nil
}

// LoginInURL returns the login that a remote's URL, or a replacement for the start of one, has for an address.
func (a Account) LoginInURL(address Address) (Login, bool) {
	for _, s := range a.all {
		text, isPrefix := s.Value, s.Section() == "url"
		if isPrefix {
			text, _ = s.Subsection()
		} else if s.Section() != "remote" && s.Section() != "submodule" {
			continue
		}
		u, err := url.Parse(text)
		if err != nil || u.User == nil {
			continue
		}
		other := Address{Scheme: u.Scheme, Host: strings.ToLower(u.Hostname()), Port: u.Port(), Path: u.Path}
		sameServer := other.Scheme == address.Scheme && other.HostPort() == address.HostPort()
		if sameServer && (other.Name() == address.Name() || (isPrefix && strings.HasPrefix(address.Path, u.Path))) {
			password, _ := u.User.Password() // a token may stand in the user's place
			return Login{u.User.Username(), password}, true
		}
	}
	return Login{}, false
}

// LoginFromHelpers asks the person's credential helpers. It never has one store or erase anything.
func (a Account) LoginFromHelpers(ctx context.Context, address Address) (Login, bool) {
	// Git runs in no repository, so the settings that depend on one are passed in.
	settings := Settings{{Key: "credential.helper"}}
	for _, s := range a.all {
		namesNoFile := s.Name() != "helper" || strings.Trim(s.Value, "abcdefghijklmnopqrstuvwxyz-") == ""
		isData := slices.Contains([]string{"helper", "username", "usehttppath"}, s.Name()) && namesNoFile
		if s.Section() == "credential" && (isData || slices.Contains(a.personal, s)) {
			settings = append(settings, s)
		}
	}
	target := address.URL()
	if address.User != "" {
		target.User = url.User(address.User)
	}
	fill := Command{Args: []string{"credential", "fill"}, Stdin: "url=" + target.String() + "\n\n"}
	fill.Timeout, fill.WaitDelay = time.Minute, 5*time.Second // a keychain may wait for a fingerprint
	out, err := a.runner.execute(ctx, "/", append(slices.Clone(a.Env), settings.Variable()), fill)
	answer := Runner{Env: strings.Split(out, "\n")}
	return Login{answer.getenv("username"), answer.getenv("password")}, err == nil
}

// Variable returns the NAME=value entry that gives settings to every git below a process, as "git -c" does.
func (all Settings) Variable() string {
	var words []string
	for _, s := range all {
		if !strings.Contains(s.Key, "=") { // git would end the key there
			words = append(words, Quote(s.Key+"="+s.Value))
		}
	}
	return "GIT_CONFIG_PARAMETERS=" + strings.Join(words, " ")
}

// Quote makes text one word, in the way that git and every shell read.
func Quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(text) + "'"
}
