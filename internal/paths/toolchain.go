package paths

import "strings"

// SystemFolders are those that the system cannot lose, other than the root and home's parents.
var SystemFolders = []string{
	"/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/media", "/mnt", "/nix", "/opt", "/proc",
	"/root", "/run", "/sbin", "/snap", "/srv", "/sys", "/usr", "/var", "/usr/bin", "/usr/sbin", "/usr/lib",
	"/usr/lib64", "/usr/libexec", "/usr/local", "/usr/local/bin", "/usr/local/sbin", "/usr/local/lib", "/usr/share",
	"/usr/include", "/var/lib", "/nix/store",
	"/Applications", "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc", "/private/var",
}

// SystemProgramFolders hold the programs that the system's package manager installs.
var SystemProgramFolders = []string{"/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"}

// DependencyFolder reports whether a folder called name holds other people's
// packages. Walks that look for protected or sensitive names skip these: they
// are large, and the test keys and editor files in them are not the user's.
func DependencyFolder(name string) bool {
	switch name {
	case "node_modules", "site-packages", "__pycache__", "bower_components", ".pnpm-store":
		return true
	}
	return false
}

// CacheFolder reports whether a folder called name is a tool's cache, whether or not git ignores it.
func CacheFolder(name string) bool {
	switch name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache":
		return true
	}
	return false
}

// OutputFolder reports whether a folder called name, if git ignores it, is one that tools write their output to.
func OutputFolder(name string) bool {
	switch name {
	case "build", "_build", "dist", "out", "target", "obj", "coverage", "htmlcov", "vendor", "deps", "Pods",
		"DerivedData", "_site", "zig-out", "dist-newstyle", "storybook-static", "playwright-report", "test-results",
		"venv", ".venv", ".tox", ".nox", ".eggs", ".build", ".cache", ".gradle", ".next", ".nuxt", ".output",
		".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".nyc_output", ".dart_tool", ".stack-work",
		".zig-cache", ".hypothesis", ".docusaurus", ".astro", ".vite":
		return true
	}
	return strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-")
}

// SourceOrOutputFolder reports whether a folder called name holds sources in some projects and
// build output in others. Undo saves it either way. A script may clear it if git ignores all of it.
func SourceOrOutputFolder(name string) bool {
	switch name {
	case "lib", "es", "esm", "cjs", "umd", "types", "bin", "gen", "generated", "tmp", ".tmp", "temp":
		return true
	}
	return false
}
