package gitview

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/workspace"
)

// An Outcome is what the agent has to know about a view that has been applied.
type Outcome struct {
	Notes []string
	// Failed is set if some of the line's work was not applied, and was not put to the person either.
	Failed bool
}

// HoldBack takes over the changes that wait for the person's yes. It moves their files away.
type HoldBack func(paths.Places, workspace.Held) error

// An application is one call of Apply.
type application struct {
	view     *View
	tx       *transaction
	liveRoot *os.Root
	deadline time.Time
	// base is what the line was given, and next what it has made of that.
	base, next snapshot
	dirs       gitDirs
	outcome    Outcome
	held       workspace.Held
}

// Apply does to the real repository what the line has done to the view since the last call. It waits for git's
// locks for as long as lockWait. After an error, such as ErrBusy, the view is as it was, and can be applied again.
func (v *View) Apply(lockWait time.Duration, holdBack HoldBack) (Outcome, error) {
	locked, err := lockViews(v.Line.Places)
	if err != nil {
		return Outcome{}, err
	}
	defer locked.Close()
	return v.apply(lockWait, holdBack)
}

// apply is Apply for a caller who holds lockViews. It gives up on a repository that cannot be written.
func (v *View) apply(lockWait time.Duration, holdBack HoldBack) (outcome Outcome, err error) {
	_, err = os.Lstat(v.real("config"))
	gone := errors.Is(err, fs.ErrNotExist)
	if !gone {
		outcome, err = v.applyAll(lockWait, holdBack)
	}
	if gone || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		v.Keep = true
		const format = "the line's changes to %s cannot be applied (%v); they are kept in %s"
		return Outcome{[]string{fmt.Sprintf(format, v.display("."), err, v.Line.Places.Display(v.kept()))}, true}, nil
	}
	return outcome, err
}

func (v *View) applyAll(lockWait time.Duration, holdBack HoldBack) (Outcome, error) {
	if err := workspace.ExpectRefChanges(v.Line.Places.State, v.Common); err != nil {
		return Outcome{}, err
	}
	a := &application{view: v, base: v.Base, deadline: time.Now().Add(lockWait)}
	if err := a.open(); err != nil {
		return Outcome{}, err
	}
	defer a.tx.close()
	defer a.liveRoot.Close()
	a.removeLocks()
	changed := differences(a.base, a.next)
	for _, repo := range a.dirs.repositories() {
		inOther := func(name string) bool {
			dir, _ := a.dirs.split(name)
			return a.dirs[dir] != repo
		}
		if err := a.applyRepository(repo, slices.DeleteFunc(slices.Clone(changed), inOther)); err != nil {
			return Outcome{}, err
		}
	}
	if err := holdBack(v.Line.Places, a.held); err != nil {
		return Outcome{}, err
	}
	if len(changed) == 0 {
		return a.outcome, nil
	}
	v.Base = a.next
	return a.outcome, v.save()
}

// open reads the view, and gets ready to write the real git folder.
func (a *application) open() (err error) {
	v := a.view
	if err := errors.Join(fsutil.Remove(v.scratch()), os.Mkdir(v.scratch(), 0o700)); err != nil {
		return err
	}
	a.next, err = v.liveReader().read(v.live())
	if err != nil {
		return err
	}
	a.liveRoot, err = os.OpenRoot(v.live())
	if err != nil {
		return err
	}
	a.dirs = gitDirsIn(a.base, a.next)
	for _, repo := range a.dirs.repositories() {
		name := path.Join(repo, alternates)
		list, _ := readFile(a.liveRoot, name) // what cannot be read leads git nowhere
		a.next.set(name, ownAlternates(list))
	}
	a.tx, err = v.begin()
	if err != nil {
		a.liveRoot.Close()
	}
	return err
}

func (v *View) liveReader() *reader {
	return &reader{unlock: true, skip: func(name string) bool { return slices.Contains(v.Unviewed, name) }}
}

// Changed reports whether the view's files may have changed since the last call. It reads none of them.
func (v *View) Changed() bool {
	sum := sha256.New()
	r := v.liveReader()
	r.visit = func(name string, info fs.FileInfo) {
		fmt.Fprintln(sum, name, fsutil.InodeOf(info), info.Size(), info.ModTime().UnixNano())
	}
	_, err := r.read(v.live())
	earlier := v.stamp
	v.stamp = string(sum.Sum(nil))
	return err != nil || v.stamp != earlier
}

// removeLocks removes the stale locks that the view was given, and that the line has removed.
func (a *application) removeLocks() {
	for name, given := range a.view.Locks {
		_, err := a.liveRoot.Lstat(name)
		info, _ := a.tx.root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) && info != nil && info.ModTime().Equal(given) {
			_ = a.tx.root.Remove(name) // if it stays, the merge reports it
		}
	}
}

func (a *application) note(format string, args ...any) {
	a.outcome.Notes = append(a.outcome.Notes, fmt.Sprintf(format, args...))
}

// fail notes work that was not applied.
func (a *application) fail(format string, args ...any) {
	a.note(format, args...)
	a.outcome.Failed = true
}

// A refusal is why none of a line's changes to one repository are applied. Another attempt would end the same.
type refusal struct{ reason string }

func (r refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error { return refusal{fmt.Sprintf(format, args...)} }

func conflict(what string) error {
	return refuse("%s was also changed outside this line while it ran", what)
}

// applyRepository applies all of the changes to one repository and its working trees, or none.
func (a *application) applyRepository(repo string, changed []string) error {
	m := a.newMerge(repo, a.next)
	err := m.run(changed)
	a.tx.unlock()
	refused, isRefusal := errors.AsType[refusal](err)
	if !isRefusal {
		a.held.Files = append(a.held.Files, m.held.Files...)
		a.held.Settings = append(a.held.Settings, m.held.Settings...)
		return err
	}
	a.view.Keep = true
	rescued, err := m.rescue()
	if err != nil {
		return err
	}
	a.fail("the line's changes to %s were not applied, though those to the working tree stay: %s. "+
		"%sIts index and other files are kept in %s",
		a.view.display(repo), refused.reason, rescued, a.view.Line.Places.Display(a.view.kept()))
	return nil
}
