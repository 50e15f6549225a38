package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// misleading are the variables with which bash would run other code than the
// line, or read it otherwise than the gate did.
var misleading = []string{
	"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "BASH_COMPAT", "POSIXLY_CORRECT", "POSIX_PEDANTIC", "CDPATH", "GLOBIGNORE", "EXECIGNORE", "PS4",
}

// environ returns the environment that lines start from.
func (sh *Shell) environ() []string {
	env := os.Environ()
	for _, change := range slices.Concat(sh.options.AgentEnv, sh.exported) {
		env = with(env, change)
	}
	env = slices.DeleteFunc(env, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		// Versions of bash name an exported function in different ways, but all start its value so.
		isFunction := strings.HasPrefix(value, "() {")
		return slices.Contains(misleading, name) || isFunction || sh.ownKey(name) || sh.Settings.LimitsHide(name)
	})
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if splitsCharacters(lookUp(env, name)) {
			env = with(env, name+"=C.UTF-8")
		}
	}
	// With no PATH, bash looks in the current folder. It also expands a tilde there, as no other program does.
	if search := lookUp(env, "PATH"); search == "" {
		env = with(env, "PATH="+paths.DefaultPath)
	} else if strings.Contains(search, "~/") {
		env = with(env, "PATH="+strings.ReplaceAll(":"+search, ":~/", ":"+sh.Settings.Places.Home+"/")[1:])
	}
	return env
}

// splitsCharacters reports whether a locale may have an encoding, such as GBK, Big5 or
// Shift JIS, in which a backslash or a bar can be half of a character. bash would
// then end a quotation or a command elsewhere than the gate did.
func splitsCharacters(locale string) bool {
	name, _, _ := strings.Cut(strings.ToLower(locale), "@")
	language, encoding, _ := strings.Cut(name, ".")
	language, _, _ = strings.Cut(language, "_")
	return slices.Contains([]string{"zh", "ja", "ko", "japanese", "korean"}, language) && encoding != "utf-8" && encoding != "utf8"
}

// libraryVariables list the places from which programs load code.
var libraryVariables = []string{
	"LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES", "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB",
}

// preferInstalled keeps the system's tools, in an unconfined line, from running what the agent
// wrote: gh would take git from an active .venv/bin. Folders that the agent can write go last on
// PATH, where a hook still finds the project's own tools, and leave the other lists.
func preferInstalled(env []string, places paths.Places) []string {
	for _, name := range append([]string{"PATH"}, libraryVariables...) {
		var kept, writable []string
		for _, entry := range filepath.SplitList(lookUp(env, name)) {
			// A bare name in LD_PRELOAD is that of a system library.
			relative := !filepath.IsAbs(entry) && !strings.HasPrefix(entry, "~/") && (name != "LD_PRELOAD" || strings.Contains(entry, "/"))
			if relative || places.Writable(entry) || places.Writable(paths.Resolve(entry)) {
				writable = append(writable, entry)
			} else {
				kept = append(kept, entry)
			}
		}
		if name == "PATH" {
			kept = append(kept, writable...)
		}
		if len(writable) > 0 {
			env = with(env, name+"="+strings.Join(kept, string(filepath.ListSeparator)))
		}
	}
	return env
}

// ownKey reports whether the settings name a variable as holding a model's key,
// and do not keep it. Its name need not look like a secret's.
func (sh *Shell) ownKey(name string) bool {
	s := sh.Settings
	return (name == s.AutoReview.APIKeyEnv || name == s.Model.APIKeyEnv || (sh.host != nil && name == sh.host.KeyVariable)) &&
		!slices.ContainsFunc(s.Sandbox.KeepEnv, func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok })
}

// with sets NAME=value in env, or unsets a bare name.
func with(env []string, change string) []string {
	name, _, sets := strings.Cut(change, "=")
	if env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }); sets {
		env = append(env, change)
	}
	return env
}

func lookUp(env []string, name string) string {
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
