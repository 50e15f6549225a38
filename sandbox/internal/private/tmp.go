// Package private holds the folders of which a confined line has its own: its home and its /tmp.
package private

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

const hostTmp = "/tmp"

// separateTmp is false on macOS, where a line has the host's /tmp and nothing needs copying.
const separateTmp = runtime.GOOS == "linux"

// tickBudget is how long Tick copies before it leaves the rest for later. It keeps a
// build's short-lived files from taking much of the machine, or holding up other lines.
const tickBudget = 20 * time.Millisecond

// A Tmp is a session's /tmp: a folder of its own, which it keeps in step with the host's /tmp.
//
// What lines write is exported to the same path on the host. What they name is imported,
// and so is what this user has written for all to read since the session began. A line
// never replaces or deletes a host file that is not the session's.
//
// Files are copied. A hard link would let a job make a host file setuid at any time, and
// would show: gzip refuses a file with two links. A Tmp is not safe for concurrent use.
type Tmp struct {
	roots   folders
	top     *node
	watcher *watcher
	// began is when the agent started.
	began time.Time
	// line is the latest line. Its policy says what may cross.
	line plan.Line
	// searchPath holds the folders of the first line's PATH, which is the agent's.
	searchPath []string
	// shown are the host's paths that are on PATH, or were named and are too large to copy. They stay in view.
	shown []string
	// deadline is zero except during Tick.
	deadline time.Time
	problems map[problem][]string
}

// OpenTmp returns the Tmp of a session, as an earlier daemon may have left it.
func OpenTmp(sessionDir string) (*Tmp, error) {
	dir := filepath.Join(sessionDir, "tmp")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	fsutil.Unlock(dir, 0o700)
	ownRoot, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	hostRoot, err := os.OpenRoot(hostTmp)
	if err != nil {
		ownRoot.Close()
		return nil, err
	}
	return &Tmp{
		roots:    folders{ownRoot, hostRoot},
		top:      &node{path: hostTmp, open: true},
		watcher:  newWatcher(),
		began:    time.Now(),
		problems: map[problem][]string{},
	}, nil
}

// StartedBy dates the session from the start of the agent's process, since the
// agent's own tools can write to /tmp before its first line.
func (t *Tmp) StartedBy(pid int) { t.began = startTime(pid) }

// Dir returns the folder that a confined line has as /tmp. On macOS it is the line's TMPDIR.
func (t *Tmp) Dir() string { return t.roots[own].Name() }

// Before brings both sides up to date for a line, confined or not. It returns the
// host's paths that a confined line is to be shown read-only, in place of a copy.
func (t *Tmp) Before(line plan.Line) (shown []string) {
	if !separateTmp {
		return nil
	}
	t.line = line
	if t.searchPath == nil {
		t.searchPath = searchPathOf(line.Env)
	}
	t.shown = slices.DeleteFunc(t.shown, t.forgetIfGone)
	for _, path := range namedBy(line) {
		t.name(path)
	}
	t.sync()
	for _, dir := range searchPathOf(line.Env) {
		t.showPrograms(filepath.Clean(dir))
	}
	return slices.DeleteFunc(slices.Clone(t.shown), func(path string) bool { return !t.mayShow(path) })
}

// After exports what a line has written. It returns notes for the agent on what the host did not get.
func (t *Tmp) After(line plan.Line) (notes []string) {
	if !separateTmp {
		return nil
	}
	t.line = line
	t.sync()
	if t.unconfined() {
		for _, path := range namedBy(line) {
			t.node(path).claimed = false
		}
	}
	notes = t.notes()
	t.withdrawSecrets()
	return notes
}

// withdrawSecrets removes the copies of the host's secrets that the latest line alone was given.
func (t *Tmp) withdrawSecrets() {
	revealed := t.line.Reach.VisibleSecrets
	t.line.Reach.VisibleSecrets, t.line.Reach.Reads = nil, nil
	for _, path := range revealed {
		if strings.HasPrefix(path, hostTmp+"/") && t.line.Places.InTmp(path) {
			t.node(path).importAgain()
			t.sync()
		}
	}
}

// Tick exports what running lines and jobs have written. Its notes wait for the next After.
func (t *Tmp) Tick() {
	t.deadline = time.Now().Add(tickBudget)
	t.sync()
	t.deadline = time.Time{}
}

// Close exports what is left to export. The host keeps its copies for some days, since
// the person may have been told to open one. Close also clears up after earlier daemons,
// so nothing needs doing for one that was killed.
func (t *Tmp) Close() {
	t.sync()
	t.watcher.close()
	t.roots.close()
	removeExpired()
}

