package process

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// OrphansAreReaped finds out, by making one, whether an orphan is cleared away
// when it ends. The first process of a container often leaves it a zombie.
func OrphansAreReaped() bool {
	const pause, timeout = 5 * time.Millisecond, 5 * time.Second
	held, release, err := os.Pipe()
	if err != nil {
		return false
	}
	defer held.Close()
	// Without exec, dash keeps a copy of stdout to restore, and Output would wait for the orphan.
	parent := exec.Command("/bin/sh", "-c", "(exec >/dev/null 2>&1; read _ <&3) & echo $!")
	parent.ExtraFiles = []*os.File{held}
	out, _ := parent.Output() // with no number, the answer is no
	release.Close()
	orphan, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	for deadline := time.Now().Add(timeout); orphan > 1 && time.Now().Before(deadline); time.Sleep(pause) {
		if Gone(orphan) {
			return true
		}
	}
	return false
}
