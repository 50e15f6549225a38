package fsmonitor

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

type identity struct{ device, inode uint64 }

// A stamp is what stat says of a path. It is zero if there is nothing.
type stamp struct {
	identity
	mode        uint32
	links       uint64
	size, ctime int64
}

func stampOf(path string) stamp { return stampAt(unix.AT_FDCWD, path) }

func stampAt(dir int, name string) stamp {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}
	}
	//nolint:unconvert // Dev and Nlink are narrower on some processors
	return stamp{identity{uint64(stat.Dev), stat.Ino}, stat.Mode, uint64(stat.Nlink), stat.Size, stat.Ctim.Nano()}
}

func (s stamp) isFolder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

// polledFiles are those that can change without an event, and so get a stat for each query. A write
// through a hard link is reported only in that link's folder, and one through mmap only when the mapping ends.
type polledFiles struct {
	// linked are all files with several names.
	linked map[string]stamp
	// recent are the files that changed last, and paged the last of those that could be a database.
	recent, paged newest
	// inodes are those of the linked files, as of the last call of settle.
	inodes map[identity]bool
	// newNames counts the names found since then, for each other inode.
	newNames map[identity]uint64
}

func newPolledFiles() polledFiles {
	return polledFiles{
		linked: map[string]stamp{}, inodes: map[identity]bool{}, newNames: map[identity]uint64{},
		recent: newest{files: map[string]stamp{}}, paged: newest{files: map[string]stamp{}},
	}
}

// consider starts to poll a file if it needs that.
func (p *polledFiles) consider(path string, s stamp) {
	const page = 4096
	switch {
	case s.mode&unix.S_IFMT != unix.S_IFREG:
	case s.links > 1:
		if p.linked[path].identity != s.identity && !p.inodes[s.identity] {
			p.newNames[s.identity]++
		}
		p.linked[path] = s
	case s.size > page && s.size%page == 0:
		p.paged.add(path, s)
	case s.size > 0:
		p.recent.add(path, s)
	}
}

// settle ends a round of calls of consider. It reports whether all names of each newly
// linked file were among them. If not, another may be in the trees, and is not polled.
func (p *polledFiles) settle() (complete bool) {
	p.recent.trim()
	p.paged.trim()
	if len(p.newNames) == 0 {
		return true
	}
	complete = true
	clear(p.inodes)
	for _, s := range p.linked {
		p.inodes[s.identity] = true
		if found := p.newNames[s.identity]; found > 0 && found < s.links {
			complete = false
		}
	}
	clear(p.newNames)
	return complete
}

// poll adds to changed the files that are not as they were.
func (p *polledFiles) poll(changed map[string]bool) {
	differing := map[string]stamp{}
	for _, files := range []map[string]stamp{p.linked, p.recent.files, p.paged.files} {
		for path, was := range files {
			if now := stampOf(path); now != was {
				differing[path] = now
				delete(files, path)
			}
		}
	}
	for path, now := range differing {
		changed[path] = true
		p.consider(path, now)
	}
}

// newest keeps the files with the latest change times.
type newest struct {
	files map[string]stamp
	// oldest is the change time below which a file would be trimmed at once.
	oldest int64
}

const keptNewest = 32

func (n *newest) add(path string, s stamp) {
	if s.ctime >= n.oldest || len(n.files) < keptNewest {
		n.files[path] = s
	}
	if len(n.files) > 8*keptNewest {
		n.trim()
	}
}

func (n *newest) trim() {
	if len(n.files) <= keptNewest {
		return
	}
	newestFirst := func(a, b string) int { return cmp.Compare(n.files[b].ctime, n.files[a].ctime) }
	sorted := slices.SortedFunc(maps.Keys(n.files), newestFirst)
	n.oldest = n.files[sorted[keptNewest-1]].ctime
	for _, path := range sorted[keptNewest:] {
		delete(n.files, path)
	}
}
