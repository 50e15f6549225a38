package main_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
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
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWNET
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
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
	if err := bringUpLoopback(); err != nil {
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
	// bubblewrap refuses to start with a capability that an ordinary user does not have.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

func bringUpLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
