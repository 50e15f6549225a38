package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/memo"
)

// An Index lists the paths that git tracks in one working tree. The zero value lists none.
type Index struct {
	// prefix is the top of the tree, with a final slash. The names are relative to it, and sorted.
	prefix string
	names  []string
}

// ReadIndex returns r's Index. Git reads the file, so every format works that the installed git can write.
// The answer is cached in the state folder, and git is started again only when the file has changed.
func (g Runner) ReadIndex(ctx context.Context, r Repo) (Index, error) {
	if _, err := os.Lstat(r.Index()); errors.Is(err, fs.ErrNotExist) {
		return Index{}, nil // nothing has been added yet
	}
	version, reliable, err := indexVersion(r.Index())
	if err != nil {
		return Index{}, err
	}
	cache := memo.In(g.State, "git index "+r.Index())
	cachedVersion, names := cache.Load()
	if cachedVersion != version {
		tree, err := g.Open(ctx, r)
		if err != nil {
			return Index{}, err
		}
		names, err = tree.list(ctx, "ls-files", "-z")
		if err != nil {
			return Index{}, err
		}
		if reliable {
			cache.Save(version, names)
		}
	}
	return Index{prefix: strings.TrimSuffix(r.Top, "/") + "/", names: names}, nil
}

// indexVersion returns a text that changes when the index at path does. It is not
// reliable if the file is too new for its times to show that, and has no checksum either.
func indexVersion(path string) (version string, reliable bool, err error) {
	file, info, err := fsutil.OpenRegular(path, 0)
	if err != nil {
		return "", false, fmt.Errorf("%s is not a readable file", path)
	}
	defer file.Close()
	// The file ends in a checksum of at least this size. With index.skipHash, that is all zeros.
	var checksum, skipped [20]byte
	if _, err := file.ReadAt(checksum[:], info.Size()-int64(len(checksum))); err != nil {
		return "", false, err
	}
	stamp, settled := memo.Stamp(path)
	return fmt.Sprintf("%s%x", stamp, checksum), settled || checksum != skipped, nil
}

// Tracks reports whether an absolute path is a tracked file, or a submodule.
func (x Index) Tracks(path string) bool {
	name, inTree := strings.CutPrefix(path, x.prefix)
	_, found := slices.BinarySearch(x.names, name)
	return inTree && found
}

// NamesIn returns the names in a folder that are tracked, or have something tracked under them.
func (x Index) NamesIn(folder string) []string {
	prefix, inTree := strings.CutPrefix(folder+"/", x.prefix)
	if !inTree {
		return nil
	}
	first, _ := slices.BinarySearch(x.names, prefix)
	var names []string
	for _, path := range x.names[first:] {
		rest, inFolder := strings.CutPrefix(path, prefix)
		if !inFolder {
			break
		}
		// A line can write an index by hand, with paths that would lead out of the folder.
		if name, _, _ := strings.Cut(rest, "/"); name != "" && name != "." && name != ".." {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}
