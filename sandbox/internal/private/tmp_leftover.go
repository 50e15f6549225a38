package private

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/process"
)

// An export carries an extended attribute that names its daemon and its version. Once that daemon has
// ended, an export that nobody has changed is a leftover. A later daemon, of this session or another,
// takes it for its own if a line uses the name, and removes it when it is old. On a file system without
// such attributes, exports become the host's own files.
const markName = "user.loopsh"

// leftoverLife is as long as systemd leaves files in /tmp.
const leftoverLife = 10 * 24 * time.Hour

var thisDaemon = sync.OnceValue(func() process.ID {
	id, _ := process.Find(os.Getpid())
	return id
})

// markFor returns the attribute's value. It is short, so that it fits in the inode.
func markFor(daemon process.ID, path string, info fs.FileInfo) string {
	version := path
	if !info.IsDir() {
		version = fmt.Sprint(path, " ", info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%d %x %x", daemon.PID, checksum(daemon.Started), checksum(version))
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func mark(file *os.File, path string, info fs.FileInfo) {
	_ = unix.Fsetxattr(int(file.Fd()), markName, []byte(markFor(thisDaemon(), path, info)), 0) // see markName
}

func makeMarkedFolder(parent *os.Root, path string, mode fs.FileMode) error {
	if err := parent.Mkdir(filepath.Base(path), mode); err != nil {
		return err
	}
	folder, err := parent.Open(filepath.Base(path) + "/.")
	if err != nil {
		return err
	}
	defer folder.Close()
	info, err := folder.Stat()
	if err == nil {
		mark(folder, path, info)
	}
	return err
}

// isLeftover reports whether the host's path is a leftover, with all that is in it.
func isLeftover(path string) bool { return leftBefore(path, time.Now()) }

// leftBefore is like isLeftover, for what was exported before a time.
func leftBefore(top string, limit time.Time) bool {
	// A large tree has few daemons.
	running := map[int]process.ID{}
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path != top && (entry.Type() == fs.ModeSymlink || strings.HasPrefix(entry.Name(), draftPrefix)) {
			return nil // these have no mark
		}
		buffer := make([]byte, 64)
		size, err := unix.Lgetxattr(path, markName, buffer)
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var pid int
		value := string(buffer[:size])
		_, _ = fmt.Sscan(value, &pid) // the whole value is compared below
		if _, known := running[pid]; !known {
			running[pid], _ = process.Find(pid)
		}
		current := markFor(running[pid], path, info)
		unchanged := strings.HasSuffix(value, current[strings.LastIndex(current, " "):])
		if value == current || !unchanged || !fsutil.Mine(info) || changeTime(info).After(limit) {
			return fs.ErrExist
		}
		return nil
	})
	return err == nil
}

// removeExpired removes old leftovers from the host's /tmp, and the drafts of daemons that were killed.
func removeExpired() {
	if !separateTmp {
		return
	}
	entries, _ := os.ReadDir(hostTmp)
	for _, entry := range entries {
		path := filepath.Join(hostTmp, entry.Name())
		var pid int
		_, err := fmt.Sscanf(entry.Name(), draftPrefix+"%d-", &pid)
		if err == nil && process.Gone(pid) {
			_ = os.Remove(path) // another daemon may be at it too
		} else if leftBefore(path, time.Now().Add(-leftoverLife)) {
			_ = os.RemoveAll(path) // likewise
		}
	}
}
