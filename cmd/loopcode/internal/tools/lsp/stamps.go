package lsp

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"loopsh/cmd/loopcode/internal/tools/walk"
	"loopsh/internal/paths"
)

// stamps say how the files of a workspace stand. Servers leave it to the client to watch them.
type stamps map[string]stamp

type stamp struct{ size, modified int64 }

// survey returns the stamps of the files under root, and the identities of those that are withheld.
func survey(ctx context.Context, places paths.Places, root string, withheld func(string) bool) (files stamps, hidden []string, err error) {
	files = stamps{}
	w := walk.Walk{Places: places, Top: root, Withheld: func(path string) bool {
		if !withheld(path) {
			return false
		}
		if info, err := os.Lstat(path); err == nil {
			hidden = append(hidden, fmt.Sprint(path, " ", info.Sys().(*syscall.Stat_t).Ino))
		}
		return true
	}}
	_, err = w.Files(ctx, func(f walk.File) {
		if info, err := os.Lstat(f.Path); err == nil {
			files[f.Path] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	})
	return files, hidden, err
}

// until returns what has happened between two surveys.
func (before stamps) until(now stamps) []fileEvent {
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
