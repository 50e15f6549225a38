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
	outcome, err := recoverLines(git.Find(places), places, "")
	return outcome.Notes, err
}

func recoverLines(runner git.Runner, places paths.Places, sessionDir string) (gitview.Outcome, error) {
	guard := workspace.NewRecoveryGuard(sessionDir, reportQuarantined)
	outcome, err := gitview.Recover(runner, places, daemon.GitLockWait, guard.HoldBack)
	guard.Recover(places.State)
	outcome.Notes = append(outcome.Notes, guard.Notes()...)
	return outcome, err
}

// recoverOwn applies the views of a line whose daemon has gone. It reports whether they were applied whole.
// folder is that of its session.
func recoverOwn(runner git.Runner, places paths.Places, folder string, views []string) (notes []string, whole bool) {
	isLeft := func(view string) bool {
		_, err := os.Lstat(view)
		return err == nil
	}
	// A daemon that is dying hangs up a moment before it lets go of its views.
	for deadline := time.Now().Add(daemon.GitLockWait); ; time.Sleep(10 * time.Millisecond) {
		outcome, err := recoverLines(runner, places, folder)
		notes = append(notes, outcome.Notes...)
		switch {
		case err != nil:
			return append(notes, err.Error()), false
		case !slices.ContainsFunc(views, isLeft):
			return notes, !outcome.Failed
		case time.Now().After(deadline):
			const note = "the line's changes to the repository are not applied yet; the next line does that"
			return append(notes, note), false
		}
	}
}
