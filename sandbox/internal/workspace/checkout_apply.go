package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// apply gives the real file, or else the backup, the line's version.
func (c *checkout) apply(e edit) error {
	if !e.Private {
		backup := c.backupRoot() + e.path
		if e.draft == "" {
			os.Remove(backup) // a folder stays if it has files
			return nil
		}
		return errors.Join(fsutil.Remove(backup), os.MkdirAll(filepath.Dir(backup), 0o700), os.Rename(e.draft, backup))
	}
	switch e.after {
	case missing:
		return c.remove(e)
	case emptyFolder:
		folder, err := makeParent(filepath.Join(e.path, "any"))
		if err == nil {
			folder.Close()
		}
		return err
	case unreadable:
		return nil
	case wholeFolder:
		return c.put(c.privateRoot()+e.path, e.path)
	}
	return c.put(e.draft, e.path)
}

// put moves a file of loopsh's to a real path, and has every session accept it there.
func (c *checkout) put(from, path string) error {
	parent, err := makeParent(path)
	if err != nil {
		return err
	}
	defer parent.Close()
	if c.guards(path) {
		_ = QuarantineIn(c.Places.State).markRestored(path, versionOf(from)) // at worst, another session asks
	}
	if isRealFolder(path) {
		_ = parent.Remove(filepath.Base(path)) // if it has files, the move fails
	}
	return moveIn(from, parent, filepath.Base(path))
}

// remove removes a real file, and the folders that the line has removed with it, or would have but for a mount.
func (c *checkout) remove(e edit) error {
	removeReal := func(path string) error {
		return inParent(c.Openings, path, func(parent *os.Root, name string) error {
			if filepath.Join(parent.Name(), name) != path {
				return fs.ErrNotExist
			}
			return parent.Remove(name)
		})
	}
	if e.before == emptyFolder && mayExist(c.privateRoot()+e.path) {
		return nil // it has files now
	}
	if err := removeReal(e.path); err != nil && e.before != emptyFolder && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := filepath.Dir(e.path); dir != e.Top; dir = filepath.Dir(dir) {
		lineHasIt := paths.Within(e.Path, dir) && dir != e.Path && mayExist(c.privateRoot()+dir)
		// The sandboxes of other lines have a mount on an agent's folder.
		sealed := slices.Contains([]string{paths.ClaudeFolder, paths.SettingsFolder}, nameIn(e.Top, dir))
		if lineHasIt || sealed || removeReal(dir) != nil {
			break
		}
	}
	return nil
}

// refuse leaves the original in force, or puts it back, and has the person asked about the edit.
func (g *Guard) refuse(c *checkout, e edit) error {
	name := c.Places.Display(e.path)
	if c.Denied.Covers(e.path) {
		g.note(name + " is read-only by an Edit deny or denyWrite in the settings, so the line's change was not made")
	}
	var err error
	switch removed := e.after == missing || e.after == emptyFolder; {
	case e.removesPlaceholder():
	case removed && !slices.Contains(c.Tracked, e.path):
		g.kept = append(g.kept, name)
	case removed:
		err = g.HoldBack(c.Places, Held{Files: []HeldFile{{Path: e.path}}})
	case e.Private:
		file := HeldFile{Path: e.path, Kept: cmp.Or(e.draft, c.privateRoot()+e.path)}
		err = g.HoldBack(c.Places, Held{Files: []HeldFile{file}})
	default:
		err = g.holdInPlace(c.Places, c.Openings, e.path)
	}
	if err != nil || e.Private || e.before == missing {
		return err
	}
	return g.putBack(c, e.path)
}

// putBack restores a real file from its backup. Whatever the line has put in its way is held back.
func (g *Guard) putBack(c *checkout, path string) error {
	original, err := c.draftOf(c.backupRoot() + path)
	if err != nil {
		return err
	}
	for _, at := range append(paths.Parents(path), path) {
		inTheWay := mayExist(at) && isRealFolder(at) == (at == path) && plan.Under(c.Openings, at)
		if !inTheWay || (at == path && len(children(at)) == 0) {
			continue
		}
		_ = g.holdInPlace(c.Places, c.Openings, at) // if this fails, so does put
	}
	return c.put(original, path)
}
