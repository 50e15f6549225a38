//go:build !linux && !darwin

package snap

import (
	"errors"
	"os"
)

func clone(*os.File, string) error { return errors.ErrUnsupported }
