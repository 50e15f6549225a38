package private

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/internal/ipc"
)

// The test binary plays the home server, and a holder that only attaches trees.
func init() {
	switch role, socket := ipc.Asked(); role {
	case ipc.ServeHome:
		_ = ServeHome(socket) // a failure shows on the socket
		os.Exit(0)
	case ipc.Hold:
		link := ipc.NewLink(socket)
		for path := ""; link.Encode(os.Getpid()) == nil && link.Decode(&path) == nil; {
			noError(link.Encode(0))
			tree := os.NewFile(uintptr(valueOf(ipc.ReceiveFDs(socket))[0]), "tree")
			noError(Attach(tree, path))
			tree.Close()
		}
		os.Exit(0)
	}
}

func noError(err error) {
	if err != nil {
		panic(err)
	}
}

func valueOf[T any](value T, err error) T {
	noError(err)
	return value
}

type testHolder struct {
	socket *os.File
	link   ipc.Link
	pid    int
}

func (h *testHolder) Attach(tree *os.File, path string) error {
	noError(h.link.Encode(path))
	noError(h.link.Decode(new(int)))
	noError(ipc.SendFDs(h.socket, int(tree.Fd())))
	return h.link.Decode(new(int))
}

// A homeFixture is a person's home with a workspace and some caches.
type homeFixture struct {
	paths.Places
	t      testing.TB
	caches []paths.Cache
	// bwrap starts the home server.
	bwrap string
}

func newHomeFixture(t testing.TB) *homeFixture {
	dir := filepath.Join(paths.Resolve(t.TempDir()), `a, b:c\d`)
	t.Cleanup(func() { waitUntil(t, "the home is removed", func() bool { return fsutil.Remove(dir) == nil }) })
	f := &homeFixture{Places: paths.Places{Home: dir, Root: dir + "/work", State: dir + "/.state"}, t: t}
	f.bwrap, _ = exec.LookPath("bwrap")
	if exec.Command("bwrap", "--unshare-user", "--dev-bind", "/", "/", "true").Run() != nil {
		testenv.Lacks(t, "bubblewrap")
	}
	f.caches = []paths.Cache{{Path: dir + "/.cache/tool"}, {Path: dir + "/.cache/unused"}}
	f.person("mkdir -p work .cache/tool/a && echo old > .cache/tool/a/entry")
	return f
}

