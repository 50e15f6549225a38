package snap

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
)

// Objects is a folder of contents. Each is in a file named after its Sum, or in a pack with many others.
type Objects struct {
	Dir string
	// Added counts the DiskUsage of what has been put in.
	Added atomic.Int64

	packs packs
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

// A sourceReader marks its errors with ErrUnreadable.
type sourceReader struct{ io.Reader }

func (r sourceReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return n, err
}

// maxSmallSize is that of the largest file that is read in one piece, and that can go in a pack.
const maxSmallSize = 128 << 10

// Put stores the contents of the file or link e in dir, holding little of them in memory.
// If the file is being written, e gets the size of the copy. Its times will tell the next scan to read it anew.
func (o *Objects) Put(dir *Dir, e *Entry) (Sum, error) { return o.put(dir, e, false) }

// Holds reports whether a file has the contents of a Sum, and the store has an undamaged copy of them.
func (o *Objects) Holds(dir *Dir, e *Entry, sum Sum) bool {
	found, err := hashFile(dir, e)
	return err == nil && found == sum && o.CopyTo(io.Discard, sum) == nil
}

// put is Put. With packed, small contents go in a pack, and cannot be read before seal.
func (o *Objects) put(dir *Dir, e *Entry, packed bool) (sum Sum, err error) {
	contents, done, err := dir.contents(e)
	if err != nil {
		return Sum{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	defer done()
	if file, ok := contents.(plainFile); ok && e.Size > maxSmallSize {
		return o.putLarge(file, e)
	}
	data := make([]byte, e.Size)
	n, err := contents.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return Sum{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	data, e.Size = data[:n], int64(n)
	sum = sha256.Sum256(data)
	switch {
	case packed:
		return sum, o.pack(sum, data)
	case o.hasLoose(sum, e.Size):
		return sum, nil
	}
	o.Added.Add(DiskUsage(e.Size))
	return sum, WriteFile(o.path(sum), data)
}

// putLarge clones a file if it can, and otherwise copies it. Either way, it is the copy that is hashed.
func (o *Objects) putLarge(file plainFile, e *Entry) (sum Sum, err error) {
	draft := tempName(filepath.Join(o.Dir, "new"))
	defer os.Remove(draft)
	if err := withFolder(draft, func() error { return clone(file, draft) }); err != nil {
		sum, size, err := o.Add(sourceReader{io.NewSectionReader(file, 0, e.Size)})
		if err == nil {
			e.Size = size
		}
		return sum, err
	}
	cloned, err := os.Open(draft)
	if err != nil {
		return Sum{}, err
	}
	defer cloned.Close()
	sum, size, err := copyHashing(io.Discard, cloned)
	if err != nil {
		return Sum{}, err
	}
	e.Size = size
	o.countIfNew(sum, size)
	return sum, withFolder(o.path(sum), func() error { return os.Rename(draft, o.path(sum)) })
}

func (o *Objects) countIfNew(sum Sum, size int64) {
	if !o.hasLoose(sum, size) {
		o.Added.Add(DiskUsage(size))
	}
}

func copyHashing(w io.Writer, r io.Reader) (Sum, int64, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), r)
	return Sum(hash.Sum(nil)), size, err
}

func hashFile(dir *Dir, e *Entry) (Sum, error) {
	contents, done, err := dir.contents(e)
	if err != nil {
		return Sum{}, err
	}
	defer done()
	sum, _, err := copyHashing(io.Discard, io.LimitReader(io.NewSectionReader(contents, 0, e.Size), e.Size))
	return sum, err
}

// Add stores all that r holds, and returns its Sum and size.
func (o *Objects) Add(r io.Reader) (sum Sum, size int64, err error) {
	err = writeAtomic(filepath.Join(o.Dir, "new"), func(w io.Writer) (string, error) {
		sum, size, err = copyHashing(w, r)
		if err == nil {
			o.countIfNew(sum, size)
		}
		return o.path(sum), err
	})
	return sum, size, err
}

// Has reports whether contents are there at their full size. A power cut can leave a file short.
func (o *Objects) Has(sum Sum, size int64) bool {
	if o.hasLoose(sum, size) {
		return true
	}
	packed := o.findPacked(sum)
	return packed != nil && packed.Size() == size
}

func (o *Objects) hasLoose(sum Sum, size int64) bool {
	info, err := os.Lstat(o.path(sum))
	return err == nil && info.Size() == size
}

// CopyTo writes contents to w, holding little of them in memory. After an error, what w has got is not to be used.
func (o *Objects) CopyTo(w io.Writer, sum Sum) error {
	if packed := o.findPacked(sum); packed != nil {
		data := make([]byte, packed.Size())
		if _, err := io.ReadFull(packed, data); err == nil && sha256.Sum256(data) == sum {
			_, err = w.Write(data)
			return err
		}
	}
	file, err := os.Open(o.path(sum))
	if err != nil {
		return errDamagedCopy
	}
	defer file.Close()
	got, _, err := copyHashing(w, file)
	if err == nil && got != sum {
		return errDamagedCopy
	}
	return err
}

var errDamagedCopy = errors.New("its saved copy is missing or damaged")

// RemoveExcept removes the contents that are not in keep, and returns the DiskUsage of what is left.
func (o *Objects) RemoveExcept(keep map[Sum]bool) (size int64) {
	size = o.repack(keep)
	_ = filepath.WalkDir(o.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) == packSuffix {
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
