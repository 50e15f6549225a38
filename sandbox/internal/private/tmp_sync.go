package private

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"loopsh/internal/fsutil"
)

// maxPath bounds the depth of the folders that are copied, as the kernel bounds a path.
const maxPath = 4096

// rewriteRate, in bytes a second, spaces out the copies of a file that is still being written.
const rewriteRate = 20 << 20

// sync looks at every path that has changed on either side.
func (t *Tmp) sync() {
	if !separateTmp || t.line.Places.Root == "" {
		return // until the first line, there is no policy
	}
	if !t.watcher.drain() {
		t.top.rescan()
	}
	if len(t.top.pending) > 0 || slices.Min(t.top.watches[:]) <= 0 {
		t.syncChildren(t.top, t.roots, [2]bool{})
	}
}

// syncChildren looks at the pending names in the folder n, or at all if it was not being watched.
// It reports whether that left nothing to do. A side that was just made is watched only once it is
// filled, or copying a large tree would overflow the queue of events.
func (t *Tmp) syncChildren(n *node, in folders, made [2]bool) (done bool) {
	for s, folder := range in {
		if made[s] {
			continue
		}
		watch := t.watcher.watch(folder.Name(), n)
		if watch != n.watches[s] || watch < 0 {
			for _, name := range slices.Concat(list(folder), slices.Collect(maps.Keys(n.children))) {
				n.addPending(name, false)
			}
		}
		n.watches[s] = watch
	}
	// Symlinks come last: whether one is exported depends on what it leads to.
	var symlinks []string
	for _, name := range slices.Collect(maps.Keys(n.pending)) {
		if !t.deadline.IsZero() && time.Now().After(t.deadline) {
			break
		}
		if !t.syncName(n, name, in, false) {
			symlinks = append(symlinks, name)
		}
	}
	for _, name := range symlinks {
		t.syncName(n, name, in, true)
	}
	for s, folder := range in {
		if made[s] {
			n.watches[s] = t.watcher.watch(folder.Name(), n)
		}
	}
	return len(n.pending) == 0 && slices.Min(n.watches[:]) > 0
}

// syncName looks at one name in a folder. It returns false if it has passed over a symlink.
func (t *Tmp) syncName(parent *node, name string, in folders, symlinks bool) bool {
	n := parent.child(name)
	files, err := in.lstat(name)
	if stampOf(files[own]).kind == fs.ModeSymlink && !symlinks {
		return false
	}
	if files[own] != nil && isFilePoint(files[own]) && files[host] != nil {
		n.mountPoint = true // an earlier daemon made it
	}
	if err != nil || !t.crosses(n) || t.syncNode(n, in, files) {
		delete(parent.pending, name)
	}
	if n.blank() {
		delete(parent.children, name)
	}
	return true
}

// crosses reports whether n is of concern at all.
func (t *Tmp) crosses(n *node) bool {
	if n.mountPoint || strings.HasPrefix(n.name(), draftPrefix) || n.parent == t.top && staysApart(n.name()) {
		return false
	}
	return len(n.path) < maxPath && t.line.Places.InTmp(n.path)
}

// syncNode brings the two sides of n into step, and reports whether it has finished.
func (t *Tmp) syncNode(n *node, in folders, files files) (done bool) {
	for s := range n.seen {
		now := stampOf(files[s])
		if n.seen[s].exists && (!now.exists || now.kind != n.seen[s].kind) {
			t.followRemoval(n, side(s), in[side(s).other()])
			files, _ = in.lstat(n.name()) // it worked a moment ago
		}
	}
	ownNow, hostNow := stampOf(files[own]), stampOf(files[host])
	if ownNow.exists && hostNow.exists && ownNow.kind != hostNow.kind {
		t.resolveConflict(n, in, files)
		return true
	}
	if ownNow == folderStamp || hostNow == folderStamp {
		return t.syncFolder(n, in, files)
	}
	pause := time.Duration(max(ownNow.size, hostNow.size)) * (time.Second / rewriteRate)
	if n.beingWritten() && time.Since(n.copied) < pause {
		return false
	}
	ownChanged, hostChanged := ownNow != n.seen[own], hostNow != n.seen[host]
	switch {
	case ownChanged && (!hostNow.exists || n.ours && !hostChanged):
		t.export(n, in, files)
	case ownChanged:
		t.resolveConflict(n, in, files)
	case hostChanged:
		t.importFile(n, in, files)
	}
	return true
}

