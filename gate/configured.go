package gate

import (
	"os"
	"slices"

	"loopsh/gate/effects"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// gitConfigured says how git's settings could make a read run the project's code, or
// returns "". Confined, that is no more than any line may do, and git is not asked.
func (c *trial) gitConfigured() string {
	var seen []string
	for _, cmd := range c.commands {
		if c.confined || cmd.Git == nil {
			continue
		}
		top := git.Top(paths.Resolve(cmd.Dir))
		if top == "" || slices.Contains(seen, top) {
			continue
		}
		if seen = append(seen, top); c.Git == nil {
			return "git's settings cannot be checked"
		}
		obeys, err := c.Git.ReadHelpers(c.ctx, top)
		if err != nil {
			return "git's settings cannot be checked: " + err.Error()
		}
		if len(obeys.Drivers) > 0 {
			return "git's " + obeys.Drivers[0] + " may run the project's own code"
		}
		if at := slices.IndexFunc(obeys.Files, c.editable); at >= 0 {
			return "git's settings make it obey " + c.places.Display(obeys.Files[at]) + ", which the agent can edit"
		}
	}
	return ""
}

// editable reports whether a file that the agent may write is there, or is made by this line.
func (c *trial) editable(path string) bool {
	// Being named by git protects a script, but not the project's code that it may load.
	if !c.agentWrites(path) || c.Settings.Places.Protected(path) {
		return false
	}
	_, err := os.Lstat(path)
	return err == nil || slices.ContainsFunc(c.files, func(f effects.File) bool { return f.Access.Changes() && paths.Within(f.Path, path) })
}
