package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/internal/plan"
)

// testJobs are real processes on the host. Unless they are traced, nothing is known of what they do.
type testJobs struct {
	alive, traced bool
	pids          []int
}

func (j *testJobs) Idle() bool  { return !j.alive }
func (j *testJobs) PIDs() []int { return j.pids }
func (j *testJobs) Kill()       { j.alive = false }

func (j *testJobs) Proc() string {
	if j.traced {
		return "/proc"
	}
	return ""
}

// A guardFixture is a Guard with no sandbox: the test does what lines, jobs and the person would.
type guardFixture struct {
	testenv.Home
	*Guard
	t        testing.TB
	jobs     *testJobs
	surveyor Surveyor
	reported []Quarantined
}

func newGuardFixture(t testing.TB) *guardFixture {
	f := &guardFixture{Home: testenv.NewHome(t), t: t, jobs: &testJobs{}}
	runner := git.Find(f.Places)
	runner.Env = nil
	f.Guard = NewGuard(filepath.Join(f.State, "session"), f.jobs, &Indexes{Git: runner}, ByMounts)
	f.Report = func(q Quarantined) { f.reported = append(f.reported, q) }
	t.Cleanup(f.Close)
	return f
}

func (f *guardFixture) begin(p plan.Policy) *Watch {
	f.Check()
	return f.Begin(f.surveyor.Survey(plan.Line{Policy: p, Places: f.Places, Dir: f.Root}, f.indexes.Git))
}

// line has script run between the Begin and the End of a line.
func (f *guardFixture) line(script string) {
	f.t.Helper()
	w := f.begin(plan.Policy{})
	f.sh(script)
	f.End(w, false)
}

// leaveJob has a line leave a job.
func (f *guardFixture) leaveJob() {
	w := f.begin(plan.Policy{})
	f.jobs.alive = true
	f.End(w, true)
}

func (f *guardFixture) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(f.t.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.Env = f.Root, f.Env()
	return cmd
}

