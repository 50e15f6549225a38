package sandbox

// loginSigns are what gh and git say when they find no credential.
var loginSigns = []string{"run:  gh auth login", "populate the gh_token", "could not read username for", "(publickey"}

// login explains gh or git in a script. The gate did not see it, so the proxy does not serve it.
func (e *evidence) login(message) hint {
	if e.line.HasRemote && len(e.line.Downloads) == 0 {
		return ""
	}
	return hint("the sandbox has no login for GitHub or git's remotes; to read from them, " + withNeed("remote") +
		"; to change something there, send the gh or git command as a line of its own")
}
