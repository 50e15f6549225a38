package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Places in /proc/PID/stat, counted from the field after the program's name.
const (
	stateField  = 0
	parentField = 1
	startField  = 19
)

func stat(pid int) []string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); len(fields) > startField {
		return fields
	}
	return nil
}

func started(pid int) string {
	if fields := stat(pid); fields != nil && fields[stateField] != "Z" {
		return fields[startField]
	}
	return ""
}

// Children returns the processes whose parent is pid.
func Children(pid int) []int {
	var found []int
	for _, other := range List("/proc") {
		if fields := stat(other); fields != nil && fields[parentField] == strconv.Itoa(pid) {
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
