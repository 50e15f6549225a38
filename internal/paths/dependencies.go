package paths

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ManagedFolder reports whether a tool's own files show that folder holds its dependencies or its cache.
// A name alone shows nothing.
func ManagedFolder(folder string) bool {
	switch filepath.Base(folder) {
	case "vendor":
		return hasAny(folder, "modules.txt", "composer/installed.json")
	case "Pods":
		return hasAny(folder, "Manifest.lock")
	case "providers":
		return filepath.Base(filepath.Dir(folder)) == ".terraform" && hasAny(folder, "../../.terraform.lock.hcl")
	case "__pycache__":
		entries, err := os.ReadDir(folder)
		return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			return !strings.HasSuffix(e.Name(), ".pyc")
		})
	}
	return LargeDependencies(folder)
}

// LargeDependencies is ManagedFolder for the kinds that tend to be large, and that git hardly ever tracks.
func LargeDependencies(folder string) bool {
	switch filepath.Base(folder) {
	case "node_modules": // bun leaves no marker of its own
		return hasAny(folder, ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml",
			"../bun.lock", "../bun.lockb")
	case "site-packages": // not the whole environment, which "python -m venv ." puts among the sources
		return hasAny(folder, "../../../pyvenv.cfg", "../../../conda-meta/history")
	}
	return hasCacheTag(folder)
}

func hasAny(folder string, markers ...string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return isFile(filepath.Join(folder, marker)) })
}

// hasCacheTag reports whether folder is marked as the Cache Directory Tagging Specification says.
func hasCacheTag(folder string) bool {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55"
	fd, err := unix.Open(folder+"/CACHEDIR.TAG", unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var start [len(signature)]byte
	_, err = unix.Pread(fd, start[:], 0)
	return err == nil && string(start[:]) == signature
}

// HomeCache reports whether folder is at or below a place in home where tools keep what they can fetch or build again.
func (p Places) HomeCache(folder string) bool {
	inHome, found := strings.CutPrefix(folder, p.Home+"/")
	caches := []string{
		".cache", "Library/Caches", ".npm", ".yarn/berry/cache", ".bun/install/cache", ".local/share/pnpm/store",
		"go/pkg/mod", ".cargo/registry", ".cargo/git", ".gradle/caches", ".gradle/wrapper", ".m2/repository",
		".nuget/packages", ".pub-cache",
	}
	return found && withinAny(caches, inHome) && !p.InWorkspace(folder)
}

// CompiledFile reports whether a file called name is what a compiler or linker writes.
func CompiledFile(name string) bool {
	switch filepath.Ext(name) {
	case ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".pyo", ".rlib", ".tsbuildinfo":
		return true
	}
	return false
}

// OutputFile reports whether a file called name, if git ignores it, is one that tools write.
func OutputFile(name string) bool {
	switch filepath.Ext(name) {
	case ".log", ".pid", ".coverage", ".eslintcache":
		return true
	}
	return CompiledFile(name)
}
