package workspace

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// An edit is a difference between what a line has at a path, and what it had when that was last checked.
type edit struct {
	*protectedCopy
	path          string
	before, after digest
	// draft is a copy of the new contents that the line cannot reach. It is empty if there are none to copy.
	draft string
}

func (e edit) removesPlaceholder() bool {
	removesIgnoreFile := e.Private && e.after == missing && filepath.Base(e.path) == git.IgnoreFile
	return removesIgnoreFile && hasIgnoreFile(filepath.Dir(e.path))
}

// edits returns the line's changes. Removals come first, as they may make room for the others.
func (c *checkout) edits() []edit {
	var removals, others []edit
	for _, item := range c.Copies {
		now := digestsAt(c.rootOf(item), item.Path, item.Omitted)
		item.mergeLargeFolders(now)
		for _, path := range sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(item.Digests))) {
			e := edit{protectedCopy: item, path: path, before: item.Digests[path], after: now[path]}
			if e.after == missing && e.before != missing {
				removals = append(removals, e)
			} else if e.after != e.before {
				others = append(others, e)
			}
		}
	}
	return append(removals, others...)
}

// mergeLargeFolders has each new folder with many files, such as installed packages, count as one edit.
func (item *protectedCopy) mergeLargeFolders(now map[string]digest) {
	const many = 100
	if len(now) <= many {
		return
	}
	old := map[string]bool{item.Path: true}
	for path := range item.Digests {
		for _, at := range append(paths.Parents(path), path) {
			old[at] = true
		}
	}
	inNew := map[string][]string{}
	for path := range now {
		outermost := path
		for outermost != item.Path && !old[filepath.Dir(outermost)] {
			outermost = filepath.Dir(outermost)
		}
		inNew[outermost] = append(inNew[outermost], path)
	}
	for folder, files := range inNew {
		if len(files) > many {
			for _, path := range files {
				delete(now, path)
			}
			now[folder] = wholeFolder
		}
	}
}

// rootOf returns what comes before a real path, to give the place of the line's file.
func (c *checkout) rootOf(item *protectedCopy) string {
	if item.Private {
		return c.privateRoot()
	}
	return ""
}

// draftOf copies a file to a new place in the checkout's folder, and returns that.
func (c *checkout) draftOf(path string) (string, error) {
	folder, err := os.MkdirTemp(c.folder.Name(), "draft-")
	if err != nil {
		return "", err
	}
	tops := append([]string{c.folder.Name()}, c.Openings...)
	return filepath.Join(folder, filepath.Base(path)), copyTo(tops, path, folder, nil)
}

// guards reports whether a change at path needs a check. A private copy also has ordinary files.
func (c *checkout) guards(path string) bool {
	protected := c.Places.Protected(path) || c.Implied.Covers(path) || len(protectedIn(path)) > 0
	return c.Denied.Covers(path) || (protected && !plan.Under(c.Granted, path))
}

// allows reports whether an edit takes effect without a question.
func (c *checkout) allows(e edit) bool {
	switch {
	case e.Private && e.before != emptyFolder && c.realDigest(e.path) != e.before:
		return false // the person has changed the real one meanwhile
	case e.removesPlaceholder():
		return false
	case !c.guards(e.path):
		return true
	case e.after == emptyFolder || e.after == missing:
		return cmp.Or(e.before, emptyFolder) == emptyFolder || c.allowsRemoval(e)
	case e.draft == "", c.Denied.Covers(e.path):
		return false
	case e.before != missing && (c.holdsRules(e.path) || !slices.Contains(c.Tracked, e.path)):
		return false // even a version of the person's may be one that they have tightened since
	}
	return c.isPersons(e.Top, e.path, e.draft)
}

func (c *checkout) allowsRemoval(e edit) bool {
	original := c.backupRoot() + e.path
	if e.Private {
		original = e.path
	}
	return !c.Denied.Covers(e.path) && (c.mayGo(e.Top, e.path, original) || c.setAsideSince(e.path))
}

// realDigest takes a folder for missing, since the files in it are edits of their own.
func (c *checkout) realDigest(path string) digest {
	if isRealFolder(path) {
		return missing
	}
	return digestOf(path)
}

// settleEdit lets an edit take effect, or holds it back. It reports whether the edit has taken effect.
// byPerson is set for a change to a real file that is known not to be the line's.
func (g *Guard) settleEdit(c *checkout, e edit, byPerson bool) (allowed bool, err error) {
	if !slices.Contains([]digest{missing, emptyFolder, wholeFolder, unreadable}, e.after) {
		e.draft, err = c.draftOf(c.rootOf(e.protectedCopy) + e.path)
		if err != nil {
			return false, err
		}
		e.after = digestOf(e.draft)
	}
	e.edited = true
	switch {
	case e.Private && e.after != missing && digestOf(e.path) == e.after:
		allowed = true
	case e.Private && e.after == missing && !mayExist(e.path):
		allowed = true
	case byPerson || c.allows(e):
		allowed, err = true, c.apply(e)
	default:
		err = g.refuse(c, e)
	}
	if err == nil && (allowed || e.Private) {
		e.Digests[e.path] = e.after
		maps.DeleteFunc(e.Digests, func(_ string, d digest) bool { return d == missing })
	}
	if e.Private && e.after == wholeFolder {
		delete(e.Digests, e.path) // it has been moved out
	}
	return allowed && err == nil, err
}
