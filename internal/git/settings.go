package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/paths"
)

// A Setting is one line of git's configuration.
type Setting struct {
	// Key has its section and its last name in lower case. A key that stands alone has the Value "true".
	Key, Value string
	// File is where it is set. It is empty for a setting from the environment.
	File string
}

// Section returns the first part of the key.
func (s Setting) Section() string {
	section, _, _ := strings.Cut(s.Key, ".")
	return section
}

// Name returns the last part of the key.
func (s Setting) Name() string { return s.Key[strings.LastIndexByte(s.Key, '.')+1:] }

// Boolean returns the value as git reads a boolean, if it is one.
func (s Setting) Boolean() (value, ok bool) {
	switch strings.ToLower(s.Value) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off", "":
		return false, true
	}
	number, err := strconv.Atoi(s.Value)
	return number != 0, err == nil
}

// commandSuffixes are how the names of the settings that hold a command end, such as core.sshCommand.
var commandSuffixes = []string{
	"command", "cmd", "program", "helper", "hook", "editor", "pager", "askpass", "fsmonitor", "gitproxy",
	"clean", "smudge", "process", "textconv", "external", "driver", "difffilter",
	"uploadpack", "receivepack", "tunnel", "smtpserver", "httpd", "browser",
}

// command returns the command line that s holds, if it holds one.
func (s Setting) command() (string, bool) {
	if _, isBoolean := s.Boolean(); isBoolean {
		return "", false
	}
	line, marked := strings.CutPrefix(s.Value, "!")
	switch {
	case marked, s.Section() == "pager":
		return line, true
	case s.Section() == "alias":
		return "git " + line, true
	case s.Name() == "path": // as in difftool.NAME.path
		return line, s.Section() != "submodule"
	}
	return line, slices.ContainsFunc(commandSuffixes, func(end string) bool { return strings.HasSuffix(s.Name(), end) })
}

// Settings are in the order in which git reads them.
type Settings []Setting

// Get returns the last setting of key, which is the one that counts, or the zero Setting.
func (all Settings) Get(key string) Setting {
	for _, s := range slices.Backward(all) {
		if s.Key == key {
			return s
		}
	}
	return Setting{}
}

// Settings returns the system's, the user's and r's settings. Reading them runs nothing.
func (g Runner) Settings(ctx context.Context, r Repo) (Settings, error) {
	return g.settingsWith(ctx, r, nil)
}

// settingsWith is Settings with further files included.
func (g Runner) settingsWith(ctx context.Context, r Repo, files []string) (Settings, error) {
	settings, err := g.listSettings(ctx, r, files)
	if err != nil || r == (Repo{}) {
		return settings, err
	}
	config := paths.Resolve(r.config())
	inRepo := func(s Setting) bool { return s.Section() == "core" && paths.Resolve(s.File) == config }
	if slices.ContainsFunc(settings, inRepo) {
		return settings, nil
	}
	// Git silently skips a repository whose HEAD is damaged. Its settings count again once that is mended.
	return g.listSettings(ctx, r, append([]string{r.config(), r.worktreeConfig()}, files...))
}

func (g Runner) listSettings(ctx context.Context, r Repo, files []string) (Settings, error) {
	var args []string
	for _, file := range files {
		args = append(args, "-c", "include.path="+file)
	}
	args = append(args, "config", "--list", "-z", "--show-origin")
	out, err := g.execute(ctx, "/", g.settingsEnv(r), Command{Args: args})
	var settings Settings
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		s := parseSetting(fields[1])
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			s.File = g.absolute("/", file)
		}
		settings = append(settings, s)
	}
	return settings, err
}

// settingsEnv returns the variables with which git finds the user's settings and r's.
func (g Runner) settingsEnv(r Repo) []string {
	return append(slices.Clone(g.Env), "HOME="+g.Home, "GIT_DIR="+cmp.Or(r.GitDir, "/dev/null"))
}

// included returns the file that s includes, if it is an include.
func (g Runner) included(s Setting) (string, bool) {
	if (s.Section() != "include" && s.Section() != "includeif") || s.Name() != "path" || s.Value == "" {
		return "", false
	}
	dir, _ := filepath.Split(s.File)
	return g.absolute(dir, s.Value), true
}

// excludesFile returns the user's file of ignore patterns. It need not exist, and may be relative to a tree's top.
func (g Runner) excludesFile(settings Settings) string {
	return g.userFile(settings.Get("core.excludesfile"), "ignore")
}

// userFile returns the file that s names, or else git's default of that name.
func (g Runner) userFile(s Setting, name string) string {
	switch {
	case s.Key == "":
		return g.xdgFile(name)
	case strings.HasPrefix(s.Value, "~/"):
		return g.absolute("", s.Value)
	}
	return s.Value
}

// xdgFile returns the path of a file in git's folder under XDG_CONFIG_HOME.
func (g Runner) xdgFile(name string) string {
	return filepath.Join(cmp.Or(g.getenv("XDG_CONFIG_HOME"), filepath.Join(g.Home, ".config")), "git", name)
}
