// Package toolchaintest_test runs real tools through the built loopsh, under its default settings.
// It is a package of its own so that these heavy tests do not slow those that wait for a terminal.
package toolchaintest_test

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"loopsh/gate/audit"
	"loopsh/internal/fsutil"
	"loopsh/internal/mockregistry"
	"loopsh/internal/testenv"
)

// binary is loopsh, built as for a user.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "loopsh-test-")
	if err == nil {
		binary, err = testenv.Build(dir, "loopsh")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

// registrySettings are the files in home with which a person points each tool at the registry at URL.
var registrySettings = map[string]string{
	".npmrc":             "registry=URL/npm/\naudit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n",
	".yarnrc.yml":        "npmRegistryServer: URL/npm\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n",
	".config/uv/uv.toml": "index-url = 'URL/pip'\n",
	".pip/pip.conf":      "[global]\nindex-url = URL/pip\ntrusted-host = 127.0.0.1\ndisable-pip-version-check = true\n",
	".config/go/env":     "GOPROXY=URL/go\nGOSUMDB=off\nGOTOOLCHAIN=local\n",
	".cargo/config.toml": "[registries.test]\nindex = 'sparse+URL/cargo/'\n",
	".m2/settings.xml": "<settings><mirrors><mirror><id>test</id><mirrorOf>*</mirrorOf><url>URL/maven</url></mirror>" +
		"</mirrors></settings>\n",
	".gradle/init.d/registry.gradle": "allprojects { repositories { maven { url = 'URL/maven' } } }\n",
}

// A machine is a scratch home in which a person and an agent take turns.
type machine struct {
	testenv.Home
	t        *testing.T
	env      []string
	registry *mockregistry.Registry
}

// newMachine returns a machine that has the programs, and no cache yet.
func newMachine(t *testing.T, programs ...string) *machine {
	t.Parallel()
	if testing.Short() {
		t.Skip("runs real tools")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Lacks(t, program)
		}
	}
	h := testenv.NewHome(t)
	t.Cleanup(func() { _ = fsutil.Remove(h.Home) }) // Go's module cache is read-only
	m := &machine{Home: h, t: t, registry: &mockregistry.Registry{Maven: os.Getenv("LOOPSH_TEST_MAVEN_REPO")}}
	server := httptest.NewServer(m.registry)
	t.Cleanup(server.Close)
	for name, text := range registrySettings {
		h.Write("../"+name, strings.ReplaceAll(text, "URL", server.URL))
	}
	m.env = append(h.Env(), "LOOPSH_SESSION=one", "GOENV="+h.Path("../.config/go/env"),
		// The toolchains stay where they are.
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")),
		"JAVA_HOME="+os.Getenv("JAVA_HOME"),
		// Java does not go by HOME. Its optimising compiler only costs time in runs this short.
		"GRADLE_OPTS=-XX:TieredStopAtLevel=1",
		"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -Duser.home="+h.Home, "GRADLE_USER_HOME="+h.Path("../.gradle"))
	if out, _ := m.run(binary, "check", "--json", "-c", "true"); !strings.Contains(out, `"sandboxed":true`) {
		testenv.Lacks(t, "a working sandbox: "+out)
	}
	return m
}

// run runs a program in the workspace, with no terminal, and returns all that it prints.
func (m *machine) run(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(m.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = m.Root, m.env, &syscall.SysProcAttr{Setsid: true}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// person runs a line that must succeed, without loopsh.
func (m *machine) person(line string) string {
	m.t.Helper()
	out, err := m.run("bash", "-ec", line)
	if err != nil {
		m.t.Fatalf("outside the sandbox, %s: %v\n%s", line, err, out)
	}
	return out
}

// unasked sends a line that must succeed, confined, with no question.
func (m *machine) unasked(line string) string {
	m.t.Helper()
	out, err := m.run(binary, "-c", line)
	return m.worked(line, out, err)
}

var (
	request = regexp.MustCompile(`loopsh approve (\w+)`)
	// The workspace has secrets, which a line that uses the network is told that it does without.
	secretsNotice = regexp.MustCompile(`loopsh: .*LOOPSH_NEEDS=secrets.*`)
)

// approved sends a line that must succeed, confined, after at most one yes.
func (m *machine) approved(line string) string {
	m.t.Helper()
	out, err := m.run(binary, "-c", line)
	if id := request.FindStringSubmatch(out); id != nil {
		m.person(binary + " approve " + id[1])
		out, err = m.run(binary, "-c", line)
	}
	return m.worked(line, out, err)
}

// worked checks that a line succeeded in the sandbox, and that neither loopsh nor the tool had a complaint.
func (m *machine) worked(line, out string, err error) string {
	m.t.Helper()
	out = secretsNotice.ReplaceAllString(out, "")
	if err != nil || strings.Contains(out, "loopsh:") || strings.Contains(strings.ToLower(out), "read-only") {
		m.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	rows, _, err := audit.In(m.State).Tail(1)
	if err != nil || len(rows) == 0 || !rows[0].Sandboxed {
		m.t.Fatalf("%s did not run confined: %+v, %v", line, rows, err)
	}
	return out
}

func (m *machine) expect(out, want string) {
	m.t.Helper()
	if !strings.Contains(out, want) {
		m.t.Errorf("the output lacks %q:\n%s", want, out)
	}
}

// keepsHome checks that steps change no file in home, apart from the workspace and loopsh's own state.
func (m *machine) keepsHome(steps func()) {
	m.t.Helper()
	const list = `find ~ \( -path ~/work -o -path ~/.local/state/loopsh \) -prune -o -type f -exec cksum {} + | sort`
	before := m.person(list)
	steps()
	if after := m.person(list); after != before {
		m.t.Errorf("home changed:\n%s", diff.Diff("before", []byte(before), "after", []byte(after)))
	}
}

// hasOverlays reports whether this machine lets a user mount an overlay, without which caches start cold.
func (m *machine) hasOverlays() bool {
	_, err := m.run("bash", "-ec", `cd "$0"; mkdir lower upper work merged
		unshare -rm mount -t overlay overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work merged
		rmdir work/work`, m.t.TempDir())
	return err == nil
}
