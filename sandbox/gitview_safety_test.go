package sandbox

import (
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func TestExistingObjectsOutlastTheLine(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(commitFunction + `c packed; git gc -q; c loose; git branch keep`)
	const objects = `find .git/objects -type f -exec cksum {} + | sort`
	before := f.outside(objects)
	f.try(`git reset -q --hard HEAD~2; git branch -qD keep; git reflog expire --expire=now --all; git repack -qad; git gc -q --prune=now
		for object in $(find .git/objects -type f); do ln $object link; chmod u+w link $object; echo > link; echo > $object; rm -f link; done
		rm -rf .git/objects`)
	f.expectSound(objects+`; git log --format=%s`, before+"Start\n")
	f.expectNote(commitFunction+`c new; git repack -qad; git maintenance run --quiet; git pack-refs --all`, "was not compacted")
	f.expectSound(`git log --format=%s; git count-objects -v | grep in-pack`, "new\nStart\nin-pack: 12\n")
}

func TestADamagedViewIsNotApplied(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	want := f.gitFiles()
	const path = `path() { echo .git/objects/${1::2}/${1:2}; }; missing=$(echo missing | git hash-object --stdin); `
	for line, note := range map[string]string{
		`mkdir -p $(dirname $(path $missing)); cp $(path $(echo other | git hash-object -w --stdin)) $(path $missing)`: "do not match its name",
		`echo junk | tee .git/objects/pack/pack-a.{idx,pack}`:                                                          "do not match its name",
		`echo $missing > .git/refs/tags/a`:                                                                             "does not exist",
		`git rev-parse HEAD: > .git/refs/heads/tree`:                                                                   "does not exist",
		`git update-index --add --cacheinfo 100644,$missing,a`:                                                         "does not exist",
		`echo "$missing $missing A <a> 1 +0000" >> .git/logs/HEAD`:                                                     "does not exist",
		`echo junk > .git/HEAD`:                                                                                        "malformed",
		`echo junk > .git/index`:                                                                                       "cannot be read",
		`echo '[' >> .git/config`:                                                                                      "cannot be read",
		`sed -i 's,src/main.js,.git/hooks/,' .git/index`:                                                               "outside the working tree",
		`git config extensions.objectFormat sha256`:                                                                    "how a repository is stored",
		`rm -rf .git/*; true`:                                                                                          "has removed .git/HEAD",
		`ln -sf ~/.ssh/id_ed25519 .git/COMMIT_EDITMSG`:                                                                 "not a regular file",
		`rm -r .git/refs/heads; ln -s ~/.ssh .git/refs/heads; mkfifo .git/MERGE_MSG`:                                   "not a regular file",
	} {
		if o := f.try(path + line); !o.failed() || !strings.Contains(o.notes(), note) {
			t.Errorf("%s: got %+v", line, o)
		}
		if got := f.gitFiles(); got != want {
			t.Fatalf("%s: the repository is now\n%s", line, got)
		}
	}
	f.expectSound("", "")
}

func TestMalformedObjectsAreNotKept(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		f := newRepoFixture(t, git)
		const objects = `find .git/objects -type f | sort`
		before := f.outside(objects)
		o := f.try(`blob=$(git rev-parse HEAD:README.md); tree() { printf "100644 blob $blob\t%s\n" "$@" | git mktree; }
			tree .git; tree ..; tree twice twice; for kind in tree commit tag; do echo junk | git hash-object -w --literally -t $kind --stdin; done
			tree .GIT | git pack-objects -q .git/objects/pack/pack; git prune-packed`)
		if !o.failed() || strings.Count(o.notes(), "git fsck finds it malformed") != 7 {
			t.Errorf("got %+v", o)
		}
		f.expectSound(objects, before)

		// Real histories have such commits, and git fetches them.
		f.run(`git branch odd $(git cat-file commit HEAD | sed 's/+0000/+051800/; s/> 17/>17/' | git hash-object -w --literally -t commit --stdin)`)
		f.run(`git branch two $(git cat-file commit HEAD | sed '/^author/p' | git hash-object -w --literally -t commit --stdin)`)
	})
}

func TestAnObjectThatStatesAWrongTypeIsNotKept(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		f := newRepoFixture(t, git)
		f.outside(newestFormats)
		const objects = `find .git/objects -type f | sort`
		before := f.outside(objects)
		const functions = `blob=$(git rev-parse HEAD:README.md); write() { git hash-object -w --literally -t $1 --stdin; }
			tree() { printf "$1 $2\0$(sed 's/../\\x&/g' <<< $3)" | write tree; }
			pack() { git pack-objects -q .git/objects/pack/pack; git prune-packed; }
			`
		o := f.try(functions + `tree 40000 a $blob; tree 100644 b $(git rev-parse HEAD:src)
			git cat-file commit HEAD | sed "1s/ .*/ $(git rev-parse HEAD:src/main.js)/" | write commit
			printf "object $(git rev-parse HEAD)\ntype tree\ntag t\ntagger A <a> 1 +0000\n\n" | write tag
			tree 40000 packed $blob | pack`)
		if !o.failed() || strings.Count(o.notes(), " names the ") != 5 {
			t.Errorf("got %+v", o)
		}
		f.expectSound(objects, before)

		o = f.try(functions + `new=$(echo new | write blob); pack <<< $new; tree 40000 a $new`)
		if !o.failed() || !strings.Contains(o.notes(), "names it as a tree") {
			t.Errorf("with the named object in a new pack, got %+v", o)
		}
		f.run(functions + `tree 160000 submodule $blob; tree 120000 link $blob | pack`)
		f.expectSound("", "")
	})
}

