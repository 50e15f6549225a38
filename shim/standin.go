package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/internal/paths"
)

// The folders, in the state folder, of the programs that stand in for an agent's shell.
const (
	// ShimFolder is made by "loopsh install".
	ShimFolder = "shims"
	// RunsFolder has a folder for each "loopsh run" that is going.
	RunsFolder = "runs"
)

// standIn reports whether path lies among the programs that stand in for an agent's shell.
func standIn(places paths.Places, path string) bool {
	return paths.Within(filepath.Join(places.State, ShimFolder), path) || paths.Within(filepath.Join(places.State, RunsFolder), path)
}

// IsLoopsh reports whether the program at path is loopsh, or one of its stand-ins.
func IsLoopsh(places paths.Places, path string) bool {
	return filepath.IsAbs(path) && paths.Executable(path) && (standIn(places, path) || slices.Contains(places.Own, paths.Resolve(path)))
}

// leaveStandIns gives the line the real shells. The stand-ins are for the agent, and hidden from the sandbox.
func (sh *Shell) leaveStandIns() {
	places := sh.Settings.Places
	folders := filepath.SplitList(os.Getenv("PATH"))
	if kept := slices.DeleteFunc(slices.Clone(folders), func(dir string) bool { return standIn(places, dir) }); len(kept) < len(folders) {
		os.Setenv("PATH", strings.Join(kept, string(filepath.ListSeparator)))
	}
	if standIn(places, os.Getenv("SHELL")) {
		if bash, err := findBash(places); err == nil {
			os.Setenv("SHELL", bash)
		}
	}
}

// FindShell returns the real shell called name, passing over loopsh's stand-ins.
func FindShell(places paths.Places, name string) (string, error) {
	places.Own = append(slices.Clone(places.Own), filepath.Join(places.State, ShimFolder), filepath.Join(places.State, RunsFolder))
	path, err := places.LookPath(name)
	if system := filepath.Join("/bin", name); err != nil && paths.Executable(system) && !IsLoopsh(places, system) {
		return paths.Resolve(system), nil // a line must run even with a PATH of the agent's own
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

// PassOn becomes the real shell that args call. A script or a Makefile that a
// line runs may find loopsh under a shell's name, and is not judged again.
func PassOn(args []string) error {
	places, err := Places()
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(filepath.Base(args[0]), "-")
	path := filepath.Join(RealShellDir(places), name)
	if !paths.Executable(path) {
		if path, err = FindShell(places, name); err != nil {
			return err
		}
	}
	return syscall.Exec(path, args, os.Environ())
}
