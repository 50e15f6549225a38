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
)

// A snapshot's file is the magic, the number of entries, the entries with each
// folder before what is in it, and a CRC-32. It is read for every line that may
// write, so it has a fixed layout that is quick to decode, and is streamed through a small buffer.
const (
	magic = "loopsh snapshot 1\n"
	// fixedSize is the size of an entry without its name.
	fixedSize = 4*4 + 5*8 + len(Sum{}) + 2 + 2
	// maxEntrySize is that of an entry with the longest name.
	maxEntrySize = fixedSize + math.MaxUint16
)

var order = binary.LittleEndian

// Write puts the snapshot with the root entry e in a file, atomically.
func (e *Entry) Write(path string) error {
	count := 1
	e.Walk(func(string, *Entry) { count++ })
	return writeAtomic(path, func(file io.Writer) (string, error) {
		crc := crc32.NewIEEE()
		w := bufio.NewWriterSize(io.MultiWriter(file, crc), maxEntrySize)
		header := order.AppendUint32([]byte(magic), uint32(count))
		_, _ = w.Write(e.encode(header)) // Flush returns the first error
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
	for _, n := range [...]uint64{uint64(e.Size), uint64(e.Modified), uint64(e.ctime), e.Inode, e.device} {
		data = order.AppendUint64(data, n)
	}
	racy := byte(0)
	if e.racy {
		racy = 1
	}
	data = append(data, e.Sum[:]...)
	data = append(data, byte(e.Skipped), racy)
	return append(order.AppendUint16(data, uint16(len(e.Name))), e.Name...)
}

// Read returns the root entry of the snapshot in a file.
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
	size := info.Size() - crc32.Size
	crc := crc32.NewIEEE()
	body := io.TeeReader(io.LimitReader(file, size), crc)
	d := decoder{from: bufio.NewReaderSize(body, maxEntrySize)}
	root := d.snapshot(int(size))
	var want uint32
	if err := binary.Read(file, order, &want); err != nil || root == nil || want != crc.Sum32() {
		return nil, fmt.Errorf("%s is damaged, or from another version of loopsh", path)
	}
	return root, nil
}

// A decoder takes all entries from one allocation, and all names from another.
type decoder struct {
	from   *bufio.Reader
	unused []Entry
	names  strings.Builder
}

// next returns n bytes, which are valid until the next call.
func (d *decoder) next(n int) (data []byte, ok bool) {
	data, err := d.from.Peek(n)
	_, _ = d.from.Discard(len(data)) // they are in the buffer
	return data, err == nil
}

// snapshot returns the root entry, or nil. The CRC is not yet checked, so size bounds what it allocates.
func (d *decoder) snapshot(size int) *Entry {
	head, ok := d.next(len(magic) + 4)
	if !ok || string(head[:len(magic)]) != magic {
		return nil
	}
	count := int(order.Uint32(head[len(magic):]))
	if count <= 0 || count > size/fixedSize {
		return nil
	}
	entries := make([]Entry, count)
	d.unused = entries[1:]
	d.names.Grow(size - count*fixedSize)
	if !d.entry(&entries[0]) {
		return nil
	}
	return &entries[0]
}

// entry decodes e and all that is under it, and reports whether it could.
func (d *decoder) entry(e *Entry) bool {
	b, ok := d.next(fixedSize)
	if !ok {
		return false
	}
	e.Mode = order.Uint32(b)
	e.UID = order.Uint32(b[4:])
	e.GID = order.Uint32(b[8:])
	children := int(order.Uint32(b[12:]))
	e.Size = int64(order.Uint64(b[16:]))
	e.Modified = int64(order.Uint64(b[24:]))
	e.ctime = int64(order.Uint64(b[32:]))
	e.Inode = order.Uint64(b[40:])
	e.device = order.Uint64(b[48:])
	e.Sum = Sum(b[56:])
	e.Skipped = SkipReason(b[88])
	e.racy = b[89] != 0
	length := int(order.Uint16(b[90:]))
	name, ok := d.next(length)
	if !ok || children > len(d.unused) {
		return false
	}
	d.names.Write(name)
	e.Name = d.names.String()[d.names.Len()-length:]
	e.Children, d.unused = d.unused[:children:children], d.unused[children:]
	for i := range e.Children {
		if !d.entry(&e.Children[i]) {
			return false
		}
	}
	return true
}
