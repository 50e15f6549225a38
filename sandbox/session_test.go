package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/internal/process"
)

var portsTried atomic.Int32

// freePort returns a port below those that the kernel hands out, so that no other test takes it meanwhile.
func freePort() string {
	for {
		port := strconv.Itoa(12000 + os.Getpid()%500*40 + int(portsTried.Add(1)))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
}

func greets(port string) bool {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Get("http://127.0.0.1:" + port)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body) == "greetings\n"
}

const fetch = `curl -s --retry 30 --retry-delay 1 --retry-all-errors `

// holder returns the host's number of the session's holder.
func (f *fixture) holder() int {
	session := f.Session
	session.Places = f.Places
	return must(Open(session)).daemon.Status.Holder
}

// parent returns the parent of pid.
func parent(pid int) int {
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))))
	return must(strconv.Atoi(strings.Fields(stat[strings.LastIndex(stat, ")"):])[2]))
}

func TestServerLivesFromCallToCall(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f, port := newFixture(t), freePort()
	pid := f.run(serverProgram + ` tcp 127.0.0.1:` + port + ` &>/dev/null & echo $!`)
	f.expect(fetch+"localhost:"+port, "greetings\n")
	eventually(t, "the host reaches it", func() bool { return greets(port) })
	f.with(Policy{Needs: action.Network}).expect("curl -s localhost:"+port, "greetings\n")
	if !newFixture(t).try("curl -s localhost:" + port).failed() {
		t.Error("another session reaches it")
	}
	f.run("kill " + pid)
	eventually(t, "the host's port is free again", func() bool {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		return err == nil && listener.Close() == nil
	})
}

func TestServerDoesNotDisplaceTheHosts(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	port := servePort(t, http.NotFoundHandler())
	f.expect(serverProgram+` tcp :`+port+` &>/dev/null & `+fetch+`localhost:`+port, "greetings\n")
	f.with(Policy{Needs: action.Host}).expect(`curl -s 127.0.0.1:`+port+`; ! curl -s '[::1]:`+port+`'`, "404 page not found\n")
}

func TestOwnSocketsWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run(serverProgram + ` unix s &>/dev/null & cd "${TMPDIR:-/tmp}"; ` + serverProgram + ` unix s &>/dev/null &`)
	f.expect(fetch+`--unix-socket s http://a/; cd "${TMPDIR:-/tmp}"; `+fetch+`--unix-socket s http://a/`, "greetings\ngreetings\n")
}

func TestNothingIsLeftWhenTheAgentExits(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	before, mark := f.outside("ls -A"), f.mark()
	f.run(`mkdir -p /var/tmp/d/e; chmod 0 /var/tmp/d; (setsid sleep 600 &>/dev/null &)`)
	f.run(`true`) // its sandbox stays warm
	holder := f.holder()
	daemonID, _ := process.Find(parent(parent(holder)))
	if len(marked(mark)) == 0 || !daemonID.Alive() {
		t.Fatal("nothing is running")
	}
	stop(f.agent)
	eventually(t, "the daemon ends", func() bool { return !daemonID.Alive() })
	if _, alive := process.Find(holder); alive || len(marked(mark)) > 0 {
		t.Error("a process is left")
	}
	if left := must(os.ReadDir(filepath.Dir(f.Session.Dir))); len(left) > 0 || f.outside("ls -A") != before {
		t.Errorf("files are left: %v, %s", left, f.outside("ls -A"))
	}
	f.startAgent()
	f.expect(`test ! -e /var/tmp/d`, "")
}

func TestNextSessionClearsUpAfterAKilledDaemon(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.run(`true`)
	daemonID, _ := process.Find(parent(parent(f.holder())))
	check(syscall.Kill(daemonID.PID, syscall.SIGKILL))
	eventually(t, "the daemon is dead", func() bool { return !daemonID.Alive() })

	agent, abandoned := f.agent, f.Session.Dir
	startAnother := func(name string) {
		// The last in order, so that its removal shows that the others have been looked at.
		litter := filepath.Join(filepath.Dir(abandoned), "z.ended-1")
		check(os.Mkdir(litter, 0o700))
		f.Session.Dir = filepath.Join(filepath.Dir(abandoned), name)
		f.startAgent()
		f.run("true")
		eventually(t, "the new daemon has cleared up", func() bool { return !exists(litter) })
	}
	if startAnother("second"); !exists(abandoned) {
		t.Fatal("a session whose agent lives was cleared away")
	}
	stop(agent)
	second := f.Session.Dir
	if startAnother("third"); exists(abandoned) || !exists(second) {
		t.Errorf("still there: the session %v, the live session %v", exists(abandoned), exists(second))
	}
}

