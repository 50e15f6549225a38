package git_test

import (
	"slices"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestOnlyAFolderThatPointsBackIsAWorktree(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("worktree", "add", "-q", "../hot")
	register := func(name, top string) {
		h.Write(".git/worktrees/"+name+"/gitdir", top+"/.git\n")
		h.Write(".git/worktrees/"+name+"/commondir", "../..\n")
	}
	h.Write("../notes/a", "")
	register("notes", h.Path("../notes"))
	h.Git("init", "-q", "../other")
	register("other", h.Path("../other"))
	h.Write("../.git", "gitdir: "+h.Path(".git/worktrees/home")+"\n")
	register("home", h.Home)
	if got := git.WithWorktrees(h.Places); !slices.Equal(got.Worktrees, []string{h.Path("../hot")}) || got.MainTree != "" {
		t.Errorf("the main tree has %q and %q", got.Worktrees, got.MainTree)
	}

	places := h.Places
	places.Root = h.Path("../hot")
	if got := git.WithWorktrees(places); !slices.Equal(got.Worktrees, []string{h.Root}) || got.MainTree != h.Root {
		t.Errorf("the linked tree has %q and %q", got.Worktrees, got.MainTree)
	}

	h.Write("../download/.git", h.Read("../hot/.git"))
	places.Root = h.Path("../download")
	if got := git.WithWorktrees(places); len(got.Worktrees) > 0 || got.MainTree != "" {
		t.Errorf("a folder that only claims to be a work tree has %q and %q", got.Worktrees, got.MainTree)
	}
}

func TestTheFolderOfABareRepositoryIsNoWorktree(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("clone", "-q", "--bare", ".", "../project/.git")
	h.Git("-C", "../project", "worktree", "add", "-q", "a")
	h.Git("-C", "../project", "worktree", "add", "-q", "b")
	places := h.Places
	places.Root = h.Path("../project/a")
	if got := git.WithWorktrees(places).Worktrees; !slices.Equal(got, []string{h.Path("../project/b")}) {
		t.Errorf("%q", got)
	}
}