func waitUntil(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// person runs a script in the real home.
func (f *homeFixture) person(script string) string {
	f.t.Helper()
	noError(os.MkdirAll(f.Home, 0o700))
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.Home
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

type homeSession struct {
	*Home
	f      *homeFixture
	holder *testHolder
	points []MountPoint
	notes  []string
	close  func()
}

func (f *homeFixture) session() *homeSession {
	near, far, err := ipc.Pair()
	noError(err)
	cmd := exec.Command("bwrap", append([]string{
		"--unshare-user", "--cap-add", "CAP_SYS_ADMIN", "--dev-bind", "/", "/", valueOf(os.Executable()),
	}, ipc.Hold.Args(ipc.FirstExtra)...)...)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{far}, os.Stderr
	noError(cmd.Start())
	far.Close()
	s := &homeSession{f: f, holder: &testHolder{socket: near, link: ipc.NewLink(near)}}
	noError(s.holder.link.Decode(&s.holder.pid))
	s.Home = valueOf(OpenHome(f.Places, s.holder, f.bwrap, f.t.TempDir()))
	s.close = func() {
		s.close = func() {}
		near.Close()
		noError(cmd.Wait())
		s.Close()
	}
	f.t.Cleanup(func() { s.close() })
	return s
}

// command prepares a script to run in the home that u describes.
func (s *homeSession) command(u *Use, script string) *exec.Cmd {
	noError(u.Prepare(s.points))
	args := []string{"-t", strconv.Itoa(s.holder.pid), "-U", "-m", "--preserve-credentials",
		"bwrap", "--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"}
	for _, folder := range u.Folders {
		args = append(args, map[bool]string{false: "--bind", true: "--ro-bind"}[folder.ReadOnly], folder.Source, folder.Path)
	}
	for _, point := range s.points {
		if point.Kind != SymlinkPoint {
			args = append(args, "--ro-bind", point.Path, point.Path)
		}
	}
	return exec.Command("nsenter", append(args, "--chdir", s.f.Home, "sh", "-ec", script)...)
}

func (s *homeSession) try(layer Layer, script string) (string, error) {
	u := valueOf(s.Begin(layer, s.f.caches))
	defer u.Release()
	output, err := s.command(u, script).CombinedOutput()
	s.notes = u.End()
	return strings.Join(strings.Fields(string(output)), " "), err
}

func (s *homeSession) expect(layer Layer, script, want string) {
	s.f.t.Helper()
	if got, err := s.try(layer, script); got != want || err != nil {
		s.f.t.Fatalf("%v line %s: got %q (%v), want %q", layer, script, got, err, want)
	}
}

// soon is expect for what may take a moment on a busy machine.
func (s *homeSession) soon(layer Layer, script, want string) {
	s.f.t.Helper()
	waitUntil(s.f.t, script+" gives "+want, func() bool {
		got, _ := s.try(layer, script)
		return got == want
	})
}

// withAndWithoutOverlays runs a test a second time with a home server that cannot start.
func withAndWithoutOverlays(t *testing.T, test func(t *testing.T, f *homeFixture)) {
	t.Run("overlays", func(t *testing.T) { test(t, newHomeFixture(t)) })
	t.Run("copies", func(t *testing.T) {
		f := newHomeFixture(t)
		f.bwrap = valueOf(exec.LookPath("false"))
		test(t, f)
	})
}

func TestNoLayerDecidesWhatOneWithMorePowerSees(t *testing.T) {
	withAndWithoutOverlays(t, func(t *testing.T, f *homeFixture) {
		s := f.session()
		const files = "for f in .rc .cache/tool/x .cache/unused/x; do "
		const write, read = "mkdir -p .cache/unused; " + files + "echo %v > $f; done", files + "cat $f 2>/dev/null || echo -; done"
		s.expect(Plain, fmt.Sprintf(write, Plain), "")
		s.expect(Network, read, "- - -")
		s.expect(Granted, read, "- - -")
		s.expect(Granted, fmt.Sprintf(write, Granted), "")
		s.expect(Granted, read, "- - -")
		s.expect(Plain, read, "plain plain plain")
		s.expect(Network, fmt.Sprintf(write, Network), "")
		s.expect(Plain, read, "network network network")
		s.expect(Plain, files+"echo more >> $f; done", "")
		s.expect(Network, read, "network network network")
		if s.server.usable() {
			s.expect(Granted, read, "- network network")
		}
		s.close()
		f.session().expect(Plain, read, "network more network more network more")
		if got := f.person("find . -name .state -prune -o -type f -print"); got != "./.cache/tool/a/entry" {
			t.Errorf("the person's home has %q", got)
		}
	})
}

func TestWhatIsFetchedWinsOverAnOfflineAttempt(t *testing.T) {
	attempts := []string{
		"! cat d/e/f 2>/dev/null",
		"mkdir -p d/e; echo stale > d/e/f",
		"mkdir -p t/e; mv t d",
		"mkdir -p d/e; chmod 555 d/e",
		"rm -rf d",
		"rm -rf d; mkdir d",
	}
	withAndWithoutOverlays(t, func(_ *testing.T, f *homeFixture) {
		s, other := f.session(), f.session()
		for i, attempt := range attempts {
			for _, place := range []string{".tool", ".cache/tool"} {
				enter := fmt.Sprintf("mkdir -p %s/%d; cd %[1]s/%[2]d; ", place, i)
				if strings.HasPrefix(attempt, "rm") {
					other.expect(Network, enter+"mkdir -p d/e", "")
				}
				s.expect(Plain, enter+attempt, "")
				other.expect(Network, enter+"mkdir -p d/e; echo fetched > d/e/f", "")
				s.expect(Plain, enter+"cat d/e/f", "fetched")
			}
		}
	})
}

func TestWhatThePersonCachesLaterIsSeen(t *testing.T) {
	f := newHomeFixture(t)
	s := f.session()
	for _, layer := range []Layer{Plain, Network, Granted} {
		s.expect(layer, "cd .cache/tool; test ! -e b; cat a/entry; touch a/entry", "old")
	}
	s.expect(Plain, "test ! -e .cache/tool/a/added", "")
	f.person("echo added > .cache/tool/a/added")
	s.soon(Plain, "cat .cache/tool/a/added", "added")
	f.person("cd .cache/tool; mkdir b; echo added > b/entry; echo changed > a/entry")
	for _, layer := range []Layer{Plain, Granted, Network} {
		s.expect(layer, "cat .cache/tool/b/entry", "added")
		s.soon(layer, "cat .cache/tool/a/entry", "changed")
	}
	s.expect(Network, "mkdir .cache/unused; echo fetched > .cache/unused/x; echo fetched > .cache/tool/x", "")
	f.person("cd .cache; rm -r tool; mkdir tool unused; echo new > tool/y; echo new > unused/y")
	for _, layer := range []Layer{Plain, Network, Granted} {
		s.expect(layer, "cat .cache/*/[xy]", "fetched new fetched new")
	}
	f.person("rm -r .cache")
	s.expect(Plain, "cat .cache/*/[xy]", "fetched fetched")
}

func TestACacheOutsideTheHomeIsPrivateToo(t *testing.T) {
	withAndWithoutOverlays(t, func(t *testing.T, f *homeFixture) {
		dir := paths.Resolve(t.TempDir())
		f.caches = []paths.Cache{{Path: dir}}
		s := f.session()
		s.expect(Network, "echo fetched > "+dir+"/x", "")
		s.expect(Plain, "cat "+dir+"/x", "fetched")
		if names := folderNames(dir); len(names) > 0 {
			t.Errorf("the person's cache has %v", names)
		}
	})
}

func TestACachesPrivateFilesAreNotSeen(t *testing.T) {
	withAndWithoutOverlays(t, func(_ *testing.T, f *homeFixture) {
		f.caches[0].Private = "patch*"
		f.person("cd .cache/tool; echo secret > patch1; echo index > db")
		s := f.session()
		s.expect(Network, "cd .cache/tool; mkdir b; echo fetched > b/entry; echo more >> db", "")
		f.person("echo secret > .cache/tool/patch2")
		for _, layer := range []Layer{Plain, Network, Granted} {
			s.expect(layer, "cd .cache/tool; ls; cat db */entry; echo > patch3; rm patch3", "a b db index more old fetched")
		}
	})
}

func TestWithoutOverlaysAReadableCacheIsSharedUntilThereIsAnOwn(t *testing.T) {
	f := newHomeFixture(t)
	f.bwrap, f.caches[0].WorksReadOnly = "/missing", true
	s := f.session()
	s.expect(Network, "ls .cache/tool; mkdir .cache/tool/empty", "")
	for _, layer := range []Layer{Plain, Granted} {
		s.expect(layer, "cd .cache/tool; cat a/entry; test ! -w a/entry", "old")
	}
	s.expect(Network, "echo fetched > .cache/tool/x", "")
	s.expect(Granted, "cd .cache/tool; cat x; test ! -w x", "fetched")
	s.expect(Plain, "cd .cache/tool; cat x; echo changed > x", "fetched")
	s.expect(Network, "cat .cache/tool/x", "fetched")
}

func TestAGrantedLineLeavesNothingToTheNext(t *testing.T) {
	f := newHomeFixture(t)
	s := f.session()
	for _, script := range []string{"true", "echo new > a/entry", "rm -r a", "touch b", "chmod 500 ."} {
		s.expect(Granted, "cd .cache/tool; "+script, "")
		s.expect(Granted, "cd .cache/tool; test -w .; ls; cat a/entry", "a old")
	}
	running := valueOf(s.Begin(Granted, f.caches))
	s.expect(Granted, "touch .cache/tool/b", "")
	noError(s.command(running, "test ! -e .cache/tool/b").Run())
	running.Release()
	s.removals.Wait()
	if left := f.person("find .state -name b -o -name entry"); left != "" {
		t.Errorf("these were left: %s", left)
	}
}

func TestSessionsShareOneOverlay(t *testing.T) {
	f := newHomeFixture(t)
	first, second := f.session(), f.session()
	u := valueOf(first.Begin(Plain, f.caches))
	job := first.command(u, "cd .cache/tool/a; echo ready; until test -e go; do sleep 0.05; done; echo done > job")
	output := valueOf(job.StdoutPipe())
	noError(job.Start())
	valueOf(output.Read(make([]byte, 1)))
	second.expect(Plain, "touch .cache/tool/a/go", "")
	noError(job.Wait())
	if again := valueOf(first.Begin(Plain, f.caches)); !slices.Equal(again.Folders, u.Folders) {
		t.Errorf("the folders were %v, and are %v", u.Folders, again.Folders)
	}
	server := serverOf(second)
	first.close()
	second.expect(Plain, "cat .cache/tool/a/job", "done")
	second.close()
	waitUntil(t, "the server ends", func() bool { return syscall.Kill(server, 0) != nil })
}

// serverOf finds the home server by its working folder.
func serverOf(s *homeSession) int {
	for _, name := range folderNames("/proc") {
		dir, _ := os.Readlink("/proc/" + name + "/cwd")
		if dir == s.store.dir {
			return valueOf(strconv.Atoi(name))
		}
	}
	panic("no home server")
}

func TestASessionOutlivesItsServerAndItsFolder(t *testing.T) {
	f := newHomeFixture(t)
	s := f.session()
	s.expect(Plain, "echo kept > .cache/tool/x", "")
	noError(syscall.Kill(serverOf(s), syscall.SIGSTOP))
	s.expect(Granted, "cat .cache/tool/a/entry", "old")
	s.expect(Plain, "cat .cache/tool/x .cache/tool/a/entry", "kept old")
	noError(syscall.Kill(serverOf(s), syscall.SIGKILL))
	s.expect(Granted, "cat .cache/tool/a/entry", "old")
	s.expect(Plain, "cat .cache/tool/x .cache/tool/a/entry", "kept old")
	noError(os.RemoveAll(HomeDir(f.Places)))
	s.expect(Plain, "ls .cache/tool; touch .cache/tool/a/entry .rc", "a")
}

func TestCachesAreDroppedAfterACrashOfTheMachine(t *testing.T) {
	f := newHomeFixture(t)
	s := f.session()
	s.expect(Plain, "echo kept > .rc; : > .cache/tool/a/entry", "")
	server := serverOf(s)
	s.close()
	waitUntil(t, "the server ends", func() bool { return syscall.Kill(server, 0) != nil })
	if left := f.person("find .state -name '" + unsyncedPrefix + "*'"); left != "" {
		t.Errorf("the server left %s", left)
	}
	noError(os.WriteFile(s.store.path(unsyncedPrefix+"earlier-boot"), nil, 0o600))
	f.session().expect(Plain, "cat .rc .cache/tool/a/entry", "kept old")
}

func TestMountPointsReplaceWhatALineLeftAndAreNotLeftBehind(t *testing.T) {
	withAndWithoutOverlays(t, func(t *testing.T, f *homeFixture) {
		f.person("mkdir -p .local/bin victim; echo tool > .local/bin/tool; echo settings > .toolrc")
		s := f.session()
		points := []MountPoint{
			{Path: f.Home + "/.local/bin"}, {Path: f.Home + "/.local/bin/tool", Kind: FilePoint}, {Path: f.Root},
			{Path: f.Home + "/.toolrc", Kind: FilePoint}, {Path: f.Home + "/bin", Kind: SymlinkPoint, Target: ".local/bin"},
		}
		for _, layer := range []Layer{Plain, Network} {
			s.expect(layer, `ln -s "$PWD/victim" .local; mkdir -p .toolrc/a/b; chmod 0 .toolrc/a; touch work; chmod 0 .`, "")
		}
		s.points = points
		for _, layer := range []Layer{Network, Plain, Granted} {
			s.expect(layer, "cat bin/tool .toolrc", "tool settings")
			if len(s.notes) > 0 {
				t.Errorf("mount points got the notes %q", s.notes)
			}
		}
		s.points = points[:3]
		s.expect(Plain, "! cat .toolrc 2>/dev/null", "")
		f.person("rm .toolrc; rmdir victim")
		s.expect(Plain, "test ! -e .toolrc", "")
		s.close()
		f.caches = nil
		f.session().expect(Plain, "ls -A", "")
	})
}

func TestAFolderThatHoldsAMountShowsWhatIsFetchedIntoIt(t *testing.T) {
	f := newHomeFixture(t)
	s := f.session()
	u := valueOf(s.Begin(Plain, f.caches))
	warm := s.command(u, "echo ready; cat")
	input, output := valueOf(warm.StdinPipe()), valueOf(warm.StdoutPipe())
	noError(warm.Start())
	valueOf(output.Read(make([]byte, 1)))
	s.expect(Network, "echo fetched > .cache/x", "")
	s.expect(Plain, "cat .cache/x", "fetched")
	input.Close()
	noError(warm.Wait())
}

func TestAStrayWriteGetsANote(t *testing.T) {
	f := newHomeFixture(t)
	f.caches = append(f.caches, paths.Cache{Path: f.Home + "/go/pkg/mod"})
	s := f.session()
	for _, test := range []struct {
		layer        Layer
		script, want string
	}{
		{Plain, "mkdir -p .tool Library/x go/pkg/sumdb .config/tool; touch .tool/x .history go/pkg/sumdb/x .config/tool/x", ""},
		{Plain, "echo > notes.txt", `"~/notes.txt" went to the sandbox's private home`},
		{Plain, "cat notes.txt", ""},
		{Plain, "echo >> notes.txt", `"~/notes.txt" went`},
		{Plain, "mkdir Desktop; touch Desktop/x Desktop/y", `"~/Desktop/x" and 1 more went`},
		{Plain, "echo >> .zshrc", `"~/.zshrc" went`},
		{Plain, "echo >> .npmrc", `"~/.npmrc" went`},
		{Plain, "mkdir .config/fish; touch .config/fish/config.fish", `"~/.config/fish/config.fish" went`},
		{Plain, "mkdir many; cd many; touch $(seq 300)", `"~/many" went`},
		{Network, "touch download", `"~/download" went`},
		{Plain, "rm download", ""},
		{Granted, "mkdir empty", `"~/empty" went to a throw-away home`},
	} {
		s.expect(test.layer, test.script, "")
		if got := strings.Join(s.notes, "\n"); !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got the notes %q, want %q", test.script, got, test.want)
		}
	}
}

func TestRedirectStandsInForMounts(t *testing.T) {
	f := newHomeFixture(t)
	f.caches[0].WorksReadOnly = true
	h := valueOf(OpenHome(f.Places, nil, "", t.TempDir()))
	defer h.Close()
	u := valueOf(h.Begin(Plain, f.caches))
	noError(u.Prepare([]MountPoint{{Path: f.Root, Kind: SymlinkPoint, Target: f.Root}}))
	cmd := exec.Command("sh", "-ec", `cat ~/.cache/tool/a/entry; touch "$XDG_CACHE_HOME/x" "$UNUSED/x" ~/work/x; echo "$OTHER"`)
	cmd.Env = u.Redirect([]string{
		"HOME=" + f.Home, "XDG_CACHE_HOME=" + f.Home + "/.cache", "UNUSED=" + f.Home + "/.cache", "OTHER=" + f.Root,
	})
	if output, err := cmd.CombinedOutput(); string(output) != "old\n"+f.Root+"\n" {
		t.Errorf("got %q, %v", output, err)
	}
	if got := f.person("find . -name .state -prune -o -name x -print"); got != "./work/x" {
		t.Errorf("the person's home has %q", got)
	}
}

func TestTheProbeForOverlaysLeavesNothing(t *testing.T) {
	f := newHomeFixture(t)
	if !OverlaysWork(f.State, f.bwrap) || OverlaysWork(f.State, valueOf(exec.LookPath("false"))) {
		t.Error("the probe is wrong")
	}
	if got := f.person("ls -A | xargs"); got != ".cache work" {
		t.Errorf("the home has %s", got)
	}
}

func TestPruning(t *testing.T) {
	f := newHomeFixture(t)
	const megabyte = "head -c 1000000 /dev/zero > "
	stores, sessions := map[string]*homeStore{}, map[string]*homeSession{}
	for _, name := range []string{"gone", "unused", "busy", "older", "newer"} {
		f.Root = f.Home + "/" + name
		f.person("mkdir " + name)
		s := f.session()
		s.expect(Plain, "mkdir .npm; "+megabyte+".npm/x; "+megabyte+".cache/tool/x; "+megabyte+".state", "")
		stores[name], sessions[name] = s.store, s
		if name != "busy" {
			s.close()
		}
	}
	f.person("rmdir gone busy; mkdir -p .state/cache/v1")
	longAgo := time.Now().Add(-maxHomeUnused - time.Hour)
	noError(os.Chtimes(stores["unused"].path(workspaceFile), longAgo, longAgo))
	prune := func(megabytes int64, want string) {
		t.Helper()
		pruneHomes(f.State, []string{".npm"}, megabytes*1e6+5e5)
		var got []string
		for _, name := range []string{"gone", "unused", "busy", "older", "newer"} {
			got = append(got, fmt.Sprint(diskUsage(stores[name].dir)/1e6))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with a limit of %d MB, the sizes are %v, want %s", megabytes, got, want)
		}
		_ = os.Remove(filepath.Join(f.State, homesFolder, prunedFile))
	}
	prune(0, "3 3 3 3 3") // it is not yet due
	prune(9, "0 0 3 3 3")
	prune(7, "0 0 3 1 3")
	prune(1, "0 0 3 1 1")
	sessions["busy"].close()
	noError(os.Remove(filepath.Join(f.State, homesFolder, prunedFile)))
	prune(1, "0 0 0 0 1")
	f.person("test ! -e .state/cache")
}

// BenchmarkHome times the calls that one line makes, with as many caches as a well-used machine has.
func BenchmarkHome(b *testing.B) {
	f := newHomeFixture(b)
	for i := range 50 {
		f.caches = append(f.caches, paths.Cache{Path: fmt.Sprint(f.Home, "/.cache/", i)})
	}
	f.person("cd .cache; mkdir $(seq 9)")
	points := []MountPoint{{Path: f.Root}}
	line := func(s *homeSession, layer Layer, prepare bool) {
		u := valueOf(s.Begin(layer, f.caches))
		if prepare {
			noError(u.Prepare(points))
		}
		u.End()
		u.Release()
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			s := f.session()
			b.StartTimer()
			line(s, Plain, true)
			b.StopTimer()
			s.close()
			b.StartTimer()
		}
	})
	for _, layer := range []Layer{Plain, Granted} {
		b.Run(layer.String(), func(b *testing.B) {
			s := f.session()
			defer s.close()
			line(s, layer, true)
			for b.Loop() {
				line(s, layer, layer == Granted)
			}
		})
	}
}
