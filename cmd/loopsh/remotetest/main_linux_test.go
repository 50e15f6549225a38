// Package remotetest_test drives real gh, git, OpenSSH and package managers through the built loopsh.
// The tests run in a network namespace that has only loopback, so they can reach nothing but their own servers.
package remotetest_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"loopsh/internal/testenv"
)

// binaryVariable gives the built loopsh to the tests, and tells them that they are in their own network.
const binaryVariable = "LOOPSH_TEST_OFFLINE_BINARY"

// networkHelper is the name under which the test binary sets that network up.
const networkHelper = "loopsh-test-network"

var binary = os.Getenv(binaryVariable)

func init() {
	if os.Args[0] != networkHelper {
		return
	}
	err := testenv.BringUpLoopback()
	if err == nil {
		err = syscall.Exec(os.Args[1], os.Args[1:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, networkHelper+":", err)
	os.Exit(1)
}

func TestMain(m *testing.M) {
	if binary != "" {
		m.Run()
		return
	}
	if err := runOffline(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runOffline builds loopsh, and runs this test binary again in a network of its own.
func runOffline() error {
	dir, err := os.MkdirTemp("", "loopsh-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	built, err := testenv.Build(dir, "loopsh")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self)
	cmd.Args = append([]string{networkHelper, self}, os.Args[1:]...)
	cmd.Env = append(os.Environ(), binaryVariable+"="+built)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testenv.NewNetwork(cmd.SysProcAttr)
	return cmd.Run()
}
