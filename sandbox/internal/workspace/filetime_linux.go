package workspace

import "golang.org/x/sys/unix"

// birthTime returns when the file at path was made, in nanoseconds, or 0 if that is not recorded.
// Unlike its other times, a line cannot set it.
func birthTime(path string) int64 {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// fileClock returns the time that a file would get now. It lags the usual clock by a few milliseconds.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // Linux has had this clock since 2.6.32
	return now.Nano()
}

// countsDirtiedPages reports whether writing a new file at path adds to its writer's write_bytes.
func countsDirtiedPages(path string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil {
		return false
	}
	kind := uint32(stat.Type)
	return kind == unix.EXT4_SUPER_MAGIC || kind == unix.XFS_SUPER_MAGIC || kind == unix.BTRFS_SUPER_MAGIC
}
