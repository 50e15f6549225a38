package gitview

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/internal/workspace"
)

// Git needs the view's mounts, so most of this package is tested through package sandbox.

func holdNothing(_ paths.Places, held workspace.Held) error {
	if !held.Empty() {
		return fmt.Errorf("held back: %+v", held)
	}
	return nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// viewWithTag returns a view in which a line has tagged the commit of main.
func viewWithTag(t testing.TB, h testenv.Home, tag string) *View {
	v, err := Open(git.Find(h.Places), h.Path(".git"), Line{Places: h.Places, Trees: []string{h.Root}})
	check(t, err)
	check(t, v.Start(nil))
	check(t, os.WriteFile(filepath.Join(v.live(), "refs/tags", tag), []byte(h.Read(".git/refs/heads/main")), 0o644))
	return v
}

func TestRecoveryRemovesOnlyItsOwnLocks(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	v := viewWithTag(t, h, "new")
	h.Write(".git/config.lock", "")
	killed, err := v.begin()
	check(t, err)
	if killed.lock([]string{"index", "refs/tags/new", "config"}, time.Now()) == nil {
		t.Fatal("it took a lock that git holds")
	}
	v.Abandon()

	outcome, err := Recover(git.Find(h.Places), h.Places, 0, holdNothing)
	check(t, err)
	left, _ := h.Shell("git", `git tag; find .git -name '*.lock'`)
	if outcome.Failed || left != "new\n.git/config.lock\n" {
		t.Errorf("got %+v, and %q", outcome, left)
	}
}

func TestRecoveryLeavesAViewThatIsInUse(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	defer viewWithTag(t, h, "new").Close()
	_, err := Recover(git.Find(h.Places), h.Places, 0, holdNothing)
	if tags := h.Git("tag"); err != nil || tags != "" {
		t.Errorf("got %q, %v", tags, err)
	}
}

// BenchmarkView makes a view, applies one new ref, and removes the view.
func BenchmarkView(b *testing.B) {
	for _, size := range []struct{ commits, branches int }{{1, 1}, {50_000, 1}, {1, 1000}} {
		b.Run(fmt.Sprintf("%d commits, %d branches", size.commits, size.branches), func(b *testing.B) {
			h := testenv.NewHome(b)
			commit := "commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\n"
			stream := strings.Repeat(commit, size.commits)
			for i := 1; i < size.branches; i++ {
				stream += fmt.Sprintf("reset refs/heads/b%d\nfrom refs/heads/main\n", i)
			}
			h.Write("stream", stream)
			_, err := h.Shell("git", `git fast-import --force < stream`)
			check(b, err)
			for i := 0; b.Loop(); i++ {
				v := viewWithTag(b, h, fmt.Sprint(i))
				_, err := v.Apply(0, holdNothing)
				check(b, err)
				v.Close()
			}
		})
	}
}
