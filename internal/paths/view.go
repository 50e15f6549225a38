package paths

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A View is what every confined line is shown of the machine, apart from the workspace and /tmp.
type View struct {
	// ReadOnly are existing files and folders, with no symlink in their paths: the system, the
	// toolchains, and the agents' skills and plugins. Credential stores inside them stay hidden.
	ReadOnly []string
	// Links are the symlinks that lead to those, and that lie outside them.
	Links []Link
	// Settings are the existing settings files of git and other tools. A line gets each without its credentials.
	// The last name of such a path may be a symlink.
	Settings []string
	// Additions are what a line finds at the end of some settings files, which need not exist.
	Additions []Addition
	// Emptied are existing files that a line finds empty, because they do what cannot work in the sandbox.
	Emptied []string
	// Caches are the known build caches and package stores, whether or not they exist.
	Caches []Cache
	// Inputs are the paths from which the view was worked out. It holds until one of them changes.
	Inputs []string
}

// A Link is a symlink at Path, whose text is Target.
type Link struct{ Path, Target string }

// An Addition is text for the end of the settings file at Path, so that a tool acts as it does outside the sandbox.
type Addition struct{ Path, Text string }

// A Cache is a folder that a tool fills with what it has built or fetched.
type Cache struct {
	// Path has no symlink in it.
	Path string
	// WorksReadOnly is set if the tool can use what is there without writing to it.
	WorksReadOnly bool
	// Private is a pattern for the files directly in Path that a line must not see, or is empty.
	Private string
}

// View works out what a line with the environment env is shown.
//
// The agent can set variables and write to the workspace, so neither is taken at its word: what they
// point to is shown only if it is recognisably a program, an installation, a cache or a tool's settings.
func (p Places) View(env []string) View {
	b := p.newViewBuilder(env)
	b.addSystem()
	b.addTools()
	b.addPnpmStore()
	b.addPrograms()
	b.addGit()
	return b.finish()
}

func (p Places) newViewBuilder(env []string) *viewBuilder {
	b := &viewBuilder{places: p, env: map[string]string{}, seen: map[string]bool{}}
	for _, entry := range ViewEnv(env) {
		name, value, _ := strings.Cut(entry, "=")
		b.env[name] = value
	}
	return b
}

// ViewEnv returns the entries of env on which a View depends.
func ViewEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "PATH", name == "MAVEN_OPTS", name == "JAVA_TOOL_OPTIONS":
			return false
		case named(name, libraryVariables):
			return !strings.Contains(":"+value, ":/")
		case !filepath.IsAbs(value):
			return true
		}
		moves := func(l location) bool { return strings.EqualFold(l.variable, name) }
		return !slices.ContainsFunc(locations, moves) && !named(name, runtimeVariables) &&
			!named(name, certificateVariables) && !named(name, "npm_config_store_dir")
	})
}

// Shows reports whether a line finds the real file or folder at path, which has no symlink before its last name.
func (v View) Shows(path string) bool {
	return withinAny(v.ReadOnly, path) || slices.Contains(v.Settings, path) ||
		slices.ContainsFunc(v.Links, func(link Link) bool { return link.Path == path }) ||
		slices.ContainsFunc(v.Caches, func(cache Cache) bool { return cache.shows(path) })
}

func (c Cache) shows(path string) bool {
	return Within(c.Path, path) && (filepath.Dir(path) != c.Path || !matches(c.Private, filepath.Base(path)))
}

// A viewBuilder gathers a View.
type viewBuilder struct {
	places Places
	view   View
	// env has the line's variables, and those that tools have saved in their settings.
	env map[string]string
	// system are the system's folders among view.ReadOnly.
	system []string
	// seen are the programs and installations that have been looked at.
	seen map[string]bool
}

// A route is where a path leads.
type route struct {
	// target has no symlink in it.
	target string
	// links are the symlinks on the way, apart from those that the agent can change.
	links []Link
	// untrusted is set if the agent can change a symlink on the way, or the target.
	untrusted bool
}

// follow resolves an absolute path.
func (b *viewBuilder) follow(path string) route {
	var r route
	r.target = resolve(path, func(link string) {
		if b.offLimits(link) {
			r.untrusted = true
		} else if text, err := os.Readlink(link); err == nil {
			r.links = append(r.links, Link{link, text})
		}
	})
	r.untrusted = r.untrusted || b.offLimits(r.target)
	return r
}

// offLimits reports whether path is in a place that the agent can write, or that the sandbox has its own of.
func (b *viewBuilder) offLimits(path string) bool {
	p := b.places
	scratch := (Within("/proc", path) || Within("/dev", path) || path == "/var/tmp") && !Within(p.Home, path)
	return scratch || p.AgentCanWrite(path) || withinAny(p.Worktrees, path)
}

// admit adds the symlinks of a route, and reports whether its target may be shown too.
func (b *viewBuilder) admit(r route) bool {
	if b.personal(r.target) {
		return false
	}
	b.view.Links = append(b.view.Links, r.links...)
	return !r.untrusted
}

