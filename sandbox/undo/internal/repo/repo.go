// Package repo records how a line changes git repositories, says so in words, and takes it back.
//
//	before, err := g.Capture(ctx, folders)      // before the line starts
//	steps, err := g.Changes(ctx, before)        // once it has ended
//	fmt.Println(repo.Describe(steps, places))
//
//	plan, err := g.PlanUndo(ctx, steps, false)  // changes nothing
//	err = plan.RemoveRepositories(ctx)          // before the work tree's files are put back
//	err = plan.Apply(ctx)                       // after that
//
// It covers HEAD, all refs, the stash, the index, an unfinished merge or rebase, the settings, the hooks, and
// whole repositories and work trees that come or go. It does not cover reflogs, or how deep a shallow clone is.
//
// Capture starts no git. It copies the small files of each git directory, and keeps hard links to the rest.
// Changes compares the copies, and has git read only those that differ. The objects that only the old
// values reach go to the Store as a pack. So git gc cannot take them, and the repository needs no ref for them.
package repo

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"

	"loopsh/internal/git"
	"loopsh/sandbox/undo/internal/snap"
)

// A Store keeps contents by their hash.
type Store interface {
	Add(io.Reader) (snap.Sum, int64, error)
	CopyTo(io.Writer, snap.Sum) error
	Has(sum snap.Sum, size int64) bool
}

// Git captures and restores repositories. Only one process at a time may use its Cache.
type Git struct {
	Runner git.Runner
	Store  Store
	// Cache is a folder for what Capture last saw of each repository, and for the hard links.
	// Without it, Capture reads every file anew, and objects that the line itself deletes are lost.
	Cache string
	// Overlapping says that an earlier capture is still in use, so its hard links must stay.
	Overlapping bool
}

// A State is the repositories at one moment. It is small, and can be stored as JSON.
type State struct {
	Repos []captured `json:"repos,omitempty"`
	// Vacant are the folders that were asked about and had no .git.
	Vacant []text `json:"vacant,omitempty"`
	// Unsaved are the git directories that could not be captured.
	Unsaved []text `json:"unsaved,omitempty"`

	// recorded are the steps that other work has recorded since.
	recorded []Step
}

// A captured is one git directory in a State.
type captured struct {
	gitDir
	// List holds the directory's small files, and Large the contents of those that it only refers to.
	List  blob   `json:"list"`
	Large []blob `json:"large,omitempty"`
	// Mirrored says that the cache has all of the directory's other files.
	Mirrored bool `json:"mirrored,omitempty"`
}

// Capture saves the state of the repositories around some folders, with their work trees and submodules.
// With an error, it still returns the state of those that it could save.
func (g Git) Capture(ctx context.Context, folders []string) (State, error) {
	var state State
	var errs []error
	for _, folder := range folders {
		if !git.IsTop(folder) {
			state.Vacant = append(state.Vacant, text(folder))
		}
	}
	for _, dir := range withChildren(gitDirsAround(folders)) {
		if err := ctx.Err(); err != nil {
			return State{}, err
		}
		c, err := g.capture(dir)
		if err != nil || slices.Contains(state.Unsaved, dir.Main) {
			state.Unsaved = append(state.Unsaved, dir.Dir)
			errs = append(errs, err)
			continue
		}
		state.Repos = append(state.Repos, c)
	}
	return state, errors.Join(errs...)
}

// Has reports whether the state has the git directory at a path.
func (s State) Has(path string) bool {
	return slices.ContainsFunc(s.Repos, func(c captured) bool { return string(c.Dir) == path })
}

// WithVacant returns the state with further folders that are known to have had no .git at its time.
func (s State) WithVacant(folders []string) State {
	s.Vacant = slices.Clone(s.Vacant)
	for _, folder := range folders {
		s.Vacant = append(s.Vacant, text(folder))
	}
	return s
}

// Without returns a state from which Changes leaves out the steps that other work has recorded meanwhile.
// Call it for each such record, oldest first.
func (s State) Without(recorded []Step) State {
	s.recorded = slices.Concat(s.recorded, recorded)
	return s
}

// Contents returns what the Store must keep while the state is in use, with the sizes.
func (s State) Contents() iter.Seq2[snap.Sum, int64] {
	var blobs []blob
	for _, c := range s.Repos {
		blobs = append(append(blobs, c.List), c.Large...)
	}
	return eachBlob(blobs)
}

// A blob refers to contents in the Store. The zero value refers to none.
type blob struct {
	Sum  snap.Sum `json:"sum"`
	Size int64    `json:"size"`
}

func eachBlob(blobs []blob) iter.Seq2[snap.Sum, int64] {
	return func(yield func(snap.Sum, int64) bool) {
		for _, b := range blobs {
			if b != (blob{}) && !yield(b.Sum, b.Size) {
				return
			}
		}
	}
}

func (g Git) add(contents io.Reader) (blob, error) {
	sum, size, err := g.Store.Add(contents)
	return blob{sum, size}, err
}

// addWritten stores what write produces, holding little of it in memory.
func (g Git) addWritten(write func(io.Writer) error) (b blob, err error) {
	err = pipe(write, func(r io.Reader) error {
		b, err = g.add(r)
		return err
	})
	return b, err
}

// stream gives stored contents to read, holding little of them in memory.
func (g Git) stream(b blob, read func(io.Reader) error) error {
	return pipe(func(w io.Writer) error { return g.Store.CopyTo(w, b.Sum) }, read)
}

// pipe runs write and read side by side. An error of write reaches read as that of its reader.
func pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		writer.CloseWithError(write(writer))
	}()
	err := read(reader)
	if err == nil {
		_, err = io.Copy(io.Discard, reader) // write may fail after the last byte that read wanted
	}
	reader.Close()
	<-done
	return err
}

// A text is stored with Go's escapes, since a JSON string cannot hold invalid UTF-8.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *text) UnmarshalText(escaped []byte) error {
	plain, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = text(plain)
	return err
}
