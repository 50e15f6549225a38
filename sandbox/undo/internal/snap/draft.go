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

// DraftSuffix ends the name of a file in the store that is not yet whole.
const DraftSuffix = ".draft"

// WriteFile replaces a private file, whole or not at all, and makes its folder if
// need be. It does not wait for the disk, so all that is stored is checked when it is read.
func WriteFile(path string, data []byte) error {
	return draft(path, func(w io.Writer) (string, error) {
		_, err := w.Write(data)
		return path, err
	})
}

// draft has fill write a file beside near, and then moves it to the path that fill returns.
func draft(near string, fill func(io.Writer) (path string, err error)) error {
	name := near + "." + rand.Text()[:8] + DraftSuffix
	var file *os.File
	if err := inFolder(name, func() (err error) {
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	}); err != nil {
		return err
	}
	path, err := fill(file)
	if err = cmp.Or(err, file.Close()); err == nil {
		err = inFolder(path, func() error { return os.Rename(name, path) })
	}
	if err != nil {
		os.Remove(name)
	}
	return err
}

// inFolder calls create, and again if the folder of path had to be made first.
func inFolder(path string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		return create()
	}
	return err
}
