package snap

import (
	"encoding/binary"
	"errors"
)

// An entry is stored as its name and a row of varints. A folder's location and Totals follow, or a saved file's Sum.

const (
	racyFlag = 1 << iota
	builtFlag
)

// ErrDamaged is the error for a snapshot that cannot be read.
var ErrDamaged = errors.New("a saved list of files is missing or damaged")

func (e *Entry) encode(data []byte) []byte {
	var flags int64
	if e.racy {
		flags |= racyFlag
	}
	if e.built {
		flags |= builtFlag
	}
	data = append(binary.AppendVarint(data, int64(len(e.Name))), e.Name...)
	data = appendNumbers(data, int64(e.Mode), int64(e.UID), int64(e.GID), e.Size, e.Modified, e.ctime-e.Modified,
		int64(e.Inode), int64(e.device), int64(e.Skipped), flags)
	if e.Saved() {
		return append(data, e.Sum[:]...)
	}
	if e.IsFolder() {
		data = appendNumbers(data, e.listing.log, e.listing.offset, e.listing.size, int64(e.listing.crc))
		for _, field := range e.below.fields() {
			data = appendNumbers(data, *field)
		}
	}
	return data
}

func appendNumbers(data []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	return data
}

// A decoder reads entries. After it has failed, it gives zeros.
type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.data)
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) bytes(size int64) []byte {
	if size < 0 || size > int64(len(d.data)) {
		d.failed = true
		return nil
	}
	taken := d.data[:size]
	d.data = d.data[size:]
	return taken
}

func (d *decoder) entry(e *Entry) {
	e.Name = string(d.bytes(d.number()))
	e.Mode, e.UID, e.GID = uint32(d.number()), uint32(d.number()), uint32(d.number())
	e.Size, e.Modified = d.number(), d.number()
	e.ctime = e.Modified + d.number()
	e.Inode, e.device, e.Skipped = uint64(d.number()), uint64(d.number()), SkipReason(d.number())
	flags := d.number()
	e.racy, e.built = flags&racyFlag != 0, flags&builtFlag != 0
	if e.Saved() {
		copy(e.Sum[:], d.bytes(int64(len(e.Sum))))
	}
	if e.IsFolder() {
		e.listing = location{d.number(), d.number(), d.number(), uint32(d.number())}
		for _, field := range e.below.fields() {
			*field = d.number()
		}
	}
}

// encodeListing appends the number of entries, and the entries.
func encodeListing(data []byte, entries []Entry) []byte {
	data = appendNumbers(data, int64(len(entries)))
	for i := range entries {
		data = entries[i].encode(data)
	}
	return data
}

func decodeListing(data []byte) ([]Entry, error) {
	d := decoder{data: data}
	count := d.number()
	if count < 0 || count > int64(len(data)) {
		return nil, ErrDamaged
	}
	entries := make([]Entry, count)
	for i := range entries {
		d.entry(&entries[i])
	}
	if d.failed || len(d.data) > 0 {
		return nil, ErrDamaged
	}
	return entries, nil
}
