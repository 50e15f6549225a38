package action

// A GitHubChange is one change that a line may make on GitHub.
type GitHubChange struct {
	// Command is gh's, as in "pr comment".
	Command string `json:"command"`
	Repo    string `json:"repo,omitempty"`
}

func (c GitHubChange) String() string { return c.Command + " in " + c.Repo }
