package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Places in what stat returns.
const (
	nameField   = 0
	stateField  = 1
	parentField = 2
	startField  = 20
)

// stat returns the fields of /proc/PID/stat from the program's name on, which may hold anything.
func stat(pid int) []string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open {
		return nil
	}
	fields := append([]string{string(text[open+1 : end])}, strings.Fields(string(text[end+1:]))...)
	if len(fields) > startField {
		return fields
	}
	return nil
}

var boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // the time alone nearly always suffices
	return strings.TrimSpace(string(id))
})

func started(pid int) string {
	if fields := stat(pid); fields != nil && fields[stateField] != "Z" {
		return boot() + "/" + fields[startField]
	}
	return ""
}

// Lineage returns a process's program name and its parent, or zero values where they cannot be had.
func Lineage(pid int) (name string, parent int) {
	if fields := stat(pid); fields != nil {
		parent, _ = strconv.Atoi(fields[parentField])
		name = fields[nameField]
	}
	return name, parent
}

// Children returns the processes whose parent is pid.
func Children(pid int) []int {
	var found []int
	for _, other := range List("/proc") {
		if _, parent := Lineage(other); parent == pid {
			found = append(found, other)
		}
	}
	return found
}

// Restrictions returns a text that differs between this process and one of
// another user, in another container, or in another program's sandbox.
func Restrictions() string {
	users, _ := os.Readlink("/proc/self/ns/user")
	mounts, _ := os.Readlink("/proc/self/ns/mnt")
	filtered, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	capped, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) // as Landlock requires
	return fmt.Sprint(os.Geteuid(), users, mounts, filtered, capped)
}

// PeerSharesMounts reports whether the process at the other end of a local socket sees the same mounts as this one.
func PeerSharesMounts(socket *os.File) bool {
	peer, err := unix.GetsockoptUcred(int(socket.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return false
	}
	own, _ := os.Readlink("/proc/self/ns/mnt")
	theirs, _ := os.Readlink("/proc/" + strconv.Itoa(int(peer.Pid)) + "/ns/mnt")
	return own == theirs
}

// Environ returns the environment with which a process of this user's was started, or nil.
func Environ(pid int) []string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}
