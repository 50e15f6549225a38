package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// quarantined returns where the one file that has been set aside is.
func (f *fixture) quarantined() string {
	f.t.Helper()
	files := must(filepath.Glob(filepath.Join(string(paths.Literal(f.State)), "set-aside/*/*")))
	if len(files) != 1 {
		f.t.Fatalf("set aside: %q", files)
	}
	return files[0]
}

func TestPlantedFileIsKeptAndReported(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	o := f.try(`echo planted > src/.envrc`)
	kept := f.quarantined()
	if notes := o.Result.Notes; o.failed() || len(notes) != 1 || !strings.Contains(notes[0], "src/.envrc") || !strings.HasSuffix(notes[0], f.Display(kept)) {
		t.Errorf("got %+v", o.Result)
	}
	if got := string(must(os.ReadFile(kept))); got != "planted\n" {
		t.Errorf("it holds %q", got)
	}
}

func TestQuarantineOnAnotherFileSystem(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.Root = must(os.MkdirTemp("/dev/shm", ""))
	t.Cleanup(func() { os.RemoveAll(f.Root) })
	f.Command.Dir = f.Root
	f.try(`mkdir .husky; echo planted > .husky/hook`)
	if got := f.outside(`ls -A | grep -vx -e .loopcode -e .claude || cat '` + f.quarantined() + `/hook'`); got != "planted\n" {
		t.Errorf("got %q", got)
	}
}

func TestNewLinkDoesNotGetItsTargetSetAside(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.try(`ln -s src .envrc`)
	if filepath.Base(f.quarantined()) != ".envrc" || !exists(f.Path("src/main.js")) {
		t.Error("the wrong file was set aside")
	}
}

func TestChangedLinkIsPutBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Link(".envrc", "README.md")
	if o := f.try(`ln -sf package.json .envrc`); len(o.Result.Notes) != 2 || must(os.Readlink(f.Path(".envrc"))) != "README.md" {
		t.Errorf("got %+v", o.Result)
	}
}

func TestKilledLineIsSweptToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	s := f.shell(`touch .envrc; echo ready; sleep 600`)
	s.started()
	check(s.Process.Signal(syscall.SIGKILL))
	s.wait()
	eventually(t, "the file is set aside", func() bool { return !exists(f.Path(".envrc")) })
	if o := f.try(`true`); len(o.Result.Notes) != 1 {
		t.Errorf("the next line is told %q", o.Result.Notes)
	}
}

func TestJobIsSweptUpAfterWithNoFurtherLine(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run(`(until test -e go; do sleep 0.02; done; touch src/.envrc planted; sleep 600) &>/dev/null &`)
	f.Write("go", "")
	eventually(t, "the file is set aside", func() bool { return exists(f.Path("planted")) && !exists(f.Path("src/.envrc")) })
}

// busyJob starts programs all the time, so nothing shows what it has not done.
const busyJob = `while :; do sleep 0.002; touch tick; done &>/dev/null &`

// awaitJob returns once busyJob has started another program.
func (f *fixture) awaitJob() {
	f.t.Helper()
	for range 2 {
		_ = os.Remove(f.Path("tick")) // it need not be there yet
		eventually(f.t, "the job runs", func() bool { return exists(f.Path("tick")) })
	}
}

func TestThePersonsProtectedFilesStay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run(`true`)
	f.Write("a/.envrc", "between lines")
	f.run(busyJob)

	f.outside(`mv a b; mkdir -p .loopcode; echo {} > .loopcode/settings.local.json`)
	f.with(Policy{Needs: action.Host, Reach: action.Reach{Writes: []string{f.Path(".mcp.json")}}}).run(`touch .mcp.json`)
	readOnly("README.md")(f)
	f.expect(`ls b/.envrc .mcp.json README.md >/dev/null; cat .loopcode/settings.local.json`, "{}\n")

	// While such a job runs, a new file could be anyone's. Moving it back settles that.
	f.awaitJob()
	f.Write("opencode.json", "{}")
	f.try(`true`)
	check(os.Rename(f.quarantined(), f.Path("opencode.json")))
	f.expect(`cat opencode.json`, "{}")
}

func TestSettingsFolderOutlastsAnotherSession(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	other := *f
	other.Session.Dir += "-other"
	other.startAgent()
	other.run(`true`)
	s := f.shell(`echo ready; until test -e go; do sleep 0.02; done; mkdir -p .loopcode && touch .loopcode/settings.local.json`)
	s.started()
	stop(other.agent)
	eventually(t, "the other session ends", func() bool { return !exists(other.Session.Dir) })
	f.Write("go", "")
	if !s.wait().failed() {
		t.Error("the line wrote settings")
	}
}

