package effects

// This file is the walker's view of the file system. A line names the same
// folders over and over, so each question is put to the kernel once.

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/paths"
)

// maxPath is the length of the longest path that the kernel takes.
const maxPath = 4096

// A place is where a path leads, with its symlinks resolved, and what is there.
type place struct {
	path            string
	missing, folder bool
}

// place looks up an absolute path as paths.Resolve does, each name from the place of its folder.
func (w *walker) place(path string) place {
	if path == "" || path == "/" {
		return place{path: "/", folder: true}
	}
	if p, ok := w.looked[path]; ok {
		return p
	}
	if !w.spend(len(path) / 64) {
		return place{path: filepath.Clean(path), missing: true}
	}
	p := w.lookUp(path)
	w.looked[path] = p
	return p
}

func (w *walker) lookUp(path string) place {
	afresh := func() place {
		info, err := os.Stat(path)
		return place{paths.Resolve(path), err != nil, err == nil && info.IsDir()}
	}
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 || len(path) > maxPath {
		w.spend(len(path))
		return afresh()
	}
	above, name := w.place(path[:slash]), path[slash+1:]
	if perProcess(above.path) {
		return afresh()
	}
	next := filepath.Join(above.path, name)
	if next != path {
		// What is missing on the way is missing for good, even if a ".." leads back.
		p := w.place(next)
		return place{p.path, p.missing || !above.folder, p.folder && above.folder}
	}
	if !above.folder {
		return place{path: path, missing: true}
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		return afresh()
	}
	return place{path, err != nil, err == nil && info.IsDir()}
}

// real returns path with its symlinks resolved.
func (w *walker) real(path string) string { return w.place(path).path }

func (w *walker) isFolder(path string) bool { return w.place(path).folder }

// exists reports whether there is anything by that name, if only a dangling link.
func (w *walker) exists(path string) bool {
	if p := w.place(path); !p.missing || p.path == path {
		return !p.missing
	}
	_, err := os.Lstat(path)
	return err == nil
}

// listing returns the names in a folder, or those that can be read, as bash does.
func (w *walker) listing(dir string) []string {
	p := w.place(dir)
	names, ok := w.listed[p.path]
	if !p.folder {
		return nil
	}
	if !ok {
		if folder, err := os.Open(p.path); err == nil {
			names, _ = folder.Readdirnames(maxEntries + 1)
			folder.Close()
		}
		w.listed[p.path] = names
	}
	return names
}

// perProcess reports whether a path goes by way of a link that leads elsewhere for each process that follows it.
func perProcess(path string) bool {
	if !strings.Contains(path, "self") && !strings.Contains(path, "/dev/") {
		return false
	}
	var at []string
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "", ".":
		case "..":
			at = at[:max(0, len(at)-1)]
		default:
			at = append(at, name)
		}
		if len(at) == 2 && ((at[0] == "proc" && (at[1] == "self" || at[1] == "thread-self")) ||
			(at[0] == "dev" && (at[1] == "fd" || strings.HasPrefix(at[1], "std")))) {
			return true
		}
	}
	return false
}
