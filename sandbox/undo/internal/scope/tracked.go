package scope

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"loopsh/internal/git"
)

// A repository knows which paths git tracks. It reads the index itself, so that
// it needs no git and no setting of the repository can start a program.
type repository struct {
	top   string
	paths func() []string // sorted, and relative to top
}

func newRepository(r git.Repo) *repository {
	return &repository{r.Top, sync.OnceValue(func() []string {
		const most = 1 << 30
		// A split index keeps most entries in a shared file. A stale one only covers more.
		names, _ := fs.Glob(os.DirFS(r.GitDir), "sharedindex.*") // the pattern is well formed
		var paths []string
		for _, name := range append(names, "index") {
			data := readPlain(filepath.Join(r.GitDir, name), most)
			listed, ok := indexPaths(data, sha1.Size)
			if !ok {
				listed, _ = indexPaths(data, sha256.Size)
			}
			paths = append(paths, listed...)
		}
		slices.Sort(paths)
		return paths
	})}
}

func (r *repository) tracks(path string) bool {
	if r == nil {
		return false
	}
	_, found := slices.BinarySearch(r.paths(), strings.TrimPrefix(path[len(r.top):], "/"))
	return found
}

// namesIn returns the names in a folder that are tracked, or have something tracked under them.
func (r *repository) namesIn(folder string) []string {
	if r == nil {
		return nil
	}
	paths, prefix := r.paths(), strings.TrimPrefix(folder[len(r.top):]+"/", "/")
	var names []string
	for i, _ := slices.BinarySearch(paths, prefix); i < len(paths) && strings.HasPrefix(paths[i], prefix); i++ {
		if name, _, _ := strings.Cut(paths[i][len(prefix):], "/"); name != "" && name != "." && name != ".." {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// indexPaths lists an index of version 2, 3 or 4, as gitformat-index(5) has it.
// It fails if the entries do not fit hashes of the given size.
func indexPaths(data []byte, hashSize int) (paths []string, ok bool) {
	const header, statSize, extended, longest = 12, 40, 0x4000, 0xfff
	if len(data) < header || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data = data[header:]
	path := ""
	for range count {
		at := statSize + hashSize + 2
		if len(data) < at+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(data[at-2:])
		if flags&extended != 0 {
			at += 2
		}
		kept := 0
		if version == 4 { // each path starts as the one before it did
			dropped := -1
			for more := true; more && at < len(data) && dropped <= len(path); at++ {
				dropped, more = (dropped+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
			}
			kept = len(path) - dropped
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || kept < 0 || kept > len(path) || min(kept+length, longest) != int(flags&longest) {
			return nil, false
		}
		path = path[:kept] + string(data[at:at+length])
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		paths, data = append(paths, path), data[min(at, len(data)):]
	}
	return paths, true
}
