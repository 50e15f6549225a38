package sandbox

import (
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/private"
)

// InPrivateHome reports whether a workspace's confined lines have a file of their own at a path in home.
func InPrivateHome(places paths.Places, path string) bool { return private.InHome(places, path) }
