package workspace

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// beginCheckout takes out of a line's Protection what git may have to rewrite. What cannot be copied stays read-only.
func (g *Guard) beginCheckout(w *Watch) {
	v := w.survey
	c := &checkout{
		Began: time.Now(), Places: v.Places, Git: v.git, Repos: v.Opened, Openings: v.Openings,
		Denied: v.ReadOnly, Implied: w.implied, Granted: w.granted, Removable: w.protection.Removable,
	}
	w.checkout = c
	c.openHistories((*provenance).beforeLine)
	c.addSources(v)
	mayRewrite := func(path string) bool { return c.mayRewrite(v, path) }
	guarded := keep(w.protection.ReadOnly, mayRewrite)
	hidden := keep(slices.Concat(v.denied(), v.secretsIn(v.Reach.HideSecretsIn)), mayRewrite)
	c.closed = c.staged(slices.Concat(guarded, hidden))
	if g.enforcement == ByMounts && g.copyAll(w, guarded) != nil {
		c.close()
		c.Copies = nil
	}
	c.listOriginals(g.exposed)
	c.closedPaths = append(keep(guarded, func(path string) bool { return c.copyOf(path) == nil }), hidden...)
	maps.DeleteFunc(c.closed, func(path string, _ indexEntry) bool {
		return c.copyOf(path) != nil && !plan.Under(hidden, path)
	})
	w.protection.Waiting, c.waitingRemovals = c.findWaiting()
	c.openIn(w)
}

// mayRewrite reports whether path is in a work tree whose repository the line may write or make.
func (c *checkout) mayRewrite(v *Survey, path string) bool {
	if plan.Under(c.Removable, path) {
		return !git.InDotGit(path) || git.IsGitFile(path)
	}
	r, inRepository := git.Around(filepath.Dir(path))
	opened := slices.ContainsFunc(c.Repos, func(opened git.Repo) bool {
		return opened == r || paths.Within(filepath.Join(opened.GitDir, "modules"), r.GitDir)
	})
	mayMake := !inRepository && (paths.Within(v.Places.Root, path) || plan.Under(v.Reach.Repos, path))
	return (opened || mayMake) && plan.Under(c.Openings, path) && !git.InDotGit(path)
}

func isSubmodule(r git.Repo) bool {
	inside, _ := git.BelowDotGit(r.Common)
	return strings.Contains("/"+inside, "/modules/")
}

// historyOf returns that of r. In a repository that the line has not opened, no commit counts as the person's.
func (c *checkout) historyOf(r git.Repo) *history {
	if i := slices.IndexFunc(c.histories, func(h *history) bool { return h.Repo == r }); i >= 0 {
		return c.histories[i]
	}
	return newHistory(c.Git, r)
}

func (c *checkout) copyOf(path string) *protectedCopy {
	for _, item := range c.Copies {
		if paths.Within(item.Path, path) {
			return item
		}
	}
	return nil
}

