package gate_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// countedGit counts the questions that reach the real git.
type countedGit struct {
	gate.Git
	asked *int
}

func (g countedGit) Signs(ctx context.Context, dir string) bool {
	*g.asked++
	return g.Git.Signs(ctx, dir)
}

func (g countedGit) TracksRemote(ctx context.Context, dir, start string) (bool, error) {
	*g.asked++
	return g.Git.TracksRemote(ctx, dir, start)
}

func (g countedGit) ChangedFiles(ctx context.Context, dir string, revs []string, untracked bool) ([]string, error) {
	*g.asked++
	return g.Git.ChangedFiles(ctx, dir, revs, untracked)
}

func TestALongLineAsksGitLittle(t *testing.T) {
	t.Parallel()
	g, asked := confined.gate(t, testenv.NewHome(t)), 0
	g.Git = countedGit{g.Git, &asked}
	v := judge(t, g, strings.Repeat("git commit -m x; git switch topic; ", 200))
	if v.Needs != action.Repo || asked == 0 || asked > 4 {
		t.Errorf("the same commands raised %d questions, and need %v", asked, v.Needs)
	}

	var line strings.Builder
	for i := range 200 {
		fmt.Fprintf(&line, "git branch new%d old%d; ", i, i)
	}
	asked = 0
	if v := judge(t, g, line.String()); v.Decision != action.Ask || v.Needs != action.Host || asked != 64 {
		t.Errorf("different branches raised %d questions: %+v", asked, v)
	}
}
