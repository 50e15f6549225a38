package egress

import (
	"os"
	"strconv"
	"strings"
)

// Listening returns the TCP ports that are open in the network of process pid.
func Listening(pid int) []uint16 {
	const listenState = "0A"
	var ports []uint16
	for _, version := range []string{"", "6"} {
		// The kernel takes milliseconds to print the table, even an empty one.
		if socketsInUse(pid, version) == "0" {
			continue
		}
		table, _ := os.ReadFile(netFile(pid, "tcp"+version))
		for row := range strings.Lines(string(table)) {
			fields := strings.Fields(row) // a number, the local and remote addresses, the state, and more
			if len(fields) < 4 || fields[3] != listenState {
				continue
			}
			_, hex, _ := strings.Cut(fields[1], ":")
			port, err := strconv.ParseUint(hex, 16, 16)
			if err == nil {
				ports = append(ports, uint16(port))
			}
		}
	}
	return ports
}

// SocketCounts is a quick sign of whether Listening has changed. It misses a socket that takes another's place.
func SocketCounts(pid int) string { return socketsInUse(pid, "") + " " + socketsInUse(pid, "6") }

// socketsInUse returns the number of TCP sockets of an IP version, which is "" or "6".
func socketsInUse(pid int, version string) string {
	counts, _ := os.ReadFile(netFile(pid, "sockstat"+version))
	_, rest, _ := strings.Cut(string(counts), "TCP"+version+": inuse ")
	return rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
}

func netFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/net/" + name }
