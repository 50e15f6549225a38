package git

// This file finds out whether a fetch can do without the network. Whatever is unclear counts as a no.

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// A Fetch is a call of git that may take objects from other repositories.
type Fetch struct {
	Kind FetchKind
	// From is a remote's name or an address. It is empty for the default remote.
	From string
	// AnyBranch is set if another branch, with another default remote, may be checked out by then.
	AnyBranch bool
	// Pathspecs, Init and Recursive are the words of git submodule update.
	Pathspecs       []string
	Init, Recursive bool
}

// A FetchKind says how a Fetch picks its sources.
type FetchKind int

// The kinds.
const (
	// FromRemote is git fetch or git pull, and FromAllRemotes is either with --all.
	FromRemote FetchKind = iota
	FromAllRemotes
	// AddSubmodule is git submodule add with a relative address.
	AddSubmodule
	UpdateSubmodules
)

// LocalSources returns the git folders that a fetch in dir reads. It returns false if the fetch may need anything else.
func (w Workspace) LocalSources(ctx context.Context, dir string, f Fetch) ([]string, bool) {
	r, err := w.own(dir)
	if err != nil {
		return nil, false
	}
	finder := &sourceFinder{ctx: ctx, git: Find(w.Places), fetch: f}
	repo, ok := finder.open(r)
	if !ok {
		return nil, false
	}
	switch f.Kind {
	case FromRemote, FromAllRemotes:
		ok = finder.addRemotes(repo)
	case AddSubmodule:
		_, ok = finder.add(repo, joinAddress(finder.baseAddress(repo), f.From))
	case UpdateSubmodules:
		ok = finder.addSubmodulesOfIndex(repo, dir)
	}
	return finder.folders, ok
}

// A sourceFinder collects the sources of one Fetch. Its methods return false if one may not be local.
type sourceFinder struct {
	ctx     context.Context
	git     Runner
	fetch   Fetch
	folders []string
	opened  int
}

// An openRepo is a repository with its settings.
type openRepo struct {
	Repo
	tree     Tree
	settings Settings
}

// open refuses a repository whose objects may come from somewhere other than its remotes' addresses.
func (s *sourceFinder) open(r Repo) (openRepo, bool) {
	const maxRepositories = 64 // each takes a few calls of git, and submodules can form a cycle
	s.opened++
	if s.opened > maxRepositories {
		return openRepo{}, false
	}
	settings, err := s.git.Settings(s.ctx, r)
	indirect := slices.ContainsFunc(settings, func(setting Setting) bool {
		return slices.Contains(indirectKeys, setting.Pattern())
	})
	ok := err == nil && !indirect && !entryExists(filepath.Join(r.Top, ".lfsconfig"))
	return openRepo{r, s.git.OpenWith(r, settings), settings}, ok
}

// indirectKeys make git fetch from a further place, or through another program.
var indirectKeys = []string{
	"extensions.partialclone", "remote.*.promisor", "remote.*.vcs", "remote.*.uploadpack", "remote.*.lfsurl", "lfs.url",
	"fetch.bundleuri", "fetch.all", "remotes.default",
}

func entryExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// add records the repository at an address of r's, and returns it.
func (s *sourceFinder) add(r openRepo, address string) (openRepo, bool) {
	rewritten := slices.ContainsFunc(r.settings, func(setting Setting) bool {
		return setting.Pattern() == "url.*.insteadof" && strings.HasPrefix(address, setting.Value)
	})
	if rest, isURL := strings.CutPrefix(address, "file:///"); isURL {
		address = "/" + rest
	}
	if rewritten || address == "" || strings.ContainsAny(address, ":%") || address[0] == '~' {
		return openRepo{}, false
	}
	path := s.git.absolute(r.Top, address)
	// The sandbox would show the folder, but not a symlink on the way to it.
	if len(paths.Symlinks(path)) > 0 {
		return openRepo{}, false
	}
	for _, suffix := range []string{"/" + DotGit, "", ".git/" + DotGit, ".git"} { // in the order that git tries
		folder := filepath.Clean(path) + suffix
		if IsGitFile(folder) {
			break
		}
		if !entryExists(folder+"/HEAD") || !paths.IsFolder(folder+"/objects") {
			continue
		}
		if paths.Resolve(folder) != folder || len(Alternates(folder+"/objects")) > 0 {
			break
		}
		s.folders = append(s.folders, folder)
		return s.open(Repo{Top: folder, GitDir: folder, Common: folder})
	}
	return openRepo{}, false
}

// addRemotes is for git fetch and git pull.
func (s *sourceFinder) addRemotes(r openRepo) bool {
	// Both go on to fetch for the submodules, and which ones depends on what arrives.
	if entryExists(filepath.Join(r.Top, ".gitmodules")) || entryExists(filepath.Join(r.GitDir, "modules")) {
		return false
	}
	names := []string{s.fetch.From}
	switch {
	case s.fetch.Kind == FromAllRemotes:
		names = r.settings.remoteNames()
	case s.fetch.From == "":
		names = []string{s.defaultRemote(r)}
		if s.fetch.AnyBranch {
			names = append(names, r.settings.remoteNames()...)
		}
	}
	for _, name := range names {
		isGroup := r.settings.Get("remotes."+strings.ToLower(name)).Key != ""
		if _, ok := s.add(r, cmp.Or(r.settings.remoteAddress(name), name)); !ok || isGroup {
			return false
		}
	}
	return len(names) > 0
}

// defaultRemote returns the name of the remote that git takes when it is given none, or "".
func (s *sourceFinder) defaultRemote(r openRepo) string {
	head, _ := r.tree.Run(s.ctx, Command{Args: []string{"symbolic-ref", "-q", "HEAD"}}) // it may be detached
	branch := strings.TrimPrefix(strings.TrimSuffix(head, "\n"), "refs/heads/")
	if name := r.settings.Get("branch." + branch + ".remote").Value; name != "" {
		return name
	}
	if r.settings.remoteAddress("origin") != "" {
		return "origin"
	}
	return ""
}

// baseAddress returns what git joins the relative address of one of r's submodules to, or "".
func (s *sourceFinder) baseAddress(r openRepo) string {
	if len(r.settings.remoteNames()) == 0 {
		return r.Top
	}
	return r.settings.remoteAddress(s.defaultRemote(r))
}

// joinAddress returns a submodule's address in full. It returns "" for one that is relative to anything but a path.
func joinAddress(base, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	if rest, isURL := strings.CutPrefix(base, "file:///"); isURL {
		base = "/" + rest
	}
	if base == "" || strings.Contains(base, ":") {
		return ""
	}
	return filepath.Join(base, address)
}

func (all Settings) remoteNames() (names []string) {
	for _, setting := range all {
		if name, _ := setting.Subsection(); setting.Pattern() == "remote.*.url" {
			names = append(names, name)
		}
	}
	return names
}

// remoteAddress returns the first of a remote's addresses, which is the one that git fetches from, or "".
func (all Settings) remoteAddress(name string) string {
	for _, setting := range all {
		if setting.Key == "remote."+name+".url" {
			return setting.Value
		}
	}
	return ""
}
