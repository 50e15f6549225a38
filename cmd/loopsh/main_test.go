package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loopsh/gate/audit"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// binary is loopsh, built as for a user.
var binary string

func TestMain(m *testing.M) {
	testenv.HearSignals()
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

// command returns a call of a program in the workspace, with no terminal, as an agent makes it.
func command(t testing.TB, h testenv.Home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = h.Root, h.Env(), &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// sandboxFault says why lines cannot be confined here, or returns "".
func sandboxFault(t testing.TB, h testenv.Home) string {
	if out, err := command(t, h, binary, "check", "--json", "-c", "true").CombinedOutput(); !strings.Contains(string(out), `"sandboxed":true`) {
		return fmt.Sprintf("%s (%v)", out, err)
	}
	return ""
}

// needsSandbox ends a test where lines cannot be confined.
func needsSandbox(t testing.TB, h testenv.Home) {
	t.Helper()
	if fault := sandboxFault(t, h); fault != "" {
		testenv.Lacks(t, "a working sandbox: "+fault)
	}
}

func logged(t testing.TB, h testenv.Home) []audit.Row {
	t.Helper()
	rows, _, err := audit.In(h.State).Tail(1000)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// TestScripts runs the scenarios in testdata/script. Each has a scratch home
// with a repository at ~/work, and is the one session of an agent.
func TestScripts(t *testing.T) {
	t.Parallel()
	unconfined := sandboxFault(t, testenv.NewHome(t))
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := paths.Resolve(env.WorkDir)
			env.Setenv("HOME", home)
			env.Setenv("PATH", filepath.Dir(binary)+":"+env.Getenv("PATH"))
			env.Setenv("PI_CODING_AGENT", "true") // so that the terminal of whoever runs the tests is never asked
			env.Cd = filepath.Join(home, "work")
			return exec.CommandContext(t.Context(), "git", "init", "-q", env.Cd).Run()
		},
		// Scripts that need the sandbox start with "[!sandbox] skip", which in CI is an error.
		Condition: func(name string) (bool, error) {
			if name != "sandbox" || (unconfined != "" && os.Getenv("CI") != "") {
				return false, fmt.Errorf("[%s] does not hold: %s", name, unconfined)
			}
			return unconfined == "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N PROGRAM ARG… runs a program that must exit with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				if exit, ok := ts.Exec(args[1], args[2:]...).(*exec.ExitError); ok { //nolint:errorlint // Exec does not wrap it
					got = exit.ExitCode()
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
		},
	})
}
