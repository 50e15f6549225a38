package git

// This file finds the addresses of submodules. Any confined line can write .gitmodules, so none is to be trusted.

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// submoduleAddresses are those of a repository's submodules, at any depth.
type submoduleAddresses struct {
	cloned, notCloned []Remote
	visited           int
}

// Submodules returns the addresses of the submodules that are cloned, and of those that are only listed.
// The latter may have submodules of their own, which nothing tells yet.
func (s RemoteState) Submodules() (cloned, notCloned []Remote) {
	if s.submodules == nil {
		return nil, nil
	}
	found := s.submodules()
	return found.cloned, found.notCloned
}

func (g Runner) findSubmodules(ctx context.Context, r Repo, state RemoteState) (found submoduleAddresses) {
	g.addSubmoduleAddresses(ctx, &found, r, state)
	return found
}

func (g Runner) addSubmoduleAddresses(ctx context.Context, found *submoduleAddresses, r Repo, state RemoteState) {
	const maxRepositories = 256 // each takes a call of git, and symlinks can form a cycle
	text := readSmallFile(filepath.Join(r.Top, ".gitmodules"))
	if text == "" {
		return
	}
	listed, _ := g.ParseSettings(ctx, text) // git fails on such a file too
	for _, setting := range listed {
		name, _ := setting.Subsection()
		local := filepath.IsLocal(name) && filepath.IsLocal(setting.Value)
		if setting.Pattern() != "submodule.*.path" || !local || found.visited == maxRepositories {
			continue
		}
		found.visited++
		sub, populated := At(filepath.Join(r.Top, setting.Value))
		if !populated {
			gitDir := filepath.Join(r.GitDir, "modules", name)
			sub = Repo{Top: gitDir, GitDir: gitDir, Common: gitDir}
		}
		key := "submodule." + name + ".url"
		remotes := []Remote{{URL: state.value(key)}}
		if remotes[0].URL == "" {
			remotes[0].URL = joinURL(state.baseURL(), listed.Get(key).Value)
		}
		remotes[0].URL = state.Settings.rewrite(remotes[0].URL, "insteadof")
		var inner RemoteState
		if entryExists(sub.config()) {
			inner.Settings, _ = g.Settings(ctx, sub) // without them, git cannot fetch there either
			remotes = inner.Targets(Transfer{})
		}
		if populated {
			found.cloned = slices.Concat(found.cloned, remotes)
			g.addSubmoduleAddresses(ctx, found, sub, inner)
		} else {
			found.notCloned = slices.Concat(found.notCloned, remotes)
		}
	}
}

// baseURL returns what git joins the relative address of a submodule to.
func (s RemoteState) baseURL() string { return s.Settings.remoteAddress(s.defaultRemote(Fetching)) }

// joinURL returns a submodule's address in full, or "" if it leads above the host of base.
func joinURL(base, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	base = strings.TrimRight(base, "/") + "/"
	for {
		if rest, ok := strings.CutPrefix(address, "./"); ok {
			address = rest
			continue
		}
		rest, ok := strings.CutPrefix(address, "../")
		if !ok {
			return base + address
		}
		address, base = rest, base[:strings.LastIndexAny(base[:len(base)-1], "/:")+1]
		if base == "" || strings.HasSuffix(base, "//") {
			return ""
		}
	}
}
