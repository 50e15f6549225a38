package paths

import (
	"cmp"
	"path/filepath"
	"strings"
)

const hookNames = "pre-commit commit-msg prepare-commit-msg post-commit pre-push post-checkout post-merge pre-rebase"

// addGit shows git's settings, and what they name. It reads the files itself, because
// the settings that git would pass over here may apply in another folder or branch.
func (b *viewBuilder) addGit() {
	for _, file := range b.expandAll("$GIT_CONFIG_SYSTEM $GIT_CONFIG_GLOBAL $XDG_CONFIG_HOME/git/config") {
		b.addGitSettings(file)
	}
	// The repository's own settings lie in the workspace, so what they name must be recognisable.
	file := filepath.Join(cmp.Or(b.places.MainTree, b.places.Root), ".git/config")
	b.view.Inputs = append(b.view.Inputs, file)
	for _, s := range readSettings(file) {
		path := b.expandHome(s.value)
		switch {
		case !filepath.IsAbs(path):
		case s.includes() && named(path, "*gitconfig*"):
			b.addGitSettings(path)
		case s.key == "core.hookspath":
			for _, hook := range glob(path, hookNames) {
				b.addProgram(hook)
			}
		}
	}
}

func (b *viewBuilder) addGitSettings(file string) {
	if b.seen[Resolve(file)] {
		return
	}
	b.seen[Resolve(file)] = true
	if !b.addSettings(file) {
		return
	}
	for _, s := range readSettings(file) {
		path := b.expandHome(s.value)
		if s.includes() && !filepath.IsAbs(path) {
			path = filepath.Dir(file) + "/" + path
		}
		if s.includes() {
			b.addGitSettings(path)
		} else if filepath.IsAbs(path) {
			b.addGitPath(s.key, path)
		}
	}
}

func (b *viewBuilder) addGitPath(key, path string) {
	switch key {
	case "core.hookspath":
		b.show(path)
		b.addProgramFolder(path)
	case "core.excludesfile", "core.attributesfile", "init.templatedir", "commit.template", "mailmap.file",
		"blame.ignorerevsfile", "gpg.allowedsignersfile", "http.sslcainfo":
		b.watch(path)
		b.show(path)
	default: // a filter, a diff driver or the like may be a program
		program, _, _ := strings.Cut(path, " ")
		b.addProgram(program)
	}
}

// A setting is a line of a settings file. Its key is in lower case, after its section's first word and a dot.
type setting struct{ key, value string }

func (s setting) includes() bool { return s.key == "include.path" || s.key == "includeif.path" }

// readSettings reads the lines "key = value" and "key: value" of a file in git's format, INI, TOML or YAML.
func readSettings(file string) []setting {
	var settings []setting
	section := ""
	for line := range strings.Lines(readStart(file, 1<<20)) {
		line = strings.TrimSpace(line)
		if header, rest, ok := strings.Cut(uncommented(line), "]"); ok && strings.HasPrefix(header, "[") {
			section, _, _ = strings.Cut(header[1:], " ")
			section, line = section+".", rest
		}
		if i := strings.IndexAny(line, "=:"); i > 0 {
			key := strings.ToLower(section + strings.TrimSpace(line[:i]))
			settings = append(settings, setting{key, uncommented(line[i+1:])})
		}
	}
	return settings
}

// uncommented returns text without its comment, its double quotes and the space around it.
func uncommented(text string) string {
	var out strings.Builder
	quoted := false
	for _, c := range []byte(text) {
		if c == '"' {
			quoted = !quoted
			continue
		}
		if !quoted && (c == '#' || c == ';') {
			break
		}
		out.WriteByte(c)
	}
	return strings.TrimSpace(out.String())
}
