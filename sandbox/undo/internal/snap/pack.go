package snap

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
)

// Making a file costs several times as much as copying a small one, so many small contents go in one pack.
// A pack is the contents, the first bytes of each Sum, a row for each Sum, and their number. Both lists are sorted.
const (
	packSuffix = ".pack"
	prefixSize = 4
	// rowSize is that of a Sum, and of the offset and size of its contents.
	rowSize = len(Sum{}) + 4 + 4
	// A pack is sealed at these sizes, which bound the memory for its rows and the work of rewriting it.
	maxPackRows  = 1 << 15
	maxPackBytes = 256 << 20
)

var order = binary.BigEndian

// packs are those of one Objects.
type packs struct {
	mu sync.Mutex
	// sealed are the packs that were there at the last look, by name.
	sealed map[string]*sealedPack
	draft  *draftPack
	// failure is the first since the last seal. It may have cost contents that were taken in before it.
	failure error
}

type extent struct{ offset, size uint32 }

type draftPack struct {
	file    *os.File
	writer  *bufio.Writer
	size    uint32
	extents map[Sum]extent
}

type sealedPack struct {
	file     *os.File
	size     int64
	prefixes []byte
	// rows is the offset of the first.
	rows int64
}

func (o *Objects) packDir() string { return filepath.Join(o.Dir, "packs") }

// pack adds contents to the draft, unless a pack has them.
func (o *Objects) pack(sum Sum, data []byte) error {
	p := &o.packs
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sealed == nil {
		o.openPacks()
	}
	if p.find(sum) != nil {
		return nil
	}
	return o.appendToDraft(sum, data)
}

func (o *Objects) appendToDraft(sum Sum, data []byte) error {
	p := &o.packs
	if p.draft == nil {
		file, err := createTemp(filepath.Join(o.packDir(), "new"))
		if err != nil {
			return err
		}
		p.draft = &draftPack{file: file, writer: bufio.NewWriterSize(file, 256<<10), extents: map[Sum]extent{}}
	}
	d := p.draft
	if _, has := d.extents[sum]; has {
		return nil
	}
	_, _ = d.writer.Write(data) // Flush returns the first error
	d.extents[sum] = extent{d.size, uint32(len(data))}
	d.size += uint32(len(data))
	if len(d.extents) >= maxPackRows || d.size >= maxPackBytes {
		o.sealDraft()
	}
	return nil
}

// seal makes all that has been packed readable. After an error, some of it is lost.
func (o *Objects) seal() error {
	o.packs.mu.Lock()
	defer o.packs.mu.Unlock()
	o.sealDraft()
	err := o.packs.failure
	o.packs.failure = nil
	return err
}

func (o *Objects) sealDraft() {
	d := o.packs.draft
	if d == nil {
		return
	}
	o.packs.draft = nil
	sums := slices.SortedFunc(maps.Keys(d.extents), func(a, b Sum) int { return bytes.Compare(a[:], b[:]) })
	for _, sum := range sums {
		_, _ = d.writer.Write(sum[:prefixSize]) // Flush returns the first error
	}
	for _, sum := range sums {
		at := d.extents[sum]
		_, _ = d.writer.Write(order.AppendUint32(order.AppendUint32(sum[:], at.offset), at.size))
	}
	_, _ = d.writer.Write(order.AppendUint32(nil, uint32(len(sums))))
	err := cmp.Or(d.writer.Flush(), d.file.Close())
	if err == nil {
		err = os.Rename(d.file.Name(), filepath.Join(o.packDir(), rand.Text()+packSuffix))
	}
	if err != nil {
		os.Remove(d.file.Name())
		o.packs.failure = cmp.Or(o.packs.failure, err)
		return
	}
	o.Added.Add(int64(d.size) + int64(len(sums)*(prefixSize+rowSize)))
	o.openPacks()
}

