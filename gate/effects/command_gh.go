package effects

import (
	"slices"

	"loopsh/gate/effects/program"
)

// describeGH adds the variables by which the line chooses a repository or a server for gh.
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
}
