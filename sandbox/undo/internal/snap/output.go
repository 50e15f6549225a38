package snap

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
)

// A file may be lost only if it looks like output, git ignores it, and lines alone have written it.
// A snapshot remembers the last of those, by marking the file as BuildOutput until someone else changes it.

// A Writer is who has changed the files since the previous snapshot. The zero value is anyone.
type Writer struct {
	// LineBegan is set if it is one line, and is when that began.
	LineBegan time.Time
	// SavedMeanwhile, if set, reports whether a later checkpoint has saved a file. That stays saved.
	SavedMeanwhile func(path string) bool
	// Jobs is set if it may be the background jobs of earlier lines.
	Jobs bool
}

func (w Writer) isLine() bool { return !w.LineBegan.IsZero() }

// made reports whether the line has made a path, as opposed to moving it there.
func (w Writer) made(dir *Dir, e *Entry) bool {
	return w.isLine() && dir.bornSince(e, w.LineBegan.Add(-ClockLag))
}

// isBuilt reports whether the file e in dir is disposable.
func (s *Scan) isBuilt(e, was *Entry, dir *Dir, f *scopedFolder) bool {
	wasBuilt := was.Skipped == BuildOutput && !was.IsFolder()
	switch {
	case wasBuilt && was.sameStat(e) && s.SameScope:
		return true
	case f.named.child(e.Name).isMember() && !isCompiled(dir, e):
		return false // what a line writes by name may be the agent's own text
	case wasBuilt && was.sameStat(e):
		return !s.Recheck || f.looksBuilt(dir, e)
	case wasBuilt && s.Writer.Jobs:
		return was.Inode == e.Inode && isOutputFile(dir, e)
	case !s.Writer.isLine():
		return false
	case wasBuilt && was.Inode == e.Inode:
	case was.Exists() && !wasBuilt:
		// What the line has written may carry the person's data, unless it is a compiler's.
		if was.IsFolder() || was.SameFile(e.State) || !isCompiled(dir, e) {
			return false
		}
		return f.looksBuilt(dir, e)
	case !f.mayLookBuilt(dir, e) || !s.Writer.made(dir, e):
		return false
	}
	return f.looksBuilt(dir, e) && (s.Writer.SavedMeanwhile == nil || !s.Writer.SavedMeanwhile(f.join(e.Name)))
}

// mayLookBuilt is the part of looksBuilt that mostly needs no git.
func (f *scopedFolder) mayLookBuilt(dir *Dir, e *Entry) bool {
	return f.skipped == NotSkipped && (f.isOutputFolder() || isOutputFile(dir, e))
}

// looksBuilt reports whether a file in the folder looks like output, is ignored and is not tracked.
func (f *scopedFolder) looksBuilt(dir *Dir, e *Entry) bool {
	path := f.join(e.Name)
	if !f.mayLookBuilt(dir, e) || f.scope.Places.Sensitive(path) || !f.isIgnored(path, false) {
		return false
	}
	index, known := f.index()
	return known && !index.Tracks(path)
}

// isOutputFolder reports whether the folder is at or below one that tools write to, and whose contents are ignored.
func (f *scopedFolder) isOutputFolder() bool {
	f.outputOnce.Do(func() {
		if f.skipped != NotSkipped || f.trees.isMember() {
			return
		}
		const anyName = "name-that-no-pattern-has"
		f.output = f.parent.isOutputFolder() || (isUsualForOutput(f.path) && f.isIgnored(f.join(anyName), false))
	})
	return f.output
}

func isUsualForOutput(folder string) bool {
	name := filepath.Base(folder)
	if paths.OutputFolder(name) || paths.DependencyFolder(name) || paths.CacheFolder(name) {
		return true
	}
	return slices.ContainsFunc([]string{"pyvenv.cfg", "CMakeCache.txt"}, func(marker string) bool {
		_, err := os.Lstat(filepath.Join(folder, marker))
		return err == nil
	})
}

// isOutputFile reports whether e is a file that tools write, wherever it is.
func isOutputFile(dir *Dir, e *Entry) bool { return paths.OutputFile(e.Name) || isCompiled(dir, e) }

// isCompiled reports whether e is the work of a compiler or a linker.
func isCompiled(dir *Dir, e *Entry) bool {
	if paths.CompiledFile(e.Name) {
		return true
	}
	if e.Kind() != unix.S_IFREG || e.Mode&0o100 == 0 {
		return false
	}
	contents, done, err := dir.contents(e)
	if err != nil {
		return false
	}
	defer done()
	start, _ := io.ReadAll(io.NewSectionReader(contents, 0, 4))
	const elf, machO = "\x7fELF", "\xcf\xfa\xed\xfe"
	return string(start) == elf || string(start) == machO
}
