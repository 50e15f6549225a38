package snap

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// TempSuffix ends the name of a file in the store that is still being written.
const TempSuffix = ".draft"

// WriteFile replaces a private file atomically, and makes its folder if need be.
// It does not call fsync, so all that is stored is checked when it is read.
func WriteFile(path string, data []byte) error {
	return writeAtomic(path, func(w io.Writer) (string, error) {
		_, err := w.Write(data)
		return path, err
	})
}

// writeAtomic has fill write a temporary file beside near, and then renames it to the path that fill returns.
func writeAtomic(near string, fill func(io.Writer) (path string, err error)) error {
	file, err := createTemp(near)
	if err != nil {
		return err
	}
	name := file.Name()
	path, err := fill(file)
	if err = cmp.Or(err, file.Close()); err == nil {
		err = withFolder(path, func() error { return os.Rename(name, path) })
	}
	if err != nil {
		os.Remove(name)
	}
	return err
}

// withFolder calls create. If the folder of path is missing, it makes it and calls create again.
func withFolder(path string, create func() error) error {
	err := create()
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return create()
}

func tempName(near string) string { return near + "." + rand.Text()[:8] + TempSuffix }

func createTemp(near string) (file *os.File, err error) {
	name := tempName(near)
	err = withFolder(name, func() error {
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	return file, err
}
