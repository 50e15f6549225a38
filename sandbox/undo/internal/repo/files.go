package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// operationFolders hold the state of an unfinished rebase, am, cherry-pick or revert.
var operationFolders = []string{"rebase-merge", "rebase-apply", "sequencer"}

// stashLog is the reflog that is the list of stashes.
const stashLog = "logs/refs/stash"

// isCopied reports whether Capture copies a file of a git directory. The others are mirrored.
func isCopied(name string) bool {
	folder, _, inFolder := strings.Cut(name, "/")
	return !inFolder || isCopiedFolder(folder) || name == stashLog || name == "objects/info/alternates"
}

func isCopiedFolder(name string) bool {
	return slices.Contains(operationFolders, name) ||
		slices.Contains([]string{"refs", "reftable", "hooks", "info"}, name)
}

// maxInline is the size of the largest file whose contents stand in a Value itself.
const maxInline = 8 << 10

// A file is the copy of a regular file or symlink in a git directory.
type file struct {
	// Name is relative to the directory.
	Name text `json:"name"`
	Value
	// Modified matters for the index, in which git compares it with the times of the entries.
	Modified int64 `json:"modified"`
	// Stamp changes when the file does. It is empty if the file was too new for that to be certain.
	Stamp string `json:"stamp,omitempty"`
}

// files are the copied files of one git directory, by name.
type files map[text]file

func byName(list []file) files {
	all := files{}
	for _, f := range list {
		all[f.Name] = f
	}
	return all
}

// sameWhere reports whether two sets have the same files among those whose names match.
func (all files) sameWhere(other files, match func(name string) bool) bool {
	for _, side := range []files{all, other} {
		for name := range side {
			if match(string(name)) && !all[name].same(other[name].Value) {
				return false
			}
		}
	}
	return true
}

func (all files) valuesWhere(match func(name string) bool) values {
	found := values{}
	for name, f := range all {
		if match(string(name)) {
			found[name] = f.Value
		}
	}
	return found
}

func anyName(string) bool { return true }

// copyFiles returns the files of a git directory. It reads only those that differ from known.
//
// The person's git may be moving refs from one file to another. So it goes on until two passes agree.
func (g Git) copyFiles(dir gitDir, known files) (files, error) {
	const maxPasses = 6
	for range maxPasses {
		found, err := g.copyOnce(dir, known)
		if err != nil || found.sameWhere(known, anyName) {
			return found, err
		}
		known = found
	}
	return known, nil
}

func (g Git) copyOnce(dir gitDir, known files) (files, error) {
	names, err := copiedNames(dir, "")
	if err != nil {
		return nil, err
	}
	found := files{}
	for _, name := range append(names, stashLog, "objects/info/alternates") {
		f, err := g.copyFile(dir, known[text(name)], name)
		if err != nil {
			return nil, fmt.Errorf("save %s: %w", dir.path(name), err)
		}
		if f.exists() {
			found[f.Name] = f
		}
	}
	return found, nil
}

// copiedNames lists the files in a folder of a git directory and in the copied folders below it, less git's locks.
func copiedNames(dir gitDir, prefix string) ([]string, error) {
	entries, err := os.ReadDir(dir.path(prefix))
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch {
		case strings.HasSuffix(name, lockSuffix):
		case !entry.IsDir():
			names = append(names, name)
		case prefix != "" || isCopiedFolder(name):
			below, err := copiedNames(dir, name+"/")
			if err != nil {
				return nil, err
			}
			names = append(names, below...)
		}
	}
	return names, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// copyFile returns the copy of one file. For what is missing, or neither a regular file nor a symlink, that is zero.
func (g Git) copyFile(dir gitDir, known file, name string) (file, error) {
	path := dir.path(name)
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	f := file{Name: text(name), Modified: stat.Mtim.Nano(), Stamp: stampOf(&stat)}
	switch {
	case err != nil:
	case f.Stamp != "" && f.Stamp == known.Stamp:
		return known, nil
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		var target string
		target, err = os.Readlink(path)
		f.Value = Value{Text: text(target), Mode: unix.S_IFLNK}
	case stat.Mode&unix.S_IFMT == unix.S_IFREG:
		f.Value, err = g.readValue(path, uint32(stat.Mode)) //nolint:unconvert // it has 16 bits on macOS
	}
	if isAbsent(err) {
		return file{}, nil
	}
	return f, err
}

func (g Git) readValue(path string, mode uint32) (Value, error) {
	source, _, err := fsutil.OpenRegular(path, syscall.O_NOFOLLOW)
	if err != nil {
		return Value{}, err
	}
	defer source.Close()
	start, err := io.ReadAll(io.LimitReader(source, maxInline+1))
	if err != nil || len(start) <= maxInline {
		return Value{Text: text(start), Mode: mode}, err
	}
	contents, err := g.add(io.MultiReader(bytes.NewReader(start), source))
	return Value{Blob: contents, Mode: mode}, err
}

// load returns what the file with a value holds.
func (g Git) load(v Value) ([]byte, error) {
	contents := bytes.NewBuffer(make([]byte, 0, v.Blob.Size))
	err := g.writeContents(contents, v)
	return contents.Bytes(), err
}

// contents is load for a file of text.
func (g Git) contents(v Value) (string, error) {
	data, err := g.load(v)
	return string(data), err
}

// writeContents is load for a file of any size.
func (g Git) writeContents(w io.Writer, v Value) error {
	if v.Blob != (blob{}) {
		return g.Store.CopyTo(w, v.Blob.Sum)
	}
	_, err := io.WriteString(w, string(v.Text))
	return err
}

// stampOf returns "" if the file changed so lately that a further change could get the same time.
func stampOf(stat *unix.Stat_t) string {
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds
	}
	if time.Since(time.Unix(stat.Ctim.Unix())) < tick {
		return ""
	}
	return fmt.Sprintf("%x.%x.%x", stat.Ino, stat.Size, stat.Ctim.Nano())
}
