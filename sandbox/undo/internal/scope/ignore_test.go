package scope

import (
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

func TestIgnoresAsGitDoes(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(".gitignore", "\ufeff*.tmp\r\n!keep.tmp\r\n# note\n/top\nonly/\na/**/z\nall/**\n!all/but\n{x,y}\nspace\\ \ntrail  \n\\#hash\nq?[0-9]\n**/any/where\n")
	h.Write("sub/.gitignore", "!sub.tmp\n/here\n")
	h.Write(".git/info/exclude", "private\n")
	h.Write("../.config/git/ignore", "global\n")
	names := strings.Split("f.tmp,keep.tmp,sub/sub.tmp,sub/o.tmp,top,sub/top,only/f,sub/only,a/z,a/b/c/z,all/f,all/but,x,space ,trail,#hash,qa1,qab,"+
		"sub/any/where,here,sub/here,sub/private,global,d.tmp/keep.tmp", ",")
	for _, name := range append(names, "{x,y}") {
		h.Write(name, "")
	}
	ignored := "\x00" + h.Git("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	for _, name := range append(names, "{x,y}") {
		folder, parts := Scope{Places: h.Places, Trees: []string{h.Root}}.Top(nil), strings.Split(h.Path(name)[1:], "/")
		for _, part := range parts[:len(parts)-1] {
			folder = folder.Enter(part, None)
		}
		if got := folder.ignores(h.Path(name), false); got != strings.Contains(ignored, "\x00"+name+"\x00") {
			t.Errorf("%q: ignored is %v", name, got)
		}
	}
}
