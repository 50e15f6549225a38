package private

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// A Layer is the private home as lines of one kind have it. There are three, so
// that what a line writes never decides what a line with more power runs.
type Layer int

// The layers. Each has the person's caches beneath it, and never changes them.
const (
	// Plain lines see what Network lines left. What they write is seen by Plain lines alone.
	Plain Layer = iota
	// Network lines have the host's network.
	Network
	// Granted lines start with an empty home and Network's caches. What they write there is thrown away.
	Granted
)

func (l Layer) String() string { return [...]string{"plain", "network", "granted"}[l] }

// A Namespace is the mount namespace from which a session's sandboxes are built.
type Namespace interface {
	// Attach calls this package's Attach in a process that may mount there.
	Attach(tree *os.File, path string) error
}

// A Home is one session's hold on a workspace's private home. Its methods, and
// those of its Uses, must be called one at a time.
type Home struct {
	places paths.Places
	store  *homeStore
	server *overlayClient
	// caches are those that the latest line had.
	caches []paths.Cache
	// strays are the stray files that each lasting layer is known to have.
	strays map[Layer]strayFiles
	// spares are the overlays that Granted lines left untouched, by their paths. Mounting takes a millisecond each.
	spares map[string]*attachedOverlay
	// removals are the throw-away folders that are being deleted.
	removals sync.WaitGroup
}

// A Folder is part of a line's private home.
type Folder struct {
	// Path is where the line has it, and Source is where it is in the Namespace.
	Path, Source string
	ReadOnly     bool
}

// A Use is the private home of one line.
type Use struct {
	// Folders are the home and then the caches, each before those inside it.
	Folders []Folder

	home  *Home
	layer Layer
	began time.Time
	// own is the folder that receives what the line writes to its home.
	own string
	// scratch holds what a Granted line writes, other than to overlays.
	scratch string
	// overlays are those among the Folders, by their Path.
	overlays map[string]*attachedOverlay
	// prepared are the names in the home that Prepare was asked for, with their parents.
	prepared []string
}

// OpenHome returns the private home of a workspace. With a nil ns it has no overlays.
func OpenHome(places paths.Places, ns Namespace, bwrap, sessionDir string) (*Home, error) {
	store, err := openHomeStore(places)
	if err != nil {
		return nil, fmt.Errorf("open the private home: %w", err)
	}
	server := &overlayClient{ns: ns, bwrap: bwrap, points: filepath.Join(sessionDir, "home")}
	if server.usable() {
		_ = server.connect(store) // so that the server starts meanwhile; the first line tries again
	}
	return &Home{
		places: places, store: store, server: server,
		strays: map[Layer]strayFiles{}, spares: map[string]*attachedOverlay{},
	}, nil
}

// Begin brings a layer up to date for a line. Equal arguments give equal Folders,
// except for Granted, or when an overlay had to be mounted anew.
func (h *Home) Begin(layer Layer, caches []paths.Cache) (*Use, error) {
	if err := h.reopenIfDeleted(); err != nil {
		return nil, fmt.Errorf("open the private home: %w", err)
	}
	h.caches = slices.SortedFunc(slices.Values(caches), func(a, b paths.Cache) int { return cmp.Compare(a.Path, b.Path) })
	u := &Use{home: h, layer: layer, own: h.store.home(layer)}
	if layer == Granted {
		u.scratch = h.store.path(workFolder, rand.Text())
		u.own = filepath.Join(u.scratch, "home")
		if err := os.MkdirAll(u.own, 0o700); err != nil {
			return nil, fmt.Errorf("make a throw-away home: %w", err)
		}
	}
	fetched := layer == Plain && h.store.takeFetched()
	wanted := u.wantedOverlays()
	u.overlays = h.server.mount(h.store, wanted, fetched)
	if fetched {
		u.copyFromNetwork()
	}
	if err := u.chooseFolders(wanted); err != nil {
		u.Release()
		return nil, fmt.Errorf("make a private cache: %w", err)
	}
	if layer != Granted && (fetched || h.strays[layer] == nil) {
		h.strays[layer] = u.findStrays()
	}
	u.began = time.Now()
	return u, nil
}

// reopenIfDeleted lets a session go on after the person has deleted its private home.
func (h *Home) reopenIfDeleted() error {
	if h.store.exists() {
		return nil
	}
	store, err := openHomeStore(h.places)
	if err != nil {
		return err
	}
	h.server.hangUp()
	h.store.inUse.Close()
	h.store = store
	return nil
}

// inHome returns the name of path relative to the home, or "" if it is not beneath it.
func (h *Home) inHome(path string) string { return beneath(h.places.Home, path) }

func beneath(dir, path string) string {
	if !paths.Within(dir, path) {
		return ""
	}
	return strings.TrimPrefix(path[len(dir):], "/")
}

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
		if u.layer == Granted {
			o.Upper, o.Throwaway = u.home.takeSpare(cache.Path), true
		}
		if u.layer == Plain || (u.layer == Granted && slices.Contains(known, key)) {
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
	if u.layer == Granted {
		return filepath.Join(u.scratch, key)
	}
	return u.home.store.path(cachesFolder, key, u.layer.String())
}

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

// End is for when the line has ended. It returns what the agent should be told.
func (u *Use) End() (notes []string) {
	if u.layer == Network {
		u.home.store.markFetched()
	}
	return u.strayNotes()
}

// Release is for when no process of the line is left.
func (u *Use) Release() {
	switch u.layer {
	case Network:
		u.home.store.markFetched() // a job may have gone on after End
	case Granted:
		u.discard()
	}
}

func (u *Use) discard() {
	h := u.home
	folders := []string{u.scratch}
	for path, mounted := range u.overlays {
		if h.spares[path] == nil && mounted.Real != "" && mounted.untouched() {
			h.spares[path] = mounted
			continue
		}
		h.server.forget(mounted)
		folders = append(folders, mounted.point, filepath.Dir(mounted.Upper))
	}
	h.removals.Go(func() {
		for _, folder := range folders {
			_ = fsutil.Remove(folder) // the last session to close tries again
		}
	})
}

// Close ends the session's hold. About once a day it then prunes all homes, which can take seconds.
func (h *Home) Close() {
	h.removals.Wait()
	h.server.hangUp()
	h.store.close()
	var caches []string
	for _, cache := range h.caches {
		if name := h.inHome(cache.Path); name != "" {
			caches = append(caches, name)
		}
	}
	pruneHomes(h.places.State, caches, maxHomesBytes)
}
