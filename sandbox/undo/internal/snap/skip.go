package snap

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A SkipReason says why the contents of a file or folder are not in a snapshot.
type SkipReason uint8

// The reasons. Their numbers are stored, so add new ones at the end. Those up to
// SpecialFile follow from the path and its size. The rest depend on how the checkpoint went.
const (
	NotSkipped SkipReason = iota
	BuildOutput
	OutsideWorkspace
	GitInternal
	TooManyFiles
	TooLarge
	IgnoredTooLarge
	SpecialFile
	Unreadable
	// NotSavedYet marks what a scan has found to save. It stays if the time runs out.
	NotSavedYet
	NoSpace
	// NoIndex marks a folder of which only the tracked files would be saved, had git been able to list them.
	NoIndex
)

var skipTexts = [...]string{
	BuildOutput:      "is build output",
	OutsideWorkspace: "is outside the workspace",
	GitInternal:      "belongs to git itself",
	TooManyFiles:     "is in an ignored folder with too many files to keep",
	TooLarge:         "is too large to keep",
	IgnoredTooLarge:  "is ignored, and too large to keep",
	SpecialFile:      "is not a plain file",
	Unreadable:       "could not be read",
	NotSavedYet:      "was not saved in time",
	NoSpace:          "did not fit in the store",
	NoIndex:          "is in a folder whose tracked files git could not list",
}

// String completes a sentence that starts with the path.
func (r SkipReason) String() string {
	if int(r) >= len(skipTexts) {
		return "was not saved" // a newer loopsh has stored it
	}
	return skipTexts[r]
}

// Disposable reports whether the contents can be lost without harm.
func (r SkipReason) Disposable() bool { return r == BuildOutput || r == SpecialFile }

// Failed reports whether all of the contents should have been saved, and were not.
func (r SkipReason) Failed() bool { return r == Unreadable || r == NotSavedYet || r == NoSpace }

// savesTracked reports whether the tracked files in a folder with this reason are saved all the same.
func (r SkipReason) savesTracked() bool { return r == BuildOutput || r == TooManyFiles }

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
