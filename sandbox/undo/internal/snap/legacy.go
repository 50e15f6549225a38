package snap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
)

// The first release kept each snapshot in one file: the magic, the number of
// entries, the entries with each folder before what is in it, and a CRC-32.
const legacyMagic = "loopsh snapshot 1\n"

// A legacyEntry is followed by its name.
type legacyEntry struct {
	Mode, UID, GID, Children uint32
	Size, Modified, Ctime    int64
	Inode, Device            uint64
	Sum                      Sum
	Skipped                  SkipReason
	Racy                     bool
	NameLength               uint16
}

// Import copies a snapshot from a file of the first release.
func (l *Listings) Import(path string) (Snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Snapshot{}, err
	}
	start, end := len(legacyMagic)+4, len(data)-crc32.Size
	if end < start || !bytes.HasPrefix(data, []byte(legacyMagic)) ||
		checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return Snapshot{}, fmt.Errorf("%s: %w", path, ErrDamaged)
	}
	root, err := l.importEntry(bytes.NewBuffer(data[start:end]))
	return Snapshot{root}, cmp.Or(err, l.flush())
}

func (l *Listings) importEntry(from *bytes.Buffer) (Entry, error) {
	var old legacyEntry
	if err := binary.Read(from, binary.LittleEndian, &old); err != nil {
		return Entry{}, ErrDamaged
	}
	e := Entry{
		Name: string(from.Next(int(old.NameLength))), ctime: old.Ctime, device: old.Device, racy: old.Racy,
		State: State{old.Mode, old.UID, old.GID, old.Size, old.Modified, old.Inode, old.Sum, old.Skipped},
	}
	var children []Entry
	for range old.Children {
		child, err := l.importEntry(from)
		if err != nil {
			return Entry{}, err
		}
		children = append(children, child)
	}
	err := l.write(&e, children)
	return e, err
}