func (f *guardFixture) sh(script string) string {
	f.t.Helper()
	out, err := f.command(script).CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// expectTaken checks what has gone into quarantine since the last call. The names are separated by spaces.
func (f *guardFixture) expectTaken(want string) {
	f.t.Helper()
	var names []string
	for _, q := range f.reported {
		if q.Path != "" {
			names = append(names, f.Display(q.Path))
		}
		for _, file := range q.Held.Files {
			names = append(names, f.Display(file.Path))
		}
		for _, setting := range q.Held.Settings {
			names = append(names, f.Display(setting.File)+":"+setting.Key)
		}
	}
	f.reported = nil
	if got := strings.Join(slices.Sorted(slices.Values(names)), " "); got != want {
		f.t.Errorf("quarantined %q, want %q", got, want)
	}
}

func (f *guardFixture) relative(files []string) string {
	var names []string
	for _, path := range files {
		names = append(names, f.Display(path))
	}
	return strings.Join(names, " ")
}

func (f *guardFixture) grant(names ...string) plan.Policy {
	var p plan.Policy
	for _, name := range names {
		p.Grants = append(p.Grants, action.Grant{Path: f.Path(name), Access: action.WriteAccess})
	}
	return p
}

func TestProtection(t *testing.T) {
	t.Parallel()
	const claude = `mkdir -p .claude/{commands,hooks}; touch .claude/{CLAUDE.md,settings.json,settings.json.tmp}`
	for name, c := range map[string]struct {
		setup, readOnly, writable string
		policy                    func(*guardFixture) plan.Policy
	}{
		"placeholders":       {readOnly: ".claude .git .git/config .git/hooks .loopcode"},
		"an empty workspace": {setup: `rm -rf ./* .env .git`, readOnly: ".loopcode"},
		"Claude's folder": {
			setup:    `rm -rf .git; ` + claude + `; ln -s ../src .claude/link`,
			readOnly: ".claude .claude/hooks .claude/settings.json .loopcode",
			writable: ".claude/CLAUDE.md .claude/commands",
		},
		"a line that may write the repository": {
			setup: claude, readOnly: ".git/config .git/hooks",
			policy: func(*guardFixture) plan.Policy { return plan.Policy{Needs: action.Repo} },
		},
		"a line that only reads": {
			policy: func(*guardFixture) plan.Policy { return plan.Policy{Reach: action.Reach{ReadOnly: true}} },
		},
		"a grant on a protected file": {
			setup: `rm -rf .git; touch .envrc .mcp.json`, readOnly: ".claude .loopcode .mcp.json",
			policy: func(f *guardFixture) plan.Policy { return f.grant(".envrc") },
		},
		"a grant on an ordinary folder": {
			setup: `rm -rf .git; touch src/.envrc; ` + claude, readOnly: ".claude/hooks .claude/settings.json .loopcode src/.envrc",
			policy: func(f *guardFixture) plan.Policy { return f.grant("src", ".claude") },
		},
		"a deny in a grant": {
			setup: `rm -rf .git; mkdir .husky; touch .husky/{a,b} .envrc`, readOnly: ".claude .envrc .husky/a .loopcode",
			policy: func(f *guardFixture) plan.Policy {
				p := f.grant(".husky", ".envrc")
				p.ReadOnly = paths.Globs{paths.Literal(f.Root) + "/**/a", paths.Literal(f.Path(".envrc"))}
				return p
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newGuardFixture(t)
			f.sh(c.setup)
			for range 2 { // a change from one line to the next would rebuild the sandbox
				var policy plan.Policy
				if c.policy != nil {
					policy = c.policy(f)
				}
				w := f.begin(policy)
				f.End(w, false)
				readOnly, writable := f.relative(w.Protection().ReadOnly), f.relative(w.Protection().Writable)
				if readOnly != c.readOnly || writable != c.writable {
					t.Errorf("read-only %q and writable %q, want %q and %q", readOnly, writable, c.readOnly, c.writable)
				}
			}
			f.expectTaken("")
		})
	}
}

func TestRulesByPathNeedNoPlaceholder(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.enforcement = ByPaths
	f.leaveJob()
	for _, name := range []string{".loopcode", ".claude", ".envrc", ".mcp.json"} {
		if !slices.Contains(f.lingering[0].Protection().ReadOnly, f.Path(name)) || mayExist(f.Path(name)) {
			t.Errorf("%s has no rule, or exists", name)
		}
	}
	f.sh(`mkdir .claude; touch .envrc .claude/settings.json src/.envrc`)
	f.Check()
	f.expectTaken("src/.envrc")
}

func TestPlaceholders(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.sh(`git add -A; git commit -qm All; git worktree add -q ../other`)
	f.Worktrees = []string{f.Path("../other")}
	f.leaveJob()
	const list = `ls -Ad {.,../other}/.{claude,loopcode}{,/.gitignore} 2>/dev/null | wc -l | tr -d ' '`
	if got := f.sh(`git status -s; git -C ../other status -s; git clean -fd; git stash -uq; ` + list); got != "8\n" {
		t.Errorf("got %q", got)
	}

	// What the person puts there is theirs, and git sees it.
	f.sh(`echo {} | tee .claude/settings.json .loopcode/settings.json`)
	f.Close()
	if got := f.sh(`git status -suall; ` + list); got != "?? .claude/settings.json\n?? .loopcode/settings.json\n2\n" {
		t.Errorf("afterwards: %q", got)
	}
	f.expectTaken("")
}

func TestThePersonsEmptyFolderIsNoPlaceholder(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.sh(`mkdir .claude`)
	f.line(`test ! -e .claude/.gitignore`)
	f.Close()
	f.sh(`test -d .claude`)
}

func TestPlaceholdersOfAKilledDaemon(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.line(``)
	ReleasePlaceholders(f.sessionDir)
	f.sh(`test -d .claude; test -d .loopcode`) // they are still held
	for _, dir := range f.placeholders.locked {
		// Closing is not enough: another test's child has a copy of the descriptor between fork and exec.
		if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_UN); err != nil {
			t.Fatal(err)
		}
		dir.Close()
	}
	ReleasePlaceholders(f.sessionDir)
	f.sh(`test ! -e .claude; test ! -e .loopcode`)
}

// A copy would be read-only to later lines, which could then not remove the folder that it is in.
func TestCopyOfAPlaceholderIsRemoved(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.line(`mkdir build; cp -R .loopcode build`)
	f.sh(`test ! -e build/.loopcode; test -e .loopcode/.gitignore`)
	f.expectTaken("")
}

