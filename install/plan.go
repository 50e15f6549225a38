package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"

	"github.com/google/renameio/v2"
)

// A Change is one file that is to be made, rewritten or removed.
type Change struct {
	Path string
	// Before is nil for a new file, and After for one that goes.
	Before, After []byte

	mode fs.FileMode
}

// A Plan is a set of changes, which can be shown before any is made.
type Plan struct {
	Changes []Change
	// Notes say what is left for the user to do or know.
	Notes []string

	// recordsToWrite and recordsToRemove are for editRecords, which are not shown. They are written
	// first and removed last, so that an interrupted plan leaves no edit without its record.
	recordsToWrite, recordsToRemove []Change
	// removeIfEmpty are the folders to remove if nothing is left in them.
	removeIfEmpty []string
}

// readIfExists returns nil for a file that does not exist, and never for one that does.
func readIfExists(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}

func (p *Plan) note(text string) { p.Notes = append(p.Notes, text) }

// setFile plans for the file at path to hold text, or to be gone if that is nil. mode is for a new file.
func (p *Plan) setFile(path string, text []byte, mode fs.FileMode) error {
	return planFile(&p.Changes, path, text, mode)
}

// planFile adds a change to a list, unless the file is already as wanted.
func planFile(changes *[]Change, path string, text []byte, mode fs.FileMode) error {
	before, err := readIfExists(path)
	if err == nil && (!bytes.Equal(before, text) || (before == nil) != (text == nil)) {
		*changes = append(*changes, Change{path, before, text, mode})
	}
	return err
}

// Apply makes the changes. It makes none if a file is no longer as it was shown.
func (p *Plan) Apply() error {
	for _, c := range p.Changes {
		if now, err := readIfExists(c.Path); err != nil || !bytes.Equal(now, c.Before) {
			return errors.Join(fmt.Errorf("%s changed in the meantime, so nothing was done", c.Path), err)
		}
	}
	for _, c := range slices.Concat(p.recordsToWrite, p.Changes, p.recordsToRemove) {
		if err := c.apply(); err != nil {
			return err
		}
	}
	for _, folder := range p.removeIfEmpty {
		os.Remove(folder)
	}
	return nil
}

// apply writes through a symlink, as into a repository of dotfiles, and keeps the file's mode.
func (c Change) apply() error {
	path := paths.Resolve(c.Path)
	if c.After == nil {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, c.After, c.mode, renameio.WithTempDir(filepath.Dir(path)))
}
