package egress

import (
	"os"
	"strconv"
	"strings"
)

// Listening returns the TCP ports that are open in the network of process pid.
func Listening(pid int) []uint16 {
	const listen = "0A"
	dir := "/proc/" + strconv.Itoa(pid) + "/net/"
	var ports []uint16
	for _, version := range []string{"", "6"} {
		// The kernel takes a millisecond over the table, even an empty one.
		if counts, _ := os.ReadFile(dir + "sockstat" + version); strings.Contains(string(counts), "TCP"+version+": inuse 0") {
			continue
		}
		table, _ := os.ReadFile(dir + "tcp" + version)
		for row := range strings.Lines(string(table)) {
			if fields := strings.Fields(row); len(fields) > 3 && fields[3] == listen {
				_, hex, _ := strings.Cut(fields[1], ":")
				if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
					ports = append(ports, uint16(port))
				}
			}
		}
	}
	return ports
}
