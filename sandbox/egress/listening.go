package egress

import (
	"os"
	"strconv"
	"strings"
)

// Listening returns the TCP ports that are open in the network of process pid.
func Listening(pid int) []uint16 {
	const listenState = "0A"
	dir := "/proc/" + strconv.Itoa(pid) + "/net/"
	var ports []uint16
	for _, version := range []string{"", "6"} {
		// The kernel takes a millisecond to print the table, even an empty one.
		counts, _ := os.ReadFile(dir + "sockstat" + version)
		if strings.Contains(string(counts), "TCP"+version+": inuse 0") {
			continue
		}
		table, _ := os.ReadFile(dir + "tcp" + version)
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
