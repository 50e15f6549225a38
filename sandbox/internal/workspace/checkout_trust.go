package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// addSources adds the repositories that the line may clone, and cannot write: the workspace's, and the granted ones.
func (c *checkout) addSources(v *Survey) {
	var sources []git.Repo
	if r, ok := git.Around(c.Places.Root); ok {
		sources = append(sources, r)
	}
	for _, path := range v.Granted(action.ReadAccess) {
		r, ok := git.At(path)
		if !ok {
			r, ok = git.Repo{Top: path, GitDir: path, Common: path}, git.CandidateAt(path) == path
		}
		if ok && !c.Places.Writable(r.Common) && !c.Places.InTmp(r.Common) && !plan.Under(c.Openings, r.Common) {
			sources = append(sources, r)
		}
	}
	for _, r := range sources {
		if plan.Under(v.gitDirs(), r.Common) {
			continue
		}
		h := newHistory(c.Git, r)
		p, err := updateProvenance(c.Places.State, r.Common, func(p *provenance, known bool) {
			unsure := p.Unsure
			p.beforeLine(h, known)
			p.Unsure = unsure
		})
		if err == nil {
			h.persons = p
			c.sources = append(c.sources, h)
		}
	}
}

// isPersons reports whether a version of the file at path is one of the person's: the file had it in a work
// tree before, or the person has committed it. contents is where that version lies, and top is the work tree's.
func (c *checkout) isPersons(top, path, contents string) bool {
	name := nameIn(top, path)
	committed := func(h *history) bool { return h.committed(name, contents) }
	known := c.wasInWorkTree(name, digestOf(contents)) ||
		slices.ContainsFunc(slices.Concat(c.histories, c.sources), committed) || c.inPinnedCommit(top, name, contents)
	if !known || !isLink(contents) {
		return known
	}
	// What a symlink leads to was not protected until now.
	text, _ := os.Readlink(contents) // it has just been read
	target := paths.Resolve(c.Places.Absolute(filepath.Dir(path), text))
	return !plan.Under(c.Openings, target) || (paths.Within(top, target) && c.allArePersons(top, target, false))
}

// allArePersons is isPersons for every file at or under path.
func (c *checkout) allArePersons(top, path string, withLinks bool) bool {
	const maxFiles = 2000
	files := digestsAt("", path, nil)
	if len(files) > maxFiles || !mayExist(path) {
		return false
	}
	c.lookUp(top, files)
	for file, d := range files {
		if d == wholeFolder || d == unreadable {
			return false
		}
		if d != emptyFolder && ((isLink(file) && !withLinks) || !c.isPersons(top, file, file)) {
			return false
		}
	}
	return true
}

// lookUp searches the histories once for all of the files that isPersons would have to search them for.
func (c *checkout) lookUp(top string, files map[string]digest) {
	var names []string
	for file, d := range files {
		if name := nameIn(top, file); !c.wasInWorkTree(name, d) {
			names = append(names, name)
		}
	}
	for _, h := range slices.Concat(c.histories, c.sources) {
		h.lookUp(names)
	}
}

func (c *checkout) lookUpEdits(edits []edit) {
	byTop := map[string]map[string]digest{}
	for _, e := range edits {
		if byTop[e.Top] == nil {
			byTop[e.Top] = map[string]digest{}
		}
		if e.after != missing && c.guards(e.path) {
			byTop[e.Top][e.path] = e.after
		}
	}
	for top, files := range byTop {
		c.lookUp(top, files)
	}
}

func (c *checkout) wasInWorkTree(name string, d digest) bool {
	key := versionKey(name, d)
	seen := func(h *history) bool { return slices.Contains(h.persons.Versions, key) }
	return c.originals[key] != "" || (!c.holdsRules("/"+name) && slices.ContainsFunc(c.histories, seen))
}

// inPinnedCommit reports whether top is a submodule's, the person has committed the commit
// that is staged for it, and that commit has the file at contents under a name.
func (c *checkout) inPinnedCommit(top, name, contents string) bool {
	submodule, ok := git.At(top)
	outer, inOuter := git.Around(filepath.Dir(top))
	if !ok || !inOuter || !isSubmodule(submodule) {
		return false
	}
	h, link := c.historyOf(outer), nameIn(outer.Top, top)
	pinned := h.staged([]string{top})[top].blob
	h.lookUp([]string{link})
	if pinned.mode != gitlinkMode || !slices.Contains(h.versions[link], pinned) {
		return false
	}
	file, found := newHistory(c.Git, submodule).verifiedBlob(pinned.id, name)
	return found && matchesOneOf([]blob{file}, contents)
}

// mayStay reports whether a protected path that is new, or a symlink that has changed, is the person's.
func (c *checkout) mayStay(f finding) bool {
	// The repository of a new work tree may not be there until the line has ended.
	top := git.Top(filepath.Dir(f.path))
	r, _ := git.At(top)
	if top == "" || git.InDotGit(f.path) || plan.Under(c.Places.Own, f.path) {
		return false
	}
	wasThere := slices.Contains(c.Repos, r) || slices.Contains(c.Places.Workspace(), top)
	// A line could put a .git just above a file, to give it the name of an ordinary one.
	twin := filepath.Join(c.Places.Root, nameIn(top, f.path))
	denied := c.Denied.Covers(f.path)
	guardedThere := c.Places.Protected(twin) || c.Implied.Covers(twin) || (denied && c.Denied.Covers(twin))
	switch {
	case wasThere && denied, !wasThere && !guardedThere:
		return false
	case f.oldLink.text != "" && c.holdsRules(f.path):
		return false
	case f.oldLink.text != "" && !mayExist(f.path):
		return slices.Contains(c.Repos, r) && !paths.IsAgentSettings(nameIn(top, f.path)) &&
			c.historyOf(r).personLeftOut(nameIn(top, f.path))
	}
	return c.allArePersons(top, f.path, true)
}

// holdsRules reports whether path is among loopsh's own files. Even an earlier version of
// the person's may allow more than the present one, so only they can change such a file.
func (c *checkout) holdsRules(path string) bool {
	return plan.Under(c.Places.Own, path) || strings.Contains(path+"/", "/"+paths.SettingsFolder+"/")
}

// mayGo reports whether the line's removal of a protected file stands. original is where its contents lie.
func (c *checkout) mayGo(top, path, original string) bool {
	for _, tree := range c.Removable {
		if paths.Within(tree, path) && !git.IsTop(tree) {
			return true
		}
	}
	r, ok := git.At(top)
	if !ok || c.holdsRules(path) {
		return false
	}
	h, name := c.historyOf(r), nameIn(top, path)
	if paths.IsAgentSettings(name) {
		// It may hold an agent's rules. To stage it first must not be enough to get rid of it.
		return h.committed(name, original) && h.personLeftOut(name)
	}
	return (slices.Contains(c.Tracked, path) && h.personLeftOut(name)) || h.stashed(name)
}
