package private

import (
	"crypto/rand"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// wantedOverlays leaves out the caches that have nothing beneath them: those are ordinary folders in the home.
func (u *Use) wantedOverlays() []overlay {
	store := u.home.store
	var wanted []overlay
	if u.layer == Plain {
		wanted = append(wanted, overlay{Path: u.home.places.Home, Upper: u.own, Network: store.home(Network)})
	}
	known := store.knownCaches()
	for _, cache := range u.home.caches {
		key, name := cacheKey(cache.Path), u.home.inHome(cache.Path)
		lower := realCache(cache.Path)
		needed := lower != "" || name == "" || slices.Contains(known, key) ||
			(u.layer == Granted && hasFiles(store.home(Network), name))
		if !needed {
			continue
		}
		o := overlay{Path: cache.Path, Upper: u.cacheFolder(key), Real: lower, Private: cache.Private}
		if lower != "" {
			stat := lstat(lower)
			o.RealChanged = stat.Ctim.Nano()
		}
		if u.cacheLayer == Granted {
			o.Upper, o.Throwaway = u.home.takeSpare(cache.Path), true
		}
		if u.layer == Plain || (u.cacheLayer == Granted && slices.Contains(known, key)) {
			o.Network = store.path(cachesFolder, key, Network.String())
		}
		if name != "" {
			o.Name, o.Homes = name, []string{store.home(Network)}
		}
		if name != "" && u.layer == Plain {
			o.Homes = []string{u.own, store.home(Network)}
		}
		wanted = append(wanted, o)
	}
	return wanted
}

// takeSpare returns an empty upper folder for a Granted line's cache.
func (h *Home) takeSpare(path string) string {
	spare := h.spares[path]
	if spare == nil {
		return h.store.path(workFolder, rand.Text(), "upper")
	}
	delete(h.spares, path)
	return spare.Upper
}

// realCache returns path if the person has that cache, or else "".
func realCache(path string) string {
	if lstat(path).Mode&unix.S_IFMT != unix.S_IFDIR {
		return ""
	}
	return path
}

// cacheFolder returns the folder that receives what the line writes to a cache.
func (u *Use) cacheFolder(key string) string {
	if u.cacheLayer == Granted {
		return filepath.Join(u.scratch, key)
	}
	return u.home.store.path(cachesFolder, key, u.cacheLayer.String())
}

// chooseFolders falls back on ordinary folders for the wanted overlays that could not be had.
func (u *Use) chooseFolders(wanted []overlay) error {
	u.Folders = []Folder{{Path: u.home.places.Home, Source: u.own}}
	if mounted := u.overlays[u.home.places.Home]; mounted != nil {
		u.Folders[0].Source = mounted.point
	}
	for _, cache := range u.home.caches {
		if mounted := u.overlays[cache.Path]; mounted != nil {
			u.Folders = append(u.Folders, Folder{Path: cache.Path, Source: mounted.point})
			continue
		}
		failed := slices.ContainsFunc(wanted, func(o overlay) bool { return o.Path == cache.Path })
		// Without overlays, a cache that lines of other layers are shown must be a folder of its own.
		shared := !u.home.server.usable() && (cache.WorksReadOnly || cache.Private != "")
		if !failed && !shared {
			continue
		}
		if err := u.addColdCache(cache); err != nil {
			return err
		}
	}
	return nil
}
