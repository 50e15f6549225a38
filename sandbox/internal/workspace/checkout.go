package workspace

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// A checkout lets one line with the repo need rewrite protected files, as git must for a switch, a stash or a
// rebase. No read-only mount lies on those files. A change stays if it brings back a version of the person's.
// For any other, the original stays in force and the person is asked.
//
// A folder whose files take effect at once, such as .claude, is replaced by a private copy, so that no program
// outside sees an unchecked change. No mount can do that for a single file, as git replaces a file by removing it.
// So such a file is changed in place, and has a backup.
//
// The exported fields are saved, so that another daemon can finish the checkout of one that was killed.
type checkout struct {
	Began  time.Time
	Places paths.Places
	Git    git.Runner
	// Repos are those that the line may write, and Openings the outermost paths.
	Repos    []git.Repo
	Openings []string
	Copies   []*protectedCopy
	// Denied is what Edit denies name, and Implied what is protected for its use and not for its name.
	Denied, Implied paths.Globs
	// Granted are the protected paths that the line may write, and Removable the work trees that it may remove.
	Granted, Removable []string
	// Tracked are the copied files that were in an index.
	Tracked []string

	// folder is in loopsh's state, and is locked for as long as its daemon lives.
	folder *os.File
	// histories are those of the Repos, and sources those of the repositories that the line may only read.
	histories, sources []*history
	// originals are the versions that the copied files had at the start, by their versionKey.
	originals map[string]string
	// closed are the tracked files that the line cannot change, with what was staged for them at the start.
	closed      map[string]indexEntry
	closedPaths []string
	// waitingRemovals are the files that git has removed, and that stay until the person agrees.
	waitingRemovals []string
	// failed is set if an edit could not be settled, so that a copy may be the only one of a file.
	failed bool
}

// A protectedCopy is the copy of one file or folder.
type protectedCopy struct {
	Path string
	// Top is that of the work tree in which it lies.
	Top string
	// Private is set if the line has the copy. Otherwise it has the real one, and the copy is a backup.
	Private bool
	// Omitted are the entries of a private copy that do not stand for real ones.
	Omitted map[string]bool
	// Digests are those of the line's files when they were last checked, by their real paths.
	Digests map[string]digest

	edited bool
}

func (item *protectedCopy) holds(path string) bool { return paths.Within(item.Path, path) }

// The folders of a checkout hold each file under its whole real path.
func (c *checkout) privateRoot() string { return filepath.Join(c.folder.Name(), "private") }
func (c *checkout) backupRoot() string  { return filepath.Join(c.folder.Name(), backupFolder) }

const backupFolder, checkoutRecord = "backup", "record.json"

func checkoutsIn(state string) string { return filepath.Join(state, "checkouts") }

// create makes the checkout's folder. The caller holds the lock on all checkouts.
func (c *checkout) create() error {
	dir, err := os.MkdirTemp(checkoutsIn(c.Places.State), "")
	if err != nil {
		return err
	}
	c.folder, err = openFolder(dir)
	if err != nil {
		return err
	}
	return lock.Try(c.folder)
}

func (c *checkout) save() error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	path := filepath.Join(c.folder.Name(), checkoutRecord)
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(c.folder.Name()))
}

// close deletes the copies. The record goes first, so that no part of them is taken for the whole.
func (c *checkout) close() {
	if c == nil || c.folder == nil {
		return
	}
	if c.failed {
		_ = os.MkdirAll(filepath.Dir(c.placeIfFailed()), 0o700)
		_ = os.Rename(c.folder.Name(), c.placeIfFailed()) // otherwise another daemon tries again
	} else {
		os.Remove(filepath.Join(c.folder.Name(), checkoutRecord))
		_ = fsutil.Remove(c.folder.Name()) // what stays is removed as abandoned
	}
	c.folder.Close()
	c.folder = nil
}

func (c *checkout) placeIfFailed() string {
	return filepath.Join(c.Places.State, "unfinished", filepath.Base(c.folder.Name()))
}