func searchPathOf(env []string) []string {
	for _, entry := range env {
		if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			return filepath.SplitList(value)
		}
	}
	return nil
}

// namedBy returns the paths in /tmp that a line names or starts in, and those that its patterns match.
func namedBy(line plan.Line) []string {
	var named []string
	for _, path := range slices.Concat(line.Reach.Reads, line.Reach.Writes, []string{line.Dir}) {
		if !strings.HasPrefix(path, hostTmp+"/") || !line.Places.InTmp(path) {
			continue
		}
		named = append(named, path)
		if strings.ContainsAny(path, "*?[") {
			matches, _ := filepath.Glob(path) // a malformed pattern is only a name
			named = append(named, matches...)
		}
	}
	return named
}

// name records that the line names path, and has the next sync look at it.
func (t *Tmp) name(path string) {
	n := t.node(path)
	n.noted = false
	n.retry()
	if t.unconfined() {
		_, err := os.Lstat(path)
		n.claimed = os.IsNotExist(err) && slices.Contains(t.line.Reach.Writes, path)
	} else if !n.inFull() && !n.inMountPoint() {
		t.importInFull(n)
	}
	for ; n != t.top; n = n.parent {
		n.named = true
		n.markChanged()
	}
}

// importInFull has all of n imported from now on, with the files beside it, which a script may read.
// What is too large for that is shown instead, unless it would cover something of the session's.
func (t *Tmp) importInFull(n *node) {
	n.large = n.large || !n.ours && t.lacksMuchOf(n.path) && !isLeftover(n.path)
	switch {
	case !n.large:
		n.full = true
		n.rescan()
	case !n.written && t.mayShow(n.path):
		t.show(n)
	default:
		t.report(n, tooLargeToImport)
	}
	if folder := n.parent; folder != t.top && !folder.holdsNamed && !folder.inFull() {
		folder.holdsNamed = true
		folder.allowance = new(unnamedFiles)
		folder.rescan()
	}
}

// showPrograms shows a folder of the host's /tmp that is on PATH, or the whole installation if it
// is a bin with a lib beside it. What the session has made, or has a copy of, stays writable.
func (t *Tmp) showPrograms(dir string) {
	if !strings.HasPrefix(dir, hostTmp+"/") || !paths.IsFolder(dir) {
		return
	}
	parent := filepath.Dir(dir)
	if filepath.Base(dir) == "bin" && parent != hostTmp && paths.IsFolder(parent+"/lib") && t.mayShow(parent) {
		dir = parent
	}
	n := t.node(dir)
	if !n.inMountPoint() && !n.ours && !n.written && !n.inFull() && t.mayShow(dir) {
		t.show(n)
	}
}

func (t *Tmp) show(n *node) {
	n.mountPoint = true
	t.shown = append(t.shown, n.path)
}

// forgetIfGone frees the name of a shown path once the host no longer has it.
func (t *Tmp) forgetIfGone(path string) (gone bool) {
	if _, err := os.Lstat(path); err == nil {
		return false
	}
	n := t.node(path)
	delete(n.parent.children, n.name())
	_ = t.roots[own].RemoveAll(strings.TrimPrefix(path, hostTmp+"/")) // at worst an empty mount point stays
	return true
}

// Prepare makes those of a sandbox's mount points that lie in /tmp, in place of whatever
// a line has left there. They are not exported, and nothing is imported over them.
// A point beneath another lies in that one's mount, and is passed over.
func (t *Tmp) Prepare(points []MountPoint) error {
	_ = os.Chmod(t.Dir(), 0o700) // a line may have locked it
	for _, point := range points {
		name, inTmp := strings.CutPrefix(point.Path, hostTmp+"/")
		covers := func(other MountPoint) bool {
			return other.Path != hostTmp && strings.HasPrefix(point.Path, other.Path+"/")
		}
		if !inTmp || slices.ContainsFunc(points, covers) {
			continue
		}
		if err := makePoint(t.roots[own], name, point); err != nil {
			return fmt.Errorf("make a mount point in the session's /tmp: %w", err)
		}
		n := t.node(point.Path)
		n.mountPoint = true
		n.markWritten()
		for n = n.parent; n != t.top; n = n.parent {
			n.seen[own] = folderStamp
		}
	}
	return nil
}

func (t *Tmp) unconfined() bool { return t.line.Needs.Has(action.Host) }
