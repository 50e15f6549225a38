package disk

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// An Entry is a regular file or a symlink that a Walk has found.
type Entry struct {
	Path string
	Link bool
}

// A Walk lists the files of a folder that are the project's own. It leaves out version-control internals,
// dependency folders and what git ignores, and follows no symlink. Top is entered even if it is one of those.
type Walk struct {
	Places paths.Places
	// Top is a folder's absolute path, with no symlink in it.
	Top string
	// Hidden reports whether a file or folder must be left out. It is asked of ignored ones too.
	Hidden func(path string) bool
	// Depth, unless it is 0, is how many names a path may have below Top.
	Depth int
}

// Files calls found with each file, in order of name. It skips the folders
// below Top that cannot be read, and returns their number.
func (w Walk) Files(ctx context.Context, found func(Entry)) (unread int, err error) {
	var enter func(dir string, depth int, ignores git.Ignores) error
	enter = func(dir string, depth int, ignores git.Ignores) error {
		entries, err := readDir(dir)
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		}
		switch {
		case err != nil && dir == w.Top:
			return err
		case err != nil:
			unread++
		case dir != w.Top && (has("pyvenv.cfg") || has("conda-meta")):
			return nil // a Python environment, whatever it is called
		case has(git.IgnoreFile):
			ignores = ignores.Enter(dir)
		}
		for _, entry := range entries {
			if err := ctx.Err(); err != nil {
				return err
			}
			path := filepath.Join(dir, entry.Name())
			switch kind := entry.Type(); {
			case foreign(path, kind) || w.Hidden(path) || ignores.Match(path, kind.IsDir()):
			case kind.IsDir() && depth != w.Depth:
				if err := enter(path, depth+1, ignores); err != nil {
					return err
				}
			case kind.IsRegular() || kind == fs.ModeSymlink:
				found(Entry{path, kind == fs.ModeSymlink})
			}
		}
		return nil
	}
	err = enter(w.Top, 1, w.inheritedIgnores(ctx))
	return unread, err
}

// readDir returns what is in a folder, in order of name.
func readDir(path string) ([]fs.DirEntry, error) {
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

// inheritedIgnores returns the patterns that apply in Top and come from outside it. If they
// ignore Top itself, which was asked for by name, there are none.
func (w Walk) inheritedIgnores(ctx context.Context) git.Ignores {
	base := git.Top(w.Top)
	if base == "" && paths.Within(w.Places.Root, w.Top) {
		base = w.Places.Root
	}
	base = cmp.Or(base, w.Top)
	ignores := git.Workspace{Places: w.Places}.Ignores(ctx, base)
	for dir := base; dir != w.Top; {
		ignores = ignores.Enter(dir)
		next, _, _ := strings.Cut(strings.TrimPrefix(w.Top[len(dir):], "/"), "/")
		dir = filepath.Join(dir, next)
	}
	if w.Top != base && ignores.Match(w.Top, true) {
		return git.Ignores{}
	}
	return ignores
}

// foreign reports whether a path belongs to version control, a package manager or the kernel.
func foreign(path string, kind fs.FileMode) bool {
	switch name := filepath.Base(path); name {
	case git.DotGit, ".hg", ".svn", ".bzr", ".jj", ".sl", "_darcs":
		return true
	case "vendor", ".venv", ".tox", ".yarn", ".gradle", "Pods":
		return kind.IsDir()
	default:
		kernel := path == "/proc" || path == "/sys" || path == "/dev"
		return kind.IsDir() && (kernel || paths.DependencyFolder(name))
	}
}