func TestRerereIsNotLedThroughASymlink(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(commitFunction + withLibrary + `git submodule -q add "$PWD/lib" dep; git worktree add -q trees/a`)
	for _, top := range []string{".", "dep", "trees/a"} {
		list := func(path string) string {
			return `cd ` + top + `; printf '%040d\t` + path + `\0' 1 > $(git rev-parse --git-path MERGE_RR)`
		}
		f.run(list("plain/file") + `; ln -s ~/notes folder; ln -s ~/notes/a file`)
		f.expectNote(list("folder/a"), "held back .git/")
		f.expectNote(list("file"), "held back .git/")
		f.expectSound(`(cd `+top+`; cut -f2 $(git rev-parse --git-path MERGE_RR) | tr -d '\0')`, "plain/file\n")
	}
}

func TestAReflogOfReftableNamesNothingMissing(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		f := newRepoFixture(t, git)
		f.outside(newestFormats)
		for _, lost := range []string{"HEAD", "HEAD:a"} {
			o := f.try(commitFunction + `c a; id=$(git rev-parse ` + lost + `); git reset -q --hard HEAD~
				rm -f .git/ORIG_HEAD .git/objects/${id::2}/${id:2}; git update-ref -d ORIG_HEAD`)
			if !o.failed() || !strings.Contains(o.notes(), "does not exist") {
				t.Errorf("%s: got %+v", lost, o)
			}
			f.expectSound(`git log -g --format=%s; git prune`, "Start\n")
		}
	})
}

func TestALineCannotRedirectASubmodule(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(commitFunction + withLibrary + `git submodule -q add "$PWD/lib" dep`)
	f.expectNote(`git config -f .gitmodules submodule.dep.url /elsewhere; git submodule -q sync`, "remote.origin.url = /elsewhere")
	f.expectNote(`git -C dep config core.worktree ../../../src`, "held back core.worktree")
	f.expectSound(`cd dep; git remote get-url origin; git config core.worktree; cd ..`, f.Path("lib")+"\n../../../dep\n")
	f.Policy.Reach.GitSettings = []action.GitSetting{{Repo: f.Root, Key: "submodule.dep.url", Value: "/shown"}}
	f.run(`git submodule -q set-url dep /shown`)
	f.expectSound(`git -C dep remote get-url origin`, "/shown\n")
}

func TestAHiddenFileInASparseCheckoutLooksUnchanged(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(commitFunction + `c .env TOKEN=hunter2hunter2; git sparse-checkout set src`)
	f.Policy.Reach.HideSecretsIn = []string{f.Root}
	for _, needs := range []action.Needs{0, action.Repo} {
		f.Policy.Needs = needs
		if o := f.try(`test -c .env && git status -s`); o.failed() || o.stdout != "" {
			t.Errorf("%v: got %+v", needs, o)
		}
	}
}

func TestWhatCouldRunCodeIsHeldBack(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(`git remote add origin https://example.com/a; git config core.hooksPath .git/mine; echo true > .git/hooks/pre-push`)
	want := f.gitFiles()
	for line, held := range map[string]string{
		`git config core.fsmonitor run`:                                 "core.fsmonitor = run",
		`git config --unset core.hooksPath`:                             "unset core.hookspath",
		`git remote set-url origin https://example.org/b`:               "remote.origin.url",
		`git remote add other /b; git config branch.main.remote other`:  "remote.other.fetch",
		`git config branch.main.remote https://example.org/b`:           "branch.main.remote",
		`git config url.https://example.org/.insteadOf https://example`: "insteadof",
		`git config submodule.a.url https://example.org/b`:              "submodule.a.url",
		`git config remote./elsewhere.fetch refs/heads/main`:            "remote./elsewhere.fetch",
		`git config extensions.partialClone /elsewhere`:                 "extensions.partialclone",
		`git config remote.origin.fetch '+refs/heads/*:refs/heads/*'`:   "remote.origin.fetch",
		`git config push.default matching`:                              "push.default",
		`git config push.followTags true`:                               "push.followtags",
		`printf '%040d\t../.ssh/id_ed25519\0' 1 > .git/MERGE_RR`:        ".git/MERGE_RR",
		`git config core.worktree ..`:                                   "core.worktree",
		`ln -s ../../run .git/hooks/pre-commit`:                         ".git/hooks/pre-commit",
		`rm .git/hooks/pre-push`:                                        "remove .git/hooks/pre-push",
		`mkdir .git/mine; echo run > .git/mine/pre-commit`:              ".git/mine/pre-commit",
		`echo ../other > .git/commondir`:                                ".git/commondir",
		`echo /other/objects >> .git/objects/info/alternates`:           "alternates",
		`mkdir -p .git/modules/a/hooks; touch .git/modules/a/hooks/x`:   ".git/modules/a/hooks/x",
	} {
		f.expectNote(line, held)
		if got := f.gitFiles(); got != want {
			t.Fatalf("%s: the repository is now\n%s", line, got)
		}
	}

	f.Policy.Reach.GitSettings = []action.GitSetting{{Repo: f.Root, Key: "remote.up.url", Value: "/up"}, {Repo: f.Root, Key: "core.pager", Value: "cat"}}
	f.Policy.Grants = []action.Grant{{Path: f.Path(".git/hooks/post-merge"), Access: action.WriteAccess}}
	f.expectNote(`git remote add up /up; git config core.pager run; echo granted > .git/hooks/post-merge`, "held back core.pager = run:")
	f.expectSound(`git remote get-url up; cat .git/hooks/post-merge`, "/up\ngranted\n")
}

