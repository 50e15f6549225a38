package private

import (
	"path"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/process"
)

// A watcher is an inotify queue, which is read on demand.
type watcher struct {
	// fd is negative if the user has no queue left. Every watch then fails.
	fd      int
	folders map[int]*node
}

func newWatcher() *watcher {
	fd, _ := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	return &watcher{fd: fd, folders: map[int]*node{}}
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
	events, _ := fsutil.ReadEvents(w.fd) // with no queue, nothing is watched
	complete = true
	for _, event := range events {
		switch folder := w.folders[event.Watch]; {
		case event.Mask&unix.IN_Q_OVERFLOW != 0:
			complete = false
		case event.Mask&unix.IN_IGNORED != 0:
			delete(w.folders, event.Watch)
		case event.Name != "" && folder != nil:
			folder.addPending(event.Name, event.Mask&unix.IN_MODIFY != 0)
		}
	}
	return complete
}

func (w *watcher) close() { _ = unix.Close(w.fd) }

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
