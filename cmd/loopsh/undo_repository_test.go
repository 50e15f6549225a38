package main_test

import (
	"strings"
	"testing"
)

func (a confinedAgent) person(script string) string {
	a.t.Helper()
	return succeeds(a.t, a.Home, "bash", "-ec", script)
}

func TestUndoBringsARepositoryBackAfterGitGC(t *testing.T) {
	const state = `git for-each-ref; git symbolic-ref HEAD; git stash list; git status --porcelain; git diff HEAD
		git worktree list; ! [ -d ../hot ] || git -C ../hot status --porcelain; git fsck --no-dangling`
	for _, test := range []struct{ name, before, line, words string }{
		{"branch", "git branch keep $(git commit-tree -m Kept HEAD^{tree})", "git branch -D keep", "branch keep deleted"},
		{"reset", "echo b >> README.md; git commit -qam B", "git reset --hard HEAD~1", "branch main moved back 1 commit"},
		{"stash", "echo b >> README.md; git stash -qm mine", "git stash drop", "stash dropped: On main: mine"},
		{"work tree", "git worktree add -q ../hot; echo n > ../hot/new", "git worktree remove -f ../hot", "work tree ~/hot removed"},
		{"protected file", "git switch -qc hooks; mkdir .husky; echo true > .husky/pre-commit; git add .husky; git commit -qm Hooks", "git switch main", "HEAD switched from hooks to main"},
	} {
		t.Run(test.name, func(t *testing.T) {
			a := newConfinedAgent(t, `{}`)
			a.person(test.before)
			a.send("echo good > feature.txt", 0, "", "")
			want := a.person(state)
			a.approved(test.line)
			if diff := succeeds(t, a.Home, binary, "diff"); !strings.Contains(diff, test.words) {
				t.Errorf("the diff lacks %q:\n%s", test.words, diff)
			}
			a.person("git reflog expire --expire=now --all; git gc -q --prune=now")
			succeeds(t, a.Home, binary, "undo")
			if got := a.person(state); got != want {
				t.Errorf("after the undo:\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestAScriptCannotRemoveANestedRepositoryUnasked(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.person("git init -q vendor/lib; cd vendor/lib; echo x > x; git add x; git commit -qm X")
	a.tryScript("rm -rf vendor/lib")
	succeeds(t, a.Home, binary, "undo")
	a.person(`cd vendor/lib; [ "$(git log --format=%s)$(git status --short)" = X ]`)
}
