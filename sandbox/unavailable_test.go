package sandbox

import (
	"errors"
	"os"
	"strings"
	"testing"

	"loopsh/internal/paths"
)

func TestNothingRunsWithoutASandbox(t *testing.T) {
	onLinux(t)
	t.Parallel()
	for name, c := range map[string]struct{ bwrap, cause string }{
		"missing": {"", "bubblewrap is not installed"},
		"refused": {"#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "uid map"},
		"silent":  {"#!/bin/sh\nexit 0", "did not start"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Programs = map[string]string{"bwrap": ""}
			if c.bwrap != "" {
				f.Write("../bwrap", c.bwrap)
				f.Programs["bwrap"] = f.Path("../bwrap")
			}
			s := f.shell(`touch ran`)
			check(s.Start())
			if u := s.wait().Unavailable; u == nil || !strings.Contains(u.Cause, c.cause) || u.Fix == "" || exists(f.Path("ran")) {
				t.Errorf("got %v", u)
			}
			f.Programs = nil
			f.expect(`echo mended`, "mended\n")
		})
	}
}

func TestFreshSandboxPerLine(t *testing.T) {
	onLinux(t)
	t.Parallel()
	for name, nsenter := range map[string]string{"missing": "", "broken": need(t, "false")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Programs = map[string]string{"nsenter": nsenter}
			mark := f.mark()
			o := f.try(`echo kept > /var/tmp/file; sleep 600 & cat ~/.ssh/id_ed25519`)
			if o.Degraded == nil || !strings.Contains(o.Degraded.Cause, "nsenter") || !o.failed() || o.stdout != "" {
				t.Errorf("got %+v", o)
			}
			eventually(t, "the job ends with its line", func() bool { return len(marked(mark)) == 0 })
			f.expect(`cat /var/tmp/file`, "kept\n")
		})
	}
}

func TestOneFailureDoesNotCostTheHolder(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.Write("../nsenter", "#!/bin/sh\n"+need(t, "mkdir")+" "+f.Path("../failed")+" 2>/dev/null && kill -KILL $$\nexec "+need(t, "nsenter")+` "$@"`)
	f.Programs = map[string]string{"nsenter": f.Path("../nsenter")}
	if o := f.try(`true`); o.failed() || o.Degraded != nil || !exists(f.Path("../failed")) {
		t.Errorf("got %+v", o)
	}
}

func TestHalfAKilledBubblewrapHoldsNoLineUp(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	// Once, it forks and dies, and the fork keeps every descriptor.
	f.Write("../bwrap", "#!/bin/sh\nif test -e "+f.Path("armed")+" && "+need(t, "mkdir")+" "+f.Path("../failed")+" 2>/dev/null; then "+need(t, "sleep")+" 3600 & kill -KILL $$; fi\nexec "+need(t, "bwrap")+` "$@"`)
	f.Programs = map[string]string{"bwrap": f.Path("../bwrap")}
	f.with(Policy{Network: true}).run(`touch armed`)
	if f.expect(`echo ran`, "ran\n"); !exists(f.Path("../failed")) {
		t.Error("it never failed")
	}
}

func TestProbeLeavesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	before := f.outside(`find ~`)
	if err := Probe(f.Places); err != nil || f.outside(`find ~`) != before {
		t.Errorf("error %v, or files changed", err)
	}
}

func TestProbeCachedRemembersOnlySuccess(t *testing.T) {
	onLinux(t)
	f := newFixture(t)
	counted := "#!/bin/sh\necho >> " + f.Path("runs") + "\n"
	working := counted + "exec " + need(t, "bwrap") + ` "$@"`
	t.Setenv("PATH", f.Path("../bin"))
	probes := func(bwrap string) (failures, runs int) {
		f.Write("../bin/bwrap", bwrap)
		f.Write("runs", "")
		for range 4 {
			if ProbeCached(f.Places) != nil {
				failures++
			}
		}
		return failures, len(f.Read("runs"))
	}
	// A proof may expire once meanwhile.
	if failures, runs := probes(working); failures != 0 || runs < 1 || runs > 2 {
		t.Errorf("a working sandbox: %d failures in %d runs", failures, runs)
	}
	if failures, runs := probes(counted); failures != 4 || runs != 4 {
		t.Errorf("a broken one in its place: %d failures in %d runs", failures, runs)
	}
}

func TestWorkspacesBubblewrapIsNotUsed(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.Write("bin/bwrap", "#!/bin/sh\nexit 1")
	s := f.shell(`true`)
	s.Env = []string{"PATH=" + f.Path("bin") + ":" + os.Getenv("PATH")}
	check(s.Start())
	if o := s.wait(); o.failed() {
		t.Errorf("got %+v", o)
	}
}

func TestOnlyASessionsFolderIsTakenOver(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, dir := range []string{f.State, f.Root} {
		_, err := Open(Session{Dir: dir, Owner: f.Session.Owner, Places: paths.Places{State: f.State}})
		if _, ok := errors.AsType[*Unavailable](err); !ok || exists(dir+"/sandbox") {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
