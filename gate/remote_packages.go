package gate

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/lazy"
)

// sourceVariable matches the names of the variables that can send a package manager elsewhere.
var sourceVariable = lazy.Regexp(`(?i)^(\w*(REGISTR|INDEX|PROXY|FIND_LINKS|CONFIG_FILE|USERCONFIG|GLOBALCONFIG)\w*` +
	`|GOPRIVATE|GOSUMDB|GOENV|CARGO_HOME|CARGO_SOURCE_\w+)$`)

// packagesPart lets a command download from its manager's registries. One that may also go elsewhere keeps its
// need for the network. Either way the proxy holds it to downloads, so a wrong guess here opens nothing.
func packagesPart(line *analysis, cmd *effects.Command) remotePart {
	// With the secrets need a manager gets its files of credentials, and sends their tokens itself.
	keepsSecrets := func(c *effects.Command) bool { return c.DeclaredNeeds.Has(action.Secrets) }
	fetches := cmd.Needs.Has(action.Network) && !cmd.Needs.Has(action.Host)
	if !fetches || slices.ContainsFunc(line.commands, keepsSecrets) {
		return remotePart{}
	}
	manager, otherSource := program.Downloader(cmd.Words)
	if manager == "" {
		return remotePart{}
	}
	part := remotePart{onlyReads: true, optional: true}
	part.grant.Packages = []action.PackageManager{manager}
	if !otherSource && !slices.ContainsFunc(cmd.Variables, sourceVariable().MatchString) {
		part.replaces = action.Network
	}
	return part
}