func TestLostPlaceholder(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.leaveJob()
	f.sh(`git clean -fdxq`)
	f.line(`test -d .loopcode; test -d .claude`)
	f.expectTaken("")

	f.sh(`echo {} | tee .claude/settings.json .loopcode/settings.json`)
	f.Tick()
	f.expectTaken(".claude/settings.json .loopcode/settings.json")
	if f.jobs.Idle() {
		t.Fatal("the job was ended")
	}
	f.sh(`echo {} > .loopcode/settings.json`)
	f.Check()
	if !f.jobs.Idle() || !f.Pending() {
		t.Error("a job that keeps planting settings goes on")
	}
}

func TestNewRepository(t *testing.T) {
	t.Parallel()
	const (
		app       = `git init -q app; cd app; `
		submodule = `git init -q ~/lib; git -C ~/lib commit -qm Start --allow-empty; ` + app +
			`git -c protocol.file.allow=always submodule -q add ~/lib lib; `
	)
	for name, c := range map[string]struct{ script, taken string }{
		"a scaffold's":             {app + `touch a; git add a; git commit -qm Start; git branch config; git branch hooks/a`, ""},
		"a clone":                  {`git clone -q . app; git -C app config user.name Me`, ""},
		"with a submodule":         {submodule, ""},
		"a hook":                   {app + `touch .git/hooks/pre-commit`, "app/.git/hooks/pre-commit"},
		"a locked hook":            {app + `touch .git/hooks/pre-commit; chmod 100 .git/hooks`, "app/.git/hooks/pre-commit"},
		"linked hooks":             {app + `rm -r .git/hooks; ln -s ../h .git/hooks`, "app/.git/hooks"},
		"a program":                {app + `git config core.fsmonitor ./run`, "app/.git/config:core.fsmonitor"},
		"an unknown setting":       {app + `git config new.thing 1`, "app/.git/config:new.thing"},
		"an include":               {app + `git config include.path ../more`, "app/.git/config:include.path"},
		"a helper for a remote":    {app + `git remote add origin 'ext::sh run'`, "app/.git/config:remote.origin.url"},
		"another work tree":        {app + `git config core.worktree ~`, "app/.git/config:core.worktree"},
		"broken settings":          {app + `echo '[' >> .git/config`, "app/.git/config"},
		"settings that are a pipe": {app + `rm .git/config; mkfifo .git/config`, "app/.git/config"},
		"a work tree's settings":   {app + `git config -f .git/config.worktree core.pager ./run`, "app/.git/config.worktree:core.pager"},
		"a commondir":              {app + `echo ../other > .git/commondir`, "app/.git/commondir"},
		"a linked log":             {app + `mkdir .git/logs; ln -s ~/.bashrc .git/logs/HEAD`, "app/.git/logs/HEAD"},
		"a pointer":                {`git init -q --separate-git-dir store app`, "app/.git"},
		"a pointer to ours":        {`mkdir app; echo 'gitdir: ../.git' > app/.git`, "app/.git"},
		"a symlink":                {`git init -q --bare store; mkdir app; ln -s ../store app/.git`, "app/.git"},
		"a submodule's hook": {
			submodule + `touch .git/modules/lib/hooks/post-checkout`, "app/.git/modules/lib/hooks/post-checkout app/lib/.git",
		},
		"a gitlink into dependencies": {
			app + `git update-index --add --cacheinfo "160000,$(git -C .. rev-parse HEAD),node_modules/p"`, "app/.git/index",
		},
		"hooks that the user's settings name": {
			`git config --global core.hooksPath githooks; ` + app + `mkdir githooks`, "app/githooks",
		},
		"husky's hooks, not installed": {app + `mkdir .husky; touch .husky/pre-commit`, ""},
		"husky's hooks, installed": {
			`git config --global core.hooksPath .husky; ` + app + `mkdir .husky; touch .husky/pre-commit`, "app/.husky",
		},
		"a protected file that it tracks": {app + `touch .envrc; git add .envrc; git commit -qm Start`, "app/.envrc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newGuardFixture(t)
			f.line(c.script)
			f.expectTaken(c.taken)
			f.sh(`chmod -R u+rwX .`)
		})
	}
}

