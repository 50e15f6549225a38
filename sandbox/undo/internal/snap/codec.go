package snap

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"loopsh/sandbox/undo/internal/scope"
)

// A snapshot's file is the magic, the number of entries, the entries with each
// folder before what is in it, and a CRC-32. It is read for every line that may
// write, which is why it is not left to a general encoder.
const (
	magic = "loopsh snapshot 1\n"
	// fixed is the size of an entry without its name.
	fixed = 4*4 + 5*8 + len(Sum{}) + 2 + 2
)

var order = binary.LittleEndian

// Write puts the snapshot with the top entry e in a file, whole or not at all.
func (e *Entry) Write(path string) error {
	count, names := 1, 0
	e.Walk(func(_ string, e *Entry) { count, names = count+1, names+len(e.Name) })
	data := append(make([]byte, 0, len(magic)+8+count*fixed+names), magic...)
	data = e.encode(order.AppendUint32(data, uint32(count)))
	return WriteFile(path, order.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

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
	data = append(order.AppendUint16(data, uint16(len(e.Name))), e.Name...)
	for i := range e.Children {
		data = e.Children[i].encode(data)
	}
	return data
}

// Read returns the top entry of the snapshot in a file.
func Read(path string) (*Entry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if end := len(data) - 4; end >= len(magic)+4 && string(data[:len(magic)]) == magic && order.Uint32(data[end:]) == crc32.ChecksumIEEE(data[:end]) {
		if count := int(order.Uint32(data[len(magic):])); count > 0 && count <= end/fixed {
			entries := make([]Entry, count)
			d := decoder{data: data[len(magic)+4 : end], spare: entries[1:]}
			if d.names.Grow(max(len(d.data)-count*fixed, 0)); d.entry(&entries[0]) {
				return &entries[0], nil
			}
		}
	}
	return nil, fmt.Errorf("%s is damaged, or from another version of loopsh", path)
}

// A decoder takes all entries from one allocation, and all names from another.
type decoder struct {
	data  []byte
	spare []Entry
	names strings.Builder
}

func (d *decoder) entry(e *Entry) bool {
	b := d.data
	if len(b) < fixed {
		return false
	}
	children, length := int(order.Uint32(b[12:])), int(order.Uint16(b[fixed-2:]))
	if children > len(d.spare) || len(b) < fixed+length {
		return false
	}
	e.Mode, e.UID, e.GID = order.Uint32(b), order.Uint32(b[4:]), order.Uint32(b[8:])
	e.Size, e.Modified, e.changed = int64(order.Uint64(b[16:])), int64(order.Uint64(b[24:])), int64(order.Uint64(b[32:]))
	e.Inode, e.device = order.Uint64(b[40:]), order.Uint64(b[48:])
	e.Sum, e.Gap, e.racy = Sum(b[56:]), scope.Gap(b[fixed-4]), b[fixed-3] != 0
	d.names.Write(b[fixed : fixed+length])
	e.Name = d.names.String()[d.names.Len()-length:]
	d.data, e.Children, d.spare = b[fixed+length:], d.spare[:children:children], d.spare[children:]
	for i := range e.Children {
		if !d.entry(&e.Children[i]) {
			return false
		}
	}
	return true
}
