package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/memo"
)

// A reference is a path that git's settings name. Its symlinks are not resolved.
type reference struct {
	kind referenceKind
	// path is absolute, except that an excludesFile is as Runner.excludesFile returns it.
	path string
}

// A referenceKind says what git does with a path. The letters are stored in the cache.
type referenceKind byte

const (
	settingsFile referenceKind = 's'
	hookFolder   referenceKind = 'h'
	script       referenceKind = 'x'
	// ifExecutable is a script only while an executable file is there.
	ifExecutable referenceKind = '?'
	// excludesFile is the value of core.excludesFile that counts.
	excludesFile referenceKind = 'i'
	// headFile is HEAD, where the settings depend on the branch.
	headFile referenceKind = 'b'
)

// references returns the paths that r's settings name. The answer is cached in the state folder, and git is
// started again only when a settings file has changed. While git cannot read the settings, the last answer stands.
func (g Runner) references(ctx context.Context, r Repo) []reference {
	cache := memo.In(g.State, fmt.Sprintf("git references %q %q", g.Home, r))
	cachedVersion, values := cache.Load()
	var cached []reference
	for _, value := range values {
		cached = append(cached, reference{referenceKind(value[0]), value[1:]})
	}
	if version, _ := g.settingsVersion(cached); version == cachedVersion {
		return cached
	}
	refs, err := g.readReferences(ctx, r)
	if err != nil {
		return append(cached, g.referencesIn(r, nil)...)
	}
	values = nil
	for _, ref := range refs {
		values = append(values, string(ref.kind)+ref.path)
	}
	version, settled := g.settingsVersion(refs)
	if !settled {
		version = "unsettled" // it matches nothing, so the next call asks git again
	}
	cache.Save(version, values)
	return refs
}

// cachedExcludesFile is excludesFile for r's settings, taken from the cache of references.
func (g Runner) cachedExcludesFile(ctx context.Context, r Repo) string {
	for _, ref := range g.references(ctx, r) {
		if ref.kind == excludesFile {
			return ref.path
		}
	}
	return g.excludesFile(nil)
}

// settingsVersion returns a text that changes when the settings may have. See memo.Stamp.
func (g Runner) settingsVersion(refs []reference) (version string, settled bool) {
	const format = 2 // raise it when a kind of reference is added, so that older answers are not used
	files := []string{g.Program}
	for _, ref := range refs {
		if ref.kind != settingsFile && ref.kind != headFile {
			continue
		}
		if _, err := os.Stat(ref.path); err == nil {
			files = append(files, ref.path)
		}
	}
	stamp, settled := memo.Stamp(files...)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q", format, stamp, g.Env))), settled
}

// readReferences asks git. The settings of other branches count too, since a line could switch to one.
func (g Runner) readReferences(ctx context.Context, r Repo) ([]reference, error) {
	settings, err := g.Settings(ctx, r)
	if err != nil {
		return nil, err
	}
	refs := []reference{{excludesFile, g.excludesFile(settings)}}
	var branchFiles []string
	for _, s := range settings {
		if file, ok := g.included(s); ok && strings.HasPrefix(s.Key, "includeif.onbranch:") {
			branchFiles = append(branchFiles, file)
		}
	}
	if len(branchFiles) > 0 {
		if r != (Repo{}) {
			refs = append(refs, reference{headFile, filepath.Join(r.GitDir, "HEAD")})
		}
		settings, err = g.settingsWith(ctx, r, branchFiles)
	}
	return append(refs, g.referencesIn(r, settings)...), err
}

// referencesIn returns the settings files, hook folders and scripts that settings name, and those that
// git uses by default. Overridden settings count too, since the person may go back to them.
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
		included, includes := g.included(s)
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
