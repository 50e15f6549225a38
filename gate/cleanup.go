package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// onlyCleansUp reports whether the trial is one rm, of nothing but build output and temporary files.
func (c *trial) onlyCleansUp() bool {
	if len(c.commands) != 1 || c.commands[0].Name != "rm" || c.Undo == nil {
		return false
	}
	foresee := c.Undo.Predict(nil)
	inOutputFolder := c.ignoredOutput()
	disposable := func(path string) bool {
		if kindOf(path) == "missing" || c.temporary(path) {
			return true
		}
		_, output := foresee(path)
		return c.places.InWorkspace(path) && (output || inOutputFolder(path))
	}
	return !slices.ContainsFunc(c.files, func(f effects.File) bool { return f.Unknown || !disposable(f.Path) })
}

// likelyOutput are folders that often hold sources, so undo saves them. Where git ignores one, a build has made it.
var likelyOutput = []string{"lib", "es", "esm", "cjs", "umd", "types", "bin", "gen", "generated", "tmp", ".tmp", "temp"}

// ignoredOutput returns a test of whether a path is in one of those folders, and git ignores all of that folder.
func (c *trial) ignoredOutput() func(path string) bool {
	ignored := map[string]bool{}
	isIgnored := func(folder string) bool {
		if _, known := ignored[folder]; !known {
			standings, _ := c.Git.Statuses(c.ctx, []string{folder}) // if git fails, nothing counts as ignored
			ignored[folder] = slices.Equal(standings[folder], []git.FileStatus{git.Ignored})
		}
		return ignored[folder]
	}
	return func(path string) bool {
		for ; c.Git != nil && path != c.places.Root && paths.Within(c.places.Root, path); path = filepath.Dir(path) {
			if slices.Contains(likelyOutput, filepath.Base(path)) && isFolder(path) && isIgnored(path) {
				return true
			}
		}
		return false
	}
}

// FollowLinksOutOfTmp returns the arguments of a nested command. If that is rm, each
// path that leaves /tmp through a symlink is replaced by where it leads. A shim calls
// this in the sandbox, because a gate outside sees another /tmp and not those links.
func (g Gate) FollowLinksOutOfTmp(args []string, dir string) []string {
	if args[0] != "rm" {
		return args
	}
	places, tmp := g.Settings.Places, paths.Resolve("/tmp")
	inTmp := func(path string) bool { return paths.Within(tmp, path) && !places.InWorkspace(path) }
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

// temporary reports whether path is inside /tmp or $TMPDIR, and apart from home and the workspace.
func (c *trial) temporary(path string) bool {
	overlaps := func(folder string) bool { return paths.Within(path, folder) || paths.Within(folder, path) }
	if slices.ContainsFunc(append(c.places.Workspace(), c.places.Home, c.places.State), overlaps) {
		return false
	}
	folders := []string{"/tmp"}
	for _, pair := range c.Environ {
		if folder, ok := strings.CutPrefix(pair, "TMPDIR="); ok && filepath.IsAbs(folder) {
			folders = append(folders, folder)
		}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		return paths.Within(paths.Resolve(folder), filepath.Dir(path))
	})
}

// aboutFiles returns the rules that single out files: path rules, and Bash rules that name one.
func aboutFiles(list rules.List) rules.List {
	return slices.Concat(list.For(action.Read, action.Edit), list.For(action.Bash).NamingFiles())
}
