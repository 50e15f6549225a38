package git

import (
	"bytes"
	"crypto"
	_ "crypto/sha1" // for crypto.SHA1
	_ "crypto/sha256"
	"encoding/binary"
	"errors"
)

// An IndexEntry is one row of an index file.
type IndexEntry struct {
	Name string
	// Stage is 0, or else the side of an unresolved merge.
	Stage int
	Mode  uint32
	// ID is the object's name in binary.
	ID    string
	Flags IndexFlags
	// stat is what git last saw of the file.
	stat [statSize]byte
}

// IndexFlags are the marks on an IndexEntry. The low half are the file's flags, and the high half its extended ones.
type IndexFlags uint32

// The marks that git update-index sets.
const (
	AssumeUnchanged IndexFlags = 0x8000
	SkipWorktree    IndexFlags = 0x4000 << 16
)

const (
	statSize, modeOffset = 40, 24
	extendedFlag         = 0x4000
	stageShift, nameMask = 12, 0xfff
)

// SameAs reports whether two entries differ in no more than what git last saw of the file.
func (e IndexEntry) SameAs(other IndexEntry) bool {
	e.stat = other.stat
	return e == other
}

// IsGitlink reports whether the entry is the commit of a submodule.
func (e IndexEntry) IsGitlink() bool { return e.Mode&0o170000 == 0o160000 }

// ErrPartialIndex is ParseIndex's answer for a split or a sparse index, whose file does not have every entry.
var ErrPartialIndex = errors.New("the index is split or sparse")

// ErrDamagedIndex is its answer for a file that git would not have written.
var ErrDamagedIndex = errors.New("the index is damaged")

// ObjectHash returns the hash that names the objects of a repository with these settings.
func (all Settings) ObjectHash() crypto.Hash {
	if all.Get("extensions.objectformat").Value == "sha256" {
		return crypto.SHA256
	}
	return crypto.SHA1
}

// ParseIndex returns the entries of an index file of version 2, 3 or 4. See gitformat-index(5).
func ParseIndex(data []byte, hash crypto.Hash) ([]IndexEntry, error) {
	const headerSize = 12
	if len(data) < headerSize+hash.Size() || string(data[:4]) != "DIRC" {
		return nil, ErrDamagedIndex
	}
	p := indexParser{rest: data[headerSize : len(data)-hash.Size()], idSize: hash.Size()}
	p.version = binary.BigEndian.Uint32(data[4:])
	var entries []IndexEntry
	for range binary.BigEndian.Uint32(data[8:]) {
		entry := p.entry()
		if p.damaged {
			return nil, ErrDamagedIndex
		}
		entries = append(entries, entry)
	}
	for len(p.rest) > 0 && !p.damaged {
		signature := string(p.take(4))
		if signature == "link" || signature == "sdir" {
			return nil, ErrPartialIndex
		}
		p.skip(int(binary.BigEndian.Uint32(p.take(4))))
	}
	if p.damaged || p.version < 2 || p.version > 4 {
		return nil, ErrDamagedIndex
	}
	return entries, nil
}

type indexParser struct {
	rest     []byte
	version  uint32
	idSize   int
	previous string
	damaged  bool
}

func (p *indexParser) skip(size int) {
	if size < 0 || size > len(p.rest) {
		p.damaged, p.rest = true, nil
		return
	}
	p.rest = p.rest[size:]
}

// take returns the next few bytes, or zeros if the file ends too soon.
func (p *indexParser) take(size int) []byte {
	taken := p.rest
	p.skip(size)
	if p.damaged {
		return make([]byte, size)
	}
	return taken[:size]
}

func (p *indexParser) entry() IndexEntry {
	start := len(p.rest)
	e := IndexEntry{stat: [statSize]byte(p.take(statSize)), ID: string(p.take(p.idSize))}
	e.Mode = binary.BigEndian.Uint32(e.stat[modeOffset:])
	flags := binary.BigEndian.Uint16(p.take(2))
	e.Stage, e.Flags = int(flags>>stageShift&3), IndexFlags(flags)&AssumeUnchanged
	if flags&extendedFlag != 0 {
		e.Flags |= IndexFlags(binary.BigEndian.Uint16(p.take(2))) << 16
	}
	if p.version == 4 {
		e.Name = p.sharedPrefix()
	}
	suffix, _, _ := bytes.Cut(p.rest, []byte{0})
	e.Name += string(suffix)
	p.skip(len(suffix) + 1)
	if p.version != 4 {
		p.skip(-(start - len(p.rest)) & 7)
	}
	// Git goes by the stated length, and would see another name.
	if min(len(e.Name), nameMask) != int(flags&nameMask) {
		p.damaged = true
	}
	p.previous = e.Name
	return e
}

// sharedPrefix reads how much to cut from the end of the previous name, and returns the rest.
func (p *indexParser) sharedPrefix() string {
	next := p.take(1)[0]
	cut := int(next & 0x7f)
	for next&0x80 != 0 && cut <= len(p.previous) {
		next = p.take(1)[0]
		cut = (cut+1)<<7 | int(next&0x7f)
	}
	if cut > len(p.previous) {
		p.damaged = true
		return ""
	}
	return p.previous[:len(p.previous)-cut]
}

// FormatIndex returns an index file with these entries, which must be sorted by name and stage.
func FormatIndex(entries []IndexEntry, hash crypto.Hash) []byte {
	const version = 3
	data := binary.BigEndian.AppendUint32([]byte("DIRC"), version)
	data = binary.BigEndian.AppendUint32(data, uint32(len(entries)))
	for _, e := range entries {
		start := len(data)
		data = append(append(data, e.stat[:]...), e.ID...)
		flags := uint16(e.Flags) | uint16(e.Stage)<<stageShift | uint16(min(len(e.Name), nameMask))
		if extended := uint16(e.Flags >> 16); extended != 0 {
			data = binary.BigEndian.AppendUint16(data, flags|extendedFlag)
			flags = extended
		}
		data = append(binary.BigEndian.AppendUint16(data, flags), e.Name...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	sum := hash.New()
	sum.Write(data)
	return sum.Sum(data)
}

// OverlookFlag returns the flag with which git passes over a tracked file, in a repository with these settings.
func (all Settings) OverlookFlag() IndexFlags {
	// In a sparse checkout, git takes SkipWorktree off every file that exists.
	if sparse, _ := all.Get("core.sparsecheckout").Boolean(); sparse {
		return AssumeUnchanged
	}
	return SkipWorktree
}

// Option returns that of git update-index which sets a flag of OverlookFlag, less its dashes.
func (f IndexFlags) Option() string {
	if f == AssumeUnchanged {
		return "assume-unchanged"
	}
	return "skip-worktree"
}
