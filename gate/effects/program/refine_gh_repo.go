package program

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/internal/githubapi"
)

// ParseGHRepo reads a repository as gh does in --repo and GH_REPO: OWNER/NAME, HOST/OWNER/NAME or an address.
// An address may go on after the name, as that of a pull request does.
func ParseGHRepo(word Word) GHRepo {
	if word.Text == "" {
		return GHRepo{}
	}
	host, path, isAddress := cutGHAddress(word.Text)
	parts := strings.Split(strings.Trim(path, "/"), "/")
	if !isAddress && len(parts) == 3 {
		host, parts = parts[0], parts[1:]
	}
	if isAddress {
		parts = parts[:min(2, len(parts))]
	}
	name := strings.TrimSuffix(strings.Join(parts, "/"), ".git")
	switch {
	case strings.Contains(host, Hole):
		return GHRepo{Unknown: true}
	case !githubapi.ValidRepo(name):
		return GHRepo{Host: GHHost(host), Unknown: true}
	}
	return GHRepo{Host: GHHost(host), Name: name}
}

// cutGHAddress splits a URL, or an address such as git@host:path. Any other text is returned as the path.
func cutGHAddress(text string) (host, path string, isAddress bool) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if isURL {
		host, path, _ = strings.Cut(rest, "/")
	} else if host, path, isAddress = strings.Cut(text, ":"); !isAddress {
		return "", text, false
	}
	host = host[strings.LastIndex(host, "@")+1:]
	if isURL && !listed("http https", strings.ToLower(scheme)) {
		host, _, _ = strings.Cut(host, ":") // ssh's port says nothing of where the API is
	}
	return host, path, true
}

// GHHost returns the name by which gh knows a server. It takes any host under github.com, such as ssh.github.com, for
// github.com itself, and does the same for a tenant of ghe.com.
func GHHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if strings.HasSuffix(host, "."+githubapi.DotCom) {
		return githubapi.DotCom
	}
	if tenant, ok := strings.CutSuffix(host, ".ghe.com"); ok {
		return tenant[strings.LastIndex(tenant, ".")+1:] + ".ghe.com"
	}
	return host
}

// MayLeaveTarget reports whether a word could send the call to another server than that of its repository.
func (g *GHCall) MayLeaveTarget() bool {
	mayBeURL := func(word Word) bool { return !word.Known() || strings.Contains(word.Text, "://") }
	names := slices.Clone(g.Operands)
	if len(names) > 0 && names[0].Known() && ParseGHRepo(names[0]) == g.Target {
		names = names[1:]
	}
	for _, o := range g.Options {
		if !listed("--title --body", o.Name) {
			names = append(names, o.Value)
		}
	}
	return g.Unsure || slices.ContainsFunc(names, mayBeURL) || (g.EnvHost != nil && !g.EnvHost.Known())
}

// findTarget returns the repository and the host that the words name.
func (g *GHCall) findTarget() GHRepo {
	option, _ := g.Last("--repo")
	target := ParseGHRepo(option)
	group, _, _ := strings.Cut(g.Command, " ")
	switch {
	case group == "search":
		return GHRepo{} // there, --repo is a part of the query
	case len(g.Operands) == 0:
	case listed("pr issue discussion", group) && strings.Contains(g.Operands[0].Text, "://"),
		g.Command == "repo view":
		target = ParseGHRepo(g.Operands[0])
	}
	if host, given := g.Last("--hostname"); given && host.Known() {
		target.Host = cmp.Or(target.Host, GHHost(host.Text))
	}
	return target
}
