package remotetest_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"loopsh/gate/audit"
	"loopsh/internal/fsutil"
	"loopsh/internal/mocknet"
	"loopsh/internal/testenv"
)

// A machine is a scratch home behind a mock of the internet, in which a person and an agent take turns.
type machine struct {
	testenv.Home
	t        *testing.T
	env      []string
	internet *mocknet.Internet
}

// newMachine returns a machine that has the programs.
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
	m := &machine{Home: h, t: t, internet: mocknet.New(t)}
	// A line is shown a CA that the person keeps in home, and not one in /tmp.
	if err := os.Rename(m.internet.CAFile, h.Path("../company-ca.pem")); err != nil {
		t.Fatal(err)
	}
	m.internet.CAFile = h.Path("../company-ca.pem")
	m.env = append(append(h.Env(), "LOOPSH_SESSION=one"), m.internet.Env()...)
	if out, _ := m.run(binary, "check", "--json", "-c", "true"); !strings.Contains(out, `"sandboxed":true`) {
		testenv.Lacks(t, "a working sandbox: "+out)
	}
	return m
}

// settings replaces the person's settings.
func (m *machine) settings(text string) { m.Write("../.loopcode/settings.json", text) }

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = m.Root, m.env, &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// run runs a program in the workspace, with no terminal, and returns all that it prints.
func (m *machine) run(program string, args ...string) (string, error) {
	out, err := m.command(program, args...).CombinedOutput()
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

// send sends a line with nobody to answer. The line may fail or be refused.
func (m *machine) send(line string) (string, error) { return m.run(binary, "-c", line) }

var request = regexp.MustCompile(`loopsh approve (\w+)`)

// sendAndApprove sends a line that must ask, says yes once, and sends it again. The line may fail.
func (m *machine) sendAndApprove(line string) (string, error) {
	m.t.Helper()
	out, _ := m.send(line)
	id := request.FindStringSubmatch(out)
	if id == nil {
		m.t.Fatalf("%s did not ask:\n%s", line, out)
	}
	m.person(binary + " approve " + id[1])
	return m.send(line)
}

// unasked sends a line that must succeed, confined, with no question.
func (m *machine) unasked(line string) string {
	m.t.Helper()
	out, err := m.send(line)
	return m.worked(line, out, err)
}

// approved sends a line that must ask, and must succeed, confined, after one yes.
func (m *machine) approved(line string) string {
	m.t.Helper()
	out, err := m.sendAndApprove(line)
	return m.worked(line, out, err)
}

func (m *machine) worked(line, out string, err error) string {
	m.t.Helper()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	if !m.lastRow().Sandboxed {
		m.t.Fatalf("%s did not run confined", line)
	}
	return out
}

// lastRow returns the log's row of the latest line.
func (m *machine) lastRow() audit.Row {
	m.t.Helper()
	rows, _, err := audit.In(m.State).Tail(100)
	for i := len(rows) - 1; i >= 0; i-- {
		if rows[i].Parent == "" {
			return rows[i]
		}
	}
	m.t.Fatalf("the log has no line: %v", err)
	return audit.Row{}
}

func (m *machine) expect(out, want string) {
	m.t.Helper()
	if !strings.Contains(out, want) {
		m.t.Errorf("the output lacks %q:\n%s", want, out)
	}
}
