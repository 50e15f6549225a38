package fsmonitor

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// maxChanges bounds a watcher's memory. Beyond it the older half is forgotten.
const maxChanges = 1 << 15

// A watcher has an inotify watch on each folder of some trees.
type watcher struct {
	// queue owns the descriptor fd.
	queue *os.File
	fd    int
	// tops are the trees as they were first seen, and folders the path of each watch.
	tops       map[string]identity
	folders    map[int]string
	maxFolders int
	// unwatched are the folders in which changes would not be seen. Every answer has them.
	unwatched map[string]bool
	// newFolders and touched are the folders and files that have had events since the last query.
	newFolders, touched map[string]bool
	polled              polledFiles

	// changes are all those since the time from, oldest first.
	changes []change
	from    int64
	// lost is set once an event has been missed.
	lost bool
}

// A change was made no later than its time.
type change struct {
	time int64
	path string
}

// newWatcher returns nil if inotify cannot be had. mu guards the result.
func newWatcher(trees []string, now int64, mu *sync.Mutex) *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	w := &watcher{
		queue: os.NewFile(uintptr(fd), "inotify"), fd: fd, from: now, maxFolders: shareOfWatches(),
		polled: newPolledFiles(), tops: map[string]identity{}, folders: map[int]string{},
		unwatched: map[string]bool{}, newFolders: map[string]bool{}, touched: map[string]bool{},
	}
	for _, tree := range trees {
		top := stampOf(tree)
		w.tops[tree] = top.identity
		if top.isFolder() && !fsutil.Remote(tree) {
			w.watch(tree, top.device)
		} else {
			w.unwatched[tree] = true
		}
	}
	w.polled.settle()
	go w.keepDraining(mu)
	return w
}

// shareOfWatches returns how many watches to use. The limit is the user's, whose editor needs some too.
func shareOfWatches() int {
	const usualLimit = 8192
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return cmp.Or(limit, usualLimit) / 4
}

// keepDraining empties the kernel's queue between queries, since that holds only some 16,000 events.
func (w *watcher) keepDraining(mu *sync.Mutex) {
	raw, err := w.queue.SyscallConn()
	hasEvents := func(fd uintptr) bool {
		size, err := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		return size > 0 || err != nil
	}
	for err == nil && raw.Read(hasEvents) == nil {
		time.Sleep(50 * time.Millisecond)
		mu.Lock()
		if !w.lost {
			changed := w.drain()
			w.note(changed, monotonic())
		}
		lost := w.lost
		mu.Unlock()
		if lost {
			return
		}
	}
}

// watch adds a folder and all that is under it. device is that of the folder above.
func (w *watcher) watch(folder string, device uint64) {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB |
		unix.IN_CLOSE_WRITE | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	self := stampOf(folder)
	if !self.isFolder() {
		return // it has gone, which shows in its parent's events
	}
	w.unwatched[folder] = true
	remote := self.device != device && fsutil.Remote(folder)
	if remote || len(w.folders) >= w.maxFolders || paths.LargeDependencies(folder) {
		return
	}
	id, err := unix.InotifyAddWatch(w.fd, folder, events)
	if err != nil {
		return
	}
	if other := w.folders[id]; other != "" && other != folder && stampOf(other).identity == self.identity {
		return // it is mounted in two places, and a watch has one path
	}
	w.folders[id] = folder
	dir, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	subfolders, err := w.look(dir)
	dir.Close()
	if err == nil {
		delete(w.unwatched, folder)
	}
	for _, name := range subfolders {
		w.watch(folder+"/"+name, self.device)
	}
}

// look notes the files of an open folder that need polling, and returns the folders to watch in it.
func (w *watcher) look(dir *os.File) (subfolders []string, err error) {
	names, err := dir.Readdirnames(-1)
	fd := int(dir.Fd())
	for _, name := range names {
		found := stampAt(fd, name)
		if !found.isFolder() {
			w.polled.consider(dir.Name()+"/"+name, found)
		} else if name != git.DotGit {
			subfolders = append(subfolders, name)
		}
	}
	return subfolders, err
}

// drain returns the paths of the events in the queue.
func (w *watcher) drain() map[string]bool {
	events, err := fsutil.ReadEvents(w.fd)
	w.lost = w.lost || (err != nil && !errors.Is(err, unix.EAGAIN))
	changed := map[string]bool{}
	for _, event := range events {
		folder := w.folders[event.Watch]
		_, isTop := w.tops[folder]
		path := filepath.Join(folder, event.Name)
		switch {
		case event.Mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
			w.lost = true
		case event.Mask&unix.IN_IGNORED != 0:
			delete(w.folders, event.Watch)
			w.lost = w.lost || isTop // a new folder in its place may have the same inode number
		case folder == "", event.Name == "" && !isTop:
		case event.Mask&unix.IN_ISDIR == 0:
			changed[path], w.touched[path] = true, true
		default:
			changed[path] = true
			if event.Name != git.DotGit && (event.Mask&unix.IN_ATTRIB == 0 || w.unwatched[path]) {
				w.newFolders[path] = true
			}
		}
	}
	w.lost = w.lost || len(w.touched)+len(w.newFolders) > 2*maxChanges
	return changed
}

// note records that some paths changed no later than now.
func (w *watcher) note(changed map[string]bool, now int64) {
	for path := range changed {
		w.changes = append(w.changes, change{now, path})
	}
	if len(w.changes) > maxChanges {
		forgotten := len(w.changes) - maxChanges/2
		w.from = w.changes[forgotten-1].time
		w.changes = slices.Clone(w.changes[forgotten:])
	}
}

// update takes in all that has changed, and reports whether the watcher is still of use.
func (w *watcher) update(now int64) bool {
	changed := w.drain()
	for tree, was := range w.tops {
		w.lost = w.lost || stampOf(tree).identity != was
	}
	if w.lost {
		return false
	}
	// A new folder is walked only now, when a package manager has finished it and left its marker.
	for _, folder := range slices.Sorted(maps.Keys(w.newFolders)) {
		changed[folder] = true
		if !slices.ContainsFunc(paths.Parents(folder), func(dir string) bool { return w.newFolders[dir] }) {
			delete(w.unwatched, folder)
			w.watch(folder, stampOf(filepath.Dir(folder)).device)
		}
	}
	w.polled.poll(changed)
	for path := range w.touched {
		w.polled.consider(path, stampOf(path))
	}
	w.newFolders, w.touched = map[string]bool{}, map[string]bool{}
	w.note(changed, now)
	return w.polled.settle()
}

// since returns the paths that may have changed after a time.
func (w *watcher) since(time int64) (changed []string, known bool) {
	if time < w.from {
		return nil, false
	}
	byTime := func(c change, t int64) int { return cmp.Compare(c.time, t) }
	first, _ := slices.BinarySearchFunc(w.changes, time+1, byTime)
	for _, c := range w.changes[first:] {
		changed = append(changed, c.path)
	}
	changed = slices.AppendSeq(changed, maps.Keys(w.unwatched))
	slices.Sort(changed)
	return slices.Compact(changed), true
}

// close does not wait, as the kernel takes milliseconds over it.
func (w *watcher) close() {
	if w != nil {
		w.lost = true
		go w.queue.Close()
	}
}
