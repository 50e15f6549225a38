package sandbox

import (
	"testing"

	"loopsh/gate/action"
)

// supervisor returns what tells the sandbox of a line from every other.
func (f *fixture) supervisor(line string) string {
	f.t.Helper()
	return f.run(line + `; echo $PPID`)
}

func TestWhenASandboxIsUsedAgain(t *testing.T) {
	onLinux(t)
	t.Parallel()
	for name, c := range map[string]struct {
		prepare, between func(*fixture)
		first            string
		again            bool
	}{
		"after a line that wrote":  {first: `echo a > file; mkdir ~/.tool`, again: true},
		"after a line that failed": {first: `! false`, again: true},
		"after a job that ended":   {first: `true & wait`, again: true},
		"after a line of another kind": {first: `true`, again: true, between: func(f *fixture) {
			f.with(Policy{Reach: action.Reach{ReadOnly: true}}).run(`true`)
		}},
		"after the person's edit":   {first: `true`, again: true, between: byThePerson(`echo a > file; git commit -qam A --allow-empty`)},
		"not while a job lives":     {first: `(sleep 600 &>/dev/null &)`},
		"not after it was killed":   {first: `echo $PPID > pid`, between: func(f *fixture) { f.with(Policy{Network: true}).run(`kill -KILL $(<pid)`) }},
		"not after it was stopped":  {first: `echo $PPID > pid`, between: func(f *fixture) { f.with(Policy{Network: true}).run(`kill -STOP $(<pid)`) }},
		"not with changed settings": {first: `true`, between: byThePerson(`git config --global a.b c`)},
		"not with a grant":          {first: `true`, prepare: granted(action.ReadAccess, "../.gitconfig")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			if c.prepare != nil {
				c.prepare(f)
			}
			first := f.supervisor(c.first)
			if c.between != nil {
				c.between(f)
			}
			if again := f.supervisor(`true`) == first; again != c.again {
				t.Errorf("used again: %v", again)
			}
		})
	}
}

func TestEachLineInheritsFromItsOwnCaller(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const line = `umask; ulimit -f; ulimit -Hs; ulimit -Hn; nice; trap -p`
	for _, before := range []string{`:`, `umask 27`, `ulimit -f 9000 -s 4096 -n 500`, `trap '' HUP`, `set -- nice -n 3 "$@"`, `:`} {
		run := func(s *shell) string {
			s.Path, s.Args = f.Command.Path, append([]string{"bash", "-c", before + `; exec "$@"`, "bash", s.Path}, s.Args[1:]...)
			check(s.Start())
			return s.wait().stdout
		}
		if got, want := run(f.shell(line)), run(f.plain(line)); got != want {
			t.Errorf("after %s: got %q, want %q", before, got, want)
		}
	}
}

func TestALineLeavesNothingToTheNext(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const line = `umask; pwd; ulimit -c; echo "$LEFT"; ls /dev/fd`
	want := f.run(line)
	f.run(`umask 777; cd /; ulimit -c 0; export LEFT=a; exec 7</dev/null`)
	f.expect(line, want)
}
