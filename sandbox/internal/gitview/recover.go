package gitview

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// keptFor is how long the files of a view stay that could not be applied.
const keptFor = 30 * 24 * time.Hour

// Recover applies the workspace's views that no process looks after any more, oldest first.
// One that cannot be applied now stays for the next call.
func Recover(runner git.Runner, places paths.Places, lockWait time.Duration, holdBack HoldBack) (Outcome, error) {
	entries, _ := os.ReadDir(viewsIn(places)) // mostly it is empty, or missing
	var all Outcome
	var errs []error
	for _, entry := range entries {
		dir := filepath.Join(viewsIn(places), entry.Name())
		if strings.HasSuffix(dir, keptSuffix) {
			removeIfOld(dir)
			continue
		}
		outcome, err := recoverOne(runner, places, dir, lockWait, holdBack)
		all.Notes, all.Failed = append(all.Notes, outcome.Notes...), all.Failed || outcome.Failed
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

func removeIfOld(dir string) {
	if info, err := os.Lstat(dir); err == nil && time.Since(info.ModTime()) > keptFor {
		_ = fsutil.Remove(dir) // the next call tries again
	}
}

func recoverOne(
	runner git.Runner, places paths.Places, dir string, lockWait time.Duration, holdBack HoldBack,
) (Outcome, error) {
	locked, err := lockViews(places)
	if err != nil {
		return Outcome{}, err
	}
	defer locked.Close()
	v, err := claim(runner, dir)
	if errors.Is(err, lock.ErrHeld) || errors.Is(err, fs.ErrNotExist) {
		return Outcome{}, nil
	} else if err != nil {
		return Outcome{}, err
	}
	err = v.load()
	// Without a record no line has run in it. Without its files, it was being closed.
	if errors.Is(err, fs.ErrNotExist) || !isRealFolder(v.live()) {
		v.Close()
		return Outcome{}, nil
	}
	if err != nil {
		v.Keep = true
		v.Close()
		const format = "an interrupted line's changes to a repository cannot be applied (%v); they are kept in %s"
		return Outcome{[]string{fmt.Sprintf(format, err, places.Display(v.kept()))}, true}, nil
	}
	v.DetachClones()
	outcome, err := v.apply(lockWait, holdBack)
	if err != nil {
		v.Abandon()
		return Outcome{}, fmt.Errorf("an earlier line's changes to %s are not applied yet: %w", v.display("."), err)
	}
	v.Close()
	return outcome, nil
}
