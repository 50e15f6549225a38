package gate_test

import (
	"context"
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

func TestALongLineAsksGitLittle(t *testing.T) {
	t.Parallel()
	g, asked := confined.gate(t, testenv.NewHome(t)), 0
	g.Git = countedGit{g.Git, &asked}
	v := judge(t, g, strings.Repeat("git commit -m x; git switch topic; ", 200))
	if v.Needs != action.Repo || asked == 0 || asked > 4 {
		t.Errorf("the same commands raised %d questions, and need %v", asked, v.Needs)
	}
}
