package main_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"loopsh/internal/testenv"
)

// networkHelper is the name under which the test binary sets up a network namespace, and then executes its arguments.
const networkHelper = "loopsh-test-network"

// This is not in TestMain because init runs on the main thread, and capabilities belong to a thread.
func init() {
	if os.Args[0] == networkHelper {
		fmt.Fprintln(os.Stderr, networkHelper+":", listenAndExec(os.Args[1:]))
		os.Exit(1)
	}
}

// startOffline starts cmd in a new network namespace that has only loopback, so that an agent can reach nothing
// but the mock model. It returns a listener on mockAddress in that namespace. cmd.SysProcAttr must be set.
func startOffline(cmd *exec.Cmd) (net.Listener, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	helpersEnd := os.NewFile(uintptr(pair[1]), "socket")
	cmd.Path = self
	cmd.Args = append([]string{networkHelper}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{helpersEnd}
	testenv.NewNetwork(cmd.SysProcAttr)
	err = cmd.Start()
	helpersEnd.Close()
	if err != nil {
		return nil, err
	}
	return receiveListener(pair[0])
}

func receiveListener(socket int) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, errors.New(networkHelper + " sent no listener")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// listenAndExec sends a listener to the test over descriptor 3, and executes argv. It returns only if it fails.
func listenAndExec(argv []string) error {
	const toTest = 3
	if err := testenv.BringUpLoopback(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", mockAddress)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Sendmsg(toTest, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0); err != nil {
		return err
	}
	unix.CloseOnExec(toTest)
	return syscall.Exec(argv[0], argv, os.Environ())
}
