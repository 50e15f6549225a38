package private

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"loopsh/internal/fsutil"
)

// A side is one of the two folders that a Tmp keeps in step.
type side int

const (
	own side = iota
	host
)

func (s side) other() side { return 1 - s }

// A stamp changes whenever a file does. A missing file has the zero stamp, and all folders have the same.
type stamp struct {
	exists  bool
	kind    fs.FileMode
	inode   fsutil.Inode
	size    int64
	changed int64
}

var folderStamp = stamp{exists: true, kind: fs.ModeDir}

func stampOf(info fs.FileInfo) stamp {
	switch {
	case info == nil:
		return stamp{}
	case info.IsDir():
		return folderStamp
	}
	return stamp{true, info.Mode().Type(), fsutil.InodeOf(info), info.Size(), changeTime(info).UnixNano()}
}

// A node is what a Tmp knows of one path in /tmp.
type node struct {
	path     string
	parent   *node
	children map[string]*node
	// pending holds the names in this folder that need a look. A name is true while its file is open for writing.
	pending map[string]bool
	// watches are the folder's inotify watches as of its last listing.
	watches [2]int
	// seen is each side as of the last look.
	seen [2]stamp
	// target is where a symlink led when it was checked for export.
	target string
	// copied is when the file was last copied.
	copied time.Time
	// allowance counts down the files below this folder that may be imported without being named.
	allowance *int

	// ours is set if the host's file is the session's, so that lines may replace or delete it.
	ours bool
	// claimed is set while an unconfined line is making the file, which is then ours.
	claimed bool
	// full is set if everything at and below the path is imported.
	full bool
	// named is set if a line has named the path or one below it, and holdsNamed if one directly in it.
	named, holdsNamed bool
	// open is set if the host's folder takes new files from lines.
	open bool
	// withheld is set if the export was refused, and diverged if each side has content of its own.
	withheld, diverged bool
	// written is set if the session has a file or a mount point of its own at or below the path.
	written bool
	// large is set if the host's file or folder is too large to import.
	large bool
	// noted is set once the agent has been told of a problem with the path.
	noted      bool
	mountPoint bool
}

// node returns the node of a path below /tmp, and makes it if need be.
func (t *Tmp) node(path string) *node {
	n := t.top
	for name := range strings.SplitSeq(strings.TrimPrefix(path, hostTmp+"/"), "/") {
		n = n.child(name)
	}
	return n
}

func (n *node) child(name string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	if n.children[name] == nil {
		n.children[name] = &node{path: n.path + "/" + name, parent: n}
	}
	return n.children[name]
}

func (n *node) name() string { return filepath.Base(n.path) }

// blank reports whether n holds nothing worth remembering.
func (n *node) blank() bool {
	return n.seen == [2]stamp{} && !n.named && !n.mountPoint && len(n.children) == 0
}

func (n *node) beingWritten() bool { return n.parent.pending[n.name()] }
func (n *node) inFull() bool       { return n != nil && (n.full || n.parent.inFull()) }
func (n *node) inMountPoint() bool { return n != nil && (n.mountPoint || n.parent.inMountPoint()) }

// addPending has the next sync look at a name in the folder n.
func (n *node) addPending(name string, writing bool) {
	if n.pending == nil {
		n.pending = map[string]bool{}
	}
	n.pending[name] = writing
	n.markChanged()
}

// markChanged has the next sync look at n.
func (n *node) markChanged() {
	if n.parent != nil {
		n.parent.addPending(n.name(), false)
	}
}

func (n *node) markWritten() {
	for ; n != nil && !n.written; n = n.parent {
		n.written = true
	}
}

// retry has a refused export count as a change again.
func (n *node) retry() {
	if n.withheld {
		n.withheld, n.seen[own] = false, stamp{}
	}
}

// importAgain has the next sync decide anew on the host's own files at and below n.
func (n *node) importAgain() {
	if !n.ours && !n.diverged {
		n.seen[host].changed = 0
		n.markChanged()
	}
	for _, child := range n.children {
		child.importAgain()
	}
}

// rescan has the next look at n list it afresh, and all folders below.
func (n *node) rescan() {
	n.watches = [2]int{}
	for _, child := range n.children {
		child.retry()
		child.rescan()
	}
}
