//go:build !linux && !darwin

package snap

import "errors"

func clone(plainFile, string) error { return errors.ErrUnsupported }
