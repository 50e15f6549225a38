package snap

import (
	"cmp"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// Listings is a folder of logs, to which the listings of folders are appended. A listing never changes, and
// has the locations of those below it. So a change to one file costs one write, for the folders above it.
//
// Any process may read. Only the one that has locked the store may write, and it must Close before it unlocks.
type Listings struct {
	Dir string
	// Current is the number of the log to append to. If it is 0, a new one is started.
	Current int64
	// Added counts the bytes that have been appended.
	Added int64

	mu      sync.Mutex
	readers map[int64]*os.File
	writer  *os.File
	// buffer belongs at the offset end of the current log.
	buffer []byte
	end    int64
}

// A location is where a listing is. The zero value is that of an empty one.
type location struct {
	log, offset, size int64
	crc               uint32
}

func (l *Listings) path(log int64) string { return filepath.Join(l.Dir, strconv.FormatInt(log, 10)) }

// read returns the entries of a folder, sorted by name. Anything else has none.
func (l *Listings) read(folder *Entry) ([]Entry, error) {
	at := folder.listing
	if at.size == 0 {
		return nil, nil
	}
	file, err := l.reader(at)
	if err != nil {
		return nil, ErrDamaged
	}
	data := make([]byte, at.size)
	if _, err := file.ReadAt(data, at.offset); err != nil || checksum(data) != at.crc {
		return nil, ErrDamaged
	}
	return decodeListing(data)
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func (l *Listings) reader(at location) (*os.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if file := l.readers[at.log]; file != nil {
		return file, nil
	}
	file, err := os.Open(l.path(at.log))
	if err != nil {
		return nil, err
	}
	if l.readers == nil {
		l.readers = map[int64]*os.File{}
	}
	l.readers[at.log] = file
	return file, nil
}

// write makes entries those of a folder. They can be read after flush.
func (l *Listings) write(folder *Entry, entries []Entry) error {
	folder.listing, folder.below = location{}, Totals{}
	if len(entries) == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.openWriter(); err != nil {
		return err
	}
	start := len(l.buffer)
	l.buffer = encodeListing(l.buffer, entries)
	data := l.buffer[start:]
	folder.listing = location{l.Current, l.end + int64(start), int64(len(data)), checksum(data)}
	folder.below = Totals{Listed: folder.listing.size, oldestLog: l.Current}
	for i := range entries {
		folder.below.add(entries[i].totals())
	}
	if len(l.buffer) > 256<<10 {
		return l.flush()
	}
	return nil
}

func (l *Listings) openWriter() error {
	if l.writer != nil {
		return nil
	}
	l.Current = cmp.Or(l.Current, time.Now().UnixMicro())
	path := l.path(l.Current)
	err := withFolder(path, func() (err error) {
		l.writer, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	info, err := l.writer.Stat()
	if err != nil {
		l.closeWriter()
		return err
	}
	l.end = info.Size() // whatever a killed process left at the end is never referred to
	return nil
}

func (l *Listings) flush() error {
	if len(l.buffer) == 0 {
		return nil
	}
	_, err := l.writer.WriteAt(l.buffer, l.end)
	l.end += int64(len(l.buffer))
	l.Added += int64(len(l.buffer))
	l.buffer = l.buffer[:0]
	return err
}

func (l *Listings) closeWriter() {
	l.writer.Close() // a nil file only returns an error
	l.writer, l.buffer = nil, nil
}

// Close closes the logs. A later call opens them again.
func (l *Listings) Close() {
	l.closeWriter()
	for _, file := range l.readers {
		file.Close()
	}
	l.readers = nil
}

// Wasteful reports whether most of the log that has just been written to is not part of the snapshot.
func (l *Listings) Wasteful(latest Snapshot) bool {
	return l.writer != nil && l.end > 4<<20+3*latest.Totals().Listed
}

// Compact copies a snapshot to a new log, which becomes the current one.
func (l *Listings) Compact(s Snapshot) (Snapshot, error) {
	l.closeWriter()
	l.Current = max(l.Current+1, time.Now().UnixMicro())
	var rewrite func(folder *Entry) error
	rewrite = func(folder *Entry) error {
		entries, err := l.read(folder)
		for i := range entries {
			if err == nil {
				err = rewrite(&entries[i])
			}
		}
		if err != nil {
			return err
		}
		return l.write(folder, entries)
	}
	err := rewrite(&s.root)
	return s, cmp.Or(err, l.flush())
}

// RemoveExcept removes the logs that are older than all of some snapshots, and returns the sizes of both kinds.
func (l *Listings) RemoveExcept(inUse []Snapshot) (left, removed int64) {
	needed := Totals{oldestLog: l.Current}
	for _, s := range inUse {
		needed.add(s.Totals())
	}
	logs, _ := os.ReadDir(l.Dir)
	for _, log := range logs {
		number, _ := strconv.ParseInt(log.Name(), 10, 64)
		info, err := log.Info()
		switch {
		case err != nil:
		case number < needed.oldestLog:
			os.Remove(filepath.Join(l.Dir, log.Name()))
			removed += info.Size()
		default:
			left += info.Size()
		}
	}
	return left, removed
}
