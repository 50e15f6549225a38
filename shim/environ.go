package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim/nested"
)

// confinedVariable is set for a confined line. The sandbox cannot be probed from there, but is known to work.
const confinedVariable = "LOOPSH_CONFINED"

// Confined reports whether this process was started by a line in the sandbox.
func Confined() bool { return os.Getenv(confinedVariable) != "" }

// InsideLine reports whether this process was started by a line that loopsh runs.
func InsideLine() bool { return os.Getenv(nested.Variable) != "" }

// FromCommand reports whether this process descends from one of the model's commands.
func FromCommand() bool {
	return InsideLine() || os.Getenv("GEMINI_CLI_IN_SHELL") != "" || os.Getenv("CODEX_TOOL_CALL_ID") != ""
}

// An environ is a list of NAME=value pairs.
type environ []string

// processEnviron returns this process's environment with changes: NAME=value, or a bare name to unset.
func processEnviron(changes []string) environ {
	env := environ(os.Environ())
	for _, change := range changes {
		if name, value, sets := strings.Cut(change, "="); sets {
			env.set(name, value)
		} else {
			env.unset(name)
		}
	}
	return env
}

func (env environ) get(name string) string {
	for _, pair := range env {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

func (env *environ) set(name, value string) {
	env.unset(name)
	*env = append(*env, name+"="+value)
}

func (env *environ) unset(name string) {
	*env = slices.DeleteFunc(*env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// unsafeVariables would make bash run other code than the line, or parse the line differently from the gate.
var unsafeVariables = []string{
	"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "BASH_COMPAT", "POSIXLY_CORRECT", "POSIX_PEDANTIC",
	"CDPATH", "GLOBIGNORE", "EXECIGNORE", "PS4",
}

// sanitize makes an environment fit for a line: bash will do only what the gate judged, and
// the line gets no model's API key. keyVariables name those keys, which need not look like secrets.
func (env *environ) sanitize(s *settings.Settings, keyVariables []string) {
	*env = slices.DeleteFunc(*env, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		// Versions of bash name an exported function in different ways, but all start its value like this.
		isFunction := strings.HasPrefix(value, "() {")
		isKey := slices.Contains(keyVariables, name) && !matchesAny(s.Sandbox.KeepEnv, name)
		return slices.Contains(unsafeVariables, name) || isFunction || isKey || s.LimitsHide(name)
	})
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if ambiguousEncoding(env.get(name)) {
			env.set(name, "C.UTF-8")
		}
	}
	// With no PATH, bash looks in the current folder. It also expands a tilde in PATH, which no other program does.
	if search := env.get("PATH"); search == "" {
		env.set("PATH", paths.DefaultPath)
	} else if strings.Contains(search, "~/") {
		env.set("PATH", strings.ReplaceAll(":"+search, ":~/", ":"+s.Places.Home+"/")[1:])
	}
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches
	})
}

// ambiguousEncoding reports whether a locale may have an encoding, such as GBK, Big5 or Shift JIS, in which a
// backslash or a bar can be half of a character. bash and the gate would then disagree on where a quotation ends.
func ambiguousEncoding(locale string) bool {
	name, _, _ := strings.Cut(strings.ToLower(locale), "@")
	language, encoding, _ := strings.Cut(name, ".")
	language, _, _ = strings.Cut(language, "_")
	eastAsian := slices.Contains([]string{"zh", "ja", "ko", "japanese", "korean"}, language)
	return eastAsian && encoding != "utf-8" && encoding != "utf8"
}

// searchVariables list the places from which programs and their code are loaded.
var searchVariables = []string{
	"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES",
	"PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB",
}

// preferInstalled keeps the system's tools, in an unconfined line, from running what the agent wrote: gh would take
// git from an active .venv/bin. Folders that the agent can write go last on PATH, where a git hook still finds the
// project's own tools, and are removed from the other lists.
func (env *environ) preferInstalled(places paths.Places) {
	for _, name := range searchVariables {
		var kept, writable []string
		for _, entry := range filepath.SplitList(env.get(name)) {
			systemLibrary := name == "LD_PRELOAD" && !strings.Contains(entry, "/")
			relative := !filepath.IsAbs(entry) && !strings.HasPrefix(entry, "~/") && !systemLibrary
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
			env.set(name, strings.Join(kept, ":"))
		}
	}
}
