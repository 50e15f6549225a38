//go:build !linux

package supervise

const bytesWaiting = 0x4004667f // FIONREAD on macOS and the BSDs

// Without a subreaper, a process that leaves the command's group is out of reach.
func adoptOrphans() error { return nil }

func children() []int { return nil }

// Seatbelt has already done all that there is to do.
func restrict([]string, []int) error { return nil }
