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

// shelved returns where the one file that has been set aside is.
func (f *fixture) shelved() string {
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
	kept := f.shelved()
	if notes := o.Result.Notes; o.failed() || len(notes) != 1 || !strings.Contains(notes[0], "src/.envrc") || !strings.HasSuffix(notes[0], f.Display(kept)) {
		t.Errorf("got %+v", o.Result)
	}
	if got := string(must(os.ReadFile(kept))); got != "planted\n" {
		t.Errorf("it holds %q", got)
	}
}

func TestShelfOnAnotherFileSystem(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.Root = must(os.MkdirTemp("/dev/shm", ""))
	t.Cleanup(func() { os.RemoveAll(f.Root) })
	f.Command.Dir = f.Root
	f.try(`mkdir .husky; echo planted > .husky/hook`)
	if got := f.outside(`ls -A | grep -vx .loopcode || cat '` + f.shelved() + `/hook'`); got != "planted\n" {
		t.Errorf("got %q", got)
	}
}

func TestNewLinkDoesNotGetItsTargetSetAside(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.try(`ln -s src .envrc`)
	if filepath.Base(f.shelved()) != ".envrc" || !exists(f.Path("src/main.js")) {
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

func TestJobIsSweptUpAfterWhenTheSessionEnds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run(`(until test -e go; do sleep 0.02; done; touch .envrc; sleep 600) &>/dev/null &`)
	f.Write("go", "")
	eventually(t, "the job plants", func() bool { return exists(f.Path(".envrc")) })
	stop(f.agent)
	eventually(t, "the file is set aside", func() bool { return !exists(f.Path(".envrc")) })
}

func TestThePersonsProtectedFilesStay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run(`true`)
	f.Write("a/.envrc", "between lines")
	f.run(`sleep 600 &>/dev/null &`)

	f.outside(`mv a b; mkdir -p .loopcode; echo {} > .loopcode/settings.local.json`)
	f.with(Policy{Needs: action.Host, Reach: action.Reach{Writes: []string{f.Path(".mcp.json")}}}).run(`touch .mcp.json`)
	readOnly("README.md")(f)
	f.expect(`ls b/.envrc .mcp.json README.md >/dev/null; cat .loopcode/settings.local.json`, "{}\n")

	// While a job runs, a new file could be anyone's. Moving it back settles that.
	f.Write("opencode.json", "{}")
	f.try(`true`)
	check(os.Rename(f.shelved(), f.Path("opencode.json")))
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
	if filepath.Base(f.shelved()) != ".envrc" || !exists(f.Path(".mcp.json")) {
		t.Error("the wrong file was set aside")
	}
}
