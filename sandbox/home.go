package sandbox

import (
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/private"
)

// InPrivateHome reports whether a workspace's confined lines have a file of their own at a path in home.
func InPrivateHome(places paths.Places, path string) bool { return private.InHome(places, path) }

// PrivateHome returns the folder that holds a workspace's private home, and
// finds out whether its caches can start from the person's.
func PrivateHome(places paths.Places) (dir string, copyOnWrite bool) {
	tools, err := findTools(places)
	possible := err == nil && tools.Bubblewrap != "" && tools.Nsenter != ""
	return private.HomeDir(places), possible && private.OverlaysWork(places.State, tools.Bubblewrap)
}
