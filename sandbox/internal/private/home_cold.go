package private

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// coldSuffix marks a layer's folder for a cache that has no overlay. An upper
// folder would not do, as it is incomplete without those beneath it.
const coldSuffix = "-cold"

// addColdCache gives the line a cache that starts empty. If the tool can work from a
// read-only cache, a line that has none of its own gets Network's, or else the person's.
func (u *Use) addColdCache(cache paths.Cache) error {
	key, name := cacheKey(cache.Path), u.home.inHome(cache.Path)
	own := u.cacheFolder(key) + coldSuffix
	network := u.home.store.path(cachesFolder, key, Network.String()+coldSuffix)
	if !cache.WorksReadOnly && name != "" && hasFiles(u.own, name) {
		return nil // it was filled before the person had such a cache
	}
	if cache.WorksReadOnly && cache.Private == "" && u.cacheLayer != Network && !hasFiles(own, ".") {
		shared := realCache(cache.Path)
		if hasFiles(network, ".") {
			shared = network
		}
		if shared != "" {
			u.Folders = append(u.Folders, Folder{Path: cache.Path, Source: shared, ReadOnly: true})
			return nil
		}
	}
	u.Folders = append(u.Folders, Folder{Path: cache.Path, Source: own})
	if err := os.MkdirAll(own, 0o700); err != nil {
		return err
	}
	if cache.Private != "" {
		u.showEntries(cache, own, network)
	}
	return nil
}

// showEntries is for a cache in which the tool keeps working files beside its entries, as pre-commit does.
// The line gets copies of the files that are not private, and the folders read-only.
func (u *Use) showEntries(cache paths.Cache, own, network string) {
	isFile := func(name string, info fs.FileInfo) bool {
		return name == "." || !info.IsDir() && !isPrivate(cache.Private, name)
	}
	if u.cacheLayer == Granted && hasFiles(network, ".") {
		// A line controls Network's folders, so they cannot be mounted one by one.
		const shared = ".network"
		u.Folders = append(u.Folders, Folder{Path: filepath.Join(cache.Path, shared), Source: network, ReadOnly: true})
		copyNewer(network, own, isFile)
		for _, name := range folderNames(network) {
			_ = os.Symlink(filepath.Join(shared, name), filepath.Join(own, name)) // a file is there already
		}
	} else {
		copyNewer(cache.Path, own, isFile)
	}
	for _, name := range slices.Sorted(slices.Values(folderNames(cache.Path))) {
		if path := realCache(filepath.Join(cache.Path, name)); path != "" && !isPrivate(cache.Private, name) {
			u.Folders = append(u.Folders, Folder{Path: path, Source: path, ReadOnly: true})
		}
	}
}

func isPrivate(pattern, name string) bool {
	matched, err := filepath.Match(pattern, name)
	return matched || err != nil
}

// copyFromNetwork gives Plain lines a copy of whatever they cannot see through an overlay.
func (u *Use) copyFromNetwork() {
	store := u.home.store
	everything := func(string, fs.FileInfo) bool { return true }
	if u.overlays[u.home.places.Home] == nil {
		copyNewer(store.home(Network), u.own, everything)
	}
	for _, key := range store.knownCaches() {
		from := store.path(cachesFolder, key, Network.String()+coldSuffix)
		if hasFiles(from, ".") {
			copyNewer(from, u.cacheFolder(key)+coldSuffix, everything)
		}
	}
}

// copyNewer does what it can. A tool reports whatever it then misses.
func copyNewer(fromDir, toDir string, chosen func(name string, info fs.FileInfo) bool) {
	_ = os.MkdirAll(toDir, 0o700)
	from, err := os.OpenRoot(fromDir)
	if err != nil {
		return
	}
	defer from.Close()
	to, err := os.OpenRoot(toDir)
	if err != nil {
		return
	}
	defer to.Close()
	mirror := fsutil.Mirror{From: from, To: to, Choose: func(name string, source, old fs.FileInfo) fsutil.Way {
		outdated := old != nil && !source.IsDir() && changeTime(old).After(changeTime(source))
		if outdated || !chosen(name, source) || isFilePoint(source) {
			return fsutil.Skip
		}
		if old != nil && old.IsDir() && old.Mode()&0o700 != 0o700 {
			_ = to.Chmod(name, old.Mode()|0o700)
		}
		return fsutil.Copy
	}}
	_ = mirror.Run(".")
}

// Redirect stands in for mounts where there are none. It returns env with HOME, and
// the variables that name a tool's folder in the home or a cache, pointing to the Folders.
func (u *Use) Redirect(env []string) []string {
	home := u.Folders[0]
	var points []MountPoint
	for _, cache := range u.Folders[1:] {
		points = append(points, MountPoint{Path: cache.Path, Kind: SymlinkPoint, Target: cache.Source})
	}
	_ = u.makePoints(home, points) // without its symlink, a cache is an ordinary folder
	redirected := []string{"HOME=" + home.Source}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if name == "HOME" {
			continue
		}
		holds := func(cache paths.Cache) bool { return paths.Within(value, cache.Path) }
		movable := slices.ContainsFunc(u.home.caches, holds) && value != home.Path && name != "PWD" && name != "OLDPWD"
		if folder, found := u.folderOf(value); found && (movable || strings.HasPrefix(name, "XDG_")) {
			entry = name + "=" + folder.Source + value[len(folder.Path):]
		}
		redirected = append(redirected, entry)
	}
	return redirected
}
