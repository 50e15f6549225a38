package gate

import (
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// addClosedPaths gives a line a grant, or else the host, for each access that the sandbox forbids.
func (n *needFinder) addClosedPaths(a *analysis) {
	for _, f := range a.files {
		why := n.files.whyNotConfinable(f)
		if why == "" {
			continue
		}
		cause := needCause{"the line", why}
		a.pathNeed = true
		a.askedFiles = append(a.askedFiles, f)
		if a.closedCause.predicate == "" {
			a.closedCause = cause
		}
		if !a.hasSandbox || a.needs.Has(action.Host) {
			a.addNeeds(action.Host, cause)
			continue
		}
		switch grant, ok := n.files.grantFor(f); {
		case !ok:
			cause.predicate += ", for which it must run outside the sandbox"
			a.addNeeds(action.Host, cause)
		case grant.Access == action.WriteAccess || !a.places.InWorkspace(grant.Path):
			a.grants = append(a.grants, grant)
		}
	}
}

// addReads gives a confined line a grant for each path that it reads and that the sandbox does not show.
func (n *needFinder) addReads(a *analysis) {
	runsCode := a.runsProjectCode()
	// Such a line, like "cd ~/app && ls", opens nothing in the folder that it starts in without naming it.
	namesAll := !runsCode && len(a.fx.Doubts) == 0 && !slices.ContainsFunc(a.files, func(f effects.File) bool {
		return f.Unknown || f.Filter.Follows
	})
	start := len(a.files)
	for i, f := range slices.Concat(a.files, impliedReads(a.places, a.fx, a.Dir)) {
		if f.Access.Changes() || (isCredential(a.places, f) && n.files.ruleForSecret(f) == nil) {
			continue
		}
		path := n.files.sandbox.pathToRead(f)
		if path == "" {
			continue
		}
		a.grants = append(a.grants, action.Grant{Path: path, Access: action.ReadAccess})
		// No rule hands all of home to the project's code.
		tooWide := runsCode && paths.Within(path, a.places.Home)
		ruled := !tooWide && n.files.allowed.reads.covering(f) != nil
		isOwnSource := a.isSingleCommand() && slices.Contains(a.sources, f.Path)
		if ruled || isOwnSource || (i == start && namesAll) {
			continue
		}
		a.pathNeed = true
		a.askedFiles = append(a.askedFiles, f)
		if a.readCause.predicate == "" {
			name := a.places.Display(path)
			if !f.Unknown {
				name = describe(a.places, f)
			}
			a.readCause = needCause{"the line", "reads " + name + ", outside the workspace"}
		}
	}
}

// registryFiles returns the credentials of the package managers that a line with the secrets need runs.
func registryFiles(a *analysis) []effects.File {
	if !a.needs.Has(action.Secrets) {
		return nil
	}
	var files []effects.File
	for _, cmd := range a.commands {
		for _, name := range paths.DownloadCredentials(cmd.Registry) {
			if path := filepath.Join(a.places.Home, name); exists(path) {
				files = append(files, effects.Touch("/", path, program.Read))
			}
		}
	}
	return files
}

// writesOutside reports whether the line has a grant to write outside the workspace.
func (a *analysis) writesOutside() bool {
	return slices.ContainsFunc(a.grants, func(g action.Grant) bool {
		return g.Access == action.WriteAccess && !a.places.AgentCanWrite(g.Path)
	})
}

// granted reports whether one of the line's grants covers path.
func (a *analysis) granted(path string, access action.Access) bool {
	return slices.ContainsFunc(a.grants, func(g action.Grant) bool {
		return paths.Within(g.Path, path) && (g.Access == access || g.Access == action.WriteAccess)
	})
}
