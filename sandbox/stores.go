package sandbox

import (
	"cmp"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
)

// A store holds fetched dependencies, so an empty one will not do. A workspace's
// own starts as a mirror of the host's, with links in place of the archives.
type store struct {
	name string
	// programs and projects are the commands and the files that show it to be in use.
	programs, projects []string
	// readOnly is set if the tool can work offline from the host's store as it is.
	// A workspace then has none of its own until it may fetch something.
	readOnly bool
	// host finds the host's store, and point sends the tool to another.
	host  func(env Env, home string) string
	point func(env *Env, dir, host string)
	// mirrored and shared are the parts that are mirrored, or linked whole.
	mirrored, shared []string
	// archives are the endings of files that never change once fetched.
	archives []string
}

var stores = []store{
	{
		name: "go", programs: []string{"go"}, projects: []string{"go.mod", "go.work"}, readOnly: true,
		host:     goModules,
		point:    func(env *Env, dir, _ string) { env.Set("GOMODCACHE", dir) },
		mirrored: []string{"cache/download"}, archives: []string{".zip", ".mod", ".info"},
	},
	{
		name: "cargo", programs: []string{"cargo"}, projects: []string{"Cargo.toml"}, readOnly: true,
		host:     func(env Env, home string) string { return cmp.Or(env.Get("CARGO_HOME"), filepath.Join(home, ".cargo")) },
		point:    func(env *Env, dir, _ string) { env.Set("CARGO_HOME", dir) },
		mirrored: []string{"registry/index", "registry/cache", "git/db"}, archives: []string{".crate", ".pack"},
		shared: []string{"bin", "config", "config.toml", "credentials", "credentials.toml"},
	},
	{
		name: "maven", programs: []string{"mvn", "mvnw"}, projects: []string{"pom.xml"},
		host: mavenRepository,
		point: func(env *Env, dir, _ string) {
			env.Set("MAVEN_OPTS", strings.TrimSpace(env.Get("MAVEN_OPTS")+" "+mavenOption+dir))
		},
		mirrored: []string{"."}, archives: []string{".jar", ".pom", ".sha1"},
	},
	{
		name: "gradle", programs: []string{"gradle", "gradlew"}, projects: []string{"gradlew"},
		host: func(env Env, home string) string {
			return cmp.Or(env.Get("GRADLE_USER_HOME"), filepath.Join(home, ".gradle"))
		},
		point: func(env *Env, dir, host string) {
			env.Set("GRADLE_USER_HOME", dir)
			env.Set("GRADLE_RO_DEP_CACHE", filepath.Join(host, "caches"))
		},
		mirrored: []string{"wrapper"}, shared: []string{"gradle.properties", "init.d"},
	},
}

// goModules finds the module cache as `go env` would, without the cost of running it.
func goModules(env Env, home string) string {
	config := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(home, "Library/Application Support")
	}
	text, _ := os.ReadFile(filepath.Join(config, "go/env"))
	saved := Env(strings.Split(string(text), "\n"))
	gopath, _, _ := strings.Cut(cmp.Or(env.Get("GOPATH"), saved.Get("GOPATH"), filepath.Join(home, "go")), ":")
	return cmp.Or(env.Get("GOMODCACHE"), saved.Get("GOMODCACHE"), filepath.Join(gopath, "pkg/mod"))
}

const mavenOption = "-Dmaven.repo.local="

func mavenRepository(env Env, home string) string {
	var settings struct {
		Local string `xml:"localRepository"`
	}
	if text, err := os.ReadFile(filepath.Join(home, ".m2/settings.xml")); err == nil {
		_ = xml.Unmarshal(text, &settings) // Maven reports a broken one itself
	}
	dir := strings.ReplaceAll(strings.TrimSpace(settings.Local), "${user.home}", home)
	for option := range strings.FieldsSeq(env.Get("MAVEN_OPTS")) {
		if named, ok := strings.CutPrefix(option, mavenOption); ok {
			dir = named
		}
	}
	return cmp.Or(dir, filepath.Join(home, ".m2/repository"))
}

func (c Caches) useStore(root *os.Root, env *Env, s store) {
	_, err := root.Lstat(s.name)
	exists := err == nil
	if !exists && s.readOnly && !c.online() {
		return
	}
	stamp := filepath.Join(c.Session, "mirrored-"+filepath.Base(c.Dir)+"-"+s.name)
	_, err = os.Lstat(stamp)
	// The person may have fetched more since. That is looked into once a session, and whenever the tool is named.
	refresh := !c.Line.Reach.ReadOnly && (c.runs(s.programs) || (err != nil && c.holds(s.projects)))
	if !exists && !refresh {
		return
	}
	host := s.host(*env, c.Line.Places.Home)
	if c.usable(host) {
		return
	}
	if refresh {
		c.mirror(root, s, host)
		_ = os.WriteFile(stamp, nil, 0o600) // without it, the next line looks again
	}
	s.point(env, filepath.Join(c.Inside, s.name), host)
}

// runs reports whether the line visibly runs one of the programs.
func (c Caches) runs(programs []string) bool {
	return slices.ContainsFunc(c.Line.Reach.Programs, func(name string) bool { return slices.Contains(programs, name) })
}

func (c Caches) holds(projects []string) bool {
	return slices.ContainsFunc(projects, func(name string) bool {
		_, here := os.Lstat(filepath.Join(c.Line.Dir, name))
		_, top := os.Lstat(filepath.Join(c.Line.Places.Root, name))
		return here == nil || top == nil
	})
}

// mirror does what it can. The tool fetches, or reports, whatever it then misses.
func (c Caches) mirror(root *os.Root, s store, host string) {
	_ = root.Mkdir(s.name, 0o700)
	for _, name := range s.shared {
		share(root, filepath.Join(s.name, name), filepath.Join(host, name))
	}
	from, err := os.OpenRoot(host)
	if err != nil {
		return
	}
	defer from.Close()
	to, err := root.OpenRoot(s.name)
	if err != nil {
		return
	}
	defer to.Close()
	m := fsutil.Mirror{From: from, To: to, Choose: func(name string, from, to fs.FileInfo) fsutil.Way {
		switch path := filepath.Join(host, name); {
		case !from.IsDir() && !fsutil.Newer(from, to), c.Line.Hides(path), c.Line.Places.Credential(path):
			return fsutil.Skip
		case slices.Contains(s.archives, filepath.Ext(name)) && !strings.Contains(name, "SNAPSHOT"):
			return fsutil.Link
		}
		return fsutil.Copy
	}}
	for _, part := range s.mirrored {
		_ = m.Run(part)
	}
}