func TestNewRepositoryIsCheckedWhileAJobLives(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.leaveJob()
	f.sh(`git clone -q . app`)
	f.line(``)
	f.expectTaken("")

	before := f.sh(`git -C app config --local --list`)
	f.sh(`git -C app config core.fsmonitor ./run`)
	f.Check()
	f.expectTaken("app/.git/config:core.fsmonitor")
	if after := f.sh(`git -C app config --local --list`); after != before {
		t.Errorf("the settings were\n%sand are\n%s", before, after)
	}
}

func TestNewRepositoryCannotVouchForALaterFile(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.line(`git init -q app; cd app; echo run > .envrc; git add .envrc; rm .envrc`)
	f.line(`until echo run > app/.envrc; test app/.envrc -nt app/.git/index; do :; done`)
	f.expectTaken("app/.envrc")
}

func TestWorkspaceGetsNoRemoteFromALine(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.sh(`rm -rf .git`)
	f.line(`git init -q; git remote add origin https://example.com/a.git`)
	f.expectTaken(".git/config:remote.origin.fetch .git/config:remote.origin.url")
	if got := f.sh(`git remote; git rev-parse --git-dir`); got != ".git\n" {
		t.Errorf("got %q", got)
	}
}

func TestAdditionalFolderGetsNoRemoteFromALine(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.sh(`mkdir extra`)
	f.Additional = []string{f.Path("extra")}
	f.line(`cd extra; git init -q; git remote add origin https://example.com/a.git`)
	f.expectTaken("extra/.git/config:remote.origin.fetch extra/.git/config:remote.origin.url")
}

func TestWorkspaceBorrowsNoObjectsFromALine(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.sh(`mv .git ~/other.git`)
	f.line(`git init -q; echo ~/other.git/objects > .git/objects/info/alternates`)
	f.expectTaken(".git/objects/info/alternates")
}

func TestJobMakesNothingInAReadOnlyRepository(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.sh(`git config extensions.worktreeConfig true`)
	f.leaveJob()
	f.sh(`git config --worktree core.sparseCheckout true`)
	f.Check()
	f.expectTaken("")
}

func TestGrantedFileIsAcceptedByEveryWatch(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.leaveJob()
	w := f.begin(f.grant(".envrc", ".husky/pre-commit", ".claude/settings.json", "a/.husky/pre-push"))
	f.sh(`mkdir -p .husky a/.husky; touch .envrc .husky/pre-commit .claude/settings.json a/.husky/{pre-push,other}`)
	f.Check()
	f.expectTaken("")
	f.End(w, false)
	f.line(``)
	f.expectTaken("a/.husky")

	f.sh(`echo more > .envrc`) // the job has no mount on it
	f.Check()
	f.expectTaken(".envrc")
}

func TestForegroundLineKeepsItsFilesUntilItEnds(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.leaveJob()
	w := f.begin(plan.Policy{})
	f.sh(`touch .mcp.json`)
	f.Tick()
	f.Tick()
	f.expectTaken("")
	f.End(w, false)
	f.expectTaken(".mcp.json")
}

func TestCheckoutUnderWayIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.leaveJob()
	f.sh(`touch .git/index.lock .mcp.json`)
	f.Tick()
	f.Tick()
	f.sh(`rm .git/index.lock; git add .mcp.json`)
	f.Check()
	f.expectTaken("")
}

// tracedJob leaves a job, and returns a function that has it run a command. Both return once it is asleep.
func (f *guardFixture) tracedJob() (do func(command string)) {
	if runtime.GOOS != "linux" {
		f.t.Skip("only Linux tells what a process has done")
	}
	job := f.command(`while read -r command; do eval "$command"; echo; done`)
	commands, _ := job.StdinPipe()
	replies, _ := job.StdoutPipe()
	if err := job.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = job.Wait() })
	f.jobs.traced, f.jobs.pids = true, []int{job.Process.Pid}
	do = func(command string) {
		fmt.Fprintln(commands, command)
		if _, err := replies.Read(make([]byte, 1)); err != nil {
			f.t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); readActivity(f.jobs).switches == nil; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				testenv.Lacks(f.t, "counts of context switches")
			}
		}
	}
	do(":")
	f.leaveJob()
	return do
}

