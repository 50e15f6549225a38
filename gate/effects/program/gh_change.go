package program

import "loopsh/gate/action"

// Changes returns what one run of the call changes on GitHub. repo is the "owner/name" that gh will use, or "" if
// run time decides. served is false if the proxy cannot hold the call to that.
func (g *GHCall) Changes(repo string) (changes []action.GitHubChange, served bool) {
	return nil, false
}
