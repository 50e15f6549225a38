package workspace

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"loopsh/internal/git"
	"loopsh/sandbox/internal/plan"
)

// staged returns what the indexes have at or under files.
func (c *checkout) staged(files []string) map[string]indexEntry {
	entries := map[string]indexEntry{}
	for r, inRepo := range byRepository(plan.Outermost(files)) {
		maps.Copy(entries, c.historyOf(r).staged(inRepo))
	}
	return entries
}

func byRepository(files []string) map[git.Repo][]string {
	groups := map[git.Repo][]string{}
	for _, path := range files {
		if r, ok := git.Around(filepath.Dir(path)); ok {
			groups[r] = append(groups[r], path)
		}
	}
	return groups
}

// noteClosed tells of the files whose entry in the index git has changed, although it could not change them.
func (g *Guard) noteClosed(c *checkout, v *Survey) {
	g.noteStagedAgain(c)
	if len(c.closed) == 0 {
		return
	}
	now := c.staged(c.closedPaths)
	for _, path := range sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(c.closed))) {
		entry, tracked := now[path]
		if entry.blob == c.closed[path].blob || (tracked && !entry.changed) || (!tracked && !mayExist(path)) {
			continue
		}
		const byNaming = "; to update it, name it in a line, as in git restore FILE"
		why := "is protected" + byNaming
		if v.Hides(path) || c.Denied.Covers(path) {
			why = "is under a deny in the settings; only the user can update it"
		} else if !c.guards(path) {
			why = "holds secrets, and was hidden from this line" + byNaming
		}
		g.note(c.Places.Display(path) + " was left as it was, and no longer matches git's index. It " + why)
	}
}

// RefreshIndex makes the line's own copy of r's index fit its private copies of folders. The files in those have
// other inodes, and commands such as git diff-index would take them for changed without a look at their contents.
func (w *Watch) RefreshIndex(r git.Repo, index string) {
	w.checkout.refresh(r, index, w.checkout.privateRoot(), w.checkout.Tracked)
}

// HasCopiesOf reports whether the line has private copies of files that r tracks. Only then is RefreshIndex called.
func (w *Watch) HasCopiesOf(r git.Repo) bool {
	return w.checkout != nil && slices.ContainsFunc(w.checkout.Copies, func(item *protectedCopy) bool {
		return item.Private && item.Top == r.Top && slices.ContainsFunc(w.checkout.Tracked, item.holds)
	})
}

// refreshRealIndexes makes the indexes fit the real files again.
func (c *checkout) refreshRealIndexes() {
	var folders []string
	for _, item := range c.Copies {
		if item.Private && (item.edited || slices.ContainsFunc(c.Tracked, item.holds)) {
			folders = append(folders, item.Path)
		}
	}
	for r, files := range byRepository(slices.Collect(maps.Keys(c.staged(folders)))) {
		c.refresh(r, r.Index(), "", files)
	}
}

// refresh renews what an index records of the inodes of those tracked files that are in private copies.
// The files lie under root.
func (c *checkout) refresh(r git.Repo, index, root string, tracked []string) {
	var names []string
	for _, path := range tracked {
		if item := c.copyOf(path); item != nil && item.Private && item.Top == r.Top {
			names = append(names, nameIn(r.Top, path))
		}
	}
	tree, err := c.historyOf(r).tree()
	if err != nil || len(names) == 0 {
		return
	}
	args := append([]string{"--literal-pathspecs", "add", "--refresh", "--"}, names...)
	// After a failure, the next git status does it.
	_, _ = tree.At(root+r.Top).Run(context.Background(), git.Command{Args: args, Index: index})
}
