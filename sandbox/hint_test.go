package sandbox

import (
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
)

// sampleEvidence is for a line that failed in h, on a host with a database and an NVIDIA card.
func sampleEvidence(h testenv.Home) *evidence {
	layout := plan.Make([]plan.Mount{
		{Path: "/usr", Kind: plan.ReadOnly}, {Path: "/dev", Kind: plan.Dev},
		{Path: h.Home, Kind: plan.Private, Source: "/nonexistent"},
		{Path: h.Path("../tools"), Kind: plan.ReadOnly},
		{Path: h.Path("../.npmrc"), Kind: plan.Copy, Source: h.Path("../clean")},
		{Path: h.Path("../.m2/settings.xml"), Kind: plan.Copy, Source: h.Path("../clean")},
		{Path: h.Path("../.config/pip/pip.conf"), Kind: plan.Copy, Source: h.Path("../clean")},
		{Path: h.Root, Kind: plan.Writable},
		{Path: h.Path(".git"), Kind: plan.Protected}, {Path: h.Path("a/.envrc"), Kind: plan.Protected},
		{Path: h.Path(".env"), Kind: plan.HiddenFile}, {Path: h.Path("lib/.git"), Kind: plan.Protected},
	}, nil)
	policy := Policy{Reach: action.Reach{HideSecretsIn: []string{h.Root}}}
	return &evidence{
		line:   plan.Line{Places: h.Places, Dir: h.Root, Policy: policy},
		failed: true, mounts: true, withheld: []string{"API_TOKEN"},
		callerEnv: Env{"SSH_AUTH_SOCK=/a", "PATH=/usr/bin:" + h.Path("../bin"), "LD_LIBRARY_PATH=" + h.Path("../lib")},
		plan:      func() plan.Plan { return layout },
		attempt:   func() attempt { return attemptByLine },
		hostPorts: func() []uint16 { return []uint16{111, 5432} },
		gpus:      func() []string { return []string{"/dev/nvidia0", "/dev/dri"} },
	}
}

