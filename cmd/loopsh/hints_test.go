package main_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

func needsPrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Lacks(t, program)
		}
	}
}

func hintIn(got outcome) string {
	_, hint, _ := strings.Cut(got.stderr, "loopsh: hint: ")
	return strings.TrimSpace(hint)
}

// wantHint checks for a hint with a part, or with no part that there is none.
func wantHint(t *testing.T, what string, got outcome, part string) {
	t.Helper()
	hint := hintIn(got)
	if !strings.Contains(hint, part) || (part == "") != (hint == "") || got.status == "exit status 126" {
		t.Errorf("%s:\n got %q\nwant a hint with %q", what, got, part)
	}
}

// try sends a line in the agent's session, with more variables.
func (a confinedAgent) try(line string, env ...string) outcome {
	cmd := command(a.t, a.Home, binary, "-c", line)
	cmd.Env = append(append(cmd.Env, "LOOPSH_SESSION=one"), env...)
	return observe(cmd, "")
}

// tryScript runs code where the gate does not see it.
func (a confinedAgent) tryScript(code string, env ...string) outcome {
	a.Write("Makefile", "all:\n\t@bash job\n")
	a.Write("job", code+"\n")
	return a.try("make -s", env...)
}

// hostFile makes a file in a folder of the host's, which was there before the session.
func hostFile(t *testing.T, dir string) string {
	t.Helper()
	file, err := os.CreateTemp(dir, "loopsh-test-")
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
	t.Cleanup(func() { os.Remove(file.Name()) })
	return file.Name()
}

func listenOn(t *testing.T, network, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func portOf(listener net.Listener) string { return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port) }

func unusedPort(t *testing.T) string {
	listener := listenOn(t, "tcp", "127.0.0.1:0")
	listener.Close()
	return portOf(listener)
}

func TestHintNamesTheCause(t *testing.T) {
	a := newConfinedAgent(t, `{"permissions": {"deny": ["Read(./private.txt)", "Edit(./package.json)"]},
		"sandbox": {"filesystem": {"allowRead": ["~/shown"]}}}`)
	needsPrograms(t, "make", "curl", "python3")
	for _, name := range []string{"../notes/a", "../shown/a", "private.txt", "app/.envrc"} {
		a.Write(name, "text\n")
	}
	a.Write("../tools/run", "#!/bin/sh\n")
	a.Write("bin/tool", "#!"+a.Path("../tools/run")+"\n")
	a.Write("client.py", "import socket, sys\nif socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]):\n"+
		"    sys.exit('cannot connect to ' + sys.argv[1])\n")
	a.Link("data", "../notes")
	socket := hostFile(t, "/tmp") + ".sock"
	listenOn(t, "unix", socket)
	env := []string{
		"IN_TMP=" + hostFile(t, "/tmp"), "IN_VAR_TMP=" + hostFile(t, "/var/tmp"), "SOCKET=" + socket,
		"PORT=" + portOf(listenOn(t, "tcp", "127.0.0.1:0")), "API_TOKEN=dummy_4fQ9xLm2Zr7Vb8Kd1Tn6",
	}
	for code, want := range map[string]string{
		`cat ~/notes/a`:                      "does not show ~/notes/a; to be asked about it, name it in the line",
		`cat data/a`:                         "~/notes/a, to which data leads",
		`bin/tool`:                           "does not show ~/tools/run",
		`cat ~/.ssh/id_ed25519`:              "~/.ssh/id_ed25519 is hidden, as it may hold secrets",
		`cat private.txt`:                    "private.txt is hidden by a Read deny",
		`cat $IN_TMP`:                        "a /tmp of its own",
		`cat $IN_VAR_TMP`:                    "a /var/tmp of its own",
		`echo a > ~/notes/new`:               "does not show ~/notes, so the line could not create new",
		`touch ~/shown/new`:                  "a write to ~/shown/new, outside the workspace",
		`echo a > app/.envrc`:                "app/.envrc is protected",
		`echo a > package.json`:              "package.json is read-only by an Edit deny",
		`sed -i s/a/b/ package.json`:         "under an Edit deny",
		`mv app moved`:                       "app holds a protected or hidden file",
		`git commit -m a --allow-empty`:      "LOOPSH_NEEDS=repo",
		`git config a.b c`:                   "git's hooks or settings were not installed",
		`touch ~/.state; ln ~/.state linked`: "are separate mounts",
		`curl -sS http://nowhere.invalid`:    "the sandbox has no network; put LOOPSH_NEEDS=network",
		`curl -sS localhost:$PORT`:           "sandbox.network.allowLocalPorts",
		`: "${API_TOKEN:?}"`:                 "API_TOKEN looks secret",
		`python3 -c "open('$HOME/notes/a')"`: "does not show ~/notes/a",
		`python3 client.py $SOCKET`:          "the host's socket",
	} {
		wantHint(t, code, a.tryScript(code, env...), want)
		wantHint(t, code+", at exit 0", a.tryScript("("+code+") 2>&1 | tail", env...), want)
	}
	wantHint(t, "an empty variable", a.try(`echo "$API_TOKEN" | wc -c`, env...), "API_TOKEN looks secret")
	a.Write("job", "cat ~/notes/a\n")
	wantHint(t, "a new log", a.try(`make -s > new.log 2>&1; tail new.log`), "does not show ~/notes/a")
}

