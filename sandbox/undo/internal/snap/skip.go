package snap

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

// String completes a sentence that starts with the path.
func (r SkipReason) String() string {
	switch r {
	case NotSkipped:
		return ""
	case BuildOutput:
		return "is build output"
	case OutsideWorkspace:
		return "is outside the workspace"
	case GitInternal:
		return "belongs to git itself"
	case TooManyFiles:
		return "is in an ignored folder with too many files to keep"
	case TooLarge:
		return "is too large to keep"
	case IgnoredTooLarge:
		return "is ignored, and too large to keep"
	case SpecialFile:
		return "is not a plain file"
	case Unreadable:
		return "could not be read"
	case NotSavedYet:
		return "was not saved in time"
	case NoSpace:
		return "did not fit in the store"
	case NoIndex:
		return "is in a folder whose tracked files git could not list"
	}
	return "was not saved"
}

// Disposable reports whether the contents can be lost without harm.
func (r SkipReason) Disposable() bool { return r == BuildOutput || r == SpecialFile }

// Failed reports whether all of the contents should have been saved, and were not.
func (r SkipReason) Failed() bool { return r == Unreadable || r == NotSavedYet || r == NoSpace }

// savesTracked reports whether the tracked files in a folder with this reason are saved all the same.
func (r SkipReason) savesTracked() bool { return r == BuildOutput || r == TooManyFiles }
