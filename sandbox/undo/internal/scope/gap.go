package scope

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// A Gap is why the contents of a file or folder are not in a checkpoint. The numbers are stored.
type Gap uint8

// The gaps. Up to Special they follow from the path and its size, and the rest from how a checkpoint went.
const (
	None Gap = iota
	Output
	Outside
	Repository
	Crowded
	Large
	LargeIgnored
	Special
	Unreadable
	Late
	Full
)

// String completes a sentence that starts with the path.
func (g Gap) String() string {
	switch g {
	case None:
		return ""
	case Output:
		return "is build output"
	case Outside:
		return "is outside the workspace"
	case Repository:
		return "belongs to git itself"
	case Crowded:
		return "is in an ignored folder with too many files to keep"
	case Large:
		return "is too large to keep"
	case LargeIgnored:
		return "is ignored, and too large to keep"
	case Special:
		return "is not a plain file"
	case Unreadable:
		return "could not be read"
	case Late:
		return "was not saved in time"
	case Full:
		return "did not fit in the store"
	}
	return "was not saved"
}

// Quiet reports whether nobody misses what is in the gap.
func (g Gap) Quiet() bool { return g == Output || g == Special }

// Mishap reports whether the contents were meant to be saved.
func (g Gap) Mishap() bool { return g >= Unreadable }

// cache reports whether a folder called name is a tool's own, whether or not it is ignored.
func cache(name string) bool {
	switch name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache":
		return true
	}
	return false
}

// outputFolder reports whether an ignored folder called name can be built or fetched again.
func outputFolder(name string) bool {
	switch name {
	case "build", "_build", "dist", "out", "target", "obj", "coverage", "htmlcov", "vendor", "deps", "Pods", "DerivedData", "_site",
		"zig-out", "dist-newstyle", "storybook-static", "playwright-report", "test-results", "venv", ".venv", ".tox", ".nox", ".eggs",
		".build", ".cache", ".gradle", ".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".nyc_output",
		".dart_tool", ".stack-work", ".zig-cache", ".hypothesis", ".docusaurus", ".astro", ".vite":
		return true
	}
	return strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-")
}

// outputMarks are files by which tools mark a folder, of any name, as their own.
var outputMarks = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}

// outputFile reports whether an ignored file called name is one that tools write.
func outputFile(name string, mode fs.FileMode) bool {
	switch filepath.Ext(name) {
	case ".test": // Go's test binary, unless it is the settings for tests
		return mode&0o100 != 0 && name[0] != '.'
	case ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".pyo", ".rlib", ".tsbuildinfo",
		".log", ".pid", ".swp", ".coverage", ".eslintcache", ".DS_Store":
		return true
	}
	return false
}
