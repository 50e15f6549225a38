//go:build !linux

package main_test

import (
	"errors"
	"net"
	"os/exec"
)

// startOffline needs a network namespace, so newDriver skips the tests before it is called.
func startOffline(*exec.Cmd) (net.Listener, error) { return nil, errors.ErrUnsupported }
