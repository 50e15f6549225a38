package gate

// This file finds what LOOPSH_NEEDS=remote adds to a line's RemoteGrant.

import (
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/git"
)

// declaredReads returns what LOOPSH_NEEDS=remote lets a command read: the workspace's
// remotes, the repositories that the command's words name, and all that the person can on GitHub.
func (n *needFinder) declaredReads(line *analysis, cmd *effects.Command) remotePart {
	part := remotePart{grant: action.RemoteGrant{GitHub: n.githubAnyRead(line)}}
	state, ok := n.repoAt(line, cmd)
	if !ok {
		state = n.workspaceRepo(line)
	}
	for _, remote := range state.Remotes() {
		if _, ok := git.ParseAddress(remote.URL); ok {
			part.grant.Git = append(part.grant.Git, action.GitRemote{URL: withoutPassword(remote.URL), Dir: state.Top})
		}
	}
	cloned, notCloned := state.Submodules()
	for _, sub := range slices.Concat(cloned, notCloned) {
		if _, ok := git.ParseAddress(sub.URL); ok {
			part.ifAsked = append(part.ifAsked, action.GitRemote{URL: withoutPassword(sub.URL)})
		}
	}
	for _, word := range cmd.Words[1:] {
		if url, ok := gitURLIn(word.Text); ok && word.Known() {
			part.grant.Git = append(part.grant.Git, action.GitRemote{URL: withoutPassword(url)})
		}
	}
	return part
}

// gitURLIn finds a repository's address in a word, also as package managers write it:
// git+https://host/a/b.git@v1#egg=b.
func gitURLIn(word string) (string, bool) {
	if _, rest, found := strings.Cut(word, "git+"); found {
		word = rest
	}
	word, _, _ = strings.Cut(word, "#")
	if at := strings.LastIndexByte(word, '@'); at > strings.LastIndexByte(word, '/') && strings.Contains(word, "://") {
		word = word[:at]
	}
	address, ok := git.ParseAddress(word)
	// Without a scheme or a user, a word with a colon in it is likelier to be something else.
	return word, ok && (strings.Contains(word, "://") || address.User != "")
}
