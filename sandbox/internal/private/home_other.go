//go:build !linux

package private

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// Attach fails: only Linux has overlays.
func Attach(*os.File, string) error { return errors.ErrUnsupported }

// ServeHome fails: only Linux has overlays.
func ServeHome(*os.File) error { return errors.ErrUnsupported }

func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