func (t *Tmp) syncFolder(n *node, in folders, files files) (done bool) {
	var made [2]bool
	switch {
	case files[own] != nil && files[host] != nil:
	case n.seen != [2]stamp{} && len(n.pending) == 0:
		return true // it was refused, or removed on one side, and nothing in it has changed since
	case files[own] == nil:
		made[own] = t.importFolder(n, in, files[host])
	default:
		made[host] = t.export(n, in, files)
	}
	inside, err := in.open(n.name())
	if err != nil {
		if files[own] != nil && files[host] != nil && !fsutil.Mine(files[host]) {
			t.report(n, nameTaken)
		}
		return true
	}
	defer inside.close()
	if !n.seen[host].exists && files[host] != nil {
		n.ours = t.isOurs(n, files[host])
	}
	n.seen = [2]stamp{folderStamp, folderStamp}
	n.open = n.ours || t.takesNewFiles(n, inside[host])
	return t.syncChildren(n, inside, made)
}

// export copies n to the host if that is allowed, and reports whether it did.
func (t *Tmp) export(n *node, in folders, files files) bool {
	n.markWritten()
	n.diverged = false
	if !t.mayExport(n, in[own], files[own]) {
		n.withheld, n.seen[own] = true, stampOf(files[own])
		if n.ours && in[host].Remove(n.name()) == nil { // an old version must not pass for this one
			n.seen[host], n.ours = stamp{}, false
		}
		return false
	}
	if err := n.copy(in, own, files); err != nil {
		t.reportFailure(n, err)
		return false
	}
	n.ours, n.withheld, n.noted = true, false, false
	n.full = n.full || files[own].IsDir()
	return true
}

func (t *Tmp) importFolder(n *node, in folders, info fs.FileInfo) bool {
	if n.allowance == nil && t.isNewAndPublic(info) {
		n.allowance = n.parent.allowance
		if n.parent == t.top {
			n.allowance = new(unnamedFiles)
		}
	}
	if !t.mayImport(n, info) || in[own].Mkdir(n.name(), 0o700|info.Mode().Perm()) != nil {
		return false
	}
	n.full = n.full || n.claimed
	return true
}

func (t *Tmp) importFile(n *node, in folders, files files) {
	switch {
	case t.mayImport(n, files[host]):
		ours := t.isOurs(n, files[host])
		if err := n.copy(in, host, files); err != nil {
			t.reportFailure(n, err)
			return
		}
		n.ours, n.diverged, n.withheld = ours, false, false
	case n.ours || n.diverged:
		n.ours, n.diverged, n.seen[host] = false, true, stampOf(files[host])
		t.report(n, nameTaken)
	case files[own] != nil && in[own].Remove(n.name()) == nil: // an old version must not pass for this one
		n.seen = [2]stamp{}
	}
}

// resolveConflict handles a file that a line has written, while the host has another by that name.
func (t *Tmp) resolveConflict(n *node, in folders, files files) {
	now := [2]stamp{stampOf(files[own]), stampOf(files[host])}
	if now == n.seen {
		return
	}
	switch {
	case in.equal(n.name(), files):
		n.ours = t.isOurs(n, files[host])
		n.seen, n.diverged = now, false
	case t.adopts(n) && in[host].RemoveAll(n.name()) == nil:
		n.seen = [2]stamp{}
		files[host] = nil
		t.syncNode(n, in, files)
	default:
		if now[own] != n.seen[own] && !n.beingWritten() {
			n.noted = false // a job's log gets one note, and a file gets one for each version
		}
		n.markWritten()
		n.seen, n.diverged = now, true
		t.report(n, nameTaken)
	}
}

// followRemoval removes n from the folder on the other side, now that it has gone from one.
// What has changed there meanwhile stays, and so does a host file that is not the session's.
func (t *Tmp) followRemoval(n *node, gone side, other *os.Root) {
	if n.mountPoint || !n.seen[gone].exists && !n.withheld {
		return
	}
	s := gone.other()
	var info fs.FileInfo
	var inside *os.Root
	if other != nil {
		info, _ = other.Lstat(n.name())
		inside, _ = openFolder(other, n.name()) // nil for a file
	}
	for name, child := range n.children {
		t.followRemoval(child, gone, inside)
		if child.blank() {
			delete(n.children, name)
		}
	}
	if inside != nil {
		inside.Close()
	}
	n.seen[gone], n.watches[gone], n.pending, n.withheld = stamp{}, 0, nil, false
	switch {
	case info == nil:
		n.seen[s] = stamp{}
	case stampOf(info) != n.seen[s]:
	case s == own && n.diverged && !n.inFull():
		n.seen[own] = stamp{} // the name is free now, so the session's file is exported
	case s == host && !n.ours:
		if !n.diverged && !info.IsDir() {
			t.report(n, notDeleted)
		}
	case other.Remove(n.name()) == nil:
		n.seen[s], n.watches[s] = stamp{}, 0
	}
	n.diverged = false
	n.ours = n.ours && n.seen[host].exists
	if n.seen == [2]stamp{} {
		n.large, n.written = false, false
		n.full = n.full && n.named
	}
}