// abandonedCheckouts returns, locked, those whose daemon was killed. It deletes those that had not started.
func abandonedCheckouts(state string) (found []*checkout) {
	if len(children(checkoutsIn(state))) == 0 {
		return nil
	}
	unlock, err := lock.Folder(checkoutsIn(state), 0o700)
	if err != nil {
		return nil // the next line tries again
	}
	defer unlock()
	for _, entry := range children(checkoutsIn(state)) {
		folder, err := openFolder(entry.Path)
		if err != nil {
			continue
		}
		if lock.Try(folder) != nil {
			folder.Close()
			continue
		}
		c := &checkout{folder: folder}
		text, err := os.ReadFile(filepath.Join(entry.Path, checkoutRecord))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			c.close()
		case err != nil, json.Unmarshal(text, c) != nil:
			folder.Close() // it may hold the only copy of a file
		default:
			c.resume()
			found = append(found, c)
		}
	}
	return found
}

// resume works out again what an abandoned checkout has not saved.
func (c *checkout) resume() {
	// The person may have deleted the work tree since.
	c.Copies = slices.DeleteFunc(c.Copies, func(item *protectedCopy) bool { return !mayExist(item.Top) })
	for _, item := range c.Copies {
		if !item.Private {
			item.Digests = digestsAt(c.backupRoot(), item.Path, nil)
		}
	}
	c.openHistories(func(p *provenance, _ *history, _ bool) { p.Unsure = true })
	c.listOriginals(func(string) bool { return true }) // the digests may be those of refused edits by now
}

// openHistories has update change the provenance of each repository, and keeps the result.
func (c *checkout) openHistories(update func(p *provenance, h *history, known bool)) {
	for _, r := range c.Repos {
		h := newHistory(c.Git, r)
		// A line in the repository around a submodule can move the submodule's refs, and leave no record.
		unrecorded := isSubmodule(r) && !paths.Within(r.Top, c.Places.Root)
		p, err := updateProvenance(c.Places.State, r.Common, func(p *provenance, known bool) {
			if unrecorded {
				p.Unsure, known = true, true
			}
			update(p, h, known)
		})
		if err == nil {
			h.persons = p
		}
		c.histories = append(c.histories, h)
	}
}

// listOriginals leaves out the exposed files of private copies, which a job may have changed just before.
func (c *checkout) listOriginals(exposed func(path string) bool) {
	c.originals = map[string]string{}
	for _, item := range c.Copies {
		for path, d := range item.Digests {
			if !item.Private || !exposed(path) {
				c.originals[versionKey(nameIn(item.Top, path), d)] = path
			}
		}
	}
}

// recordProvenance notes the versions that were in force before the line, and what that has done to the refs.
// In an abandoned checkout the refs may still be waiting to be applied, so the record stays unsure of them.
func (c *checkout) recordProvenance(abandoned bool) {
	for _, h := range c.histories {
		// After a failure the record still says that a line runs, and so the next line trusts nothing new.
		_, _ = updateProvenance(c.Places.State, h.Common, func(p *provenance, _ bool) {
			p.afterLine(h)
			p.Unsure = p.Unsure || abandoned
			for _, key := range without(slices.Sorted(maps.Keys(c.originals)), p.Versions) {
				if path := c.originals[key]; paths.Within(h.Top, path) && !c.setAsideSince(path) {
					p.Versions = append(p.Versions, key)
				}
			}
		})
	}
}

// setAsideSince reports whether a file has gone into quarantine since the line began. Another
// session's line may have planted it just before, so what was there at the start is no original.
func (c *checkout) setAsideSince(path string) bool {
	all, _ := QuarantineIn(c.Places.State).List() // what cannot be listed has not been written
	return slices.ContainsFunc(all, func(q Quarantined) bool {
		return q.Time.After(c.Began) && q.Path != "" && paths.Within(q.Path, path)
	})
}

// inPlace reports whether the line may change the real file at path, which the checkout then checks.
func (c *checkout) inPlace(path string) bool {
	return c != nil && slices.ContainsFunc(c.Copies, func(item *protectedCopy) bool {
		return !item.Private && paths.Within(item.Path, path)
	})
}

// nameIn returns the name that git has for path, in the work tree at top.
func nameIn(top, path string) string {
	name, _ := filepath.Rel(top, path) // both are absolute
	return name
}
