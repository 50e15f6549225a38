package snap

import (
	"cmp"
	"context"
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
)

// Objects is a folder of contents, each in a file named after its Sum.
type Objects struct {
	Dir string
	// Added counts the DiskUsage of what has been put in.
	Added atomic.Int64
}

// DiskUsage returns the space that contents of this size take on a disk.
func DiskUsage(size int64) int64 {
	const block = 4096
	return (size + block - 1) / block * block
}

func (o *Objects) path(sum Sum) string {
	name := sum.String()
	return o.Dir + "/" + name[:2] + "/" + name[2:]
}

// ErrUnreadable marks a failure that is the file's, and not the store's.
var ErrUnreadable = errors.New("it cannot be read")

// Put stores the contents of the file or link e in dir, holding little of them in memory.
func (o *Objects) Put(dir *Dir, e *Entry) (Sum, error) {
	contents, done, err := dir.contents(e)
	if err != nil {
		return Sum{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	defer done()
	buffer := make([]byte, min(e.Size+1, 64<<10))
	copyTo := func(to io.Writer) (Sum, int64, error) {
		hash := sha256.New()
		size, err := io.CopyBuffer(io.MultiWriter(to, hash), io.NewSectionReader(contents, 0, e.Size), buffer)
		return Sum(hash.Sum(nil)), size, err
	}
	sum, size, err := copyTo(io.Discard)
	if err != nil {
		return Sum{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if o.Has(sum, size) {
		return sum, nil
	}
	o.Added.Add(DiskUsage(size))
	// A file that is being written may differ by now, so the copy is hashed again.
	// The file's times will then tell the next scan to read it anew.
	err = writeAtomic(o.path(sum), func(w io.Writer) (_ string, err error) {
		sum, _, err = copyTo(w)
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
		return nil, errDamaged
	}
	return data, nil
}

// Add stores all that r holds, and returns its Sum and size.
func (o *Objects) Add(r io.Reader) (sum Sum, size int64, err error) {
	err = writeAtomic(filepath.Join(o.Dir, "new"), func(w io.Writer) (string, error) {
		hash := sha256.New()
		size, err = io.Copy(io.MultiWriter(w, hash), r)
		sum = Sum(hash.Sum(nil))
		return o.path(sum), err
	})
	o.Added.Add(DiskUsage(size))
	return sum, size, err
}

// CopyTo writes contents to w, holding little of them in memory. After an error, what w has got is not to be used.
func (o *Objects) CopyTo(w io.Writer, sum Sum) error {
	file, err := os.Open(o.path(sum))
	if err != nil {
		return errDamaged
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, hash), file); err != nil {
		return err
	}
	if Sum(hash.Sum(nil)) != sum {
		return errDamaged
	}
	return nil
}

var errDamaged = errors.New("its saved copy is missing or damaged")

// RemoveExcept removes all contents but those in keep, and returns the DiskUsage of what is left.
func (o *Objects) RemoveExcept(keep map[Sum]bool) (size int64) {
	_ = filepath.WalkDir(o.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		var sum Sum
		name := filepath.Base(filepath.Dir(path)) + entry.Name()
		if err := sum.UnmarshalText([]byte(name)); err != nil || !keep[sum] {
			os.Remove(path)
		} else if info, err := entry.Info(); err == nil {
			size += DiskUsage(info.Size())
		}
		return nil
	})
	return size
}

// A PendingFile is an entry to be saved, in the folder at a path.
type PendingFile struct {
	Folder string
	*Entry
}

// Save stores the contents of the files, in order until the deadline, and sets the Sum and
// the SkipReason of each. It returns the first error of the store's own, and then saves no more.
func (o *Objects) Save(files []PendingFile, deadline time.Time) error {
	err := o.saveAll(min(len(files), runtime.GOMAXPROCS(0), 8), searchDir, files, deadline)
	// OpenDir gets into folders without permissions, but only one goroutine may use it.
	retry := slices.DeleteFunc(slices.Clone(files), func(f PendingFile) bool { return f.Skipped != Unreadable })
	return cmp.Or(err, o.saveAll(1, OpenDir, retry, deadline))
}

type dirOpener func(path string) (*Dir, error)

func (o *Objects) saveAll(goroutines int, open dirOpener, files []PendingFile, deadline time.Time) error {
	var taken atomic.Int64
	failure, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	work := func() {
		for time.Now().Before(deadline) {
			i := int(taken.Add(1)) - 1
			if i >= len(files) {
				return
			}
			if failure.Err() != nil {
				files[i].Skipped = NoSpace
			} else if err := o.save(files[i], open); err != nil {
				fail(err)
			}
		}
	}
	var workers sync.WaitGroup
	for range goroutines {
		workers.Go(work)
	}
	workers.Wait()
	return context.Cause(failure)
}

func (o *Objects) save(file PendingFile, open dirOpener) error {
	dir, err := open(file.Folder)
	if err != nil {
		file.Skipped = Unreadable
		return nil
	}
	defer dir.Close()
	switch sum, err := o.Put(dir, file.Entry); {
	case err == nil:
		file.Skipped = NotSkipped
		file.Sum = sum
	case !errors.Is(err, ErrUnreadable):
		file.Skipped = NoSpace
		return err
	case errors.Is(err, fs.ErrPermission) && file.Sum != Sum{} && file.Mode&0o400 == 0:
		file.Skipped = NotSkipped // only its mode has changed since it was saved
	default:
		file.Skipped = Unreadable
	}
	return nil
}
