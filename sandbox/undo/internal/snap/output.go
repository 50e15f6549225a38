package snap

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// outputMarkers are files by which tools mark a folder, of any name, as their own.
var outputMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}

func hasOutputMarker(folder string) bool {
	return slices.ContainsFunc(outputMarkers, func(marker string) bool {
		_, err := os.Lstat(filepath.Join(folder, marker))
		return err == nil
	})
}

// isOutputFile reports whether an ignored file called name is one that tools write.
func isOutputFile(name string, mode fs.FileMode) bool {
	switch filepath.Ext(name) {
	case ".test": // Go's test binary, but not settings such as .env.test
		return mode&0o100 != 0 && name[0] != '.'
	case ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".pyo", ".rlib", ".tsbuildinfo",
		".log", ".pid", ".swp", ".coverage", ".eslintcache", ".DS_Store":
		return true
	}
	return false
}

// isProgram reports whether a large ignored file looks like a linker's output.
func isProgram(name string, mode fs.FileMode) bool {
	return mode&0o100 != 0 && filepath.Ext(name) == ""
}
