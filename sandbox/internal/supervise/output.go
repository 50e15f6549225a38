package supervise

import (
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"loopsh/internal/secrets"
)

// An output is the relays of a command's stdout and stderr.
type output struct {
	relays []*relay
	// seesStderr is set if one of them carries stderr.
	seesStderr bool
}

// relayOutput puts relays in the place of stdout and stderr in stdio, where spec needs them. If the two
// lead to the same place they share a relay, which keeps their order. Call finish even after an error.
func relayOutput(spec *Spec, stdio []int, masker *secrets.Masker) (output, error) {
	var out output
	shared := sameFile(stdio[1], stdio[2])
	for i := 1; i <= 2; i++ {
		if !needsRelay(*spec, stdio[i]) {
			continue
		}
		out.seesStderr = i == 2
		if i == 2 && shared {
			second, err := duplicate(stdio[1])
			if err != nil {
				return out, err
			}
			syscall.Close(stdio[2])
			stdio[2] = second
			continue
		}
		r, input, err := startRelay(stdio[i], masker)
		if err != nil {
			return out, err
		}
		out.relays, stdio[i] = append(out.relays, r), input
		if r.terminal != nil {
			// A pager would wait for keys from the relay's terminal, on which nobody types.
			spec.Env = append(slices.Clip(spec.Env), "PAGER=cat", "GIT_PAGER=cat") // for bash, the last value counts
		}
	}
	return out, nil
}

func needsRelay(spec Spec, fd int) bool {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return false
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFCHR {
		// A command that shares the caller's terminal, such as ssh, needs that terminal itself.
		return len(spec.Secrets) > 0 && !spec.SharedGroup && term.IsTerminal(fd)
	}
	return spec.Observe || len(spec.Secrets) > 0
}

func sameFile(a, b int) bool {
	var first, second unix.Stat_t
	return unix.Fstat(a, &first) == nil && unix.Fstat(b, &second) == nil &&
		first.Dev == second.Dev && first.Ino == second.Ino
}

func duplicate(fd int) (int, error) {
	copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	return copied, os.NewSyscallError("fcntl", err)
}

// deliver passes on all that bash has written, and puts the end of it in outcome.
// It waits for nothing that a job writes later.
func (out output) deliver(outcome *Outcome) {
	outcome.Observed = out.seesStderr
	for _, r := range out.relays {
		var tail []byte
		if !outcome.Jobs && r.endsSoon() {
			tail = r.tail
		} else {
			tail = r.deliver()
			// The command may have passed its output to a process that is not its own.
			outcome.Jobs = outcome.Jobs || !r.endsSoon()
		}
		outcome.Output = append(append(outcome.Output, tail...), '\n')
	}
}

// finish returns when no process can write to the relays any more.
func (out output) finish() {
	for _, r := range out.relays {
		<-r.done
	}
}

func (out output) resize() {
	for _, r := range out.relays {
		r.terminal.resize()
	}
}
