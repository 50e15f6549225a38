package snap

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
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

// DraftSuffix ends the name of a file in the store that is not yet whole.
const DraftSuffix = ".draft"

// WriteFile replaces a private file, whole or not at all, and makes its folder if
// need be. It does not wait for the disk, so all that is stored is checked when it is read.
func WriteFile(path string, data []byte) error {
	draft := path + "." + rand.Text()[:8] + DraftSuffix
	err := os.WriteFile(draft, data, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		err = os.WriteFile(draft, data, 0o600)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		os.Remove(draft)
	}
	return err
}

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

// Put keeps data.
func (o *Objects) Put(data []byte) (Sum, error) {
	sum := Sum(sha256.Sum256(data))
	if o.Has(sum, int64(len(data))) {
		return sum, nil
	}
	o.Added.Add(Cost(int64(len(data))))
	return sum, WriteFile(o.path(sum), data)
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
	switch data, err := dir.Read(job.Entry); {
	case errors.Is(err, fs.ErrPermission) && job.Sum != Sum{} && job.Mode&0o400 == 0:
		job.Gap = scope.None // only its mode has changed since it was saved
	case err != nil:
		job.Gap = scope.Unreadable
	default:
		job.Gap = scope.None
		if job.Sum, err = o.Put(data); err != nil {
			job.Gap = scope.Full
			return err
		}
	}
	return nil
}
