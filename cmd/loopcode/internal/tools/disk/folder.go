package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// List returns what is in a folder, in order of name.
func List(path string) ([]fs.DirEntry, error) {
	dir, err := openDir(path, nil)
	if err != nil {
		return nil, err
	}
	defer unix.Close(dir)
	fd, err := openAt(dir, ".", unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// A Reader reads many files. It keeps the last file's folder open, which is quicker. The zero value is ready.
type Reader struct {
	folder string
	dir    int
}

// Read is like the package's Read.
func (r *Reader) Read(path string) (File, error) {
	if folder := filepath.Dir(path); folder != r.folder {
		r.Close()
		dir, err := openDir(folder, nil)
		if err != nil {
			return File{}, err
		}
		r.folder, r.dir = folder, dir
	}
	return readAt(r.dir, filepath.Base(path))
}

// Close closes the last folder.
func (r *Reader) Close() {
	if r.folder != "" {
		unix.Close(r.dir)
		r.folder = ""
	}
}
