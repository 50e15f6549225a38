package private

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// A Layer is the private home as lines of one kind have it. There are several, so that
// a line cannot leave settings or cached code for a line with more power to run.
type Layer int

// The layers. Each has the person's caches beneath it, and never changes them.
const (
	// Plain lines see what Network lines left. What they write is seen by Plain lines alone.
	Plain Layer = iota
	// Network lines have the host's network.
	Network
	// Granted lines start with an empty home and Network's caches. What they write there is thrown away.
	Granted
	// GrantedNetwork lines have a throw-away home too. What they fetch is kept in Network's caches.
	GrantedNetwork
)

func (l Layer) String() string {
	return [...]string{"plain", "network", "granted", "granted network"}[l]
}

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

	home *Home
	// layer is that of the line's home, and cacheLayer that of its caches. Neither is GrantedNetwork.
	layer, cacheLayer Layer
	began             time.Time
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
// except for a throw-away home, or when an overlay had to be mounted anew.
func (h *Home) Begin(layer Layer, caches []paths.Cache) (*Use, error) {
	if err := h.reopenIfDeleted(); err != nil {
		return nil, fmt.Errorf("open the private home: %w", err)
	}
	h.caches = slices.Clone(caches)
	slices.SortFunc(h.caches, func(a, b paths.Cache) int { return cmp.Compare(a.Path, b.Path) })
	u := &Use{home: h, layer: layer, cacheLayer: layer, own: h.store.home(layer)}
	if layer == GrantedNetwork {
		u.layer, u.cacheLayer = Granted, Network
	}
	if u.layer == Granted {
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
	if u.layer != Granted && (fetched || h.strays[layer] == nil) {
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

// End is for when the line has ended. It returns what the agent should be told.
func (u *Use) End() (notes []string) {
	u.home.server.used(u.overlays)
	u.keepFetched()
	notes = u.strayNotes()
	if u.layer == Granted && hasPythonPackages(u.own) {
		notes = append(notes, "pip installed into a throw-away home; to keep the packages, "+
			"send the install as a line of its own, or use a virtual environment")
	}
	return notes
}

// Release is for when no process of the line is left.
func (u *Use) Release() {
	u.keepFetched() // a job may have gone on after End
	if u.layer == Granted {
		u.discard()
	}
}

// keepFetched passes what a line with the network has fetched on to later lines.
func (u *Use) keepFetched() {
	if u.cacheLayer != Network {
		return
	}
	if u.layer == Granted {
		copyNewer(u.own, u.home.store.home(Network), func(name string, info fs.FileInfo) bool {
			path := filepath.Join(u.home.places.Home, name)
			return slices.ContainsFunc(u.home.caches, func(cache paths.Cache) bool {
				return beneath(cache.Path, path) != "" || (info.IsDir() && paths.Within(path, cache.Path))
			})
		})
	}
	u.home.store.markFetched()
}

func (u *Use) discard() {
	h := u.home
	folders := []string{u.scratch}
	for path, mounted := range u.overlays {
		if !mounted.Throwaway {
			continue
		}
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
