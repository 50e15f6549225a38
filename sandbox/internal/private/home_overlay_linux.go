package private

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// An overlayMount is an overlay in the home server's namespace.
type overlayMount struct {
	// point is where it is mounted, or "" if that failed.
	point string
	// network is the overlay's layer of that name.
	network string
	// real identifies the person's cache. The mount keeps the inode's number from being used again.
	real unix.Stat_t
}

const overlayFlags = unix.MS_NOSUID | unix.MS_NODEV

// Attach mounts a detached tree at path.
func Attach(tree *os.File, path string) error {
	err := unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
	return os.NewSyscallError("move_mount", err)
}

func mountOverlay(o overlay) *overlayMount {
	m := &overlayMount{network: o.Network, real: lstat(o.Real)}
	// The kernel cannot copy up a file of another user or group, so every write would fail.
	if o.Real != "" && (int(m.real.Uid) != os.Geteuid() || int(m.real.Gid) != os.Getegid()) {
		return m
	}
	dir := filepath.Join(workFolder, rand.Text())
	if o.Throwaway {
		dir = filepath.Join(filepath.Dir(o.Upper), rand.Text())
	}
	if point, err := mountIn(dir, o); err == nil {
		m.point = point
	}
	return m
}

// mountIn makes dir for the overlay's work folder and mount point.
func mountIn(dir string, o overlay) (point string, err error) {
	point, work := filepath.Join(dir, "mount"), filepath.Join(dir, "work")
	err = cmp.Or(os.MkdirAll(o.Upper, 0o700), os.MkdirAll(point, 0o700), os.Mkdir(work, 0o700))
	if err == nil && o.Network != "" {
		err = os.MkdirAll(o.Network, 0o700)
	}
	// Without extended attributes the mount succeeds, but replacing a folder fails.
	if err := cmp.Or(err, unix.Setxattr(dir, "user.loopsh", nil, 0)); err != nil {
		return "", err
	}
	var lowers []string
	for _, path := range []string{o.Network, o.whiteouts(), o.Real} {
		if path != "" {
			lowers = append(lowers, escapeOption(path))
		}
	}
	for _, home := range o.Homes {
		if folder := openFilled(home, o.Name); folder != nil {
			defer folder.Close()
			lowers = append(lowers, descriptorPath(folder))
		}
	}
	if len(lowers) == 0 {
		lowers = []string{escapeOption(point)} // an overlay needs one, and this is empty
	}
	// Without volatile, each file that is copied up waits for the disk. Go's build cache touches all that it uses.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile,index=off,xino=off",
		strings.Join(lowers, ":"), escapeOption(o.Upper), escapeOption(work))
	if err := unix.Mount("overlay", point, "overlay", overlayFlags, options); err != nil {
		return "", err
	}
	// The kernel's folders there have no permissions, and would resist the person's rm -r.
	_ = os.RemoveAll(filepath.Join(work, "work", "incompat"))
	_ = os.Chmod(filepath.Join(work, "work"), 0o700)
	return point, remount(point) // which fails if the kernel has fallen back to read-only
}

// whiteouts returns the layer that hides the private files of the person's cache, or "" if none is needed.
func (o overlay) whiteouts() string {
	if o.Private == "" || o.Real == "" {
		return ""
	}
	return filepath.Join(workFolder, "whiteouts-"+cacheKey(o.Real))
}

// hidePrivateFiles brings o's whiteouts up to date.
func (s *homeServer) hidePrivateFiles(o overlay) error {
	dir := o.whiteouts()
	if dir == "" || s.hidden[o.Real] == fsutil.Stamp(o.Real, dir) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	before := fsutil.Stamp(o.Real)
	for _, name := range folderNames(o.Real) {
		if !isPrivate(o.Private, name) {
			continue
		}
		if err := unix.Mknod(filepath.Join(dir, name), unix.S_IFCHR, 0); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	s.hidden[o.Real] = before + fsutil.Stamp(dir)
	return nil
}

var escapeOption = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `:`, `\:`).Replace

// remount makes an overlay forget the names that it has looked up, except those in use.
func remount(point string) error { return unix.Mount("", point, "", unix.MS_REMOUNT|overlayFlags, "") }

// refresh makes the mount see changes to its layers. It reports false if o must be mounted anew.
func (m *overlayMount) refresh(o overlay) bool {
	now := lstat(o.Real)
	sameLayers := o.Network == m.network && now.Ino == m.real.Ino && now.Dev == m.real.Dev
	return sameLayers && (m.point == "" || remount(m.point) == nil)
}

// unmount leaves the mount to the sandboxes that still have it.
func (m *overlayMount) unmount() {
	if m != nil && m.point != "" {
		_ = unix.Unmount(m.point, unix.MNT_DETACH) // its folder may have been removed
	}
}
