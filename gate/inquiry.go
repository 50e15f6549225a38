package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"loopsh/internal/git"
)

// mostQuestions bounds the different questions about branches and files that one line puts to git.
const mostQuestions = 64

var errTooManyQuestions = errors.New("the line raises too many questions for git")

// An inquiry is Git for one line. Every question starts a process, so none that
// a command raises is asked twice, however often the line or its parts are tried.
type inquiry struct {
	Git
	left      int
	signs     map[string]bool
	remote    answers[bool]
	differing answers[[]string]
}

type answers[T any] map[string]func() (T, error)

func newInquiry(git Git) *inquiry {
	return &inquiry{git, mostQuestions, map[string]bool{}, answers[bool]{}, answers[[]string]{}}
}

// to returns the answer to a question, and asks it only if it is new and any are left.
func (a answers[T]) to(question string, left *int, ask func() (T, error)) (none T, _ error) {
	if a[question] == nil {
		if *left--; *left < 0 {
			return none, errTooManyQuestions
		}
		a[question] = sync.OnceValues(ask)
	}
	return a[question]()
}

func (q *inquiry) Signs(ctx context.Context, dir string) bool {
	top := git.Top(dir)
	if _, known := q.signs[top]; !known {
		q.signs[top] = q.Git.Signs(ctx, dir)
	}
	return q.signs[top]
}

func (q *inquiry) TracksRemote(ctx context.Context, dir, start string) (bool, error) {
	return q.remote.to(fmt.Sprintf("%q %q", dir, start), &q.left, func() (bool, error) { return q.Git.TracksRemote(ctx, dir, start) })
}

func (q *inquiry) ChangedFiles(ctx context.Context, dir string, revisions []string, untracked bool) ([]string, error) {
	return q.differing.to(fmt.Sprintf("%q %q %v", dir, revisions, untracked), &q.left, func() ([]string, error) {
		return q.Git.ChangedFiles(ctx, dir, revisions, untracked)
	})
}