// show adds path read-only, if it exists. A file of secrets directly in it, such as
// the .env beside the person's scripts, is treated as a settings file.
func (b *viewBuilder) show(path string) {
	r := b.follow(path)
	if !exists(r.target) || !b.admit(r) || b.places.Credential(r.target) {
		return
	}
	b.view.ReadOnly = append(b.view.ReadOnly, r.target)
	entries, _ := os.ReadDir(r.target) // a file has none
	for _, entry := range entries {
		file := filepath.Join(r.target, entry.Name())
		if entry.Type().IsRegular() && SensitiveName(file) && !Executable(file) {
			b.addSettings(file)
		}
	}
}

// addSettings adds a settings file if it exists, and reports whether its content is the person's own.
func (b *viewBuilder) addSettings(path string) bool {
	b.watch(path)
	r := b.follow(path)
	if !isFile(r.target) {
		return false
	}
	if r.untrusted {
		b.admit(r)
		return false
	}
	folder, name := filepath.Split(path)
	parent := b.follow(folder)
	b.view.Links = append(b.view.Links, parent.links...)
	b.view.Settings = append(b.view.Settings, filepath.Join(parent.target, name))
	b.view.Inputs = append(b.view.Inputs, r.target)
	return true
}

// addCache adds a cache, whose Path may still have symlinks in it.
func (b *viewBuilder) addCache(cache Cache) {
	r := b.follow(cache.Path)
	if b.admit(r) && !b.places.Credential(r.target) && !isFile(r.target) {
		cache.Path = r.target
		b.view.Caches = append(b.view.Caches, cache)
	}
}

// watch adds to Inputs what changes when path appears, goes or is replaced. That is the nearest folder above it,
// which serves many paths, unless that is home, in which agents replace files all the time.
func (b *viewBuilder) watch(path string) {
	path = filepath.Clean(path)
	for !IsFolder(filepath.Dir(path)) {
		path = filepath.Dir(path)
	}
	parent := b.follow(filepath.Dir(path))
	if parent.target == b.places.Home {
		b.view.Inputs = append(b.view.Inputs, filepath.Join(parent.target, filepath.Base(path)))
	} else if !parent.untrusted {
		b.view.Inputs = append(b.view.Inputs, parent.target)
	}
}

// mixedFolders are the folders of a home in which many programs, or the person, keep files.
var mixedFolders = []string{
	".cache", ".config", ".local", ".local/share", ".local/state", "Desktop", "Documents", "Downloads",
	"Library", "Library/Application Support", "Library/Caches",
}

// personal reports whether dir is a home, holds one, or is one of the mixedFolders. Those are never shown whole.
func (b *viewBuilder) personal(dir string) bool {
	inHome, _ := strings.CutPrefix(dir, b.places.Home+"/")
	return Within(dir, b.places.Home) || slices.Contains(SystemFolders, dir) && !withinAny(b.system, dir) ||
		slices.Contains([]string{"/home", "/Users"}, filepath.Dir(dir)) || slices.Contains(mixedFolders, inHome)
}

// finish sorts the lists, and drops what another entry already shows.
func (b *viewBuilder) finish() View {
	v := &b.view
	slices.SortStableFunc(v.Caches, func(a, b Cache) int { return strings.Compare(a.Path, b.Path) })
	var caches []Cache
	var caching []string
	for _, cache := range v.Caches {
		if withinAny(caching, cache.Path) {
			continue
		}
		caches, caching = append(caches, cache), append(caching, cache.Path)
	}
	// A toolchain in a cache keeps its own entry, since the cache may start empty.
	var readOnly []string
	for _, path := range sorted(v.ReadOnly) {
		if withinAny(readOnly, path) {
			continue
		}
		readOnly = append(readOnly, path)
		if !withinAny(b.system, path) {
			b.watch(path)
		}
	}
	links := slices.DeleteFunc(v.Links, func(link Link) bool { return withinAny(readOnly, link.Path) })
	slices.SortFunc(links, func(a, b Link) int { return strings.Compare(a.Path, b.Path) })
	v.ReadOnly, v.Links, v.Caches = readOnly, slices.Compact(links), caches
	v.Settings, v.Inputs = sorted(v.Settings), sorted(v.Inputs)
	return *v
}

func sorted(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// glob returns the paths in dir that match one of the patterns, which are separated by spaces.
func glob(dir, patterns string) []string {
	var found []string
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(dir)
	for pattern := range strings.FieldsSeq(patterns) {
		if path := filepath.Join(dir, pattern); strings.ContainsAny(pattern, "*?[") {
			matched, _ := filepath.Glob(filepath.Join(literal, pattern)) // the patterns are constants
			found = append(found, matched...)
		} else if exists(path) {
			found = append(found, path)
		}
	}
	return found
}

// holds reports whether something in dir matches one of the patterns.
func holds(dir, patterns string) bool { return len(glob(dir, patterns)) > 0 }

// named reports whether the last name of path matches one of the patterns. It ignores case.
func named(path, patterns string) bool {
	name := strings.ToLower(filepath.Base(path))
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool { return matches(pattern, name) })
}
