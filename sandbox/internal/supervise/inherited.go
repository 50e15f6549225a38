package supervise

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// resources are the limits that ulimit commonly sets.
var resources = [...]int{
	unix.RLIMIT_CORE, unix.RLIMIT_CPU, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE, unix.RLIMIT_MEMLOCK,
	unix.RLIMIT_NOFILE, unix.RLIMIT_NPROC, unix.RLIMIT_STACK, unix.RLIMIT_AS,
}

// Inherited is what a child would get from the caller. A confined command descends from the daemon
// instead. Some of this cannot be taken back, so a sandbox serves only callers that agree on it.
type Inherited struct {
	Umask, Niceness int
	Limits          [len(resources)]syscall.Rlimit
	// Ignored has a bit for each ignored signal.
	Ignored uint32
}

// Inherit returns this process's Inherited.
func Inherit() Inherited {
	in := Inherited{Umask: umask(), Niceness: niceness()}
	for i, resource := range resources {
		_ = syscall.Getrlimit(resource, &in.Limits[i]) // every system has these
	}
	for _, sig := range ignoredOnEntry() {
		in.Ignored |= 1 << sig
	}
	return in
}

// umask reads the mask by setting it. A file that another thread makes meanwhile is only more private.
func umask() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
}

// apply gives in to the calling thread, as far as this process may.
func (in Inherited) apply() {
	syscall.Umask(in.Umask)
	if niceness() != in.Niceness {
		_ = unix.Setpriority(unix.PRIO_PROCESS, 0, in.Niceness)
	}
	for i, limit := range in.Limits {
		// Go restores the original limit on open files for a child only while nothing has set it.
		var current syscall.Rlimit
		if syscall.Getrlimit(resources[i], &current) == nil && current != limit {
			_ = syscall.Setrlimit(resources[i], &limit)
		}
	}
}
