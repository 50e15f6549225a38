package private

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"path"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/process"
)

// A watcher is an inotify queue, which is read on demand. The kernel queues an event
// before the call that caused it returns, so an empty queue proves that nothing has changed.
type watcher struct {
	// fd is negative if the user has no queue left. Every watch then fails.
	fd      int
	folders map[int]*node
	buffer  []byte
}

func newWatcher() *watcher {
	fd, _ := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	return &watcher{fd: fd, folders: map[int]*node{}, buffer: make([]byte, 16<<10)}
}

// watch has changes in dir become pending in n. It returns a number that is the
// same for as long as the folder is, or a negative one if it cannot be watched.
func (w *watcher) watch(dir string, n *node) int {
	const names = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	const files = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB
	id, err := unix.InotifyAddWatch(w.fd, dir, names|files|unix.IN_ONLYDIR|unix.IN_EXCL_UNLINK)
	if err != nil {
		return -1
	}
	w.folders[id] = n
	return id
}

// drain empties the queue, and reports whether it held every change.
func (w *watcher) drain() (complete bool) {
	complete = true
	for {
		size, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return complete
		}
		for rest := w.buffer[:size]; len(rest) > 0; {
			id := int(int32(binary.NativeEndian.Uint32(rest)))
			mask := binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			rest = rest[end:]
			switch {
			case mask&unix.IN_Q_OVERFLOW != 0:
				complete = false
			case mask&unix.IN_IGNORED != 0:
				delete(w.folders, id)
			case name != "" && w.folders[id] != nil:
				w.folders[id].addPending(name, mask&unix.IN_MODIFY != 0)
			}
		}
	}
}

func (w *watcher) close() { _ = unix.Close(w.fd) }

func inodeChanged(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// startTime returns when a process started, to a hundredth of a second. For one that has ended, it is now.
func startTime(pid int) time.Time {
	id, _ := process.Find(pid)
	ticks, err := strconv.ParseInt(path.Base(id.Started), 10, 64)
	var uptime unix.Timespec
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return time.Now()
	}
	return time.Now().Add(time.Duration(ticks)*10*time.Millisecond - time.Duration(uptime.Nano()))
}
