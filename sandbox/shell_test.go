package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/supervise"
)

// everyWay runs test for each way in which a line can be run.
func everyWay(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for name, choose := range map[string]func(*fixture){
		"confined":   func(*fixture) {},
		"no nsenter": func(f *fixture) { f.Programs = map[string]string{"nsenter": ""} },
		"host":       func(f *fixture) { f.Policy.Needs = action.Host },
		"no sandbox": func(f *fixture) { f.NoSandbox = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			choose(f)
			test(t, f)
		})
	}
}

// plain prepares to run line under bash alone.
func (f *fixture) plain(line string, args ...string) *shell {
	s := f.shell(line)
	s.Path, s.Args, s.Env, s.Dir = f.Command.Path, append([]string{"bash", "-c", line}, args...), f.Command.Env, f.Command.Dir
	return s
}

func TestSameAsBash(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		f.setenv("ODD=\xff a\nb")
		for _, line := range []string{
			`echo out; echo err >&2`, `exit 7`, `no-such-program`, `if`, ``, `cat`, `read -r first; echo "$first"`,
			`printf '%s|' "$0" "$@" "$ODD" "$PWD" "$SHLVL" "$-"`, `umask; ulimit -Sn; id -u`, `ls /dev/fd`,
			`echo a >/dev/stdout; echo b >/dev/stderr`, `cat <(echo a) <<<b`, `yes | head -1; echo "${PIPESTATUS[0]}"`,
			`seq 100000; seq 100000 >&2`, `trap -p`, `trap 'echo bye' EXIT; false`, `exit 143`,
			`kill -TERM $$`, `kill -KILL $$`, `kill -INT $$`, `ulimit -c 0; kill -SEGV $$`, `kill -PIPE $$`, `trap 'echo got' USR1; kill -USR1 $$`,
			`test -t 0 || test -t 1 || test -t 2 || echo no terminal`, "echo '\xfe\xff'",
		} {
			run := func(s *shell) outcome {
				s.Stdin = strings.NewReader("one\ntwo\x00\xff")
				check(s.Start())
				return s.wait()
			}
			args := []string{"name", "", "two words", "\xff"}
			want, got := run(f.plain(line, args...)), run(f.shell(line, args...))
			if got.stdout != want.stdout || got.stderr != want.stderr || got.status != want.status {
				t.Errorf("%s:\n got %.200q %.200q %v\nwant %.200q %.200q %v", line, got.stdout, got.stderr, got.status, want.stdout, want.stderr, want.status)
			}
			if r, bash := got.Result, resultOf(supervise.Outcome{Status: want.status}); r.Code != bash.Code || r.Signal != bash.Signal || r.Hint != "" || r.Notes != nil {
				t.Errorf("%s: got %+v, want %+v", line, r, bash)
			}
		}
	})
}

func TestResultOfASignal(t *testing.T) {
	t.Parallel()
	if r := newFixture(t).try(`kill -TERM $$`).Result; r.Code != 143 || r.Signal != syscall.SIGTERM {
		t.Errorf("got %+v", r)
	}
}

func TestOrderOfSharedOutput(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		const line = `for i in {1..500}; do echo out; echo err >&2; done`
		want := strings.Repeat("out\nerr\n", 500)
		pipe := f.shell(line)
		pipe.Stderr = pipe.Stdout
		check(pipe.Start())
		file := f.shell(line)
		log := must(os.Create(f.Path("../log")))
		defer log.Close()
		file.Stdout, file.Stderr = log, log
		check(file.Run())
		if pipe.wait().stdout != want || f.Read("../log") != want {
			t.Error("stdout and stderr changed places")
		}
	})
}

func TestIgnoredSignalsStayIgnored(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		const line = `trap -p; for s in HUP INT; do kill -$s $$; done; echo alive`
		run := func(s *shell) outcome {
			s.Path, s.Args = f.Command.Path, append([]string{"bash", "-c", `trap '' HUP INT; exec "$0" "$@"`, s.Path}, s.Args[1:]...)
			check(s.Start())
			return s.wait()
		}
		if got, want := run(f.shell(line)), run(f.plain(line)); got.stdout != want.stdout || !strings.HasSuffix(got.stdout, "alive\n") {
			t.Errorf("got %q, want %q", got.stdout, want.stdout)
		}
	})
}

