package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/memo"
	"loopsh/internal/paths"
)

// A reference is a path that git's settings name. It is absolute, and its symlinks are not resolved.
type reference struct {
	kind referenceKind
	path string
}

type referenceKind byte

const (
	settingsFile referenceKind = 's'
	hookFolder   referenceKind = 'h'
	script       referenceKind = 'x'
	// ifExecutable is a script only while an executable file is there.
	ifExecutable referenceKind = '?'
)

// Controls returns the paths whose content decides what git runs in r: its settings
// files, its hook folders, and the scripts that the settings name. They need not exist.
// What a script loads in turn is not among them.
func (g Runner) Controls(ctx context.Context, r Repo) paths.GitControls {
	var c paths.GitControls
	for _, ref := range g.references(ctx, r) {
		path := paths.Resolve(ref.path)
		info, err := os.Stat(path)
		switch {
		case ref.kind == ifExecutable && !paths.Executable(path):
			continue
		case ref.kind == hookFolder && (err != nil || info.IsDir()):
			c.Folders = append(c.Folders, path)
			for _, link := range linksIn(path) {
				c.Files = append(append(c.Files, paths.Resolve(link)), linksOnTheWay(link)...)
			}
		case err != nil || info.Mode().IsRegular():
			c.Files = append(c.Files, path)
		default: // such as /dev/null, or a folder that a command takes as an argument
			continue
		}
		c.Files = append(c.Files, linksOnTheWay(ref.path)...)
	}
	return c
}

// linksIn returns the symlinks directly in dir.
func linksIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // it need not exist
	var links []string
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return links
}

// linksOnTheWay returns the symlinks that opening path follows. To replace one would change where it leads.
func linksOnTheWay(path string) []string {
	const mostLinks = 40 // the kernel's limit
	var links []string
	for dir, rest := "/", path; rest != "" && len(links) < mostLinks; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(dir, name)
		target, err := os.Readlink(next)
		if err != nil {
			dir = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			dir = "/"
		}
		rest = target + "/" + rest
	}
	return links
}

// references asks git only if a settings file has changed since the last call of any process.
// While the settings cannot be read, the last answer stands.
func (g Runner) references(ctx context.Context, r Repo) []reference {
	m := memo.In(g.State, fmt.Sprintf("git references %q %q", g.Home, r))
	grounds, values := m.Load()
	var refs []reference
	for _, value := range values {
		refs = append(refs, reference{referenceKind(value[0]), value[1:]})
	}
	if now, _ := g.stamp(refs); now == grounds {
		return refs
	}
	settings, err := g.everySetting(ctx, r)
	if err != nil {
		return append(refs, g.referencesIn(r, nil)...)
	}
	refs, values = g.referencesIn(r, settings), nil
	for _, ref := range refs {
		values = append(values, string(ref.kind)+ref.path)
	}
	grounds, settled := g.stamp(refs)
	if !settled {
		grounds = "unsettled"
	}
	m.Save(grounds, values)
	return refs
}

// stamp returns a text that changes when the settings may have. See memo.Stamp.
func (g Runner) stamp(refs []reference) (grounds string, settled bool) {
	files := []string{g.Program}
	for _, ref := range refs {
		if ref.kind != settingsFile {
			continue
		}
		if _, err := os.Stat(ref.path); err == nil {
			files = append(files, ref.path)
		}
	}
	grounds, settled = memo.Stamp(files...)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", grounds, g.Env))), settled
}

// everySetting is Settings with those of other branches, which a line could switch to.
func (g Runner) everySetting(ctx context.Context, r Repo) (Settings, error) {
	settings, err := g.Settings(ctx, r)
	var files []string
	for _, s := range settings {
		if file, ok := g.Included(s); ok && strings.HasPrefix(s.Key, "includeif.onbranch:") {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return settings, err
	}
	return g.settingsWith(ctx, r, files)
}

// referencesIn returns the paths that settings name, and those that git uses by default.
// Overridden settings count too, since the person may go back to them.
func (g Runner) referencesIn(r Repo, settings Settings) []reference {
	top := cmp.Or(r.Top, "/")
	refs := []reference{
		{settingsFile, g.absolute(top, cmp.Or(g.getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))},
		{settingsFile, g.absolute(top, cmp.Or(g.getenv("GIT_CONFIG_GLOBAL"), "~/.gitconfig"))},
		{settingsFile, g.absolute(top, g.xdgFile("config"))},
	}
	if r != (Repo{}) {
		refs = append(refs, reference{settingsFile, r.config()}, reference{settingsFile, r.worktreeConfig()},
			reference{hookFolder, filepath.Join(r.Common, "hooks")})
	}
	for _, s := range settings {
		if s.File != "" {
			refs = append(refs, reference{settingsFile, s.File})
		}
		included, includes := g.Included(s)
		switch {
		case s.Value == "":
		case includes:
			refs = append(refs, reference{settingsFile, included})
		case s.Key == "core.hookspath":
			refs = append(refs, reference{hookFolder, g.absolute(top, s.Value)})
		case s.Key == "init.templatedir":
			template := g.absolute(top, s.Value)
			refs = append(refs, reference{hookFolder, template + "/hooks"})
			refs = append(refs, reference{settingsFile, template + "/config"})
		default:
			refs = append(refs, g.scriptsOf(s, top)...)
		}
	}
	slices.SortFunc(refs, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.kind, b.kind))
	})
	return slices.Compact(refs)
}
