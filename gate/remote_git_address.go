package gate

// This file tells where a git address comes from.

import (
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/secrets"
)

// showsAddress reports whether a word of the line leads to an address under the user's settings alone.
// A repository's own can send what the line gives elsewhere, by insteadOf or by a pushurl.
func (n *needFinder) showsAddress(line *analysis, kind git.TransferKind, url string) bool {
	personal, _ := n.git.remoteState("") // without them, only the address itself counts
	if kind != git.Pushing {
		kind = git.Fetching
	}
	for _, cmd := range line.commands {
		for _, word := range cmd.Words {
			if cmd.Git == nil || !strings.Contains(word.Text, ":") {
				continue
			}
			targets := personal.Targets(git.Transfer{Kind: kind, Remotes: []string{word.Text}})
			if slices.ContainsFunc(targets, func(r git.Remote) bool { return r.URL == url }) {
				return true
			}
		}
	}
	return false
}

// isWorkspaceRemote reports whether the workspace's own repository has a remote at an address.
func (n *needFinder) isWorkspaceRemote(line *analysis, url string) bool {
	wanted, isAddress := git.ParseAddress(url)
	return isAddress && slices.ContainsFunc(n.workspaceRepo(line).Remotes(), func(r git.Remote) bool {
		address, _ := git.ParseAddress(r.URL)
		sameName := address.Name() == wanted.Name()
		address.Path = wanted.Path
		return sameName && address == wanted
	})
}

// withoutPassword returns a URL without its password, and without a token in the place of its user.
func withoutPassword(url string) string {
	scheme, rest, isURL := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if !isURL || at < 0 {
		return url
	}
	user, _, _ := strings.Cut(rest[:at], ":")
	withUser := scheme + "://" + user + rest[at:]
	if user == "" || len(secrets.InURL(withUser)) > 0 {
		return scheme + "://" + rest[at+1:]
	}
	return withUser
}