// started starts s and waits for its first line of output. It returns the rest.
func (s *shell) started() *bufio.Reader {
	output, input, err := os.Pipe()
	check(err)
	s.t.Cleanup(func() { output.Close() })
	s.Stdout = input
	check(s.Start())
	input.Close()
	rest := bufio.NewReader(output)
	if _, err := rest.ReadString('\n'); err != nil {
		s.t.Fatalf("the line did not start: %+v", s.wait())
	}
	return rest
}

// trapsOnce prints "caught" for each signal, and lingers after the first in case there is a second.
const trapsOnce = `trap 'echo caught; n=1' TERM INT HUP USR1; echo ready; until ((n)); do sleep 0.05 & wait; done; sleep 0.3 & wait; exit 5`

func TestSignalsArriveOnce(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		for sig, sign := range map[syscall.Signal]int{syscall.SIGTERM: -1, syscall.SIGINT: 1, syscall.SIGHUP: 1, syscall.SIGUSR1: 1} {
			s := f.shell(trapsOnce)
			rest := s.started()
			check(syscall.Kill(sign*s.Process.Pid, sig))
			if got, o := string(must(io.ReadAll(rest))), s.wait(); got != "caught\n" || o.status.ExitStatus() != 5 {
				t.Errorf("%v: got %q and %+v", sig, got, o)
			}
		}
	})
}

func TestKilledCallLeavesNoChildren(t *testing.T) {
	onLinux(t)
	everyWay(t, func(t *testing.T, f *fixture) {
		for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			for _, sign := range []int{1, -1} {
				mark := f.mark()
				s := f.shell(`sleep 600 & (setsid sleep 600 &); (trap '' TERM; set -m; sleep 600 & echo ready; wait) & wait`)
				s.started()
				eventually(t, "the children run", func() bool { return len(marked(mark)) >= 5 })
				check(syscall.Kill(sign*s.Process.Pid, sig))
				if o := s.wait(); o.status.Signal() != sig {
					t.Errorf("%v: ended with %+v", sig, o)
				}
				eventually(t, "the children are gone", func() bool { return len(marked(mark)) == 0 })
			}
		}
	})
}

func TestClosedOutputEndsTheLine(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		for _, line := range []string{`while :; do echo y; done`, `while :; do echo y >&2; done`} {
			s := f.shell(line)
			output, input, err := os.Pipe()
			check(err)
			if strings.Contains(line, ">&2") {
				s.Stderr = input
			} else {
				s.Stdout = input
			}
			check(s.Start())
			input.Close()
			must(output.Read(make([]byte, 1)))
			output.Close()
			if o := s.wait(); o.status.Signal() != syscall.SIGPIPE {
				t.Errorf("%s: ended with %+v", line, o)
			}
		}
	})
}

func TestJobKeepsItsStderrAndNothingElse(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	s := f.shell(`echo ready; (until test -e go; do sleep 0.02; done; echo late >&2) >/dev/null &`)
	stderr, input, err := os.Pipe()
	check(err)
	defer stderr.Close()
	s.Stderr = input
	rest := s.started()
	input.Close()
	s.wait()
	must(io.ReadAll(rest)) // stdout ends although the job lives
	f.Write("go", "")
	if got := string(must(io.ReadAll(stderr))); got != "late\n" {
		t.Errorf("got %q", got)
	}
}

// onTerminal starts s in the foreground of a new terminal, and waits until it says "ready".
func (s *shell) onTerminal() (*os.File, *bufio.Reader) {
	s.Stdout, s.Stderr = nil, nil
	terminal := must(pty.Start(s.Cmd))
	s.t.Cleanup(func() { terminal.Close() })
	screen := bufio.NewReader(terminal)
	if text, _ := screen.ReadString('\n'); !strings.Contains(text, "ready") {
		s.t.Fatalf("the terminal shows %q", text)
	}
	return terminal, screen
}

