package effects

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

// describeGH adds the variables by which the line chooses a repository, a server or a token for gh.
// Only the installed gh is known to do what its words say, so another program of that name gets no grant.
func describeGH(c *Command, s state, where location) {
	if !where.installed() || c.Via == program.Runner {
		c.GH, c.Utility, c.Kind = nil, false, program.Other
		return
	}
	exported := func(name string) *program.Word {
		if !slices.Contains(s.exports, name) {
			return nil
		}
		return new(s.scalar(name))
	}
	c.GH.EnvRepo, c.GH.EnvHost = exported("GH_REPO"), exported("GH_HOST")
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"} {
		// An earlier line may have exported what a confined "gh auth token" printed.
		if token := exported(name); token != nil && token.Text != action.Placeholder {
			c.GH.OtherToken = true
		}
	}
}
