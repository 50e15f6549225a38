package gate

// This file predicts which server and repository a call of gh works on.

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
	"loopsh/internal/githubapi"
)

// ghSettings are the person's settings for gh.
type ghSettings struct {
	githubapi.Config
	// sshAliases has the GitHub server for each of ssh's aliases that the workspace's remotes use.
	sshAliases map[string]string
}

// loadGHSettings ignores what earlier lines have exported, so that the agent cannot make a host count as a GitHub.
func (n *needFinder) loadGHSettings(a *analysis, environ []string) ghSettings {
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(a.Exported, func(change string) bool { return strings.HasPrefix(change, name+"=") })
	})
	s := ghSettings{Config: githubapi.LoadConfig(environ, a.places.Home), sshAliases: map[string]string{}}
	for _, remote := range n.workspaceRepo(a).Remotes() {
		address, _ := git.ParseAddress(remote.URL)
		if address.Alias() == "" || s.Knows(address.Host) {
			continue
		}
		host := program.GHHost(cmp.Or(git.SSHHostname(n.git.ctx, a.places, environ, address), address.Host))
		if s.Knows(host) {
			s.sshAliases[address.Alias()] = host
		}
	}
	return s
}

// A githubTarget is the server and the repository that gh will use.
type githubTarget struct {
	// Name is empty if the call uses no repository, or if run time decides.
	program.GHRepo
	// hostOnly is set if gh cannot find the repository from inside the sandbox.
	hostOnly bool
	// planted is set if it comes from the remotes of a repository that the agent can have made.
	planted bool
}

func (n *needFinder) githubTarget(line *analysis, cmd *effects.Command) githubTarget {
	call := cmd.GH
	chosenHost := n.gh().ChosenHost()
	if call.EnvHost != nil && call.EnvHost.Known() {
		chosenHost = program.GHHost(call.EnvHost.Text)
	}
	target := githubTarget{GHRepo: call.Target}
	if call.UsesRepo() && target.Name == "" && !target.Unknown {
		target = n.currentRepo(line, cmd, chosenHost)
		if call.Request != nil {
			target.Host = call.Target.Host // "gh api" takes only the name from there
		}
	}
	target.Host = cmp.Or(target.Host, chosenHost, githubapi.DotCom)
	return target
}

// currentRepo returns the repository that gh takes when no word names one.
func (n *needFinder) currentRepo(line *analysis, cmd *effects.Command, chosenHost string) githubTarget {
	variable := *cmp.Or(cmd.GH.EnvRepo, new(program.Lit(n.gh().Getenv("GH_REPO"))))
	if variable.Text != "" {
		return githubTarget{GHRepo: program.ParseGHRepo(variable)}
	}
	state, known := n.stateAt(line, cmd, git.Fetching)
	if !known || len(state.Remotes()) == 0 {
		return githubTarget{}
	}
	writable := line.places.AgentCanWrite(state.Top) || line.places.InTmp(state.Top)
	target := githubTarget{planted: writable && !state.Own}
	remotes := n.githubRemotes(&state)
	if len(remotes) == 0 {
		target.hostOnly = true // there, an alias of ssh's that the workspace does not use may name a GitHub
		return target
	}
	elsewhere := func(r githubRemote) bool { return r.Host != chosenHost }
	if preferred := slices.DeleteFunc(slices.Clone(remotes), elsewhere); len(preferred) > 0 {
		remotes = preferred
	}
	target.GHRepo = defaultRepo(remotes, state.Settings)
	return target
}

// defaultRepo returns the repository that "gh repo set-default" has chosen, or else the first.
func defaultRepo(remotes []githubRemote, settings git.Settings) program.GHRepo {
	for _, r := range remotes {
		resolved := settings.Get("remote." + r.remote.Name + ".gh-resolved").Value
		switch {
		case resolved == "base":
			return r.GHRepo
		case resolved != "":
			return program.GHRepo{Host: r.Host, Name: program.ParseGHRepo(program.Lit(resolved)).Name}
		}
	}
	return remotes[0].GHRepo
}

// A githubRemote is a remote on a server that the person uses as a GitHub.
type githubRemote struct {
	program.GHRepo
	remote git.Remote
}

// githubRemotes returns those of a repository, in the order in which gh prefers them.
func (n *needFinder) githubRemotes(state *git.RemoteState) []githubRemote {
	var all []githubRemote
	for _, remote := range state.Remotes() {
		repo := program.ParseGHRepo(program.Lit(remote.URL))
		address, isAddress := git.ParseAddress(remote.URL)
		repo.Host = cmp.Or(n.gh().sshAliases[address.Alias()], repo.Host)
		if isAddress && repo.Name != "" && n.gh().Knows(repo.Host) {
			all = append(all, githubRemote{repo, remote})
		}
	}
	rank := func(r githubRemote) int { return slices.Index([]string{"origin", "github", "upstream"}, r.remote.Name) }
	slices.SortFunc(all, func(a, b githubRemote) int {
		return cmp.Or(rank(b)-rank(a), strings.Compare(a.remote.Name, b.remote.Name))
	})
	return all
}