func TestSleepingJobMadeNothing(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	f.Link("opencode.json", "README.md")
	do := f.tracedJob()
	f.sh(`mkdir .husky; touch .envrc .mcp.json .husky/a; ln -sf package.json opencode.json
		git init -q app; touch app/.git/hooks/pre-commit`)
	f.Check()
	do(":")
	f.Check()
	f.expectTaken("")

	do(`echo planted > .husky/a; : > src/.mcp.json`)
	f.Check()
	f.expectTaken(".husky src/.mcp.json")
}

func TestSuspectStaysOneWhenTheJobFallsAsleep(t *testing.T) {
	t.Parallel()
	f := newGuardFixture(t)
	do := f.tracedJob()
	do(`: > .mcp.json`)
	f.Tick()
	f.Check()
	f.expectTaken(".mcp.json")
}

func TestBusyJob(t *testing.T) {
	t.Parallel()
	const persons = `echo 'export NAME=value' | tee .envrc .mcp.json`
	for name, c := range map[string]struct{ before, job, person, taken string }{
		"writes nothing":              {job: `:`, person: persons, taken: ".mcp.json"},
		"writes the file":             {job: `echo planted > .envrc`, taken: ".envrc"},
		"has a child write it":        {job: `(echo planted > .envrc)`, taken: ".envrc"},
		"has an orphan write it":      {job: `(echo planted > .envrc &); until test -s .envrc; do :; done`, taken: ".envrc"},
		"may have linked an old file": {before: `echo planted > old; sleep 0.05`, job: `:`, person: `ln old .envrc`, taken: ".envrc"},
		"may have made a symlink":     {job: `:`, person: `ln -s README.md .envrc`, taken: ".envrc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newGuardFixture(t)
			if birthTime(f.Root) == 0 {
				t.Skip("the file system records no births")
			}
			f.sh(c.before)
			do := f.tracedJob()
			do(c.job)
			f.sh(c.person)
			f.Check()
			f.expectTaken(c.taken)
		})
	}
}

func TestRestore(t *testing.T) {
	t.Parallel()
	for name, otherDisk := range map[string]bool{"same file system": false, "another file system": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newGuardFixture(t)
			if otherDisk {
				dir, err := os.MkdirTemp("/dev/shm", "")
				if err != nil {
					t.Skip("there is no second file system")
				}
				t.Cleanup(func() { os.RemoveAll(dir) })
				f.State = dir
			}
			f.leaveJob()
			f.Write("a/.husky/pre-commit", "#!/bin/sh\necho first\n")
			f.Check()
			f.expectTaken("a/.husky")
			quarantine := QuarantineIn(f.State)
			all, err := quarantine.List()
			if err != nil || len(all) != 1 {
				t.Fatalf("%v, %v", all, err)
			}

			f.sh(`rmdir a; ln -s ~ a`)
			if _, err := quarantine.Restore(all[0], all[0].Path); err == nil {
				t.Error("it was restored through a symlink")
			}
			f.sh(`rm a; mkdir a; echo second > a/.husky`)
			displaced, err := quarantine.Restore(all[0], all[0].Path)
			if err != nil || displaced == nil {
				t.Fatalf("%v, %v", displaced, err)
			}
			f.Check()
			f.expectTaken("")
			if got := f.sh(`a/.husky/pre-commit; ls -A a; cat '` + displaced.Kept + `'`); got != "first\n.husky\nsecond\n" {
				t.Errorf("got %q", got)
			}
			if left, _ := quarantine.List(); len(left) != 1 || left[0].ID != displaced.ID {
				t.Errorf("the quarantine has %v", left)
			}
		})
	}
}

// BenchmarkGuard times what the guard adds to a line when nothing has changed.
func BenchmarkGuard(b *testing.B) {
	for _, files := range []int{0, 50_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			f := newGuardFixture(b)
			for i := range files {
				f.Write(fmt.Sprintf("src/%d/%d.js", i/25, i), "")
			}
			time.Sleep(2100 * time.Millisecond) // git's settings are not cached while they are new
			survey := f.surveyor.Survey(plan.Line{Places: f.Places, Dir: f.Root}, f.indexes.Git)
			f.End(f.Begin(survey), false)
			for b.Loop() {
				f.Check()
				f.End(f.Begin(survey), false)
			}
		})
	}
}
