package paths

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// addPnpmStore names, in pnpm's settings, the store that it uses outside the sandbox. With none named, pnpm takes
// one that it can make hard links from. No link crosses the sandbox's mounts, so it would start a store in the
// project, and refuse the node_modules that the person has installed.
func (b *viewBuilder) addPnpmStore() {
	if runtime.GOOS != "linux" || b.env["PNPM_CONFIG_STORE_DIR"] != "" {
		return
	}
	store := b.locate("PNPM_CONFIG_STORE_DIR")
	if store == "" {
		return
	}
	if root := b.places.Root; device(root) != device(store) {
		// Then it is in the topmost writable folder of the project's file system.
		const writable = 2 // W_OK
		top := root
		for _, dir := range Parents(root) {
			if device(dir) == device(root) && syscall.Access(dir, writable) == nil {
				top = dir
			}
		}
		if top == root {
			return
		}
		store = filepath.Join(top, ".pnpm-store")
		b.addCache(Cache{Path: store})
	}
	quoted, _ := json.Marshal(store) // a string always can be
	folder := b.follow(b.expand("$prefs/pnpm"))
	if filepath.IsAbs(b.expand("$prefs")) && b.admit(folder) {
		// pnpm 11 moved from the first file to the second.
		b.view.Additions = append(b.view.Additions,
			Addition{folder.target + "/rc", "\nstore-dir=" + string(quoted) + "\n"},
			Addition{folder.target + "/config.yaml", "\nstoreDir: " + string(quoted) + "\n"})
	}
}

// device identifies the file system on which path is, or would be made.
func device(path string) uint64 {
	for _, path := range slices.Concat([]string{path}, Parents(path)) {
		if info, err := os.Stat(path); err == nil {
			return uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // Dev is narrower on macOS
		}
	}
	return 0
}
