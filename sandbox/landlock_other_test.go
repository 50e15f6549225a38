//go:build !linux

package sandbox

func landlockVersion() int { return 0 }
