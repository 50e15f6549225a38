package git_test

import (
	"crypto"
	"errors"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestIndexFilesAreReadAndWrittenAsGitDoes(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	long := strings.Repeat("long", 50)
	h.Write("src/"+long+"/a", "a\n")
	h.Write("src/z", "z\n")
	h.Git("add", "src/"+long)
	h.Git("add", "--intent-to-add", "src/z")
	h.Git("update-index", "--skip-worktree", "README.md")
	h.Git("update-index", "--assume-unchanged", "package.json")
	want := h.Git("ls-files", "--stage", "-v", "--debug")
	for _, version := range []string{"3", "4"} {
		h.Git("update-index", "--index-version", version)
		data := []byte(h.Read(".git/index"))
		entries, err := git.ParseIndex(data, crypto.SHA1)
		if err != nil {
			t.Fatal(err)
		}
		h.Write(".git/index", string(git.FormatIndex(entries, crypto.SHA1)))
		if got := h.Git("ls-files", "--stage", "-v", "--debug"); got != want {
			t.Errorf("version %s: got\n%s\nwant\n%s", version, got, want)
		}
		h.Git("fsck")
		for size := range len(entries) * 60 {
			if _, err := git.ParseIndex(data[:size], crypto.SHA1); err == nil {
				t.Fatalf("version %s: the first %d bytes pass for an index", version, size)
			}
		}
	}
	h.Git("update-index", "--split-index")
	if _, err := git.ParseIndex([]byte(h.Read(".git/index")), crypto.SHA1); !errors.Is(err, git.ErrPartialIndex) {
		t.Errorf("a split index gives %v", err)
	}
}
