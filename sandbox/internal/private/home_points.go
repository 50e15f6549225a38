package private

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// A PointKind is the type of file that a MountPoint must be.
type PointKind int

// The kinds.
const (
	FolderPoint PointKind = iota
	FilePoint
	SymlinkPoint
)

// A MountPoint is a path in the sandbox that must exist before the sandbox is built.
type MountPoint struct {
	Path string
	Kind PointKind
	// Target is a symlink's text.
	Target string
}

// Prepare makes the points that lie in the Folders, and those of the Folders themselves.
// It replaces what a line has left in the way, since bubblewrap would follow a symlink.
// A point beneath another lies in that one's mount, and is passed over.
func (u *Use) Prepare(points []MountPoint) error {
	byFolder := u.pointsByFolder(points)
	for _, folder := range u.Folders {
		if err := u.makePoints(folder, byFolder[folder]); err != nil {
			return fmt.Errorf("make a mount point in the private home: %w", err)
		}
	}
	return nil
}

// folderOf returns the innermost of the Folders that holds path, or is at it.
func (u *Use) folderOf(path string) (innermost Folder, found bool) {
	for _, folder := range u.Folders {
		if paths.Within(folder.Path, path) && len(folder.Path) > len(innermost.Path) {
			innermost, found = folder, true
		}
	}
	return innermost, found
}

func (u *Use) pointsByFolder(points []MountPoint) map[Folder][]MountPoint {
	var all []MountPoint
	for _, folder := range u.Folders[1:] {
		all = append(all, MountPoint{Path: folder.Path})
	}
	all = append(all, points...)
	slices.SortStableFunc(all, func(a, b MountPoint) int { return cmp.Compare(a.Path, b.Path) })
	byFolder := map[Folder][]MountPoint{}
	for _, point := range all {
		folder, found := u.folderOf(filepath.Dir(point.Path))
		if !found || folder.ReadOnly {
			continue
		}
		covers := func(other MountPoint) bool { return paths.Within(other.Path, point.Path) }
		if !slices.ContainsFunc(byFolder[folder], covers) {
			byFolder[folder] = append(byFolder[folder], point)
		}
	}
	return byFolder
}

// onHost returns a path by which this process reaches a Folder.
func (u *Use) onHost(folder Folder) string {
	if mounted := u.overlays[folder.Path]; mounted != nil {
		return descriptorPath(mounted.tree)
	}
	return folder.Source
}

func (u *Use) makePoints(folder Folder, points []MountPoint) error {
	if folder == u.Folders[0] {
		u.prepareHome(points)
	} else if len(points) == 0 {
		return nil
	}
	return Prepare(u.onHost(folder), folder.Path, points)
}

// prepareHome records the points, and removes the earlier ones whose originals are gone.
func (u *Use) prepareHome(points []MountPoint) {
	h := u.home
	for _, point := range points {
		for name := h.inHome(point.Path); name != "."; name = filepath.Dir(name) {
			u.prepared = append(u.prepared, name)
		}
	}
	if u.layer == Granted {
		return
	}
	h.store.recordPoints(u.prepared)
	obsolete := slices.DeleteFunc(h.store.recordedPoints(), func(name string) bool {
		return slices.Contains(u.prepared, name) || lstat(filepath.Join(h.places.Home, name)).Mode != 0
	})
	removePoints(h.store.home(Network), obsolete)
	// This goes through the overlay, which would otherwise remember a point that an idle sandbox still has.
	removePoints(u.onHost(u.Folders[0]), obsolete)
	mounted := u.overlays[h.places.Home]
	if mounted == nil {
		return
	}
	// While a folder holds a mount, the overlay never looks it up again. If it were
	// missing beneath now, what a Network line puts there later would stay unseen.
	_ = os.Chmod(h.store.home(Network), 0o700)
	if lower, err := os.OpenRoot(h.store.home(Network)); err == nil {
		for _, point := range points {
			_ = lower.MkdirAll(filepath.Dir(h.inHome(point.Path)), 0o700) // a Network line's file stays
		}
		lower.Close()
	}
	h.server.refresh(mounted)
}

func makePoint(root *os.Root, name string, point MountPoint) error {
	if parent := filepath.Dir(name); parent != "." {
		if err := makePoint(root, parent, MountPoint{}); err != nil {
			return err
		}
	}
	if info, err := root.Lstat(name); err == nil {
		target, _ := root.Readlink(name)
		switch {
		case point.Kind == FolderPoint && info.IsDir() && info.Mode()&0o700 != 0o700:
			return root.Chmod(name, info.Mode()|0o700)
		case point.Kind == FolderPoint && info.IsDir(),
			point.Kind == FilePoint && info.Mode().IsRegular(),
			point.Kind == SymlinkPoint && target == point.Target:
			return nil
		}
		if err := removeIn(root, name); err != nil {
			return err
		}
	}
	var err error
	switch point.Kind {
	case FolderPoint:
		err = root.Mkdir(name, 0o700)
	case SymlinkPoint:
		err = root.Symlink(point.Target, name)
	case FilePoint:
		// Without permissions, it cannot pass for an empty settings file where nothing is mounted on it.
		var file *os.File
		file, err = root.OpenFile(name, os.O_CREATE|os.O_EXCL, 0)
		file.Close()
	}
	if errors.Is(err, fs.ErrExist) {
		return nil // another session has just made it
	}
	return err
}

// removeIn deletes name and all in it, even folders that were made read-only.
func removeIn(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(root.FS(), name, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(dir, 0o700)
		}
		return nil
	})
	return root.RemoveAll(name)
}

func isFilePoint(info fs.FileInfo) bool { return info.Mode() == 0 && info.Size() == 0 }

func (s *homeStore) recordedPoints() []string {
	text, _ := os.ReadFile(s.path(pointsFile))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

// recordPoints does what it can. A point that is not recorded is never removed.
func (s *homeStore) recordPoints(names []string) {
	recorded := s.recordedPoints()
	var text []byte
	for _, name := range names {
		if !slices.Contains(recorded, name) {
			recorded = append(recorded, name)
			text = append(append(text, name...), 0)
		}
	}
	if file, err := os.OpenFile(s.path(pointsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(text)
		file.Close()
	}
}

// removePoints removes points from a home, unless a line has put something there.
func removePoints(home string, names []string) {
	root, err := os.OpenRoot(home)
	if err != nil {
		return
	}
	defer root.Close()
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		info, err := root.Lstat(name)
		if err == nil && (info.IsDir() || isFilePoint(info) || info.Mode().Type() == fs.ModeSymlink) {
			_ = root.Remove(name) // a folder that is not empty stays
		}
	}
}