func TestNoHintWhereTheSandboxIsNotToBlame(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "make", "curl")
	a.Write("../notes/a", "text\n")
	for _, code := range []string{
		`false`, `cat missing`, `cat ~/missing`, `cat ~/notes/missing`, `cat /tmp/no/such/file`, `no-such-program`,
		`touch mine; chmod 0 mine; cat mine`, `touch no/such/folder`, `curl -sS localhost:` + unusedPort(t),
		`echo "curl: (6) Could not resolve host: example.com"; false`,
		`echo "EROFS: read-only file system, open '$PWD/out'"; false`,
		`echo "Could not open a connection to your authentication agent."; false`,
	} {
		wantHint(t, code, a.tryScript(code), "")
	}

	a.Write("logs/build.log", "touch: cannot touch '.git/config': Read-only file system\n"+
		"cat: "+a.Path("../notes/a")+": No such file or directory\ngetaddrinfo EAI_AGAIN example.com\n")
	earlier := time.Now().Add(-time.Minute)
	if err := os.Chtimes(a.Path("logs/build.log"), earlier, earlier); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		`cat logs/build.log`, `cat logs/*.log missing`, `grep -rn file logs`, `grep -rh Read-only logs; false`,
		`touch built; cat -n logs/build.log; false`, `touch built; grep -r file logs`, `cat logs/build.log | tee copy`,
		`touch built; echo "cannot touch .git/config: Read-only file system"; false`,
	} {
		wantHint(t, line, a.try(line), "")
	}
}

func TestFollowingAHintWorks(t *testing.T) {
	a := newAgentWithNotes(t)
	needsPrograms(t, "make")
	a.Write(".envrc", "")
	for _, code := range []string{
		`cat ~/notes/a`, `cat ~/.aws/credentials`, `echo new > ~/notes/c`, `echo new > .envrc`, `mkdir ~/notes/d`,
	} {
		failed := a.tryScript(code)
		advice := regexp.MustCompile("`(.*)…`").FindStringSubmatch(hintIn(failed))
		if advice == nil {
			t.Fatalf("%s: %q", code, failed)
		}
		a.Write("job", strings.Replace(code, "mkdir", "mkdir -p", 1))
		wantHint(t, code, a.approved(advice[1]+"make -s"), "")
	}
	a.wantFiles(map[string]string{"../notes/c": "new\n", ".envrc": "new\n"})
}

// husky's install sets core.hooksPath, prints git's complaint to stdout, and exits 0.
func TestHintWhenAnInstallCannotSetUpHooks(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "npm")
	a.Write("package.json", `{"scripts": {"prepare": "node hooks.js"}}`)
	a.Write("hooks.js", `const git = require("child_process").spawnSync("git", ["config", "core.hooksPath", ".husky/_"])
		process.stdout.write(git.stderr)`)
	got := a.approved("npm install --no-audit --no-update-notifier --registry=http://127.0.0.1:" + unusedPort(t))
	ran(t, got)
	wantHint(t, "npm install", got, "git's hooks or settings were not installed")
}

func TestHintForSecretsThatALineWithAWayOutLacks(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "npm", "make")
	const token = "dummy_4fQ9xLm2Zr7Vb8Kd1Tn6"
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"name": "a", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"version": "1.0.0"}}}`)
	}))
	defer registry.Close()
	address := registry.Listener.Addr()
	a.Write("../.npmrc", fmt.Sprintf("registry=http://%s\n//%s/:_authToken=%s\n", address, address, token))
	const install = "npm install --no-audit --package-lock-only a"
	wantHint(t, install, a.approved(install), "in ~/.npmrc; if the registry wants them, put LOOPSH_NEEDS=secrets")
	ran(t, a.approved("LOOPSH_NEEDS=secrets "+install))

	a.Write(".env", "TOKEN="+token+"\n")
	a.Write("Makefile", "all:\n\t@cat .env\n")
	for range 2 {
		if got := a.approved("LOOPSH_NEEDS=network make -s"); strings.Count(got.stderr, "LOOPSH_NEEDS=secrets") != 1 {
			t.Errorf("the way forward is not given once: %q", got)
		}
	}
}

func TestAModuleInAnotherProjectGetsAHint(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "python3", "node")
	a.Write("../pylib/shapes.py", "")
	a.Write(".venv/lib/python3.12/site-packages/shapes.pth", a.Path("../pylib")+"\n")
	a.Write("../cli/package.json", "{}")
	a.Write("../cli/index.js", "")
	a.Write("../cli/bin/cli", "#!/usr/bin/env node\nrequire('../index')\n")
	a.Write("node_modules/.keep", "")
	a.Link("node_modules/cli", "../../cli")
	path := "PATH=" + a.Path("../cli/bin") + ":/usr/bin:" + os.Getenv("PATH")
	for line, part := range map[string]string{
		`python3 -c 'import shapes.round'`: "does not show ~/pylib",
		`node -e 'require("cli")'`:         "does not show ~/cli",
		`cli`:                              "does not show ~/cli",
		`python3 -c 'import nothing'`:      "",
		`node -e 'require("nothing")'`:     "",
		`node -e 'require("./nothing")'`:   "",
	} {
		wantHint(t, line, a.try(line, path), part)
	}
}

func TestTheKernelTellsOfAnAttemptOnTheNetwork(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "make", "curl")
	const silent = `curl -s http://nowhere.invalid`
	wantHint(t, "a program that does without", a.tryScript(silent+"; true"), "")
	wantHint(t, "a later failure", a.tryScript("false"), "")
	wantHint(t, "a silent failure", a.tryScript(silent), "the line tried to connect")
	wantHint(t, "the same again", a.tryScript(silent), "")
}

