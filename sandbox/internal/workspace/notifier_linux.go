package workspace

import (
	"errors"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// A notifier is an inotify queue. It is read on demand, not in the background.
type notifier struct {
	fd      int
	folders map[int32]*folder
}

func newNotifier() *notifier {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &notifier{fd, map[int32]*folder{}}
}

// watch reports whether every later change to dir's names will be seen.
func (n *notifier) watch(dir *folder) bool {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	id, err := unix.InotifyAddWatch(n.fd, dir.path, events)
	if err != nil {
		// A folder that has gone shows in its parent's events, and another user's is out of a line's reach.
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES)
	}
	dir.watch = int32(id)
	_, twice := n.folders[dir.watch]
	n.folders[dir.watch] = dir
	return !twice && !fsutil.Remote(dir.path)
}

func (n *notifier) unwatch(dir *folder) {
	if n.folders[dir.watch] == dir {
		delete(n.folders, dir.watch)
		_, _ = unix.InotifyRmWatch(n.fd, uint32(dir.watch)) // a deleted folder has lost it already
	}
}

// drain empties the queue, and reports whether it held every change.
func (n *notifier) drain() (map[change]bool, bool) {
	events, err := fsutil.ReadEvents(n.fd)
	changes := map[change]bool{}
	for _, event := range events {
		dir := n.folders[int32(event.Watch)]
		if event.Mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
			return nil, false
		}
		if dir != nil && event.Mask&unix.IN_IGNORED != 0 && dir.top {
			return nil, false // a new folder in its place may have the same inode number
		}
		if dir != nil && event.Name != "" {
			changes[change{dir, event.Name}] = true
		}
	}
	return changes, err == nil
}

// close does not wait, as the kernel takes milliseconds over it.
func (n *notifier) close() { go unix.Close(n.fd) }
