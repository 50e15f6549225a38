package lsp

import (
	"context"
	"os"
	"syscall"

	"loopsh/cmd/loopcode/internal/tools/disk"
)

// A snapshot is the state of a workspace's files, by path. Servers rely on the client to tell them what changes.
type snapshot map[string]fileStat

type fileStat struct{ size, modified int64 }

// A fileID changes when the file at a path is replaced.
type fileID struct {
	path  string
	inode uint64
}

// scanWorkspace returns a snapshot of the files under root, and lists those that f.Hidden keeps from a server.
func scanWorkspace(ctx context.Context, root string, f File) (files snapshot, hidden []fileID, err error) {
	files = snapshot{}
	w := disk.Walk{Places: f.Settings.Places, Top: root, Hidden: func(path string) bool {
		if !f.Hidden(path) {
			return false
		}
		if info, err := os.Lstat(path); err == nil {
			hidden = append(hidden, fileID{path, info.Sys().(*syscall.Stat_t).Ino})
		}
		return true
	}}
	_, err = w.Files(ctx, func(file disk.Entry) {
		if info, err := os.Lstat(file.Path); err == nil {
			files[file.Path] = fileStat{info.Size(), info.ModTime().UnixNano()}
		}
	})
	return files, hidden, err
}

// changesTo returns what has happened between two snapshots.
func (before snapshot) changesTo(now snapshot) []fileEvent {
	var events []fileEvent
	for path, is := range now {
		if was, existed := before[path]; !existed {
			events = append(events, fileEvent{uriOf(path), created})
		} else if was != is {
			events = append(events, fileEvent{uriOf(path), changed})
		}
	}
	for path := range before {
		if _, exists := now[path]; !exists {
			events = append(events, fileEvent{uriOf(path), deleted})
		}
	}
	return events
}
