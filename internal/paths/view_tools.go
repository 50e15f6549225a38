package paths

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// addTools shows the settings, caches and version managers that view_tables.go lists.
func (b *viewBuilder) addTools() {
	b.readSavedVariables()
	for _, path := range b.expandAll(toolPaths) {
		b.watch(path)
		b.show(path)
	}
	for _, path := range b.expandAll(agentPaths) {
		b.addAgentFolder(path)
	}
	for _, path := range b.expandAll(settingsFiles) {
		b.addSettings(path)
	}
	// This hook rewrites pyenv's shims after "pip install", and would fail the install since they are read-only.
	for _, path := range b.expandAll("$PYENV_ROOT/pyenv.d/exec/pip-rehash.bash") {
		if r := b.follow(path); runtime.GOOS == "linux" && isFile(r.target) && !r.untrusted {
			b.view.Emptied = append(b.view.Emptied, r.target)
		}
	}
	for _, path := range b.expandAll(readableCaches) {
		b.addCache(Cache{Path: path, WorksReadOnly: true})
	}
	for _, path := range b.expandAll(buildCaches) {
		b.addCache(Cache{Path: path})
	}
	// pre-commit keeps there the unstaged changes of every repository that it has run in.
	for _, path := range b.expandAll("$PRE_COMMIT_HOME") {
		b.addCache(Cache{Path: path, WorksReadOnly: true, Private: "patch*"})
	}
	for name, value := range b.env {
		if named(name, certificateVariables) && filepath.IsAbs(value) {
			b.addCertificates(value)
		}
	}
}

// addAgentFolder shows a folder of skills or plugins, and the skills that are linked into it.
func (b *viewBuilder) addAgentFolder(dir string) {
	b.watch(dir)
	b.show(dir)
	for _, file := range glob(dir, "*/SKILL.md") {
		b.watch(filepath.Dir(file))
		b.show(filepath.Dir(file))
	}
	for _, file := range glob(dir, "*/.env") {
		b.addSettings(file)
	}
}

// addCertificates shows a file that has certificates and no key.
func (b *viewBuilder) addCertificates(file string) {
	if withinAny(b.system, file) {
		return
	}
	const limit = 4 << 20
	text := readStart(file, limit)
	if len(text) < limit && strings.Contains(text, "-----BEGIN CERTIFICATE") && !strings.Contains(text, "PRIVATE KEY") {
		b.show(file)
	}
}

// readSavedVariables adds to env the locations that tools take from elsewhere, if their variable is not set.
func (b *viewBuilder) readSavedVariables() {
	save := func(name, value string) { b.env[name] = cmp.Or(b.env[name], b.expandHome(strings.Trim(value, "'"))) }
	for name, value := range b.env {
		if strings.HasPrefix(name, "npm_config_") || strings.HasPrefix(name, "pnpm_config_") {
			b.env[strings.ToUpper(name)] = value
		}
	}
	for _, saved := range savedVariables {
		for _, file := range b.expandAll(saved.files) {
			for _, s := range readSettings(file) {
				if s.key == saved.key {
					save(saved.variable, s.value)
				}
			}
		}
	}
	b.env["GOPATH"], _, _ = strings.Cut(b.env["GOPATH"], ":")
	save("PNPM_CONFIG_STORE_DIR", b.env["NPM_CONFIG_STORE_DIR"])

	for option := range strings.FieldsSeq(b.env["MAVEN_OPTS"] + " " + b.env["JAVA_TOOL_OPTIONS"]) {
		if name, value, _ := strings.Cut(option, "="); name == "-Duser.home" || name == "-Dmaven.repo.local" {
			save(name[2:], value)
		}
	}
	for _, file := range b.expandAll("${user.home}/.m2/settings.xml") {
		for _, part := range strings.Split(readStart(file, 1<<20), "<!--") {
			if _, after, commented := strings.Cut(part, "-->"); commented {
				part = after
			}
			_, rest, _ := strings.Cut(part, "<localRepository>")
			repository, _, _ := strings.Cut(rest, "<")
			save("maven.repo.local", strings.TrimSpace(repository))
		}
	}
}

// expandAll returns the paths that a list of patterns from view_tables.go stands for. A pattern is a location,
// which may be followed by a slash and names. Names with commas in braces are alternatives, and "*" is a wildcard.
func (b *viewBuilder) expandAll(patterns string) []string {
	var found []string
	for pattern := range strings.FieldsSeq(patterns) {
		first, rest, _ := strings.Cut(pattern, "/")
		dir := b.expand(first + "/")
		if !filepath.IsAbs(dir) {
			continue
		}
		before, choices, _ := strings.Cut(strings.TrimSuffix(rest, "}"), "{")
		for choice := range strings.SplitSeq(choices, ",") {
			if strings.Contains(choice, "*") || strings.Contains(before, "*") {
				b.watch(filepath.Join(dir, before+choice))
				found = append(found, glob(dir, before+choice)...)
			} else {
				found = append(found, filepath.Join(dir, before+choice))
			}
		}
	}
	return found
}

// expand replaces the location that text starts with. The result is not absolute if there is none.
func (b *viewBuilder) expand(text string) string {
	first, rest, _ := strings.Cut(text, "/")
	if !strings.HasPrefix(first, "$") {
		return b.expandHome(text)
	}
	if dir := b.locate(strings.Trim(first, "${}")); dir != "" {
		return filepath.Join(dir, rest)
	}
	return ""
}

// locate returns where one of the locations is, or "" if its variable points at something else.
func (b *viewBuilder) locate(variable string) string {
	if folders, ok := platformFolders[variable]; ok {
		if runtime.GOOS == "darwin" {
			return b.expand(folders.mac)
		}
		return b.expand(folders.other)
	}
	l := locations[slices.IndexFunc(locations, func(l location) bool { return l.variable == variable })]
	usual, value := b.expand(l.usual), b.env[variable]
	if variable == "user.home" {
		usual = cmp.Or(accountHome(), usual)
	}
	if value == "" || filepath.Clean(value) == usual {
		return usual
	}
	if !filepath.IsAbs(value) {
		return usual
	}
	b.watch(value)
	target := Resolve(filepath.Clean(value))
	if (named(target, l.names) && !holds(target, projectMarks)) || holds(target, l.marks) {
		return value
	}
	// The tool may not have run yet.
	b.view.Inputs = append(b.view.Inputs, target)
	if !isFile(target) && !holds(target, "*") {
		return value
	}
	return ""
}

// accountHome returns the home in the user database, which Java goes by whatever HOME says.
func accountHome() string {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return ""
	}
	return account.HomeDir
}