func TestHintForAMessage(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write("../.config/pip/pip.conf", "")
	for _, name := range []string{"my notes/a", "tools/a", "bin/mytool", "lib/libmy.so", "clean"} {
		h.Write("../"+name, "")
	}
	h.Write("../.npmrc", "_authToken=a")
	h.Write("../.m2/settings.xml", "<password>a</password>")
	h.Write("a/.envrc", "")
	h.Write("lib/.git/config", "")
	h.Write("script", "#!"+h.Path("../bin/mytool")+"\n")
	h.Link("data", "../my notes")
	h.Link("../shortcut", "work")
	t.Chdir(h.Home) // the whole path may be too long for a socket
	defer must(net.Listen("unix", "db.sock")).Close()

	succeeded := func(e *evidence) { e.failed = false }
	noAttempt := func(e *evidence) { e.attempt = func() attempt { return attemptNone } }
	noCounters := func(e *evidence) { e.attempt = func() attempt { return attemptUnknown } }
	refusal := func(e *evidence) {
		e.refusal, e.failed = &egress.Refusal{Host: "a.test", Cause: egress.Unlisted}, false
	}
	online := func(programs ...string) func(*evidence) {
		return func(e *evidence) { e.line.Needs, e.line.Reach.Programs = action.Network, programs }
	}
	seatbelt := func(e *evidence) { e.mounts = false }
	for _, c := range []struct {
		output, want string
		change       func(*evidence)
	}{
		{"To get started with GitHub CLI, please run:  gh auth login", "LOOPSH_NEEDS=remote", nil},
		{"fatal: could not read Username for 'https://a.test': terminal prompts disabled", "LOOPSH_NEEDS=remote", online("sh")},
		{"git@a.test: Permission denied (publickey).", "", func(e *evidence) { e.line.HasRemote = true }},
		{"npm error code EAI_AGAIN", "no network", nil},
		{"go: a.test/b: dial tcp: lookup a.test on 127.0.0.53:53: read: connection refused", "no network", nil},
		{"socket.gaierror: [Errno -3] Temporary failure in name resolution", "no network", succeeded},
		{"curl: (6) Could not resolve host: a.test", "if that is why", noCounters},
		{"curl: (6) Could not resolve host: a.test", "", noAttempt},
		{"curl: (56) CONNECT tunnel failed, response 403", "a.test is not in", refusal},
		{"all done", "", refusal},
		{"npm error ERESOLVE could not resolve", "", nil},
		{`✘ [ERROR] Could not resolve "react"`, "", nil},
		{"java.io.FileNotFoundException: a", "", nil},
		{"Error: connect ECONNREFUSED 127.0.0.1:5432", "port 5432", nil},
		{"Error: connect ECONNREFUSED 127.0.0.1:3000", "", nil},
		{"HTTPConnectionPool(host='localhost', port=3000): [Errno 111] Connection refused", "", nil},

		{"OSError: [Errno 30] Read-only file system: 'HOME/tools/b c'", "~/tools/b c, outside", nil},
		{"\x1b[31mError: EROFS: read-only file system, mkdir 'HOME/tools/b'\x1b[0m", "`mkdir -p ~/tools/b && …`", nil},
		{"HOME/tools/a: line 3: ../tools/b: Read-only file system", "`touch ~/tools/b && …`", succeeded},
		{"failed to write `HOME/tools/b`\n\nCaused by:\n  Read-only file system (os error 30)", "~/tools/b", nil},
		{"error: Read-only file system (os error 30)", "if it has to write elsewhere", nil},
		{"error: Read-only file system (os error 30)", "", succeeded},
		{"touch: HOME/tools/b: Operation not permitted", "~/tools/b, outside", seatbelt},
		{"chattr: HOME/tools/a: Operation not permitted", "", nil},
		{"touch: cannot touch 'src/a': Read-only file system", "", nil},
		{"FAIL GET /api/files handles EROFS", "", nil},
		{"error: could not lock config file .git/config: Read-only file system", "hooks or settings", succeeded},
		{"cp: cannot create regular file '.git/hooks/pre-commit': Read-only file system", "hooks or settings", nil},
		{"fatal: Unable to create '.git/refs/heads/config.lock': Read-only file system", "LOOPSH_NEEDS=repo", nil},
		{"rm: cannot remove 'lib/.git/config': Read-only file system", "`rm -rf lib && …`", nil},
		{"fatal: Unable to create 'lib/.git/index.lock': Read-only file system", "LOOPSH_NEEDS=repo", nil},
		{"fatal: Unable to create 'lib/.git/index.lock': Read-only file system", "run git there",
			func(e *evidence) { e.line.Needs = action.Repo }},
		{"fatal: could not migrate git directory from 'lib/.git' to '.git/modules/lib': Invalid cross-device link",
			"LOOPSH_NEEDS=host", nil},
		{"mv: cannot move 'a' to 'b': Device or resource busy", "a holds a protected or hidden file", nil},
		{"umount: /mnt: Device or resource busy", "", nil},
		{"EXDEV: cross-device link not permitted, rename 'HOME/b' -> 'src/b'", "are separate mounts, so", nil},
		{"EXDEV: cross-device link not permitted, rename 'src/a' -> 'src/b'", "", nil},

		{"FileNotFoundError: [Errno 2] No such file or directory: 'HOME/my notes/a'", "(`ls 'HOME/my notes/a' &&", nil},
		{"./run.sh: line 1: HOME/my notes/a: No such file or directory", "does not show ~/my notes/a", nil},
		{"cat: HOME/bin/mytool: Operation not permitted", "does not show ~/bin/mytool", seatbelt},
		{"Error: Cannot find module 'HOME/bin/mytool'", "sandbox.filesystem.allowRead", nil},
		{"cat: data/a: No such file or directory", "~/my notes/a, to which data leads", nil},
		{"cat: HOME/shortcut/README.md: No such file or directory", "the symlink ~/shortcut", nil},
		{"sh: 1: mytool: not found", "does not show ~/bin/mytool", nil},
		{"Error: spawn mytool ENOENT", "does not show ~/bin/mytool", nil},
		{"bash: ./script: cannot execute: required file not found", "does not show ~/bin/mytool", nil},
		{"a: error while loading shared libraries: libmy.so: cannot open shared object file", "~/lib/libmy.so", nil},
		{"sh: 1: cannot create HOME/bin/new: Directory nonexistent", "could not create new", nil},
		{"cp: cannot create regular file 'HOME/bin/': Not a directory", "allowWrite", nil},
		{"  open(path, 'w')\nFileNotFoundError: No such file: 'HOME/bin/mytool'", "`touch ~/bin/mytool", nil},
		{"cat: HOME/.aws/credentials: No such file or directory", "may hold secrets", nil},
		{"cat: HOME/bin/missing: No such file or directory", "", nil},
		{"cat: .env.local: No such file or directory", "", nil},
		{"sh: 1: othertool: not found", "", nil},
		{"no config file found in HOME or /: not found, see /dev/null", "", nil},
		{"ModuleNotFoundError: No module named 'a'", "", nil},
		{"rm: cannot remove '/mnt/a': Permission denied", "", nil},
		{"error: .env: can only add regular files, symbolic links or git-directories", "LOOPSH_NEEDS=secrets", nil},
		{"cat: .env: Permission denied", "", func(e *evidence) { e.notes = []string{"put LOOPSH_NEEDS=secrets"} }},

		{"npm error 401 Unauthorized - GET https://a.test/b", "in ~/.npmrc; if the registry", online("npm")},
		{"npm error code E401", "`ls ~/.npmrc && …`", online("make")},
		{"[ERROR] Could not transfer artifact a: status code: 401", "~/.m2/settings.xml", online("mvn")},
		{"ERROR: HTTP error 401 while getting https://a.test/b", "", online("pip")},
		{"curl: (22) The requested URL returned error: 401", "", online("curl")},
		{"added 401 packages", "", online("npm")},
		{"npm error code E401", "", nil},

		{"Cannot connect to the Docker daemon at unix://HOME/db.sock. Is it running?", "socket ~/db.sock", nil},
		{"Cannot connect to the Docker daemon at unix://HOME/none.sock. Is it running?", "", nil},
		{"[1:2:1229/200906.2:ERROR:dbus/bus.cc:405] Failed to connect to socket HOME/db.sock: No such file", "", nil},
		{"Could not open a connection to your authentication agent.", "ssh-agent", nil},
		{"Error: cannot open display: ", "", nil},
		{"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "sandbox.devices", nil},
		{"RuntimeError: No CUDA GPUs are available", "sandbox.devices", nil},
		{"vkCreateInstance failed with VK_ERROR_INCOMPATIBLE_DRIVER", "sandbox.devices", nil},
		{"RuntimeError: No HIP GPUs are available", "", nil},
		{"RuntimeError: CUDA out of memory", "", nil},
		{"CUDA available: False", "", func(e *evidence) { e.line.Devices = []action.Device{action.GPU} }},
		{"KeyError: 'API_TOKEN'", "API_TOKEN looks secret", nil},
		{"KeyError: 'MY_API_TOKEN' and API_TOKENS differ", "", nil},
		{"a.ts(1,9): error TS1005: ';' expected after API_TOKEN", "", nil},
	} {
		e := sampleEvidence(h)
		if c.change != nil {
			c.change(e)
		}
		atHome := strings.NewReplacer("HOME", h.Home)
		e.findMessages("before\n"+atHome.Replace(c.output)+"\nafter\n", time.Now())
		if got := string(e.hint()); !strings.Contains(got, atHome.Replace(c.want)) || (c.want == "") != (got == "") {
			t.Errorf("%s:\n got %q\nwant %q", c.output, got, c.want)
		}
	}
}

func TestGeneralHintComesOnceWhereErrorsCannotBeSeen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	null := must(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	defer null.Close()
	for _, c := range []struct {
		policy Policy
		want   hint
	}{
		{Policy{Needs: action.Host}, ""}, {Policy{Reach: action.Reach{ReadOnly: true}}, ""},
		{Policy{}, generalHint(0)}, {Policy{}, ""},
	} {
		s := f.with(c.policy).shell(`false`)
		s.Stderr = null
		check(s.Start())
		if got := s.wait().Result.Hint; got != string(c.want) {
			t.Errorf("%+v: got %q", c.policy, got)
		}
	}
}

func TestGeneralHintNamesOnlyTheLinesLimits(t *testing.T) {
	for _, needs := range []action.Needs{0, action.Repo, action.Network, action.Repo | action.Network} {
		got := string(generalHint(needs))
		if strings.Contains(got, ".git") == needs.Has(action.Repo) || strings.Contains(got, "network") == needs.Has(action.Network) {
			t.Errorf("%v: got %q", needs, got)
		}
	}
}

func BenchmarkHintForCleanOutput(b *testing.B) {
	e := sampleEvidence(testenv.NewHome(b))
	output := strings.Repeat("--- PASS: TestSomethingOrOther/with_a_case (0.01s)\n", 640)
	for b.Loop() {
		e.findMessages(output, time.Now())
	}
}
