package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/internal/testenv"
)

// patience is how long a test waits for something that should happen at once, on a loaded machine.
const patience = 30 * time.Second

var probe = sync.OnceValue(func() error { return Probe(paths.Places{}) })

// A fixture is a scratch home with a session in it. Its fields can be changed between lines.
type fixture struct {
	testenv.Home
	call
	t     testing.TB
	agent *exec.Cmd
	calls string
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	if err := probe(); err != nil {
		testenv.Lacks(t, "a sandbox: "+err.Error())
	}
	f := &fixture{Home: testenv.NewHome(t), t: t, calls: t.TempDir()}
	f.Session.Dir = filepath.Join(f.State, "sessions/one")
	check(os.MkdirAll(f.Session.Dir, 0o700))
	f.Command = Command{Path: need(t, "bash"), Env: append(f.Env(), "PATH="+programs+":"+os.Getenv("PATH"), "SHLVL=1"), Dir: f.Root}
	home := f.Places.Home
	t.Cleanup(func() { check(fsutil.Remove(home)) })
	f.startAgent()
	return f
}

// need returns where a program is, or ends a test that cannot do without it.
func need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		testenv.Lacks(t, program)
	}
	return path
}

func onLinux(t testing.TB) {
	if runtime.GOOS != "linux" {
		t.Skip("only the sandbox of Linux has this")
	}
}

// startAgent gives the session a new owner.
func (f *fixture) startAgent() {
	agent := exec.Command("cat")
	must(agent.StdinPipe())
	check(agent.Start())
	f.agent, f.Session.Owner = agent, agent.Process.Pid
	dir := f.Session.Dir
	f.t.Cleanup(func() {
		stop(agent)
		// The daemon removes the folder last, under another name.
		if agent == f.agent && exists(filepath.Join(dir, "sandbox/tmp")) {
			eventually(f.t, "the session is cleared up", func() bool { return len(must(filepath.Glob(string(paths.Literal(dir))+"*"))) == 0 })
		}
	})
}

func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func (f *fixture) setenv(entries ...string) { f.Command.Env = append(f.Command.Env, entries...) }

// A shell is one process of shellProgram.
type shell struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
}

// shell prepares to run line as an agent would: in a process session of its own.
func (f *fixture) shell(line string, args ...string) *shell {
	c := f.call
	c.Session.Places = f.Places
	c.Command.Args = append([]string{"bash", "-c", line}, args...)
	c.Command.Env = (&exec.Cmd{Env: c.Command.Env}).Environ()
	file := must(os.CreateTemp(f.calls, "call"))
	defer file.Close()
	check(gob.NewEncoder(file).Encode(c))

	ctx, cancel := context.WithTimeout(context.Background(), 10*patience)
	f.t.Cleanup(cancel)
	s := &shell{Cmd: exec.CommandContext(ctx, filepath.Join(programs, shellProgram), file.Name()), t: f.t}
	s.Stdout, s.Stderr, s.WaitDelay, s.SysProcAttr = &s.stdout, &s.stderr, patience, &syscall.SysProcAttr{Setsid: true}
	return s
}

// An outcome is all that can be seen of a line.
type outcome struct {
	answer
	stdout, stderr string
	status         syscall.WaitStatus
}

func (o outcome) failed() bool { return o.status != 0 }

func (s *shell) wait() outcome {
	s.t.Helper()
	if err := s.Wait(); s.ProcessState == nil || err == exec.ErrWaitDelay { //nolint:errorlint // it is returned bare
		s.t.Fatalf("%v\n%s", err, &s.stderr)
	}
	o := outcome{stdout: s.stdout.String(), stderr: s.stderr.String(), status: s.ProcessState.Sys().(syscall.WaitStatus)}
	if text, err := os.ReadFile(s.Args[len(s.Args)-1] + ".answer"); err == nil {
		check(gob.NewDecoder(bytes.NewReader(text)).Decode(&o.answer))
	}
	return o
}

// try runs a line that may fail, but that the sandbox must start.
func (f *fixture) try(line string) outcome {
	f.t.Helper()
	s := f.shell(line)
	check(s.Start())
	o := s.wait()
	if o.Unavailable != nil || strings.Contains(o.stderr, "panic: ") {
		f.t.Fatalf("%s: %v\n%s", line, o.Unavailable, o.stderr)
	}
	return o
}

// run runs a line that must succeed with nothing set aside, and returns its stdout.
func (f *fixture) run(line string) string {
	f.t.Helper()
	o := f.try(line)
	if o.failed() || len(o.Result.Notes) > 0 {
		f.t.Fatalf("%s: %+v\n%s%s", line, o.Result, o.stdout, o.stderr)
	}
	return o.stdout
}

// expect runs a line that must succeed with this stdout and no stderr.
func (f *fixture) expect(line, want string) {
	f.t.Helper()
	if o := f.try(line); o.failed() || o.stdout != want || o.stderr != "" || len(o.Result.Notes) > 0 {
		f.t.Errorf("%s: %+v\nstdout %q\n  want %q\nstderr %q", line, o.Result, o.stdout, want, o.stderr)
	}
}

// expectNote runs a line that must succeed, with a note that has this text in it.
func (f *fixture) expectNote(line, want string) {
	f.t.Helper()
	if o := f.try(line); o.failed() || !strings.Contains(strings.Join(o.Result.Notes, "\n"), want) {
		f.t.Errorf("%s: no note with %q: %+v", line, want, o)
	}
}

// with returns a fixture that shares the session, under another policy.
func (f *fixture) with(p Policy) *fixture {
	other := *f
	other.Policy = p
	return &other
}

// outside runs a line as the person would, with no part of the sandbox involved.
func (f *fixture) outside(line string) string {
	f.t.Helper()
	cmd := exec.Command(f.Command.Path, "-ec", line)
	cmd.Dir, cmd.Env = f.Root, f.Command.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// serve answers HTTP on the host until the test ends, and returns the address.
func serve(t testing.TB, network, address string, handler http.Handler) net.Addr {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { listener.Close() })
	go func() { _ = http.Serve(listener, handler) }()
	return listener.Addr()
}

func servePort(t testing.TB, handler http.Handler) string {
	return strconv.Itoa(serve(t, "tcp", "127.0.0.1:0", handler).(*net.TCPAddr).Port)
}

// hostTmp returns a name in the host's /tmp that nothing has, and removes it when the test ends.
func hostTmp(t testing.TB) string {
	path := filepath.Join(paths.Resolve("/tmp"), "loopsh-test-"+rand.Text()[:8])
	t.Cleanup(func() { os.RemoveAll(path) })
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// marked returns the host's numbers of the processes that have mark in their environment.
func marked(mark string) []int {
	var found []int
	for _, pid := range process.List("/proc") {
		if env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ"); bytes.Contains(env, []byte(mark)) {
			found = append(found, pid)
		}
	}
	return found
}

// mark tags every process of the fixture's later lines, and returns the tag.
func (f *fixture) mark() string {
	mark := "TEST_MARK=" + rand.Text()
	f.setenv(mark)
	return mark
}
