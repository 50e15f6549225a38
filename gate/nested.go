package gate

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// JudgeNested returns the verdict on a program that an allowed line starts. Only the deny rules, the
// catastrophes and the ask rules apply. The program has no needs, since it runs wherever its line does.
// A general ban on rm does not stop a script from clearing build output or temporary files.
func (g Gate) JudgeNested(ctx context.Context, args []string, dir string) action.Verdict {
	a := &analysis{Action: action.Action{Tool: action.Bash, Dir: dir}, places: g.Settings.Places}
	a = a.withEffects(effects.OfCommand(args, effects.Start{Places: a.places, Dir: dir}))
	cache := newGitCache(ctx, g.Git)
	j := g.newJudge(a, cache)
	r := j.restrictions
	if g.onlyCleansUp(a, cache, j.files.trees) {
		r.deny, r.ask = rulesNamingFiles(r.deny), rulesNamingFiles(r.ask)
	}
	otherwise := allow(action.ByPolicy, "no deny or ask rule matches")
	return j.verdict(a, cmp.Or(r.denies(a), catastrophic(a), r.asksByName(a), otherwise))
}

// rulesNamingFiles returns the path rules, and the Bash rules that name a file.
func rulesNamingFiles(list rules.List) rules.List {
	return slices.Concat(list.For(action.Read, action.Edit), list.For(action.Bash).NamingFiles())
}

// onlyCleansUp reports whether the action is one rm, of nothing but build output and temporary files.
func (g Gate) onlyCleansUp(a *analysis, cache *gitCache, trees *treeWalker) bool {
	if len(a.commands) != 1 || a.commands[0].Name != "rm" || g.Undo == nil {
		return false
	}
	predict := prediction(g.Undo.Predict(nil))
	disposable := func(f effects.File) bool {
		switch {
		case kindOf(f.Path) == Missing || isTemporary(a.places, g.Environ, f.Path):
			return true
		case !a.places.InWorkspace(f.Path):
			return false
		case predict.isOutput(f.Path):
			return true
		}
		// A name does not prove that a file can be made again, so undo must have a copy.
		tree := cmp.Or(a.places.TreeOf(f.Path), a.places.Root)
		return looksGenerated(tree, f.Path, cache) && predict.firstLost(f, trees).path == ""
	}
	return !slices.ContainsFunc(a.files, func(f effects.File) bool { return f.Unknown || !disposable(f) })
}

// looksGenerated reports whether git ignores path, and it is a file such as a.o or in a folder such as dist or lib.
func looksGenerated(root, path string, cache *gitCache) bool {
	if paths.OutputFile(filepath.Base(path)) && cache.ignores(path) {
		return true
	}
	for dir := path; dir != root && paths.Within(root, dir); dir = filepath.Dir(dir) {
		name := filepath.Base(dir)
		usual := paths.OutputFolder(name) || paths.SourceOrOutputFolder(name) ||
			paths.DependencyFolder(name) || paths.CacheFolder(name)
		if usual && paths.IsFolder(dir) && cache.ignores(dir) {
			return true
		}
	}
	return false
}

// isTemporary reports whether path is inside /tmp or $TMPDIR, and apart from home and the workspace.
func isTemporary(places paths.Places, environ []string, path string) bool {
	overlaps := func(folder string) bool { return paths.Within(path, folder) || paths.Within(folder, path) }
	if slices.ContainsFunc(append(places.Workspace(), places.Home, places.State), overlaps) {
		return false
	}
	folders := []string{"/tmp"}
	for _, pair := range environ {
		if folder, ok := strings.CutPrefix(pair, "TMPDIR="); ok && filepath.IsAbs(folder) {
			folders = append(folders, folder)
		}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		return paths.Within(paths.Resolve(folder), filepath.Dir(path))
	})
}

// FollowLinksOutOfTmp returns the arguments of a nested command. If that is rm, each
// path that leaves /tmp through a symlink is replaced by where it leads. A shim calls
// this in the sandbox, because a gate outside sees another /tmp and not those links.
func (g Gate) FollowLinksOutOfTmp(args []string, dir string) []string {
	if args[0] != "rm" {
		return args
	}
	tmp := paths.Resolve("/tmp")
	inTmp := func(path string) bool { return paths.Within(tmp, path) && !g.Settings.Places.InWorkspace(path) }
	followed := slices.Clone(args)
	for i := 1; i < len(args); i++ {
		path := args[i]
		if !filepath.IsAbs(path) {
			path = dir + "/" + path
		}
		// rm follows the last name only if a slash comes after it.
		folder, name := filepath.Split(path)
		target := filepath.Join(paths.Resolve(folder), name)
		if !strings.HasPrefix(args[i], "-") && inTmp(filepath.Clean(path)) && !inTmp(target) {
			followed[i] = target
		}
	}
	return followed
}
