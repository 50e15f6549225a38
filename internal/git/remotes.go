package git

// This file predicts which addresses a call of git reaches. A wrong prediction opens nothing that the person was
// not shown: the proxy refuses what was not predicted.

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// A Transfer is a call of git that talks to other repositories, as its words describe it.
type Transfer struct {
	Kind TransferKind
	// Remotes are names or addresses. With none, git takes the default remote, or each one if AllRemotes is set.
	Remotes    []string
	AllRemotes bool
	// Submodules is set if git may go on to fetch for the submodules, and Recursive if it may clone nested ones.
	Submodules, Recursive bool
	// Refspecs and the remaining fields are for a push. A NUL in a refspec is a part that only run time decides.
	Refspecs                                                    []string
	Force, Delete, Prune, Mirror, All, Tags, FollowTags, DryRun bool
	// Leases are the refs that --force-with-lease=REF forces.
	Leases []string
}

// A TransferKind says what a Transfer does.
type TransferKind int

// The kinds.
const (
	// Fetching is any read of a remote, as by git pull or git ls-remote.
	Fetching TransferKind = iota
	Pushing
	// Cloning reads an address, under the user's settings alone.
	Cloning
	// AddingSubmodule is Cloning from an address that may be relative to the default remote's.
	AddingSubmodule
	// UpdatingSubmodules reads the submodules' addresses and no others.
	UpdatingSubmodules
)

// A RemoteState is what decides where a repository fetches from and pushes to.
type RemoteState struct {
	// Top is the top of the work tree. It is empty outside any repository.
	Top string
	// Own is set for the workspace's own repository. No confined line can change its addresses without a yes.
	Own      bool
	Settings Settings
	// Branch is the short name of the one that is checked out. It is empty if none is, or if that is unknown.
	Branch string
	// NewRefs are the full names of refs that will exist by then. With UnknownRefs, any others may too.
	NewRefs     []string
	UnknownRefs bool

	changed    []string
	refs       func() []string
	submodules func() submoduleAddresses
}

// RemoteState reads the repository that holds dir, whoever made it. That runs nothing of the repository's.
// If there is none, or dir is empty, the state has only the user's settings.
func (w Workspace) RemoteState(ctx context.Context, dir string) (RemoteState, error) {
	runner := Find(w.Places)
	var r Repo
	if dir != "" {
		r, _ = Around(dir)
	}
	settings, err := runner.Settings(ctx, r)
	if err != nil || r == (Repo{}) {
		return RemoteState{Settings: settings}, err
	}
	tree := runner.OpenWith(r, settings)
	run := func(args ...string) string {
		out, _ := tree.Run(ctx, Command{Args: args}) // HEAD may be detached, and a damaged repository has no refs
		return strings.TrimSpace(out)
	}
	head := strings.TrimPrefix(ReadPathFile(r.GitDir+"/HEAD"), "ref: ")
	if !plainlyOnBranch(dir) {
		head = run("symbolic-ref", "-q", "HEAD")
	}
	s := RemoteState{Top: r.Top, Own: w.ownsTop(r.Top), Settings: settings}
	s.Branch = strings.TrimPrefix(head, BranchPrefix)
	s.refs = sync.OnceValue(func() []string { return strings.Fields(run("for-each-ref", "--format=%(refname)")) })
	s.submodules = sync.OnceValue(func() submoduleAddresses { return runner.findSubmodules(ctx, r, s) })
	return s, nil
}

// Set changes a setting as an earlier command of the line will have. An empty value removes it.
func (s *RemoteState) Set(key, value string) {
	s.Settings = slices.DeleteFunc(slices.Clone(s.Settings), func(old Setting) bool { return old.Key == key })
	if value != "" {
		s.Settings = append(s.Settings, Setting{Key: key, Value: value})
	}
	s.changed = append(slices.Clip(s.changed), key)
}

// A Remote is another repository, as one call of git reaches it.
type Remote struct {
	// Name is empty for an address that is given in place of a name.
	Name string
	// URL is the address after insteadOf. It may have a password, or be a local path.
	URL string
	// Added is set if the line's words give the address, and not the settings as they are now.
	Added bool
}

