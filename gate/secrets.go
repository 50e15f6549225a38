package gate

// This file tells which files hold secrets, and what the sandbox does about those that a line does not name.

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
	"loopsh/internal/secrets"
)

// A secretFinder serves one action, and looks into no file twice.
type secretFinder struct {
	checker secrets.Checker
	known   map[string]bool
}

func newSecretFinder(a *analysis, git *gitCache) *secretFinder {
	s := &secretFinder{checker: secrets.Checker{Places: a.places, Tracked: git.tracks}, known: map[string]bool{}}
	for _, path := range readAfterChange(a) {
		if paths.SensitiveName(path) && !paths.IsFolder(path) {
			s.known[path] = true // whatever it holds now, the line may put a secret there first
		}
	}
	return s
}

// readAfterChange returns the files that a line may fill and then read, as "vercel env pull; cat .env" does.
func readAfterChange(a *analysis) []string {
	var files []string
	changed := false
	redirected := map[string]bool{}
	for _, f := range a.fx.Files {
		redirected[f.Path] = redirected[f.Path] || f.Access.Changes()
	}
	add := func(touches []effects.File) {
		for _, f := range touches {
			reads := f.Access == program.Named || f.Access == program.Read || f.Access == program.Search
			if reads && (changed || redirected[f.Path]) {
				files = append(files, f.Path)
			}
		}
	}
	for _, cmd := range a.commands {
		add(cmd.Touches)
		onlyReads := cmd.Kind == program.Reader || cmd.Kind == program.Inspector
		changed = changed || (!onlyReads && len(cmd.Launched) == 0)
	}
	add(a.fx.Files)
	return files
}

func (s *secretFinder) holds(path string) bool {
	holds, known := s.known[path]
	if !known && s.checker.Places.Sensitive(path) {
		holds = s.checker.Holds(path)
		s.known[path] = holds
	}
	return holds
}

// accessedBy reports whether f accesses a secret. Looking only at names counts in credential stores alone.
func (s *secretFinder) accessedBy(f effects.File) bool {
	places := s.checker.Places
	switch {
	case f.Access == program.Stat || f.Access == program.List:
		return isCredential(places, f)
	case f.Unknown:
		return places.Sensitive(f.Name) || places.Sensitive(f.Path)
	}
	return s.holds(f.Path) || s.holds(f.Name)
}

// hidesWorkspaceSecrets reports whether the line has a way out, and has not asked to keep the secrets.
// A command that reaches the network through the proxy has one, although it has no need.
func hidesWorkspaceSecrets(a *analysis) bool {
	connects := func(cmd *effects.Command) bool { return (cmd.Needs | cmd.DeclaredNeeds).Has(action.Network) }
	wayOut := !a.remote.IsZero() || slices.ContainsFunc(a.commands, connects) ||
		(a.writesOutside() && a.runsProjectCode())
	return wayOut && !a.needs.Has(action.Secrets)
}

// secretFolders returns Reach.HideSecretsIn and Reach.SkipSecretsIn.
func secretFolders(a *analysis, readOnly bool) (hide, skip []string) {
	if !a.confined || a.needs.Has(action.Secrets) {
		return nil, nil
	}
	var searched []string
	for _, f := range a.files {
		if path := knownPath(f); f.Access == program.Search && paths.IsFolder(path) {
			searched = append(searched, path)
		}
	}
	if readOnly && len(searched) > 0 && onlySearches(a) {
		skip = searched
	} else {
		hide = searched
	}
	if a.runsProjectCode() || slices.ContainsFunc(a.files, func(f effects.File) bool { return f.Unknown }) {
		for _, g := range a.grants {
			if paths.IsFolder(g.Path) && !a.places.Sensitive(g.Path) {
				hide = append(hide, g.Path)
			}
		}
	}
	// The output is masked for the workspace's own secrets, and for their copies in /tmp.
	hide = slices.DeleteFunc(hide, func(dir string) bool { return a.places.InWorkspace(dir) || a.places.InTmp(dir) })
	if hidesWorkspaceSecrets(a) {
		hide = append(hide, a.places.Workspace()...)
	}
	return sortedSet(hide), sortedSet(skip)
}

// onlySearches reports whether nothing in a line could notice a skipped file, as a listing or a comparison would.
func onlySearches(a *analysis) bool {
	notices := func(f effects.File) bool {
		if f.Access == program.Search {
			return f.Unknown || f.Filter.Follows // with -R, grep opens a device
		}
		return f.Unknown || a.places.Sensitive(f.Path) || (f.Access != program.Stat && paths.IsFolder(f.Path))
	}
	commandNotices := func(cmd *effects.Command) bool {
		searches := slices.ContainsFunc(cmd.Touches, func(f effects.File) bool { return f.Access == program.Search })
		return cmd.Git != nil && !searches
	}
	return !slices.ContainsFunc(a.files, notices) && !slices.ContainsFunc(a.commands, commandNotices)
}
