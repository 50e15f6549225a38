package private

import (
	"io/fs"
	"os"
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
	folder := Folder{Path: cache.Path, Source: u.cacheFolder(key) + coldSuffix}
	if !cache.WorksReadOnly && name != "" && hasEntries(u.own, name) {
		return nil // it was filled before the person had such a cache
	}
	if cache.WorksReadOnly && u.layer != Network && !hasEntries(folder.Source, ".") {
		network := u.home.store.path(cachesFolder, key, Network.String()+coldSuffix)
		shared := realCache(cache.Path)
		if hasEntries(network, ".") {
			shared = network
		}
		if shared != "" {
			u.Folders = append(u.Folders, Folder{Path: cache.Path, Source: shared, ReadOnly: true})
			return nil
		}
	}
	u.Folders = append(u.Folders, folder)
	return os.MkdirAll(folder.Source, 0o700)
}

// copyFromNetwork gives Plain lines a copy of whatever they cannot see through an overlay.
func (u *Use) copyFromNetwork() {
	store := u.home.store
	if u.overlays[u.home.places.Home] == nil {
		copyNewer(store.home(Network), u.own)
	}
	for _, key := range store.knownCaches() {
		from := store.path(cachesFolder, key, Network.String()+coldSuffix)
		if hasEntries(from, ".") {
			copyNewer(from, u.cacheFolder(key)+coldSuffix)
		}
	}
}

// copyNewer does what it can. A tool reports whatever it then misses.
func copyNewer(fromDir, toDir string) {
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
	mirror := fsutil.Mirror{From: from, To: to, Choose: func(_ string, from, to fs.FileInfo) fsutil.Way {
		if from.IsDir() || (!isFilePoint(from) && (to == nil || !changeTime(to).After(changeTime(from)))) {
			return fsutil.Copy
		}
		return fsutil.Skip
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
		holdsCache := slices.ContainsFunc(u.home.caches, func(c paths.Cache) bool { return paths.Within(value, c.Path) })
		movable := holdsCache && value != home.Path && name != "PWD" && name != "OLDPWD"
		if folder, found := u.folderOf(value); found && (movable || strings.HasPrefix(name, "XDG_")) {
			entry = name + "=" + folder.Source + value[len(folder.Path):]
		}
		redirected = append(redirected, entry)
	}
	return redirected
}
