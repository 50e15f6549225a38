package snap

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"loopsh/sandbox/undo/internal/scope"
)

// Objects is a folder of contents, each in a file named after its Sum.
type Objects struct {
	Dir string
	// Added counts the Cost of what has been put in.
	Added atomic.Int64
}

// Cost returns the room that contents of this size take on a disk.
func Cost(size int64) int64 {
	const block = 4096
	return (size + block - 1) / block * block
}

func (o *Objects) path(sum Sum) string {
	name := sum.String()
	return o.Dir + "/" + name[:2] + "/" + name[2:]
}

// ErrUnreadable marks a failure that is the file's, and not the store's.
var ErrUnreadable = errors.New("it cannot be read")

// Put keeps the contents of the file or link e in dir, holding little of them in memory.
func (o *Objects) Put(dir *Dir, e *Entry) (Sum, error) {
	contents, done, err := dir.contents(e)
	if err != nil {
		return Sum{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	defer done()
	buffer := make([]byte, min(e.Size+1, 64<<10))
	pass := func(to io.Writer) (Sum, int64, error) {
		hash := sha256.New()
		size, err := io.CopyBuffer(io.MultiWriter(to, hash), io.NewSectionReader(contents, 0, e.Size), buffer)
		return Sum(hash.Sum(nil)), size, err
	}
	sum, size, err := pass(io.Discard)
	if err != nil {
		return Sum{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if o.Has(sum, size) {
		return sum, nil
	}
	o.Added.Add(Cost(size))
	// A file that is being written may differ by now. The copy is then a state that
	// it passed through, and its times will show that it has moved on.
	err = draft(o.path(sum), func(w io.Writer) (_ string, err error) {
		sum, _, err = pass(w)
		return o.path(sum), err
	})
	return sum, err
}

// Has reports whether contents are there at their full size. A power cut can leave a file short.
func (o *Objects) Has(sum Sum, size int64) bool {
	info, err := os.Lstat(o.path(sum))
	return err == nil && info.Size() == size
}

// Get returns exactly what was put in, or an error.
func (o *Objects) Get(sum Sum) ([]byte, error) {
	data, err := os.ReadFile(o.path(sum))
	if err != nil || sha256.Sum256(data) != sum {
		return nil, errors.New("its saved copy is missing or damaged")
	}
	return data, nil
}

// Sweep removes all but what is to be kept, and returns the Cost of that.
func (o *Objects) Sweep(keep func(Sum) bool) (cost int64) {
	_ = filepath.WalkDir(o.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		var sum Sum
		if sum.UnmarshalText([]byte(filepath.Base(filepath.Dir(path))+entry.Name())) != nil || !keep(sum) {
			os.Remove(path)
		} else if info, err := entry.Info(); err == nil {
			cost += Cost(info.Size())
		}
		return nil
	})
	return cost
}

// A Job is an entry to be saved, in the folder at a path.
type Job struct {
	Folder string
	*Entry
}

// Save keeps the contents of the entries, in order until the deadline, and closes
// their gaps. It returns the first error of the store's own, and then saves no more.
func (o *Objects) Save(jobs []Job, deadline time.Time) error {
	err := o.saveOn(min(len(jobs), runtime.GOMAXPROCS(0), 8), reachDir, jobs, deadline)
	// Those in locked folders are left to one thread, or each could take another's mode for the real one.
	again := slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return job.Gap != scope.Unreadable })
	return cmp.Or(err, o.saveOn(1, OpenDir, again, deadline))
}

func (o *Objects) saveOn(threads int, open func(string) (*Dir, error), jobs []Job, deadline time.Time) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	var workers sync.WaitGroup
	for range threads {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(jobs)) && time.Now().Before(deadline); i = next.Add(1) - 1 {
				if failure.Load() != nil {
					jobs[i].Gap = scope.Full
				} else if err := o.save(jobs[i], open); err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	workers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (o *Objects) save(job Job, open func(string) (*Dir, error)) error {
	dir, err := open(job.Folder)
	if err != nil {
		job.Gap = scope.Unreadable
		return nil
	}
	defer dir.Close()
	switch sum, err := o.Put(dir, job.Entry); {
	case err == nil:
		job.Gap, job.Sum = scope.None, sum
	case !errors.Is(err, ErrUnreadable):
		job.Gap = scope.Full
		return err
	case errors.Is(err, fs.ErrPermission) && job.Sum != Sum{} && job.Mode&0o400 == 0:
		job.Gap = scope.None // only its mode has changed since it was saved
	default:
		job.Gap = scope.Unreadable
	}
	return nil
}
