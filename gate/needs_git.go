package gate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

func writesWithGit(cmd *effects.Command) bool { return cmd.Git != nil && cmd.Git.Writes }

func worksInTmp(places paths.Places, cmd *effects.Command) bool {
	return cmd.Dir != "" && places.InTmp(paths.Resolve(cmd.Dir))
}

// gitNeedsHost says why a git command would do only half its work when confined, or returns "".
// The sandbox keeps the repository's settings read-only, and hides the user's keys.
func (n *needFinder) gitNeedsHost(a *analysis, cmd *effects.Command) string {
	use := cmd.Git
	switch {
	case cmd.Creates != nil && !a.places.InTmp(cmd.Creates.Path):
		return "makes a repository, with its settings and hooks"
	case !a.hasSandbox:
		return ""
	case worksInTmp(a.places, cmd):
		if git.InLinkedTree(cmd.Dir) {
			return "works in a tree whose repository the sandbox does not open"
		}
	case use.AllTrees && git.HasOtherTrees(cmp.Or(cmd.Dir, a.places.Root)):
		return "reaches into the repository's other work trees"
	case use.Commits && n.git.signs(paths.Resolve(cmd.Dir)):
		return "signs with the user's key"
	case use.StartPoint != nil:
		const unsure = "may record an upstream in .git/config"
		if !use.StartPoint.Known() {
			return unsure
		}
		tracks, err := n.git.tracksRemote(paths.Resolve(cmd.Dir), use.StartPoint.Text)
		if err != nil {
			return unsure
		}
		if tracks {
			return "records an upstream in .git/config"
		}
	}
	return ""
}

// gitWritesClosedPath says what a git command would write that a confined one cannot, or returns "".
func (n *needFinder) gitWritesClosedPath(a *analysis, cmd *effects.Command, scope func() rewriteScope) string {
	if !writesWithGit(cmd) || cmd.Dir == "" || cmd.Creates != nil || worksInTmp(a.places, cmd) {
		return ""
	}
	dir := paths.Resolve(cmd.Dir)
	if !a.places.Writable(dir) {
		return "works in " + a.places.Display(dir) + ", outside the workspace"
	}
	use := cmd.Git
	if !a.hasSandbox || a.needs.Has(action.Host) || (!use.Updates && !use.Cleans) {
		return ""
	}
	settings := filepath.Join(cmp.Or(a.places.TreeOf(dir), a.places.Root), ".loopcode")
	if use.CleansIgnored && paths.Within(dir, settings) && pathspecsMayCover(use.Paths, dir, settings) {
		return "would remove ignored files that are protected, such as local settings"
	}
	const unsure = "may rewrite protected files"
	if !scope().complete {
		return unsure
	}
	changed, err := n.git.changedFiles(dir, scope().revisions, use.Cleans)
	if err != nil {
		return unsure
	}
	for _, path := range changed {
		if scope().closed(path) && pathspecsMayCover(use.Paths, dir, path) {
			return "would rewrite " + a.places.Display(path) + ", which the sandbox does not let it"
		}
	}
	return ""
}

// pathspecsMayCover reports whether the pathspecs of a git command that runs in dir may cover path.
func pathspecsMayCover(specs []program.Word, dir, path string) bool {
	return len(specs) == 0 || slices.ContainsFunc(specs, func(spec program.Word) bool {
		literal := spec.Known() && !strings.ContainsAny(spec.Text, "*?[:")
		return !literal || paths.Within(effects.Touch(dir, spec.Text, program.Write).Path, path)
	})
}

// A rewriteScope is what the whole line means for each of its git commands that rewrite the work tree.
type rewriteScope struct {
	// revisions are those that any git command names, since one may make a branch for the next.
	revisions []string
	// complete is unset if run time decides a revision, or there are too many to look up.
	complete bool
	// closed reports whether the line's sandbox keeps a file from being written.
	closed func(path string) bool
}

func newRewriteScope(a *analysis, deny rules.List) rewriteScope {
	denied := deny.For(action.Read, action.Edit).Index()
	hidesSecrets := hidesWorkspaceSecrets(a)
	var scope rewriteScope
	scope.revisions, scope.complete = namedRevisions(a.commands)
	scope.closed = func(path string) bool {
		return a.places.Protected(path) || !a.places.Writable(path) || denied.NearPaths(path).Path(path) != nil ||
			(hidesSecrets && a.secrets.holds(path))
	}
	return scope
}

func namedRevisions(commands []*effects.Command) (names []string, complete bool) {
	const maxRevisions = 16
	for _, cmd := range commands {
		if cmd.Git == nil {
			continue
		}
		words := cmd.Git.Revisions
		if cmd.Git.StartPoint != nil {
			words = append(slices.Clip(words), *cmd.Git.StartPoint)
		}
		for _, word := range words {
			if !word.Known() {
				return nil, false
			}
			if word.Text == "-" {
				word.Text = "@{-1}"
			}
			rangeEnds := strings.Split(strings.ReplaceAll(word.Text, "...", ".."), "..")
			names = append(names, rangeEnds...)
		}
	}
	names = sortedSet(names)
	return names, len(names) <= maxRevisions
}
