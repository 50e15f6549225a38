// Package ipc names the roles that the program plays when it starts itself, and connects them by sockets.
//
// A role has the power of whoever started it and no more. It takes its orders
// from an inherited socket, never from arguments or the environment, so a line
// that starts one by hand gets an exit status and nothing else.
package ipc

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A Role is a job for which the program starts itself.
type Role string

// The roles.
const (
	// Supervise starts the bash of one unconfined line, and stays with it.
	Supervise Role = "supervise"
	// Confine does the same for one line after another, inside a sandbox.
	Confine Role = "confine"
	// Alone is Confine in a sandbox that has no holder, and stands in for one.
	Alone Role = "alone"
	// Detach starts the daemon and leaves, so that the daemon descends from no line.
	Detach Role = "detach"
	// Daemon looks after a session from outside the sandbox.
	Daemon Role = "daemon"
	// Hold keeps a session's namespaces alive from inside.
	Hold Role = "hold"
	// ServeHome mounts the overlays of a workspace's private home for all of its sessions.
	ServeHome Role = "home"
)

// FirstExtra is the descriptor that a child has for the first of exec.Cmd.ExtraFiles.
const FirstExtra = 3

// Refused is the exit status of a role that was not started by the sandbox.
const Refused = 126

const marker = "__sandbox"

// Args returns the arguments that make the program play r, with its socket at fd.
func (r Role) Args(fd int) []string { return []string{marker, string(r), strconv.Itoa(fd)} }

// Asked returns the role that this process was started for, if any, and its
// socket. The socket is nil if the descriptor is anything else.
func Asked() (Role, *os.File) {
	if len(os.Args) != 4 || os.Args[1] != marker {
		return "", nil
	}
	r := Role(os.Args[2])
	fd, err := strconv.Atoi(os.Args[3])
	if err != nil || fd < FirstExtra {
		return r, nil
	}
	addr, _ := unix.Getsockname(fd)
	if _, ok := addr.(*unix.SockaddrUnix); !ok {
		return r, nil
	}
	unix.CloseOnExec(fd)
	return r, os.NewFile(uintptr(fd), string(r))
}

// Self returns a path that starts this program. On Linux it holds even after
// the file has been replaced or removed.
func Self() (string, error) {
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil {
		return running, nil
	}
	return os.Executable()
}

// SealDescriptors keeps every inherited descriptor but stdio from the programs
// that this process starts.
func SealDescriptors() error {
	entries, err := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= FirstExtra {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// Second returns the descriptor that a role inherits after its socket.
func Second() *os.File {
	unix.CloseOnExec(FirstExtra + 1)
	return os.NewFile(FirstExtra+1, "second")
}
