// Package about is how both programs describe themselves: their version, and the layout of --help.
package about

import "runtime/debug"

// version is set by the Makefile, through the linker.
var version string

// Version returns the version that make gave the build, or else the one that the go command recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}