func TestAReflogIsNeverExecutable(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.run(`mkdir .git/logs/hooks; install .git/logs/HEAD .git/logs/hooks/pre-commit`)
	f.expectSound(`find .git/logs -type f -perm /111`, "")
}

func TestARebaseRunsItsCommandsOnlyConfined(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(commitFunction + `c a; c b; c c`)
	f.expectNote(`! git rebase -q --exec 'echo ran >> runs; false' HEAD~3`, "exec commands")
	f.run(`! git rebase --continue`)
	f.expectNote(`echo mine > .git/rebase-merge/strategy`, "held back .git/rebase-merge/strategy")
	f.expectSound(`git rebase --continue &>/dev/null; cat runs; git status -sb -uno`, "ran\nran\n## main\n")
}

func TestAHiddenPasswordStaysInTheRealSettings(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	const url = "https://dev:hunter2hunter2@example.com/a"
	f.outside(`git remote add origin ` + url + `; git remote add second ` + url + `2`)
	f.Policy.Reach.HideSecretsIn, f.Policy.ToPerson = []string{f.Root}, true
	if o := f.try(`cat .git/config; git config user.name New; git remote rename second third`); o.failed() || strings.Contains(o.stdout, "hunter2") {
		t.Errorf("got %+v", o)
	}
	f.expectSound(`git config user.name; git remote get-url origin; git remote get-url third; git remote`, "New\n"+url+"\n"+url+"2\norigin\nthird\n")
}

func TestClonesOfAViewStandAlone(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(`git gc -q; mkdir ../out`)
	granted(action.WriteAccess, "../out")(f)
	f.run(commitFunction + `c a; git clone -q . inside; git clone -q --bare . ../out/bare; git clone -q --shared . ../out/shared`)
	f.outside(`git -C ../out/shared fsck; mv .git ../gone; for clone in inside ../out/bare; do git -C $clone fsck; git -C $clone show HEAD~:README.md; done`)
}

func TestARepositoryWithAlternates(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(`git clone -q --bare . ../lender.git; rm -rf .git/objects/??; echo ../../../lender.git/objects > .git/objects/info/alternates`)
	f.expect(commitFunction+`c a; git log --format=%s`, "a\nStart\n")
	f.expectSound(`git log --format=%s; cat .git/objects/info/alternates`, "a\nStart\n../../../lender.git/objects\n")
}

func TestATreeThatTheLineCannotSeeIsNotPruned(t *testing.T) {
	t.Parallel()
	f := newRepoFixture(t, need(t, "git"))
	f.outside(`git worktree add -q ../unseen; git worktree add -q ../gone; rm -r ../gone`)
	f.expectNote(`git worktree prune`, "~/unseen still exists")
	f.expectSound(`ls .git/worktrees; git -C ../unseen status -sb`, "unseen\n## unseen\n")
}

func TestLargeFileStorage(t *testing.T) {
	t.Parallel()
	need(t, "git-lfs")
	f := newRepoFixture(t, need(t, "git"))
	f.run(commitFunction + `git lfs install --local; git lfs track '*.bin'; git add .gitattributes; c a.bin first`)
	f.run(commitFunction + `c a.bin second; git checkout -q HEAD~ a.bin; grep first a.bin; git lfs fsck; git reset -q --hard`)
	f.try(`for object in $(find .git/lfs -size 1); do echo > $object; done; rm -rf .git/lfs`)
	f.expectSound(`test -x .git/hooks/pre-push; for at in main~ main; do git checkout -q $at; cat a.bin; done`, "first\nsecond\n")
}
