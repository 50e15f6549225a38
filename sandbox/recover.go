package sandbox

import (
	"os"
	"slices"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/daemon"
	"loopsh/sandbox/internal/gitview"
	"loopsh/sandbox/internal/workspace"
)

// Recover applies to the workspace's repositories what lines did before their daemon was killed. It needs no
// session, and costs little when there is nothing to do. Open does the same. After an error, a later call tries again.
func Recover(places paths.Places) (notes []string, err error) {
	outcome, err := recoverViews(git.Find(places), places)
	return outcome.Notes, err
}

func recoverViews(runner git.Runner, places paths.Places) (gitview.Outcome, error) {
	var notes []string
	holdBack := func(places paths.Places, held workspace.Held) error {
		told, err := workspace.HoldBackUnasked(places, held)
		notes = append(notes, told...)
		return err
	}
	outcome, err := gitview.Recover(runner, places, daemon.LockPatience, holdBack)
	outcome.Notes = append(outcome.Notes, notes...)
	return outcome, err
}

// recoverOwn applies the views of a line whose daemon has gone. It reports whether they were applied whole.
func recoverOwn(runner git.Runner, places paths.Places, views []string) (notes []string, whole bool) {
	isLeft := func(view string) bool {
		_, err := os.Lstat(view)
		return err == nil
	}
	// A daemon that is dying hangs up a moment before it lets go of its views.
	for deadline := time.Now().Add(daemon.LockPatience); ; time.Sleep(10 * time.Millisecond) {
		outcome, err := recoverViews(runner, places)
		notes = append(notes, outcome.Notes...)
		switch {
		case err != nil:
			return append(notes, err.Error()), false
		case !slices.ContainsFunc(views, isLeft):
			return notes, !outcome.Failed
		case time.Now().After(deadline):
			return append(notes, "the line's changes to the repository are not applied yet; the next line does that"), false
		}
	}
}