func TestTerminal(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		for _, c := range []struct {
			line, typed, shown string
			signal             syscall.Signal
			code               int
		}{
			{line: `test -t 0 -a -t 1 -a -t 2 && tty >/dev/null && echo ready; read -r a; echo "<$a>" >/dev/stderr`, typed: "hi\n", shown: "<hi>"},
			{line: trapsOnce, typed: "\x03", shown: "caught", code: 5},
			{line: trapsOnce, signal: syscall.SIGINT, shown: "caught", code: 5},
			{line: trapsOnce, signal: -syscall.SIGTERM, shown: "caught", code: 5},
			{line: `echo ready; exec sleep 600`, typed: "\x03", shown: "^C", code: 130},
		} {
			s := f.shell(c.line)
			terminal, screen := s.onTerminal()
			must(terminal.WriteString(c.typed))
			if c.signal < 0 {
				check(syscall.Kill(-s.Process.Pid, -c.signal))
			} else {
				check(syscall.Kill(s.Process.Pid, c.signal))
			}
			shown, _ := io.ReadAll(screen) // a terminal ends with an error
			if o := s.wait(); strings.Count(string(shown), c.shown) != 1 || o.Result.Code != c.code {
				t.Errorf("%+v: shown %q, ended with %+v", c, shown, o.Result)
			}
		}
	})
}

func TestSuspendAndResume(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	mark := f.mark()
	s := f.shell(`echo ready; read -r`)
	terminal, screen := s.onTerminal()
	stopped := func(pid int) bool {
		return strings.Contains(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "(stopped)")
	}
	must(terminal.WriteString("\x1a"))
	eventually(t, "the shell and bash stop", func() bool { return stopped(s.Process.Pid) && stopped(marked(mark)[0]) })
	check(s.Process.Signal(syscall.SIGCONT))
	must(terminal.WriteString("\n"))
	_, _ = io.ReadAll(screen)
	if o := s.wait(); o.failed() {
		t.Errorf("got %+v", o)
	}
}

// A line that held the terminal could type into the person's shell. One that is unconfined needs it for passwords.
func TestOnlyUnconfinedLinesControlTheTerminal(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		s := f.shell(`echo ready; : </dev/tty`)
		_, screen := s.onTerminal()
		_, _ = io.ReadAll(screen)
		if confined := !f.NoSandbox && f.Policy.Needs == 0; s.wait().failed() != confined {
			t.Errorf("confined is %v, and so should failing to open /dev/tty be", confined)
		}
	})
}

func TestOnlyUnconfinedLinesInheritDescriptors(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture) {
		f.Write("../file", "inherited")
		s := f.shell(`cat <&3; cat <&12`)
		s.ExtraFiles = make([]*os.File, 10)
		s.ExtraFiles[0], s.ExtraFiles[9] = must(os.Open(f.Path("../file"))), must(os.Open(f.Path("../file")))
		check(s.Start())
		want := ""
		if f.NoSandbox || f.Policy.Needs == action.Host {
			want = "inheritedinherited"
		}
		if o := s.wait(); o.stdout != want {
			t.Errorf("got %+v, want %q", o, want)
		}
	})
}

func TestRolesDoNothingByHand(t *testing.T) {
	t.Parallel()
	for _, r := range []ipc.Role{ipc.Supervise, ipc.Confine, ipc.Alone, ipc.Detach, ipc.Daemon, ipc.Hold, ipc.ServeHome, "other"} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(programs, "tests"), r.Args(ipc.FirstExtra)...)
		cmd.ExtraFiles = []*os.File{must(os.Open(os.DevNull))}
		if out, _ := cmd.CombinedOutput(); len(out) > 0 || cmd.ProcessState.ExitCode() != ipc.Refused {
			t.Errorf("%s: %v, %q", r, cmd.ProcessState, out)
		}
	}
}