func TestSessionLastsWhileAnyOwnerDoes(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.run(`echo kept > /var/tmp/file`)
	first := f.agent
	f.startAgent()
	f.Write("../other/file", "")
	f.Root, f.Command.Dir = f.Path("../other"), f.Path("../other")
	f.run(`touch mine; test ! -e ../work/README.md`)
	stop(first)
	f.expect(`sleep 0.6; cat /var/tmp/file`, "kept\n")
}

func TestSimultaneousFirstCallsShareASession(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	var shells []*shell
	for i := range 20 {
		shells = append(shells, f.shell(fmt.Sprintf(`touch /var/tmp/call%d; readlink /proc/self/ns/{net,pid}`, i)))
	}
	for _, s := range shells {
		check(s.Start())
	}
	var seen []string
	for _, s := range shells {
		o := s.wait()
		if o.failed() || o.Degraded != nil || o.Result.Notes != nil {
			t.Errorf("got %+v", o)
		}
		seen = append(seen, o.stdout)
	}
	if seen = slices.Compact(seen); len(seen) != 1 || seen[0] == f.outside(`readlink /proc/self/ns/{net,pid}`) {
		t.Errorf("the calls had the namespaces %q", seen)
	}
	f.expect(`ls /var/tmp | grep -c '^call'`, "20\n")
}

func TestKilledHelpersAreReplaced(t *testing.T) {
	onLinux(t)
	t.Parallel()
	for name, victim := range map[string]func(holder int) int{
		"holder": func(holder int) int { return holder },
		"daemon": func(holder int) int { return parent(parent(holder)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			s := f.shell(`echo kept > /var/tmp/file; echo ran >> count; echo ready; sleep 600`)
			s.started()
			check(syscall.Kill(victim(f.holder()), syscall.SIGKILL))
			if o := s.wait(); o.Result.Code != 137 || o.Unavailable != nil {
				t.Errorf("the running line ended with %+v", o)
			}
			port := freePort()
			f.expect(`cat /var/tmp/file count; `+serverProgram+` tcp :`+port+` &>/dev/null &`, "kept\nran\n")
			eventually(t, "the host reaches a new server", func() bool { return greets(port) })
		})
	}
}

func TestLineCannotEndTheSession(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	holder := f.holder()
	f.run(`grep -q __sandbox /proc/1/cmdline && for s in TERM INT HUP QUIT ABRT TRAP SYS SEGV BUS FPE ILL KILL; do kill -$s 1; done; sleep 0.1`)
	if f.holder() != holder {
		t.Error("the holder was replaced")
	}
}

