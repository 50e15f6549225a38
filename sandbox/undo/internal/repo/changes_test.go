package repo

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"loopsh/internal/fsutil"
	"loopsh/internal/testenv"
)

func TestUpkeepIsNoChange(t *testing.T) {
	b := usual(t, stashes)
	if steps := b.line("touch a; git status; git reset -q --hard; git gc -q; git update-index --split-index; git fetch -q"); steps != nil {
		t.Errorf("recorded %+v", steps)
	}
}

func TestNoGitRunsUnlessSomethingChanged(t *testing.T) {
	b := usual(t, "")
	b.git.Runner.Program = ""
	if steps := b.line("git log; echo 1 > a"); steps != nil {
		t.Errorf("recorded %+v", steps)
	}
}

func TestCostFollowsTheChange(t *testing.T) {
	b := usual(t, "head -c 300000 /dev/urandom > big; git add big; git commit -qm Big; echo 1 > b; git commit -qam Small")
	var total int64
	for _, size := range Contents(b.line("git reset -q --hard HEAD~1")) {
		total += size
	}
	if total == 0 || total > 2000 {
		t.Errorf("saved %d bytes", total)
	}
}

func TestOverlappingLinesShareNoStep(t *testing.T) {
	b := usual(t, "")
	long := b.capture()
	short := b.line("git branch theirs; git commit -q --allow-empty -m Theirs")
	b.sh("git reset -q --hard HEAD~1")
	steps := b.changes(long.Without(short))
	if got, want := b.describe(steps), "branch main moved back 1 commit, from # Theirs to # Second"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPointerToAnOldRepositoryIsNotNew(t *testing.T) {
	b := usual(t, "git init -q ../old")
	if steps := b.line("mkdir lib; echo \"gitdir: $HOME/old/.git\" > lib/.git"); steps != nil {
		t.Errorf("undo would delete a repository that the line did not make: %q", b.describe(steps))
	}
}

func TestNothingOfTheRepositorysRuns(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, program string) {
		b := newBench(t, program, "git init -q\n"+start+topic+stashes)
		state := b.capture()
		b.sh("git branch -qD topic; git stash drop -q; echo 1 > b; git commit -qam B; echo 2 > b")
		const plant = `printf '#!/bin/sh\ntouch "%s/ran"\n' ~ > ~/run; chmod +x ~/run
			for hook in reference-transaction post-index-change; do cp ~/run .git/hooks/$hook; done
			for key in core.fsmonitor filter.f.clean hook.h.command gpg.program; do git config $key ~/run; done
			git config hook.h.event reference-transaction; git config log.showSignature true; echo '* filter=f' > .gitattributes`
		steps := b.changes(state)
		b.sh(plant)
		b.undo(b.undo(steps))
		b.sh("[ ! -e ~/ran ]; git status >/dev/null 2>&1; [ -e ~/ran ]")
	})
}

func TestStatusAfterUndoIsExactAndQuick(t *testing.T) {
	b := usual(t, "")
	steps := b.line("git rm -q --cached a b")
	b.sh("echo x > b; touch -d '1 hour ago' a b") // b keeps its size
	b.undo(steps)
	// git diff-files goes by the times in the index, and reads no file.
	if got := b.sh("git diff-files --name-only; git status --short"); got != "b\n M b\n" {
		t.Errorf("got %q", got)
	}
}

func TestOtherKindsOfClone(t *testing.T) {
	const source = "git init -q --template= ../src; cd ../src\n" + start + topic + "git config uploadpack.allowFilter true; cd ../work\n"
	const drop = "git remote remove origin; git branch -qD topic"
	for _, test := range []struct{ name, setup, line, check string }{
		{"shallow", "git clone -q --depth 1 --no-single-branch file://$HOME/src .; git branch -q topic origin/topic", drop, "git log topic"},
		{"partial", "git clone -q --filter=blob:none file://$HOME/src .; git branch -q topic origin/topic", "git branch -qD topic; git branch -qrD origin/topic", "git show topic:a"},
		{"bare", "git clone -q --bare ../src .", "git branch -qD topic", "git show topic:a"},
		{"lfs", "git clone -q ../src .; git lfs install --local; git lfs track x; git add .; git commit -qm Track; git switch -qc big; echo large > x; git add x; git commit -qm X; git switch -q main", "git branch -qD big", "git switch -q big; grep large x"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("git-lfs"); err != nil && strings.Contains(test.setup, "lfs") {
				testenv.Lacks(t, "git-lfs")
			}
			b := newBench(t, pathGit(t), source+test.setup)
			before := b.report()
			steps := b.line(test.line)
			b.keepOnly(steps)
			b.sh(collect + "rm -rf .git/lfs/objects")
			b.undo(steps)
			b.expectReport(before, "after the undo")
			b.sh("git fsck --no-dangling; " + test.check)
		})
	}
}

// The mirror cannot link to /dev/shm, so it copies.
func TestStateFolderOnAnotherFileSystem(t *testing.T) {
	b := usual(t, topic)
	cache, err := os.MkdirTemp("/dev/shm", "loopsh-test-")
	if err != nil || fsutil.SameDevice(cache, b.places.Root) {
		t.Skip("there is no second file system")
	}
	t.Cleanup(func() { os.RemoveAll(cache) })
	b.git.Cache = cache
	before := b.report()
	b.undo(b.line("git branch -qD topic\n" + collect))
	b.expectReport(before, "after the undo")
}
