//go:build !linux

package process

import (
	"os"
	"strconv"
)

// Lineage returns zero values: only Linux is asked for a process's name and parent.
func Lineage(int) (name string, parent int) { return "", 0 }

// Restrictions returns a text that differs between this process and one of another user.
func Restrictions() string { return strconv.Itoa(os.Geteuid()) }

// PeerSharesMounts holds wherever there are no mount namespaces.
func PeerSharesMounts(*os.File) bool { return true }

// Environ returns nil, since only Linux shows another process's environment.
func Environ(int) []string { return nil }

// Children is known only on Linux.
func Children(int) []int { return nil }
