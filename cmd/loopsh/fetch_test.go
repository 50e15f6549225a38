package main_test

import "testing"

// works runs a line confined after a yes, and checks that all of it was applied.
func (a confinedAgent) works(line string) {
	a.t.Helper()
	if got := a.approved(line); got.status != "<nil>" || got.stderr != "" {
		a.t.Fatalf("%s: got %+v", line, got)
	}
}

func TestFetchingFromFoldersIsConfined(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.person(`git clone -q --bare . ../up.git; git remote add origin ../up.git; git clone -q ../up.git ../other
		cd ../other; echo new > new; git add new; git commit -qm New; git push -q; git commit -qm Later --allow-empty`)
	a.works(`git fetch -q`)
	a.works(`git pull -q --ff-only origin main`)
	a.works(`git pull -q --rebase ../other main`)
	a.works(`git clone -q ../up.git copy`)
	got := a.person(`cat new copy/new; git log --format=%s origin/main..; git fsck; git -C copy fsck`)
	if got != "new\nnew\nLater\n" {
		t.Errorf("got %q", got)
	}
}

func TestSubmodulesFromFoldersAreConfined(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	const git = "git -c protocol.file.allow=always "
	a.person(`mkdir ../remotes; for name in up inner lib; do git clone -q . ../remotes/$name; done
		git remote add origin ../remotes/up
		cd ../remotes/lib; git remote rm origin; ` + git + `submodule -q add ../inner; git commit -qm Inner`)
	a.works(git + `submodule -q add ../lib && git commit -qm Lib`)
	a.person(`git submodule -q deinit lib; rm -rf .git/modules`)
	a.works(git + `submodule -q update --init --recursive`)
	a.works(`cd lib && echo new > new && git add new && git commit -qm New && cd .. && git add lib && git commit -qm Newer`)
	a.works(`git -C lib branch new && git checkout -q HEAD~`)
	a.works(`git submodule -q update --recursive`)
	got := a.person(`git status -s -uno; git -C lib log -1 --format=%s; git -C lib log -1 --format=%s $(git rev-parse main:lib)
		git -C lib/inner log -1 --format=%s; git fsck; git submodule -q foreach --recursive git fsck`)
	if got != "Inner\nNew\nStart\n" {
		t.Errorf("got %q", got)
	}
}
