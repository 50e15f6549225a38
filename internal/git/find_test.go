package git_test

import (
	"os"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestSearchesDifferInWhatTheyAccept(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write("junk/.git", "not a repository")
	h.Git("init", "-q", "--bare", "bare")
	h.Git("worktree", "add", "-q", "linked")
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	for _, c := range []struct {
		dir, top, around, candidate, mayBeTop string
		linked                                bool
	}{
		{"src/missing", ".", ".", ".git", ".", false},
		{"junk/sub", "junk", ".", "junk/.git", "junk", true},
		{"bare/refs", ".", ".", "bare", "bare", false},
		{"linked/src", "linked", "linked", "linked/.git", "linked", true},
		{".git/refs", ".", ".", ".git", ".", false},
	} {
		dir := h.Path(c.dir)
		around, _ := git.Around(dir)
		mayBeTop := git.Nearest(dir, func(dir string) bool { return git.MayBeTop(dir, exists) })
		got := [...]string{git.Top(dir), around.Top, git.CandidateAround(dir), mayBeTop}
		want := [...]string{h.Path(c.top), h.Path(c.around), h.Path(c.candidate), h.Path(c.mayBeTop)}
		if got != want || git.InLinkedTree(dir) != c.linked || !git.HasOtherTrees(dir) {
			t.Errorf("%s: got %q, want %q; linked is %v", c.dir, got, want, git.InLinkedTree(dir))
		}
	}
	if !git.IsGitFile(h.Path("linked/.git")) || git.IsGitFile(h.Path("junk/.git")) || git.IsGitFile(h.Path(".git")) {
		t.Error("only the linked worktree's .git names a repository")
	}
	if git.Nearest(h.Root, func(string) bool { return false }) != "" || git.Top("") != "" {
		t.Error("a search without a match found something")
	}
}

func TestBelowDotGit(t *testing.T) {
	for path, want := range map[string]string{"/w/.git": "", "/w/.git/hooks/x": "hooks/x", "/w/.git/a/.git": "a/.git"} {
		if rest, inside := git.BelowDotGit(path); rest != want || !inside {
			t.Errorf("%s: got %q, %v", path, rest, inside)
		}
	}
	if git.InDotGit("/w/.github/x") || git.InDotGit("/w/a.git/x") {
		t.Error("a similar name counts as .git")
	}
}
