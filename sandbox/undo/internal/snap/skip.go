package snap

// A SkipReason says why the contents of a file or folder are not in a snapshot.
type SkipReason uint8

// The reasons. Their numbers are stored, so add new ones at the end.
// Only stores of the first release have tooManyFiles, ignoredTooLarge and noIndex.
const (
	NotSkipped SkipReason = iota
	// BuildOutput marks a folder of dependencies, a cache, or a file that lines alone have built.
	BuildOutput
	OutsideWorkspace
	GitInternal
	tooManyFiles
	TooLarge
	ignoredTooLarge
	SpecialFile
	Unreadable
	// NotSavedYet marks what a scan has left for the next one to save.
	NotSavedYet
	NoSpace
	noIndex
)

var skipTexts = [...]string{
	BuildOutput:      "is build output",
	OutsideWorkspace: "is outside the workspace",
	GitInternal:      "belongs to git itself",
	tooManyFiles:     "is in an ignored folder with too many files to keep",
	TooLarge:         "is too large to keep",
	ignoredTooLarge:  "is ignored, and too large to keep",
	SpecialFile:      "is not a plain file",
	Unreadable:       "could not be read",
	NotSavedYet:      "was not saved in time",
	NoSpace:          "did not fit in the store",
	noIndex:          "is in a folder whose tracked files git could not list",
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

// Failed reports whether the contents should have been saved, and were not.
func (r SkipReason) Failed() bool {
	return r == TooLarge || r == Unreadable || r == NotSavedYet || r == NoSpace
}