// To a line that starts meanwhile, a planted file looks like one of the person's.
func TestTwoLinesCannotVouchForEachOther(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]string{"file": `touch .envrc`, "link": `ln -s package.json .envrc`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			first := f.shell(plant + `; echo ready; until test -e go; do sleep 0.02; done`)
			first.started()
			second := f.shell(`echo ready; until test -e again; do sleep 0.02; done; ` + plant)
			second.started()
			f.Write("go", "")
			first.wait()
			f.Write("again", "")
			if o := second.wait(); exists(f.Path(".envrc")) {
				t.Errorf("it is still there after %+v", o)
			}
		})
	}
}

func TestJobCannotHideBehindApprovedGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.outside(`git switch -qc topic; touch .mcp.json; git add .mcp.json; git commit -qm Tools; git switch -q main`)
	f.run(`(until test -e go; do sleep 0.02; done; touch .envrc; sleep 600) &>/dev/null &`)
	f.Policy = Policy{Needs: action.Host, Reach: action.Reach{Repos: []string{f.Root}}}
	f.try(`git switch -q topic; touch go; until test -e .envrc; do sleep 0.02; done`)
	if filepath.Base(f.quarantined()) != ".envrc" || !exists(f.Path(".mcp.json")) {
		t.Error("the wrong file was set aside")
	}
}

// stays has the person write a file until it is left alone after sweep.
// The first tries may fall into the time in which a process is still starting.
func (f *fixture) stays(name string, sweep func()) {
	f.t.Helper()
	eventually(f.t, "the person's "+name+" stays", func() bool {
		f.Write(name, "export NAME=value\n")
		sweep()
		return exists(f.Path(name))
	})
}

func TestThePersonsFileBesideASleepingJob(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.run(`sleep 600 &>/dev/null &`)
	f.stays(".mcp.json", func() { f.try(`true`) })
	f.expect(`cat .mcp.json`, "export NAME=value\n")
}

func TestThePersonsFileBesideASleepingLine(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	s := f.shell(`echo ready; exec sleep 600`)
	s.started()
	f.stays(".mcp.json", func() { f.with(Policy{Reach: action.Reach{ReadOnly: true}}).try(`true`) })
	check(s.Process.Signal(syscall.SIGTERM))
	s.wait()
	f.try(`true`)
	if !exists(f.Path(".mcp.json")) {
		t.Error("it was taken when the line ended")
	}
}

func TestThePersonsFilesBesideABusyServer(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.run(`mkfifo /tmp/never; while :; do read -rt 0.001; done <>/tmp/never &>/dev/null &`)
	f.stays(".envrc", func() { f.try(`true`) })
	f.try(`true`)
	f.outside(`git clone -q . copy; echo {} > .claude/settings.local.json; echo {} > .loopcode/settings.json`)
	f.expect(`ls .envrc copy/.git/config .claude/settings.local.json .loopcode/settings.json >/dev/null`, "")
}

func TestJobSurvivesThePersonsCleaning(t *testing.T) {
	t.Parallel()
	for _, cleaning := range []string{`git clean -fd`, `git stash -u`, `git clean -fdx`} {
		t.Run(cleaning, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			job := f.run(`sleep 600 &>/dev/null & echo $!`)
			f.run(`true`) // it leaves a warm sandbox
			f.outside(cleaning)
			f.expect(`! (mkdir -p .loopcode && touch .loopcode/settings.json) 2>/dev/null && kill -0 `+job, "")
		})
	}
}

func TestClaudesFolderIsReadOnlyApartFromWhatIsOrdinary(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Write(".claude/commands/old.md", "")
	f.Write(".claude/CLAUDE.md", "")
	f.outside(`git worktree add -q .claude/worktrees/a`)
	f.expect(`cd .claude; set -e; echo a > commands/new.md; rm commands/old.md; echo b >> CLAUDE.md; touch worktrees/a/new
		for path in settings.json hooks worktrees/a/.git; do (: > $path) 2>/dev/null && echo $path; done
		cat commands/* CLAUDE.md`, "a\nb\n")
}

func TestJobCannotArmANewRepository(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run(`git init -q app; (until test -e go; do sleep 0.02; done
		git -C app config core.fsmonitor ./run; touch armed; sleep 600) &>/dev/null &`)
	f.run(`true`)
	f.Write("go", "")
	eventually(t, "the setting has gone again", func() bool {
		return exists(f.Path("armed")) && f.outside(`git -C app config core.fsmonitor || true`) == ""
	})
	f.outside(`test -f app/.git/HEAD`)
	f.expectHeld("core.fsmonitor = ./run (in app/.git/config)")
}
