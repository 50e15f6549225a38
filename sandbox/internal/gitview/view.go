// Package gitview gives a confined line a private copy of a repository's git folder, and applies what the
// line has changed there to the real one.
//
//	view, err := gitview.Open(runner, common, line)
//	… run the line with view.Mounts() …
//	outcome, err := view.Apply(holdBack)
//	view.Close()
//
// The view has copies of the small files, and borrows the real objects read-only. Apply compares three
// versions: the base that the line was given, what the line made of it, and the real repository as it is now.
// It takes over what is only data, and hands to the person what could make git run a program.
//
// A view is a folder in loopsh's state, and applying it twice is the same as applying it once.
// So Recover can finish the work of a process that was killed at any point.
//
// Nothing in a view is trusted. It is read without leaving it, and git is only ever run on copies.
package gitview

import (
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A Line is what a view has to know of the line that works in it.
type Line struct {
	Places paths.Places
	// Writable are the real paths that the line may write. Granted are those that were approved for it by name.
	Writable, Granted []string
	// ReadOnly is what Edit denies name.
	ReadOnly paths.Globs
	// Settings are those that the line visibly changes.
	Settings []action.GitSetting
	// Trees are the working trees in which it runs git.
	Trees []string
	// HidePasswords leaves credentials out of the view's settings.
	HidePasswords bool
}

// A record is all that is needed to apply a view.
type record struct {
	// Common is the real git folder. Those of its linked working trees and submodules are in it.
	Common string
	Line   Line
	// Base is what the view held when it was made, or when it was last applied.
	Base snapshot
	// Unviewed are the names in Common that are too large to copy. The line sees the real ones, read-only.
	Unviewed []string
	// Borrowed are the names in Common of the folders of objects, git's and Git LFS's, that the line borrows.
	Borrowed []string
	// Locks are the lock files that the view was given, with their times.
	Locks map[string]time.Time
	// Marks are those of Overlook, by the name of the index.
	Marks map[string]marks
	// Reachable are the folders, by their paths on the host, in which the line could make a clone.
	Reachable []string
	// Keep is set once some of the line's work could not be applied.
	Keep bool
}

// A View is one line's private copy of a repository. It is not safe for concurrent use.
type View struct {
	record
	git git.Runner
	// folder is open and locked for as long as this process looks after the view.
	folder *os.File
	mounts []plan.Mount
	// imported are the packs that have been taken over.
	imported map[string]bool
	// stamp is that of the view's files when they were last applied.
	stamp string
}

// viewsIn returns the folder with a workspace's views.
func viewsIn(places paths.Places) string {
	return filepath.Join(places.State, "git-views", places.SharedKey())
}

// Folder returns where the view is stored. That exists until the view has been applied and closed.
func (v *View) Folder() string { return v.folder.Name() }

// Repository returns the real git folder.
func (v *View) Repository() string { return v.Common }

// NewObjects returns the folder that holds the objects which the line has added to the repository.
func (v *View) NewObjects() string { return filepath.Join(v.live(), "objects") }

func (v *View) id() string { return filepath.Base(v.Folder()) }

// live is the folder that the line works in, and scratch that for loopsh's drafts.
func (v *View) live() string    { return filepath.Join(v.Folder(), "git") }
func (v *View) scratch() string { return filepath.Join(v.Folder(), "scratch") }

func (v *View) real(name string) string    { return filepath.Join(v.Common, name) }
func (v *View) display(name string) string { return v.Line.Places.Display(v.real(name)) }

// viewsLockTimeout is how long one session waits for another that is applying a view.
const viewsLockTimeout = time.Minute

// lockViews keeps other processes from making, applying or recovering a view of the workspace.
func lockViews(places paths.Places) (*os.File, error) {
	if err := os.MkdirAll(viewsIn(places), 0o700); err != nil {
		return nil, err
	}
	locked, err := os.Open(viewsIn(places))
	if err != nil {
		return nil, err
	}
	if err := lock.File(locked, viewsLockTimeout); err != nil {
		locked.Close()
		return nil, err
	}
	return locked, nil
}

// claim returns the view in a folder, unless another process looks after it.
func claim(runner git.Runner, dir string) (*View, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := lock.Try(folder); err != nil {
		folder.Close()
		return nil, err
	}
	return &View{git: runner, folder: folder, imported: map[string]bool{}}, nil
}

// Open makes a view of the git folder common. Call Start before the line runs, and Close in the end.
func Open(runner git.Runner, common string, line Line) (*View, error) {
	locked, err := lockViews(line.Places)
	if err != nil {
		return nil, err
	}
	defer locked.Close()
	dir := filepath.Join(locked.Name(), time.Now().UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:6]))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	v, err := claim(runner, dir)
	if err != nil {
		return nil, err
	}
	v.record = record{Common: common, Line: line}
	if err := v.fill(); err != nil {
		v.Close()
		return nil, fmt.Errorf("copy %s: %w", line.Places.Display(common), err)
	}
	return v, nil
}

// Mounts returns what shows the view in place of the real git folder.
func (v *View) Mounts() []plan.Mount { return v.mounts }

// Start gets the view ready for the line, and makes it outlast this process.
// reachable are the folders that the line can write, by their paths on the host.
func (v *View) Start(reachable []string) error {
	v.Reachable = reachable
	return v.save()
}

func recordIn(dir string) string { return filepath.Join(dir, "record") }

// save replaces the record in one step. Like git's own writes of refs and objects, it does not wait for the disk.
func (v *View) save() error {
	draft, err := os.Create(recordIn(v.Folder()) + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(draft).Encode(v.record), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), recordIn(v.Folder()))
}

func (v *View) load() error {
	saved, err := os.Open(recordIn(v.Folder()))
	if err != nil {
		return err
	}
	defer saved.Close()
	return gob.NewDecoder(saved).Decode(&v.record)
}

const keptSuffix = ".kept"

// kept is where the view's files stay if some of the line's work could not be applied.
func (v *View) kept() string { return v.Folder() + keptSuffix }

// Close removes a view that has been applied, or in which no line has run.
func (v *View) Close() {
	defer v.Abandon()
	if v.Keep {
		_ = os.Rename(v.live(), v.kept()) // an earlier attempt may have moved it
	}
	os.Remove(recordIn(v.Folder())) // first, so that half a view is never applied
	_ = fsutil.Remove(v.Folder())   // Recover tries again
}

// Abandon leaves the view for Recover.
func (v *View) Abandon() { v.folder.Close() }