func TestPlaces(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare    func(*fixture)
		line, want string
	}{
		"git has its settings":  {func(*fixture) {}, `head -1 ~/.gitconfig`, "[user]\n"},
		"workspace is home":     {func(f *fixture) { f.Root = f.Places.Home }, `head -1 README.md; test ! -e ~/.loopcode`, "# Example\n"},
		"outside the workspace": {func(f *fixture) { f.Command.Dir = f.Places.Home }, `touch work/file; ls`, "work\n"},
		"no repository":         {func(f *fixture) { f.outside(`rm -rf .git`) }, `touch file; ls file`, "file\n"},
		"additional folder": {func(f *fixture) {
			f.outside(`mkdir ~/more`)
			f.Additional = []string{f.Path("../more"), f.Path("../gone")}
		}, `touch ~/more/a`, ""},
		"allowWrite": {func(f *fixture) {
			f.Write("../out.log", "")
			f.AllowWrite = []string{f.Path("../out.log"), f.Path("../new/dir"), f.Path("../missing.txt")}
		}, `echo a >> ~/out.log; touch ~/new/dir/a; test ! -e ~/missing.txt`, ""},
		"renames around protected files": {func(f *fixture) { f.Write("a/b/.envrc", "") }, `touch a/b/f; ln a/b/f g; mv src a/lib`, ""},
		"history linked to nowhere":      {func(f *fixture) { f.Link("../.bash_history", "/dev/null"); f.Link("../.kube", "gone") }, `echo a >/dev/null`, ""},
		"ordinary credentials": {func(f *fixture) {
			f.Write("../.ssh/known_hosts", "known\n")
			f.Policy.Ordinary, f.Policy.Reach.VisibleSecrets = f.globs([]string{"../.ssh/known_hosts"}), []string{f.Path("../.aws")}
			f.Policy.Readable = f.Policy.Ordinary
		}, `cat ~/.ssh/known_hosts; head -1 ~/.aws/credentials`, "known\n[default]\n"},
		"sensitive files of the project": {func(*fixture) {}, `rev .env`, "terces-ecapskrow=NEKOT\n"},
		"kept variables":                 {func(f *fixture) { f.setenv("A_TOKEN=a", "B_TOKEN=b"); f.Policy.KeepEnv = []string{"A_*"} }, `echo $A_TOKEN$B_TOKEN`, "a\n"},
		"temporary folder":               {func(f *fixture) { f.setenv("TMPDIR=/var/empty") }, `mktemp >/dev/null`, ""},
		"allowRead of all home": {func(f *fixture) {
			f.Write("../notes/a", "a\n")
			f.Write("../.cache/other/b", "b\n")
			f.Policy.Readable = f.globs([]string{".."})
		}, `cat ~/notes/a ~/.cache/other/b; mkdir ~/.cache/tool ~/.tool; ! touch ~/notes/a 2>/dev/null`, "a\nb\n"},
		"denyRead of home, less the workspace": {func(f *fixture) {
			home := paths.Literal(f.Places.Home)
			f.Policy.Hidden, f.Policy.Except = paths.Globs{home}, paths.Exceptions{home: {paths.Literal(f.Root)}}
		}, `head -1 README.md; touch file; test ! -s ~/.gitconfig`, "# Example\n"},
		"a linked way to the workspace": {func(f *fixture) {
			f.Link("../project", "work")
			f.Command.Dir = f.Path("../project")
		}, `head -1 ~/project/README.md`, "# Example\n"},
		"odd characters": {func(f *fixture) {
			odd := f.Path("../a b\n'\"$(x)[1]*{a,b}\\é")
			check(os.Rename(f.Root, odd))
			f.Root, f.Command.Dir = odd, odd
			f.Policy.Hidden = f.globs([]string{"**/.env"})
		}, `touch file; ! cat .env 2>/dev/null && ! touch .git/x 2>/dev/null && git status -s file`, "?? file\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			c.prepare(f)
			f.expect("set -e; "+c.line, c.want)
		})
	}
}

// Root sees into other users' folders, but its sandbox cannot, and so cannot mount anything there.
func TestRootBesideOtherUsers(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's folder")
	}
	onLinux(t)
	f := newFixture(t)
	f.outside(`mkdir -m 700 db; touch db/.envrc db/server.key; chown -R 65534:65534 db`)
	serve(t, "unix", f.Path("db/s"), greeter)
	f.Policy.Reach.HideSecretsIn = []string{f.Root}
	if o := f.try(`cat db/server.key`); !o.failed() {
		t.Errorf("got %+v", o)
	}
	if got := f.try(`touch db/file`).Result.Hint; !strings.Contains(got, "other users' files") {
		t.Errorf("the hint is %q", got)
	}
}

func TestHolderDiesBetweenOpenAndRun(t *testing.T) {
	onLinux(t)
	t.Parallel()
	for _, victim := range []func(int) int{func(holder int) int { return holder }, func(holder int) int { return parent(parent(holder)) }} {
		f := newFixture(t)
		f.Pause = true
		s := f.shell(`echo ran >> count`)
		stdin := must(s.StdinPipe())
		s.started()
		holder, _ := process.Find(f.holder())
		check(syscall.Kill(victim(f.holder()), syscall.SIGKILL))
		eventually(t, "the holder is dead", func() bool { return !holder.Alive() })
		stdin.Close()
		if o := s.wait(); o.failed() || f.Read("count") != "ran\n" {
			t.Errorf("got %+v", o)
		}
	}
}

func TestStoppedHelpersHoldNoLineUp(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.run(`true`)
	holder := f.holder()
	daemon := parent(parent(holder))
	for _, pid := range append(descendants(daemon), daemon) {
		check(syscall.Kill(pid, syscall.SIGSTOP))
	}
	f.Policy.Domains = action.Domains{"listed.test"} // the holder has to open the proxy's port
	f.expect(`echo ran`, "ran\n")
}

func descendants(pid int) (all []int) {
	for _, child := range process.Children(pid) {
		all = append(append(all, child), descendants(child)...)
	}
	return all
}
