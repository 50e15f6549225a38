package workspace

import (
	"testing"

	"loopsh/internal/git"
)

func TestGitlinksAreFoundInEveryKindOfIndex(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	for name, c := range map[string]struct{ init, change string }{
		"plain":     {},
		"sha256":    {init: "--object-format=sha256"},
		"version-4": {change: "git update-index --index-version 4"},
		"split":     {change: "git update-index --split-index"},
		"large":     {change: `seq -f "100644 $(git rev-parse :a)	%0200g" 20000 | git update-index --index-info`},
	} {
		f.sh("git init -q " + c.init + " " + name + "; cd " + name + `; touch a; git add a; git commit -qm A
			git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),deps/lib"; ` + c.change)
		r, _ := git.At(f.Path(name))
		dirs, err := new(gitCache).gitlinks(&Survey{git: f.indexes.Git}, r)
		if got := f.relative(dirs); got != name+"/deps/lib" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
