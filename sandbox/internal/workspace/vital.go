package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"loopsh/internal/fsutil"
)

func isSettings(path string) bool { return path == SettingsFolder(filepath.Dir(path)) }

// holdVital notes the settings folders, and the controls of the opened repositories.
func (w *Watch) holdVital() {
	w.vital = map[string]*os.File{}
	controls := w.survey.Controls()
	for _, path := range w.inodes {
		if isSettings(path) || slices.Contains(controls, path) {
			if file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0); err == nil {
				w.vital[path] = file
			}
		}
	}
}

// Uncovered returns, once, a vital path that has been removed or replaced from
// outside, which takes the line's mount away with it. A new settings folder in
// such a place is then taken to be planted.
func (w *Watch) Uncovered() string {
	for path, file := range w.vital {
		held, _ := file.Stat()
		// With its parent gone too, as after "git worktree remove", nothing reads the path.
		if now, err := os.Lstat(path); (err == nil && os.SameFile(held, now)) || fsutil.Stamp(filepath.Dir(path)) == "" {
			continue
		}
		file.Close()
		if delete(w.vital, path); isSettings(path) {
			w.Forget(path)
		}
		return path
	}
	return ""
}

// Close lets go of what w holds.
func (w *Watch) Close() {
	for _, file := range w.vital {
		file.Close()
	}
}
