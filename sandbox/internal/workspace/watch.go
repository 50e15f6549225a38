package workspace

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A Watch knows which protected paths one line's sandbox covers, and so which the line
// could have made. It is needed for as long as any process of that line may live.
type Watch struct {
	survey     *Survey
	protection Protection
	began      time.Time
	// overtaken is set once the agent has sent another line without waiting for this one.
	overtaken bool
	// ended is set once the line itself is over.
	ended bool
	// earlierPIDs are the confined processes that were there before the line.
	earlierPIDs []int

	// implied is fixed at the start, or a new symlink could make any file look planted.
	implied paths.Globs
	// granted are the protected paths that the line may write.
	granted []string
	// known are the protected paths that the line cannot have made. It is nil if the line can write nothing.
	known map[string]bool
	// identities recognise a known file that the person has moved. A line cannot move one.
	identities map[identity]string
	// links are the known symlinks. No mount can protect one, so they are compared.
	links map[string]link
	// sealed are the paths in which the line can create nothing, and controls those of
	// its opened repositories. Each is kept open, so that no other file can get its inode.
	sealed, controls map[string]*os.File
}

type link struct{ text, leads string }

// An identity tells a file from a later one with the same inode, where the system records births.
type identity struct {
	inode fsutil.Inode
	born  int64
}

func (w *Watch) writes() bool { return w.known != nil }

// inForeground reports whether the agent still seems to wait for the line.
func (w *Watch) inForeground() bool {
	const agentsTimeout = 2 * time.Minute
	return !w.overtaken && time.Since(w.began) < agentsTimeout
}

// remember records what is at path now as not the line's work.
func (w *Watch) remember(path string) {
	w.known[path] = true
	delete(w.links, path)
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	if info.Mode().Type() != os.ModeSymlink {
		w.identities[identity{fsutil.InodeOf(info), birthTime(path)}] = path
	} else if text, err := os.Readlink(path); err == nil {
		w.links[path] = link{text, paths.Resolve(path)}
	}
}

// forget makes path and all in it new to w. What another line planted may have been
// there when w started, and this line can make it again once it has been taken away.
func (w *Watch) forget(path string) {
	maps.DeleteFunc(w.known, func(at string, _ bool) bool { return paths.Within(path, at) })
	maps.DeleteFunc(w.links, func(at string, _ link) bool { return paths.Within(path, at) })
	maps.DeleteFunc(w.identities, func(_ identity, at string) bool { return paths.Within(path, at) })
}

// moved reports whether the file at path is a known one that is no longer in its old place.
func (w *Watch) moved(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	was := w.identities[identity{fsutil.InodeOf(info), birthTime(path)}]
	return was != "" && !mayExist(was)
}

// keptOut reports whether the line's sandbox prevents it from making path.
func (w *Watch) keptOut(path string) bool {
	for folder := range w.sealed {
		if !paths.Within(folder, path) || plan.Under(w.protection.Writable, path) {
			continue
		}
		// A path that the line names is let into the folder, with all that is in it.
		letIn := func(named string) bool { return paths.Within(folder, named) && overlap(named, path) }
		return !slices.ContainsFunc(append(w.survey.Granted(action.WriteAccess), w.survey.Reach.Writes...), letIn)
	}
	return false
}

// overlap reports whether either path is, or lies in, the other.
func overlap(a, b string) bool { return paths.Within(a, b) || paths.Within(b, a) }

// dropReplaced removes from held the paths that have been removed or replaced
// from outside, which takes the line's mount away, and returns them.
func dropReplaced(held map[string]*os.File) (replaced []string) {
	for path, file := range held {
		if file == nil || isAt(file, path) {
			continue
		}
		file.Close()
		delete(held, path)
		replaced = append(replaced, path)
	}
	return replaced
}

// isAt reports whether an open file is the one at path. Unlike lock.StillAt, it follows no symlink.
func isAt(file *os.File, path string) bool {
	held, _ := file.Stat()
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(held, now)
}

// lostControl returns, once, a control of an opened repository that the line's sandbox no longer covers.
func (w *Watch) lostControl() string {
	for _, path := range dropReplaced(w.controls) {
		// With its parent gone too, as after "git worktree remove", nothing reads the path.
		if mayExist(filepath.Dir(path)) {
			return path
		}
	}
	return ""
}

// covers reports whether w finds all that other would, so that other can be dropped.
func (w *Watch) covers(other *Watch) bool {
	key := func(w *Watch) string {
		v := w.survey
		return fmt.Sprintf("%q %q %q %q %q %q", v.Places, v.ReadOnly, v.Opened, v.Openings, w.implied, w.granted)
	}
	for path := range w.known {
		if !other.known[path] {
			return false
		}
	}
	for path := range w.sealed {
		if _, sealed := other.sealed[path]; !sealed || !slices.Equal(w.protection.Writable, other.protection.Writable) {
			return false
		}
	}
	return key(w) == key(other)
}

func (w *Watch) close() {
	for _, held := range []map[string]*os.File{w.sealed, w.controls} {
		for _, file := range held {
			file.Close() // a nil file only returns an error
		}
	}
}
