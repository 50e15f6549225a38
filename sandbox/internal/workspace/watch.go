package workspace

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A Watch knows which protected paths one line's sandbox covers, and so which the line
// could have made. It is needed for as long as any process of that line may live.
type Watch struct {
	survey     *Survey
	protection Protection
	// checkout is set for a line with the repo need.
	checkout *checkout
	began    time.Time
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
	// sealed are the paths in which the line can create nothing. Each is kept open,
	// so that no other file can get its inode.
	sealed map[string]*os.File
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

// stillHas reports whether the file at path is the very one that w knows there.
func (w *Watch) stillHas(path string) bool {
	info, err := os.Lstat(path)
	born := birthTime(path)
	return err == nil && born != 0 && w.identities[identity{fsutil.InodeOf(info), born}] == path
}

// inClosedRepository reports whether path lies in a .git that is still under the line's read-only mount.
func (w *Watch) inClosedRepository(path string) bool {
	inside, inGit := git.BelowDotGit(path)
	dotGit := strings.TrimSuffix(path, "/"+inside)
	if !inGit || !slices.Contains(w.protection.ReadOnly, dotGit) || plan.Under(w.survey.gitDirs(), path) {
		return false
	}
	info, err := os.Lstat(dotGit)
	granted := slices.ContainsFunc(w.granted, func(granted string) bool { return overlap(granted, dotGit) })
	return err == nil && !granted && w.known[dotGit] &&
		w.identities[identity{fsutil.InodeOf(info), birthTime(dotGit)}] == dotGit
}

// keptOut reports whether the line's sandbox prevents it from making path.
func (w *Watch) keptOut(path string) bool {
	if w.inClosedRepository(path) {
		return true
	}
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
	return other.checkout == nil && key(w) == key(other)
}

func (w *Watch) close() {
	for _, file := range w.sealed {
		file.Close() // a nil file only returns an error
	}
}
