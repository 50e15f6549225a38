package repo

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// marks are the files by which a folder counts as a git directory. They are the last to come and the first to go.
var marks = []text{"config", "HEAD"}

// archive stores a tar of the whole git directory: the mirrored files from the folder rest, then the copied ones.
func (r *reading) archive(rest string) (blob, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.files)), func(name text) bool {
		return slices.Contains(marks, name)
	})
	return r.job.addWritten(func(w io.Writer) error {
		archive := tar.NewWriter(w)
		if err := archiveMirrored(archive, rest); err != nil {
			return err
		}
		for _, name := range append(names, marks...) {
			if err := r.archiveCopied(archive, r.files[name]); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

func archiveMirrored(archive *tar.Writer, folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == folder {
			return err
		}
		name := path[len(folder)+1:]
		switch mirrored := isMirrored(name, entry.IsDir()); {
		case entry.IsDir() && !mirrored:
			return fs.SkipDir
		case !entry.Type().IsRegular() || !mirrored:
			return nil
		}
		source, err := os.Open(path)
		if err != nil {
			return err
		}
		defer source.Close()
		info, err := source.Stat()
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm())})
		}
		if err == nil {
			_, err = io.CopyN(archive, source, info.Size())
		}
		return err
	})
}

func (r *reading) archiveCopied(archive *tar.Writer, f file) error {
	header := &tar.Header{Name: string(f.Name), Mode: int64(f.Mode & 0o777)}
	switch {
	case !f.exists():
		return nil
	case f.Mode == unix.S_IFLNK:
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(f.Text)
		return archive.WriteHeader(header)
	}
	header.Size = int64(len(f.Text)) + f.Blob.Size
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	return r.job.writeContents(archive, f.Value)
}

// unpack puts those files of an archive whose names match into a folder. Objects that it has already stay.
func (g Git) unpack(archive blob, folder string, match func(name string) bool) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return g.stream(archive, func(r io.Reader) error {
		entries := tar.NewReader(r)
		for {
			header, err := entries.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil && match(header.Name) {
				err = unpackEntry(root, header, entries)
			}
			if err != nil {
				return err
			}
		}
	})
}

func unpackEntry(root *os.Root, header *tar.Header, contents io.Reader) error {
	if _, err := root.Lstat(header.Name); err == nil && holdsObjects(header.Name) {
		return nil
	}
	v := Value{Mode: unix.S_IFREG | uint32(header.Mode&0o777)}
	if header.Typeflag == tar.TypeSymlink {
		v = Value{Mode: unix.S_IFLNK, Text: text(header.Linkname)}
	}
	temp, err := writeTemp(root, header.Name, v, func(w io.Writer) error {
		_, err := io.Copy(w, contents)
		return err
	})
	if err != nil {
		return err
	}
	return root.Rename(temp, header.Name)
}

// removeGitDir deletes a git directory. If that is cut short, what is left no longer counts as one.
func removeGitDir(dir gitDir) error {
	for _, name := range slices.Backward(marks) {
		os.Remove(dir.path(string(name)))
	}
	if err := os.RemoveAll(string(dir.Dir)); err != nil {
		return err
	}
	if dir.Main != "" {
		os.Remove(dir.common().path("worktrees")) // if it is empty
	}
	return nil
}

// archivesOf returns those of some steps that carry an archive of a directory, oldest first.
func archivesOf(dir gitDir, steps []Step) []Step {
	return where(steps, func(s Step) bool { return s.Kind == kindArchive && s.Dir == dir.Dir })
}
