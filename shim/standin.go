package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/internal/paths"
)

// The folders, in the state folder, that hold stand-ins: scripts that an agent takes for its shell.
const (
	// ShimFolder is made by "loopsh install".
	ShimFolder = "shims"
	// RunsFolder has a folder for each "loopsh run" that is going.
	RunsFolder = "runs"
)

func standInFolders(places paths.Places) []string {
	return []string{filepath.Join(places.State, ShimFolder), filepath.Join(places.State, RunsFolder)}
}

func inStandInFolder(places paths.Places, path string) bool {
	return slices.ContainsFunc(standInFolders(places), func(folder string) bool { return paths.Within(folder, path) })
}

// IsLoopsh reports whether the program at path is loopsh, or one of its stand-ins.
func IsLoopsh(places paths.Places, path string) bool {
	if !filepath.IsAbs(path) || !paths.Executable(path) {
		return false
	}
	return inStandInFolder(places, path) || slices.Contains(places.Own, paths.Resolve(path))
}

// removeStandIns takes the stand-ins out of this process's PATH and SHELL, so that all it
// starts finds the real shells. The stand-ins are only for the agent, and the sandbox hides them.
func removeStandIns(places paths.Places) {
	folders := filepath.SplitList(os.Getenv("PATH"))
	kept := slices.DeleteFunc(slices.Clone(folders), func(dir string) bool { return inStandInFolder(places, dir) })
	if len(kept) < len(folders) {
		os.Setenv("PATH", strings.Join(kept, ":"))
	}
	if inStandInFolder(places, os.Getenv("SHELL")) {
		if bash, err := findBash(places); err == nil {
			os.Setenv("SHELL", bash)
		}
	}
}

// FindShell returns the real shell called name, passing over loopsh's stand-ins.
func FindShell(places paths.Places, name string) (string, error) {
	places.Own = slices.Concat(places.Own, standInFolders(places))
	path, err := places.LookPath(name)
	if system := filepath.Join("/bin", name); err != nil && paths.Executable(system) && !IsLoopsh(places, system) {
		return paths.Resolve(system), nil // a line must run even if the agent's PATH has no shell
	}
	return path, err
}

// RealShellDir returns the folder that holds the real shells while stand-ins are
// mounted over them. It lies beside the state folder, since the sandbox has to
// see it. Outside such a run its files are empty, and cannot be run.
func RealShellDir(places paths.Places) string { return places.State + "-shells" }

func findBash(places paths.Places) (string, error) {
	if bash := filepath.Join(RealShellDir(places), "bash"); paths.Executable(bash) && !places.Writable(bash) {
		return bash, nil
	}
	return FindShell(places, "bash")
}

// ExecRealShell replaces this process with the real shell that args[0] names. A script or a Makefile
// that a line runs may find a stand-in, and is not judged again. It returns only on failure.
func ExecRealShell(args []string) error {
	places, err := Places()
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(filepath.Base(args[0]), "-")
	path := filepath.Join(RealShellDir(places), name)
	if !paths.Executable(path) {
		path, err = FindShell(places, name)
		if err != nil {
			return err
		}
	}
	return syscall.Exec(path, args, os.Environ())
}
