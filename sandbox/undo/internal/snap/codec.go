package snap

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strings"

	"loopsh/sandbox/undo/internal/scope"
)

// A snapshot's file is the magic, the number of entries, the entries with each
// folder before what is in it, and a CRC-32. It is read for every line that may
// write, which is why it is not left to a general encoder, and is never in memory as a whole.
const (
	magic = "loopsh snapshot 1\n"
	// fixed is the size of an entry without its name.
	fixed = 4*4 + 5*8 + len(Sum{}) + 2 + 2
	// longest is that of an entry with the longest name.
	longest = fixed + math.MaxUint16
)

var order = binary.LittleEndian

// Write puts the snapshot with the top entry e in a file, whole or not at all.
func (e *Entry) Write(path string) error {
	count := 1
	e.Walk(func(string, *Entry) { count++ })
	return draft(path, func(file io.Writer) (string, error) {
		crc := crc32.NewIEEE()
		w := bufio.NewWriterSize(io.MultiWriter(file, crc), longest)
		_, _ = w.Write(e.encode(order.AppendUint32([]byte(magic), uint32(count)))) // Flush has the first error
		e.Walk(func(_ string, e *Entry) { _, _ = w.Write(e.encode(w.AvailableBuffer())) })
		err := w.Flush()
		return path, cmp.Or(err, binary.Write(file, order, crc.Sum32()))
	})
}

// encode appends the entry, without its children.
func (e *Entry) encode(data []byte) []byte {
	for _, n := range [...]uint32{e.Mode, e.UID, e.GID, uint32(len(e.Children))} {
		data = order.AppendUint32(data, n)
	}
	for _, n := range [...]uint64{uint64(e.Size), uint64(e.Modified), uint64(e.changed), e.Inode, e.device} {
		data = order.AppendUint64(data, n)
	}
	racy := byte(0)
	if e.racy {
		racy = 1
	}
	data = append(append(data, e.Sum[:]...), byte(e.Gap), racy)
	return append(order.AppendUint16(data, uint16(len(e.Name))), e.Name...)
}

// Read returns the top entry of the snapshot in a file.
func Read(path string) (*Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size, crc := info.Size()-crc32.Size, crc32.NewIEEE()
	d := decoder{from: bufio.NewReaderSize(io.TeeReader(io.LimitReader(file, size), crc), longest)}
	var want uint32
	if top := d.snapshot(int(size)); top != nil && binary.Read(file, order, &want) == nil && want == crc.Sum32() {
		return top, nil
	}
	return nil, fmt.Errorf("%s is damaged, or from another version of loopsh", path)
}

// A decoder takes all entries from one allocation, and all names from another.
type decoder struct {
	from  *bufio.Reader
	spare []Entry
	names strings.Builder
}

// next returns n bytes, which are good until the next call.
func (d *decoder) next(n int) (data []byte, ok bool) {
	data, err := d.from.Peek(n)
	_, _ = d.from.Discard(len(data)) // they are in the buffer
	return data, err == nil
}

// snapshot returns the top entry, or nil. Nothing is yet known to be sound, so size bounds what it allocates.
func (d *decoder) snapshot(size int) *Entry {
	head, ok := d.next(len(magic) + 4)
	if !ok || string(head[:len(magic)]) != magic {
		return nil
	}
	count := int(order.Uint32(head[len(magic):]))
	if count <= 0 || count > size/fixed {
		return nil
	}
	entries := make([]Entry, count)
	d.spare = entries[1:]
	if d.names.Grow(size - count*fixed); !d.entry(&entries[0]) {
		return nil
	}
	return &entries[0]
}

func (d *decoder) entry(e *Entry) bool {
	b, ok := d.next(fixed)
	if !ok {
		return false
	}
	children, length := int(order.Uint32(b[12:])), int(order.Uint16(b[fixed-2:]))
	e.Mode, e.UID, e.GID = order.Uint32(b), order.Uint32(b[4:]), order.Uint32(b[8:])
	e.Size, e.Modified, e.changed = int64(order.Uint64(b[16:])), int64(order.Uint64(b[24:])), int64(order.Uint64(b[32:]))
	e.Inode, e.device = order.Uint64(b[40:]), order.Uint64(b[48:])
	e.Sum, e.Gap, e.racy = Sum(b[56:]), scope.Gap(b[fixed-4]), b[fixed-3] != 0
	name, ok := d.next(length)
	if !ok || children > len(d.spare) {
		return false
	}
	d.names.Write(name)
	e.Name = d.names.String()[d.names.Len()-length:]
	e.Children, d.spare = d.spare[:children:children], d.spare[children:]
	for i := range e.Children {
		if !d.entry(&e.Children[i]) {
			return false
		}
	}
	return true
}