// Remotes returns the repository's remotes, with the addresses that they fetch from.
func (s RemoteState) Remotes() (all []Remote) {
	for _, name := range s.Settings.remoteNames() {
		if !slices.ContainsFunc(all, func(r Remote) bool { return r.Name == name }) {
			all = append(all, s.resolve(name, Fetching)...)
		}
	}
	return all
}

// Targets returns the remotes that t reaches, its submodules aside. A name that is no remote's gives none.
func (s RemoteState) Targets(t Transfer) (all []Remote) {
	names := t.Remotes
	switch {
	case t.Kind == UpdatingSubmodules:
		return nil
	case t.Kind == AddingSubmodule:
		return []Remote{{URL: s.Settings.rewrite(joinURL(s.baseURL(), names[0]), "insteadof"), Added: true}}
	case t.Kind == Cloning:
		return []Remote{{URL: s.Settings.rewrite(names[0], "insteadof"), Added: true}}
	case t.AllRemotes, len(names) == 0 && t.Kind == Fetching && s.isTrue("fetch.all"):
		return s.Remotes()
	case len(names) == 0:
		names = []string{s.defaultRemote(t.Kind)}
	}
	for _, name := range names {
		members := []string{name}
		if group := s.Settings.values("remotes." + strings.ToLower(name)); len(group) > 0 && t.Kind == Fetching {
			members = strings.Fields(strings.Join(group, " "))
		}
		for _, member := range members {
			all = append(all, s.resolve(member, t.Kind)...)
		}
	}
	return all
}

// defaultRemote returns the remote that git takes when it is given none.
func (s RemoteState) defaultRemote(kind TransferKind) string {
	name := s.value("branch." + s.Branch + ".remote")
	if kind == Pushing {
		name = cmp.Or(s.value("branch."+s.Branch+".pushremote"), s.value("remote.pushdefault"), name)
	}
	if names := slices.Compact(s.Settings.remoteNames()); name == "" && len(names) == 1 {
		return names[0]
	}
	return cmp.Or(name, "origin")
}

// resolve returns the addresses of a remote. A push goes to all of them, and a fetch to the first.
func (s RemoteState) resolve(name string, kind TransferKind) (all []Remote) {
	key := "remote." + name + "."
	urls := s.Settings.values(key + "url")
	added := slices.Contains(s.changed, key+"url") || slices.Contains(s.changed, key+"pushurl")
	remote := Remote{Name: name, Added: added}
	if len(urls) == 0 && strings.ContainsAny(name, ":/\x00") {
		urls, remote = []string{name}, Remote{Added: true}
	}
	add := func(urls []string, rule string, onlyRewritten bool) {
		for _, url := range urls {
			remote.URL = s.Settings.rewrite(url, rule)
			if !onlyRewritten || remote.URL != url {
				all = append(all, remote)
			}
		}
	}
	if kind != Pushing {
		add(urls[:min(1, len(urls))], "insteadof", false)
		return all
	}
	add(s.Settings.values(key+"pushurl"), "insteadof", false)
	if len(all) == 0 {
		add(urls, "pushinsteadof", true)
	}
	if len(all) == 0 {
		add(urls, "insteadof", false)
	}
	return all
}

// rewrite applies the longest matching url.*.insteadof, or url.*.pushinsteadof.
func (all Settings) rewrite(url, rule string) string {
	rewritten, longest := url, -1
	for _, s := range all {
		rest, matches := strings.CutPrefix(url, s.Value)
		if base, _ := s.Subsection(); matches && len(s.Value) > longest && s.Pattern() == "url.*."+rule {
			rewritten, longest = base+rest, len(s.Value)
		}
	}
	return rewritten
}

func (s RemoteState) value(key string) string { return s.Settings.Get(key).Value }

func (s RemoteState) isTrue(key string) bool {
	on, _ := s.Settings.Get(key).Boolean()
	return on
}

// values returns those of a key that may have several. An empty one clears those before it.
func (all Settings) values(key string) (values []string) {
	for _, s := range all {
		switch {
		case s.Key == key && s.Value == "":
			values = nil
		case s.Key == key:
			values = append(values, s.Value)
		}
	}
	return values
}
