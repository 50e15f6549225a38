package repo

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/sandbox/undo/internal/snap"
)

// A cacheEntry is the last capture of a git directory. The mirror lies beside it.
type cacheEntry struct {
	Captured captured `json:"captured"`
	// Packs is the stamp of objects/pack, which git gc changes even if it changes no ref.
	Packs text `json:"packs"`
}

const entryName, mirrorName = "captured.json", "mirror"

// cachePath returns the path of a name in the cache's folder for a git directory.
func (g Git) cachePath(dir gitDir, name string) string {
	sum := sha256.Sum256([]byte(dir.Dir))
	return filepath.Join(g.Cache, fmt.Sprintf("%x", sum[:12]), name)
}

func readEntry(path string) (entry cacheEntry) {
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &entry) != nil {
		return cacheEntry{}
	}
	return entry
}

// lastCapture returns the cache's entry with its files, or nothing if the Store has dropped any of them.
func (g Git) lastCapture(dir gitDir) (cacheEntry, files) {
	if g.Cache == "" {
		return cacheEntry{}, nil
	}
	entry := readEntry(g.cachePath(dir, entryName))
	known, err := g.filesOf(entry.Captured)
	dropped := func(b blob) bool { return !g.Store.Has(b.Sum, b.Size) }
	if err != nil || slices.ContainsFunc(entry.Captured.Large, dropped) {
		return cacheEntry{}, nil
	}
	return entry, known
}

func (g Git) filesOf(c captured) (files, error) {
	data, err := g.load(Value{Blob: c.List})
	if err != nil {
		return nil, fmt.Errorf("the earlier state of %s: %w", c.Dir, err)
	}
	var list []file
	err = json.Unmarshal(data, &list)
	return byName(list), err
}

// capture saves one git directory. If nothing in it has changed since the last time, it writes nothing.
func (g Git) capture(dir gitDir) (captured, error) {
	last, known := g.lastCapture(dir)
	found, err := g.copyFiles(dir, known)
	if err != nil {
		return captured{}, err
	}
	entry := cacheEntry{Captured: last.Captured, Packs: text(fsutil.Stamp(dir.path("objects/pack")))}
	entry.Captured.gitDir = dir
	if maps.Equal(found, known) && entry.Packs == last.Packs {
		return entry.Captured, nil
	}
	entry.Captured.List, entry.Captured.Large, err = g.storeList(found)
	if err != nil || g.Cache == "" {
		return entry.Captured, err
	}
	if !found.sameWhere(known, anyName) || entry.Packs != last.Packs {
		entry.Captured.Mirrored = g.updateMirror(dir) == nil
	}
	data, err := json.Marshal(entry)
	if err == nil {
		err = snap.WriteFile(g.cachePath(dir, entryName), data)
	}
	return entry.Captured, err
}

func (g Git) storeList(all files) (list blob, large []blob, err error) {
	var sorted []file
	for _, name := range slices.Sorted(maps.Keys(all)) {
		sorted = append(sorted, all[name])
		if contents := all[name].Blob; contents != (blob{}) {
			large = append(large, contents)
		}
	}
	data, err := json.Marshal(sorted)
	if err == nil {
		list, err = g.add(bytes.NewReader(data))
	}
	return list, large, err
}

// Prune removes what the cache has of git directories that are gone. No capture may be in use.
func (g Git) Prune() {
	for _, folder := range foldersIn(g.Cache) {
		dir := readEntry(filepath.Join(folder, entryName)).Captured.gitDir
		if dir.Dir == "" || !dir.exists() {
			os.RemoveAll(folder)
		}
	}
}