// openPacks brings the list of sealed packs up to date. It passes over a damaged one.
func (o *Objects) openPacks() {
	known := o.packs.sealed
	o.packs.sealed = map[string]*sealedPack{}
	entries, _ := os.ReadDir(o.packDir())
	for _, entry := range entries {
		name := entry.Name()
		pack := known[name]
		if pack == nil && strings.HasSuffix(name, packSuffix) {
			pack = openPack(filepath.Join(o.packDir(), name))
		}
		if pack != nil {
			o.packs.sealed[name] = pack
		}
	}
}

// openPack returns nil if the file is not a pack. The collector closes it, as a reader may outlast the list.
func openPack(path string) *sealedPack {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	size, _ := file.Seek(0, io.SeekEnd)
	var last [4]byte
	_, err = file.ReadAt(last[:], size-4)
	count := int64(order.Uint32(last[:]))
	if err != nil || count > maxPackRows {
		return nil
	}
	rows := size - 4 - count*int64(rowSize)
	pack := &sealedPack{file: file, size: size, prefixes: make([]byte, count*prefixSize), rows: rows}
	if _, err := file.ReadAt(pack.prefixes, rows-count*prefixSize); err != nil {
		return nil
	}
	return pack
}

// Forget makes the next call look at the packs afresh. Call it on locking the store, as another may have pruned.
func (o *Objects) Forget() {
	o.packs.mu.Lock()
	defer o.packs.mu.Unlock()
	o.packs.sealed = nil
}

// findPacked returns a reader of contents, or nil.
func (o *Objects) findPacked(sum Sum) *io.SectionReader {
	o.packs.mu.Lock()
	defer o.packs.mu.Unlock()
	if found := o.packs.find(sum); found != nil {
		return found
	}
	o.openPacks()
	return o.packs.find(sum)
}

func (p *packs) find(sum Sum) *io.SectionReader {
	for _, pack := range p.sealed {
		compare := func(i int) int { return bytes.Compare(sum[:prefixSize], pack.prefixes[i*prefixSize:][:prefixSize]) }
		first, _ := sort.Find(pack.count(), compare)
		for i := first; i < pack.count() && compare(i) == 0; i++ {
			if found, contents := pack.row(i); found == sum {
				return contents
			}
		}
	}
	return nil
}

func (p *sealedPack) count() int { return len(p.prefixes) / prefixSize }

// row returns a Sum and its contents. If the row is damaged, the Sum is zero.
func (p *sealedPack) row(i int) (Sum, *io.SectionReader) {
	var row [rowSize]byte
	_, err := p.file.ReadAt(row[:], p.rows+int64(i*rowSize))
	offset, size := order.Uint32(row[len(Sum{}):]), order.Uint32(row[len(Sum{})+4:])
	if err != nil || size > maxSmallSize {
		return Sum{}, io.NewSectionReader(p.file, 0, 0)
	}
	return Sum(row[:]), io.NewSectionReader(p.file, int64(offset), int64(size))
}

// repack rewrites each pack of which more than a quarter is not in keep, and returns the size of all packs.
func (o *Objects) repack(keep map[Sum]bool) (size int64) {
	o.packs.mu.Lock()
	defer o.packs.mu.Unlock()
	o.openPacks()
	for _, pack := range slices.Collect(maps.Values(o.packs.sealed)) {
		var unused int64
		for i := range pack.count() {
			if sum, contents := pack.row(i); !keep[sum] {
				unused += contents.Size() + int64(prefixSize+rowSize)
			}
		}
		if unused > pack.size/4 && o.copyKept(pack, keep) == nil {
			os.Remove(pack.file.Name())
		}
	}
	o.openPacks()
	for _, pack := range o.packs.sealed {
		size += pack.size
	}
	return size
}

func (o *Objects) copyKept(pack *sealedPack, keep map[Sum]bool) (err error) {
	for i := 0; i < pack.count() && err == nil; i++ {
		if sum, contents := pack.row(i); keep[sum] {
			data, readErr := io.ReadAll(contents)
			if readErr != nil {
				return readErr
			}
			err = o.appendToDraft(sum, data)
		}
	}
	o.sealDraft()
	err, o.packs.failure = cmp.Or(err, o.packs.failure), nil
	return err
}
