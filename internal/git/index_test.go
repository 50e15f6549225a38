package git_test

import (
	"slices"
	"testing"

	"loopsh/internal/testenv"
)

func TestReadsEveryFormatOfIndex(t *testing.T) {
	testenv.EachGit(t, func(t *testing.T, program string) {
		for _, c := range []struct{ name, since, init, convert string }{
			{"version 2", "2", "", "git update-index --index-version 2"},
			{"version 3", "2", "", "touch later; git add -N later"},
			{"version 4", "2", "", "git update-index --index-version 4"},
			{"split", "2", "", "git update-index --split-index; git rm -q --cached d/gone"},
			{"sparse", "2.35", "", "git sparse-checkout set --cone --sparse-index other"},
			{"SHA-256", "2.29", "--object-format=sha256", "true"},
			{"no checksum", "2.40", "", "git -c index.skipHash=true update-index --force-write-index"},
		} {
			t.Run(c.name, func(t *testing.T) {
				f := newFixture(t, program)
				f.needs(c.since)
				f.sh("git init -q " + c.init + ` r; cd r; mkdir -p d/sub; touch d/a d/gone d/sub/b d/sub/c d.txt
					git add .; git -c user.name=a -c user.email=a@example.com commit -qm one; ` + c.convert)
				index, err := f.ReadIndex(t.Context(), f.repo("r"))
				want := []string{"a", "gone", "sub"}
				if c.name == "split" {
					want = []string{"a", "sub"}
				}
				if got := index.NamesIn(f.Path("r/d")); err != nil || !slices.Equal(got, want) {
					t.Errorf("got %q, %v", got, err)
				}
				if !index.Tracks(f.Path("r/d/sub/b")) || index.Tracks(f.Path("r/d")) || index.Tracks("/d.txt") {
					t.Error("only the files in the tree are tracked")
				}
			})
		}
	})
}

func TestReadIndexAsksGitOnlyAfterAChange(t *testing.T) {
	f := newFixture(t, "git")
	tracks := func(program string) (bool, error) {
		f.Program = program
		index, err := f.ReadIndex(t.Context(), f.repo("."))
		return index.Tracks(f.Path("README.md")), err
	}
	for _, program := range []string{"git", ""} {
		if tracked, err := tracks(program); !tracked || err != nil {
			t.Errorf("with the program %q: %v, %v", program, tracked, err)
		}
	}
	f.Git("rm", "-q", "--cached", "README.md")
	if _, err := tracks(""); err == nil {
		t.Error("the old answer outlasted a change")
	}
	if tracked, err := tracks("git"); tracked || err != nil {
		t.Errorf("after git rm: %v, %v", tracked, err)
	}
}
