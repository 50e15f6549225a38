package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// A location is what a program's name turns out to be.
type location struct {
	// project is set when a confined command could have put it there.
	project bool
	// foreign is set for a path outside the folders that programs are installed in.
	foreign bool
	// alias is the program that it is a link to, if a confined command could have made the link.
	alias string
}

// describedBuiltins are in the table of programs, but bash does not look for them on PATH.
var describedBuiltins = []string{"echo", "printf", "test", "[", "true", "false", ":", "type", "help", "wait", "jobs", "times", "kill", "pwd"}

var systemFolders = []string{"/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"}

func (w *walker) locate(dir, name string, shell bool) location {
	if shell && slices.Contains(describedBuiltins, name) {
		return location{}
	}
	if strings.Contains(name, "/") {
		if dir == "" && !filepath.IsAbs(name) {
			return location{project: true}
		}
		path := absolute(dir, name)
		where := w.classify(path)
		folder := filepath.Dir(path)
		where.foreign = !where.project && !slices.Contains(systemFolders, folder) && !slices.Contains(w.path, folder) || strings.Contains(name, "..") && !where.project
		return where
	}
	key := dir + "\x00" + name
	if where, ok := w.located[key]; ok {
		return where
	}
	where := w.search(dir, name)
	w.located[key] = where
	return where
}

// search looks a name up on PATH, where an empty or relative folder starts at dir.
func (w *walker) search(dir, name string) location {
	for _, folder := range w.path {
		if dir == "" && !filepath.IsAbs(folder) {
			return location{project: true}
		}
		path := absolute(dir, filepath.Join(folder, name))
		if paths.Executable(path) || (len(w.made) > 0 && w.wasMade(w.real(path))) {
			return w.classify(path)
		}
	}
	return location{}
}

func (w *walker) classify(path string) location {
	plantable := func(path string) bool { return w.places.Writable(path) || w.places.InTmp(path) }
	folder, name := filepath.Split(path)
	resolved := w.real(path)
	where := location{project: plantable(filepath.Clean(folder)) || plantable(w.real(folder)) || plantable(resolved)}
	if source, _, made := w.origin(resolved); made {
		resolved = w.real(source)
	}
	// Under a shell's name, loopsh passes the call on to that shell.
	if slices.Contains(w.places.Own, resolved) && !slices.Contains([]string{"bash", "sh", "zsh"}, name) {
		where.alias = "loopsh"
	} else if where.project && !plantable(resolved) && !slices.Contains(w.places.Own, resolved) && filepath.Base(resolved) != name {
		where.alias = filepath.Base(resolved)
	}
	return where
}

// absolute joins without cleaning, since ".." after a symlink is not the folder before it.
func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// hasNodePackage reports whether a runner such as npx finds a package or its program without fetching it.
func (w *walker) hasNodePackage(dir, name string) bool {
	if dir == "" {
		return false
	}
	for folder := dir; ; folder = filepath.Dir(folder) {
		modules := filepath.Join(folder, "node_modules")
		if paths.Executable(filepath.Join(modules, ".bin", name)) || w.isFolder(filepath.Join(modules, name)) {
			return true
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	return slices.ContainsFunc(w.path, func(folder string) bool { return paths.Executable(absolute(dir, folder+"/"+name)) })
}
