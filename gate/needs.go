package gate

import (
	"slices"
	"strings"
	"sync"

	"loopsh/gate/action"
	"loopsh/gate/effects"
)

// findNeeds works out what the line requires beyond the plain sandbox.
func (c *trial) findNeeds() {
	add := func(needs action.Needs, why string) {
		if needs&^c.needs != 0 && (c.need == "" || (needs.Has(action.Host) && !c.needs.Has(action.Host))) {
			c.need = why
		}
		c.needs |= needs
	}
	for _, cmd := range c.commands {
		add(c.ownNeeds(cmd))
	}
	for _, f := range c.files {
		if why := c.outOfReach(f); why != "" {
			add(action.Host, why)
			c.pathNeed = true
		}
	}
	rewrites := sync.OnceValue(c.rewrites)
	for _, cmd := range c.commands {
		if cmd.Git != nil && cmd.Git.Writes {
			if why := c.gitOutOfReach(cmd, rewrites); why != "" {
				add(action.Host, why)
				c.pathNeed = true
			}
		}
	}
	if c.needs.Has(action.Host) {
		c.needs = action.Host
	}
}

// ownNeeds returns the needs that a program has whatever files it is given.
func (c *trial) ownNeeds(cmd *effects.Command) (action.Needs, string) {
	sandbox := c.Settings.Sandbox
	needs := cmd.Needs
	if sandbox.Network || c.listed(cmd) {
		needs &^= action.Network
	}
	if declared := cmd.Declared &^ needs; declared != 0 && (declared != action.Network || !sandbox.Network) {
		return needs | declared, "the line asks for LOOPSH_NEEDS=" + cmd.Declared.String()
	}
	if rule, _ := sandbox.Excluded.Command(cmd); rule != nil {
		return action.Host, cmd.Name + " is excluded from the sandbox in " + rule.Source
	}
	if cmd.Git != nil && needs.Has(action.Repo) && !needs.Has(action.Host) {
		if why := c.gitNeedsHost(cmd); why != "" {
			return action.Host, cmd.Name + " " + why
		}
	}
	switch {
	case needs.Has(action.Host):
		return needs, cmd.Name + " needs to run outside the sandbox"
	case needs.Has(action.Network):
		return needs, cmd.Name + " needs the network"
	}
	return needs, cmd.Name + " writes to the repository"
}

// listed reports whether allowedDomains has every host that the command is for.
// A package manager names none, and is taken at its word if a listed domain
// looks like its registry: the proxy holds it to the list in any case.
func (c *trial) listed(cmd *effects.Command) bool {
	domains := c.Settings.Sandbox.Domains
	if !c.sandbox || len(domains) == 0 {
		return false
	}
	if len(cmd.Hostnames) > 0 {
		return !slices.ContainsFunc(cmd.Hostnames, func(host string) bool { return !domains.Covers(host) }) && speaksProxy(cmd)
	}
	return cmd.Registry != "" && slices.ContainsFunc(domains, func(d action.Domain) bool {
		return d == "*" || strings.Contains(strings.ToLower(string(d)), cmd.Registry)
	})
}

func speaksProxy(cmd *effects.Command) bool {
	return cmd.Git != nil || slices.Contains([]string{"curl", "wget", "http", "https", "xh"}, cmd.Name)
}

// outOfReach says why a confined command could not make this access, or returns "".
func (c *trial) outOfReach(f effects.File) string {
	path := f.Path
	if f.Unknown {
		if path = f.Under; path == "" {
			return ""
		}
	}
	switch {
	case f.Access.Changes() && !c.places.Writable(path) && !c.places.InTmp(path):
		if c.places.InWorkspace(path) {
			return "the line writes " + c.places.Display(path) + ", and home is never a writable workspace"
		}
		return "the line writes " + c.places.Display(path) + ", outside the workspace"
	case f.Access.Changes() && c.protectedIn(f) != "":
		return "the line writes the protected " + c.places.Display(c.protectedIn(f))
	case f.From != "" && c.linkOut(f) != "":
		return "the line writes through " + c.places.Display(c.linkOut(f)) + ", a link out of the workspace"
	case c.credential(f) && c.madeOrdinary(f) == nil:
		return "the line reads the credentials in " + c.places.Display(path)
	}
	return ""
}

// credential reports whether f is in a credential store, by its name or by where a link leads.
func (c *trial) credential(f effects.File) bool {
	return slices.ContainsFunc(known(f), c.places.Credential)
}
