package supervise

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what restrict uses.
const (
	landlockRefer    = 2
	landlockTruncate = 3
	landlockScopes   = 6
	landlockSockets  = 9
)

// restrict closes what mounts leave open. A read-only mount still lets a
// command connect to a socket or write to a named pipe on it, a descriptor can
// be reopened for writing through /proc, and abstract sockets have no path.
func restrict(writable []string, stdio []int) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < landlockRefer { // the first version forbids every rename between folders
		return nil
	}
	onFiles := uint64(unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	if version >= landlockTruncate {
		onFiles |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= landlockSockets {
		onFiles |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: onFiles | unix.LANDLOCK_ACCESS_FS_REFER}
	if version >= landlockScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	rules := ruleset(fd)
	defer unix.Close(int(fd))

	err := rules.allowPath("/", unix.LANDLOCK_ACCESS_FS_REFER)
	for _, path := range writable {
		err = errors.Join(err, rules.allowPath(path, onFiles))
	}
	for _, fd := range stdio {
		if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); flags&unix.O_ACCMODE != unix.O_RDONLY {
			_ = rules.allow(fd, onFiles) // for >/dev/stdout; pipes and sockets take no rule, and need none
		}
	}
	if err != nil {
		return err
	}
	_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

type ruleset uintptr

func (r ruleset) allowPath(path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // it is hidden, so there is nothing to allow
	}
	defer unix.Close(fd)
	return r.allow(fd, access)
}

func (r ruleset) allow(fd int, access uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_add_rule", errno)
	}
	return nil
}
