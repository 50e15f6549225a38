package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// A location says what a program's name turns out to be. The zero value is an installed program, or a missing one.
type location struct {
	// project is set when a confined command could have put the program there.
	project bool
	// foreign is set for any other path outside the directories that programs are installed in.
	foreign bool
	// alias is the program to describe instead: loopsh, or the target of a symlink that a confined command could make.
	alias string
}

func (l location) installed() bool { return !l.project && !l.foreign }

// A programFinder finds the file that a command's name stands for, as bash does.
type programFinder struct {
	fs     *fileSystem
	places paths.Places
	// path holds the directories of $PATH.
	path []string
	// cache holds the searches of path as of cacheVersion of the file system.
	cache        map[lookupKey]location
	cacheVersion int
}

type lookupKey struct{ dir, name string }

// locate looks up the name of a command that starts in dir.
func (p *programFinder) locate(dir, name string) location {
	if strings.Contains(name, "/") {
		return p.locatePath(dir, name)
	}
	if p.cacheVersion != p.fs.version {
		p.cacheVersion = p.fs.version
		writable := func(entry string) bool { return !filepath.IsAbs(entry) || p.places.Writable(entry) }
		if slices.ContainsFunc(p.path, writable) {
			clear(p.cache) // the line may have written a program
		}
	}
	key := lookupKey{dir, name}
	where, ok := p.cache[key]
	if !ok {
		where = p.search(dir, name)
		p.cache[key] = where
	}
	return where
}

func (p *programFinder) locatePath(dir, name string) location {
	if dir == "" && !filepath.IsAbs(name) {
		return location{project: true}
	}
	path := absolute(dir, name)
	where := p.classify(path)
	parent := filepath.Dir(path)
	installed := slices.Contains(paths.SystemProgramFolders, parent) || slices.Contains(p.path, parent)
	where.foreign = !where.project && (!installed || strings.Contains(name, ".."))
	return where
}

// search looks a name up on PATH, where an empty or relative entry starts at dir.
func (p *programFinder) search(dir, name string) location {
	for _, entry := range p.path {
		if dir == "" && !filepath.IsAbs(entry) {
			return location{project: true}
		}
		path := absolute(dir, filepath.Join(entry, name))
		if paths.Executable(path) || (len(p.fs.written) > 0 && p.fs.created(p.fs.resolve(path))) {
			return p.classify(path)
		}
	}
	return location{}
}

// classify fills in project and alias for the program at path.
func (p *programFinder) classify(path string) location {
	writable := p.places.AgentCanWrite
	dir, name := filepath.Split(path)
	target := p.fs.resolve(path)
	where := location{project: writable(filepath.Clean(dir)) || writable(p.fs.resolve(dir)) || writable(target)}
	if from, ok := p.fs.originOf(target); ok {
		target = p.fs.resolve(from.path)
	}
	switch {
	case slices.Contains(p.places.Own, target):
		// As a stand-in, loopsh passes the call on to the shell of that name.
		if !slices.Contains([]string{"bash", "sh", "zsh"}, name) {
			where.alias = "loopsh"
		}
	case where.project && !writable(target) && filepath.Base(target) != name:
		where.alias = filepath.Base(target)
	}
	return where
}

// hasNodePackage reports whether a runner such as npx finds a package or its program without fetching it.
func (p *programFinder) hasNodePackage(dir, name string) bool {
	if dir == "" {
		return false
	}
	for _, at := range append([]string{dir}, paths.Parents(dir)...) {
		modules := filepath.Join(at, "node_modules")
		if paths.Executable(filepath.Join(modules, ".bin", name)) || p.fs.isDir(filepath.Join(modules, name)) {
			return true
		}
	}
	return slices.ContainsFunc(p.path, func(entry string) bool {
		return paths.Executable(absolute(dir, entry+"/"+name))
	})
}