func TestHintOnATerminal(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "curl")
	a.Write("fetch.sh", "curl -sS http://nowhere.invalid")
	openTerminal(t, command(t, a.Home, "sh", "-c", binary+" -c 'sh fetch.sh'; read -r _")).until("has no network")
}

func TestPackageManagersGiveUpAtOnceWithNoNetwork(t *testing.T) {
	for program, code := range map[string]string{
		"npm":   `npm install --registry=https://registry.invalid a`,
		"pnpm":  `pnpm add --registry=https://registry.invalid a`,
		"yarn":  `touch yarn.lock; YARN_NPM_REGISTRY_SERVER=https://registry.invalid yarn add a`,
		"bun":   `bun add --registry=https://registry.invalid a`,
		"uv":    `uv pip install --target lib --index-url https://registry.invalid a`,
		"pip":   `pip download --index-url https://registry.invalid a`,
		"cargo": `cargo search --index sparse+https://registry.invalid/ a`,
	} {
		t.Run(program, func(t *testing.T) {
			a := newConfinedAgent(t, `{}`)
			needsPrograms(t, "make", program)
			home, _ := os.UserHomeDir()
			got := a.tryScript(code, "RUSTUP_HOME="+filepath.Join(home, ".rustup"))
			wantHint(t, code, got, "the sandbox has no network; put")
			retry := regexp.MustCompile(`(?i)retry in|retrying \([^R]|Retry\(total=[1-9]|retries|tries remaining`)
			if retry.MatchString(got.stdout + got.stderr) {
				t.Errorf("it tried again: %q", got)
			}
		})
	}
}

func TestRetriesAreLeftAloneIfSetOrOfUse(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "make")
	const code = `echo "$PIP_RETRIES,$npm_config_fetch_retries,$CARGO_NET_RETRY"`
	if got := a.tryScript(code, "PIP_RETRIES=7", "NPM_CONFIG_FETCH_RETRIES=3"); got.stdout != "7,,0\n" {
		t.Errorf("with no network: %q", got)
	}
	if got := a.approved("LOOPSH_NEEDS=network make -s"); got.stdout != ",,\n" {
		t.Errorf("with the network: %q", got)
	}
}

func TestSharedFoldersWorkAndLast(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "python3")
	name := filepath.Base(hostFile(t, "")) + "-line"
	for path, note := range map[string]string{"/var/tmp/" + name: "the session's own", "/dev/shm/" + name: ""} {
		a.send("echo kept > "+path, 0, "", note)
		a.send("cat "+path, 0, "kept\n", "")
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("the host has %s", path)
		}
	}
	a.Write("pool.py", `import multiprocessing, multiprocessing.shared_memory
if __name__ == "__main__":
    multiprocessing.shared_memory.SharedMemory(create=True, size=8).unlink()
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        print(manager.list(pool.map(abs, [-1, -2])))
`)
	a.send("python3 pool.py", 0, "[1, 2]\n", "")
}

func TestDevicesShowsAGPU(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "bwrap")
	a.Write("probe.sh", `head -c 1 /dev/nvidia0 2>/dev/null | grep -qc '' || echo "No CUDA GPUs are available"`)
	// The host is a container, in which /dev/zero stands for the card.
	onHost := func(session string, devices ...string) outcome {
		args := append([]string{"--bind", "/", "/", "--dev", "/dev"}, devices...)
		cmd := command(t, a.Home, "bwrap", append(args, binary, "-c", "sh probe.sh")...)
		cmd.Env = append(cmd.Env, "LOOPSH_SESSION="+session)
		return observe(cmd, "")
	}
	card := []string{"--dev-bind", "/dev/zero", "/dev/nvidia0"}
	got := onHost("none")
	if strings.Contains(got.stderr, "unavailable") {
		t.Skip("this system allows no sandbox inside bubblewrap")
	}
	wantHint(t, "with no card", got, "")
	wantHint(t, "with a card", onHost("hidden", card...), `add "gpu" to sandbox.devices`)
	a.Write("../.loopcode/settings.json", `{"sandbox": {"devices": ["gpu"]}}`)
	if got := onHost("shown", card...); got != (outcome{"", "", "<nil>"}) {
		t.Errorf("with the setting: %q", got)
	}
}