// copyAll makes and records the copies for the guarded paths.
func (g *Guard) copyAll(w *Watch, guarded []string) error {
	c := w.checkout
	// The lock keeps another line from changing a file between the search for its backup and the copy.
	unlock, err := lock.Folder(checkoutsIn(c.Places.State), 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.create(); err != nil {
		return err
	}
	var wanted []*protectedCopy
	for _, path := range plan.Outermost(guarded) {
		wanted = append(wanted, c.copiesFor(w, path)...)
	}
	slices.SortStableFunc(wanted, func(a, b *protectedCopy) int { return strings.Compare(a.Path, b.Path) })
	for _, item := range wanted {
		usable := utf8.ValidString(item.Path) && !isLink(item.Path) && c.copyOf(item.Path) == nil
		if !usable || c.copy(w, item) != nil {
			continue
		}
		// A job with no mount on the file may have changed it since the last sweep.
		backup := c.backupRoot() + item.Path
		if !item.Private && g.exposed(item.Path) && versionOf(backup).digest != g.accepted[item.Path].digest {
			_ = fsutil.Remove(backup) // another line would take it for the original
			continue
		}
		c.Copies = append(c.Copies, item)
	}
	c.Tracked = keep(slices.Sorted(maps.Keys(c.closed)), func(path string) bool { return c.copyOf(path) != nil })
	return c.save()
}

// copiesFor returns the copies that would let git rewrite a guarded path. Of two that overlap, the first that
// can be made counts.
func (c *checkout) copiesFor(w *Watch, path string) []*protectedCopy {
	dir := filepath.Dir(path)
	top := c.topOf(dir)
	private := func(folder string) *protectedCopy { return &protectedCopy{Path: folder, Top: top, Private: true} }
	inPlace := func(file string) *protectedCopy { return &protectedCopy{Path: file, Top: top} }
	// Git, a shell or loopsh may obey these at any moment, wherever they lie.
	obeyed := plan.Under(c.Places.Own, path) || c.Implied.Covers(path) ||
		slices.ContainsFunc(w.expand(), func(implied string) bool { return paths.Within(path, implied) })
	denied := c.Denied.Covers(path)
	switch {
	case plan.Under(c.Removable, path) && !denied:
		return []*protectedCopy{inPlace(path)}
	case isRealFolder(path) && !denied && (obeyed || dir == top || slices.Contains(w.survey.projectFolders(), dir)):
		return []*protectedCopy{private(path)}
	case !obeyed && !denied:
		return []*protectedCopy{inPlace(path)}
	}
	var copies []*protectedCopy
	if _, tracked := c.closed[path]; tracked && !denied && c.mayReplace(dir) {
		copies = append(copies, private(dir))
	}
	// The rest is read-only, unless it has unstaged edits. A hook that sets those aside must be able to,
	// or it fails with all other edits already gone from the work tree.
	for _, file := range slices.Sorted(maps.Keys(c.closed)) {
		if !c.closed[file].changed || !paths.Within(path, file) {
			continue
		}
		if folder := existingParent(file); file != path && c.mayReplace(folder) {
			copies = append(copies, private(folder))
		} else if file == path {
			copies = append(copies, inPlace(file))
		}
	}
	return copies
}

// topOf returns the top of the work tree that holds dir, or of the one that a line could make around it.
func (c *checkout) topOf(dir string) string {
	if r, ok := git.Around(dir); ok {
		return r.Top
	}
	for _, opening := range c.Openings {
		if paths.Within(opening, dir) {
			return opening
		}
	}
	return dir
}

// mayReplace reports whether a private copy may stand in for a folder that is not protected itself.
func (c *checkout) mayReplace(dir string) bool {
	return dir != c.topOf(dir) && !slices.Contains(c.Places.Workspace(), dir) && plan.Under(c.Openings, dir)
}

// openIn changes the line's Protection to suit the copies.
func (c *checkout) openIn(w *Watch) {
	p := &w.protection
	var copied []string
	stillReal := func(path string) bool {
		item := c.copyOf(path)
		return item == nil || plan.Under(slices.Collect(maps.Keys(item.Omitted)), path)
	}
	p.ReadOnly, p.Writable = keep(p.ReadOnly, stillReal), keep(p.Writable, stillReal)
	for _, item := range c.Copies {
		copied = append(copied, item.Path)
		if !item.Private {
			w.forget(item.Path) // or a file that the line moves would pass for one that the person has moved
			if c.Implied.Covers(item.Path) || c.Denied.Covers(item.Path) {
				p.Anchors = append(p.Anchors, item.Path)
			}
			continue
		}
		mount := plan.Mount{Path: item.Path, Kind: plan.Duplicate, Source: c.privateRoot() + item.Path}
		p.Copies = append(p.Copies, mount)
		for path := range item.Omitted {
			if mayExist(path) && !slices.Contains(p.Writable, path) {
				p.ReadOnly = append(p.ReadOnly, path)
			}
		}
	}
	p.Anchors = keep(p.Anchors, func(path string) bool { return !plan.Under(c.Removable, path) })
	p.ReadOnly = sortedSet(append(p.ReadOnly, w.survey.aliases(copied)...))
}
