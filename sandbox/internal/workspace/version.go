package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// maxRead bounds what is read of a file or folder that a line may have made.
const maxRead = 1 << 20

// A version is the state of a file or folder. The zero value is that of a missing one.
type version struct {
	inode fsutil.Inode
	// digest covers names, types and contents, and so stays the same in a copy.
	digest string
}

func versionOf(path string) version {
	top, err := os.Lstat(path)
	if os.IsPermission(err) {
		return version{digest: "locked"}
	} else if err != nil {
		return version{}
	}
	sum, budget := sha256.New(), int64(maxRead)
	_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		fmt.Fprintf(sum, "%q %t\n", file[len(path):], err == nil)
		if err != nil {
			return nil //nolint:nilerr // the digest records the failure
		}
		info, err := entry.Info()
		switch {
		case err != nil, info.IsDir():
		case info.Mode().IsRegular() && info.Size() <= budget:
			budget -= info.Size()
			text, ok := readSmallFile(file)
			fmt.Fprintf(sum, "%t %q\n", info.Mode()&0o100 != 0, text)
			if !ok {
				fmt.Fprintln(sum, changeTime(file))
			}
		case info.Mode().Type() == fs.ModeSymlink:
			text, _ := os.Readlink(file)
			fmt.Fprintf(sum, "link %q\n", text)
		default:
			fmt.Fprintln(sum, info.Mode().Type(), info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return version{fsutil.InodeOf(top), hex.EncodeToString(sum.Sum(nil))}
}

// readSmallFile reads a regular file of at most maxRead bytes. It follows no symlink, and waits for no pipe.
func readSmallFile(path string) (string, bool) {
	file, _, err := fsutil.OpenRegular(path, syscall.O_NOFOLLOW)
	if err != nil {
		return "", false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxRead+1))
	return string(text), err == nil && len(text) <= maxRead
}

// changeTime returns when the file at path was last changed or moved, in nanoseconds, or 0 if it is missing.
func changeTime(path string) int64 {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat) // it stays zero
	return stat.Ctim.Nano()
}
