package git_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

// ignored reports whether Ignores matches a file of the repository at top.
func ignored(t *testing.T, h testenv.Home, top, name string) bool {
	dir := h.Path(top)
	ignores := git.Workspace{Places: h.Places}.Ignores(t.Context(), dir)
	for part := range strings.SplitSeq(name, "/") {
		ignores = ignores.Enter(dir)
		dir = filepath.Join(dir, part)
	}
	return ignores.Match(dir, false)
}

func TestIgnoresAsGitDoes(t *testing.T) {
	h := testenv.NewHome(t)
	t.Setenv("XDG_CONFIG_HOME", "")
	h.Write(".gitignore", "\ufeff*.tmp\r\n!keep.tmp\r\n# note\n/top\nonly/\na/**/z\nall/**\n!all/but\n{x,y}\n"+
		"space\\ \ntrail  \n\\#hash\nq?[0-9]\n**/any/where\nbuild/\n[[:upper:]]up\nopen[\n!unglobal\n")
	h.Write("sub/.gitignore", "!sub.tmp\n/here\n!build/\n")
	h.Write("sub/build/.gitignore", "*.o\n")
	h.Write("d.tmp/.gitignore", "!*\n")
	h.Write(".git/info/exclude", "private\n")
	h.Write("../.config/git/ignore", "*global\n")
	names := []string{
		"f.tmp", "keep.tmp", "sub/sub.tmp", "sub/o.tmp", "top", "sub/top", "only/f", "sub/only", "a/z", "a/b/c/z",
		"all/f", "all/but", "x", "{x,y}", "space ", "trail", "#hash", "qa1", "qab", "sub/any/where", "here",
		"sub/here", "sub/private", "global", "unglobal", "d.tmp/keep.tmp", "build/f", "sub/build/f", "Aup", "bup",
		"open[", "sub/build/f.o", "sub/build/f.tmp", "sub/build/sub.tmp",
	}
	for _, name := range names {
		h.Write(name, "")
	}
	want := strings.Split(h.Git("ls-files", "-z", "--others", "--ignored", "--exclude-standard"), "\x00")
	for _, name := range names {
		if got := ignored(t, h, ".", name); got != slices.Contains(want, name) {
			t.Errorf("%q: ignored is %v", name, got)
		}
	}
}

func TestExcludesFileIsTheOneThatGitUses(t *testing.T) {
	h := testenv.NewHome(t)
	t.Setenv("XDG_CONFIG_HOME", "")
	h.Write("../.config/git/ignore", "default\n")
	h.Write("../dotfiles/ignore", "user\n")
	h.Link("../linked", "dotfiles/ignore")
	h.Write("patterns", "local\n")
	h.Write("../branch-ignore", "branch\n")
	h.Write("../branch-config", "[core]\nexcludesFile = ~/branch-ignore\n")
	names := []string{"default", "user", "local", "branch"}
	for _, c := range [][2]string{
		{"status", "default"},
		{"config --global core.excludesFile ~/linked", "user"},
		{"config core.excludesFile patterns", "local"},
		{"config includeIf.onbranch:other.path ~/branch-config", "local"},
		{"switch -qc other", "branch"},
	} {
		h.Git(strings.Fields(c[0])...)
		h.Git("check-ignore", c[1])
		for _, name := range names {
			if got := ignored(t, h, ".", name); got != (name == c[1]) {
				t.Errorf("after git %s, %s: ignored is %v", c[0], name, got)
			}
		}
	}
	h.Git("init", "-q", "nested")
	h.Git("-C", "nested", "config", "core.excludesFile", h.Path("patterns"))
	if ignored(t, h, "nested", "local") || !ignored(t, h, "nested", "user") {
		t.Error("a nested repository's settings chose the file")
	}
}

func TestNegations(t *testing.T) {
	got := git.Negations("\ufeff!.env\r\n*.log\n# !no\n!sub/.keep \n")
	if want := []string{".env", "sub/.keep"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
