package action

import (
	"slices"
	"strings"
)

// A GitHubAccess is what a line may do through the API of one GitHub server. Repositories are named "owner/name".
type GitHubAccess struct {
	// Host is "github.com", or the host of a GitHub Enterprise.
	Host string `json:"host"`
	// Repos are those whose code and discussion the line may read, private or not.
	Repos []string `json:"repos,omitempty"`
	// IfPublic are others that the line names. It may read those that the proxy finds to be public.
	IfPublic []string `json:"ifPublic,omitempty"`
	// AnyRead lets the line read all that the person can. It is for a line that was approved.
	AnyRead bool           `json:"anyRead,omitempty"`
	Changes []GitHubChange `json:"changes,omitempty"`
	// SSHAliases are the names that the workspace's remotes have for Host, by the person's settings for ssh.
	SSHAliases []string `json:"sshAliases,omitempty"`
}

func (a GitHubAccess) String() string {
	repos := strings.Join(slices.Concat(a.Repos, a.IfPublic), ", ")
	read := "read " + repos
	switch {
	case a.AnyRead:
		read = "read all that you can"
	case repos == "":
		read = "read what is public"
	}
	if len(a.Changes) > 0 {
		read = strings.Join(texts(a.Changes), ", ") + ", and " + read
	}
	return read + " on " + a.Host
}
