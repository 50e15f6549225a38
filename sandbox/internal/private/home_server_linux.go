package private

import (
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/internal/ipc"
)

// A homeServer mounts the overlays of one homeStore, which is its working folder. An upper
// folder may be in only one overlay at a time, so all sessions of a workspace share these mounts.
type homeServer struct {
	sync.Mutex
	// mounts are the overlays, by their upper folders.
	mounts map[string]*overlayMount
	// passes are the latest searches for files that hide newer ones.
	passes map[layerPair]*unshadowPass
	// hidden has each of the person's caches with private files, as it was when those were last hidden.
	hidden map[string]string
	// marker is this server's file with unsyncedPrefix, once it has mounted a cache.
	marker string
}

// ServeHome plays the home server on a listening socket, until its last client hangs up.
// It fails at once where overlays cannot be had.
func ServeHome(listener *os.File) error {
	s := &homeServer{
		mounts: map[string]*overlayMount{}, passes: map[layerPair]*unshadowPass{}, hidden: map[string]string{},
	}
	probe := filepath.Join(workFolder, rand.Text())
	if _, err := mountIn(probe, overlay{Upper: filepath.Join(probe, "upper")}); err != nil {
		return err
	}
	markers := dropUnsyncedCaches()
	s.serveClients(int(listener.Fd()))
	s.Lock()
	if s.marker != "" {
		markers = append(markers, s.marker)
	}
	return syncCaches(markers)
}

func (s *homeServer) serveClients(listener int) {
	joined, left, signals := make(chan int), make(chan struct{}), make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGHUP)
	go func() {
		for {
			fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
			if err == nil {
				joined <- fd
			} else if !errors.Is(err, unix.EINTR) {
				return
			}
		}
	}()
	// From then on a session that connects is refused, and starts a new server.
	defer unix.Shutdown(listener, unix.SHUT_RDWR) //nolint:errcheck // the process is about to end
	first := time.After(serverPatience)
	for clients := 0; clients > 0 || first != nil; {
		select {
		case fd := <-joined:
			clients, first = clients+1, nil
			go func() {
				s.serve(os.NewFile(uintptr(fd), "client"))
				left <- struct{}{}
			}()
		case <-left:
			clients--
		case <-first:
			return
		case <-signals:
			return
		}
	}
}

func (s *homeServer) serve(socket *os.File) {
	link := ipc.NewLink(socket)
	defer socket.Close()
	for {
		var request homeRequest
		err := link.Decode(&request)
		switch {
		case err != nil:
		case len(request.Used) > 0:
			for _, point := range request.Used {
				_ = remount(point) // a throw-away one may be gone
			}
		case len(request.Trees) > 0:
			err = sendTrees(socket, request.Trees)
		default:
			err = link.Encode(s.answer(request))
		}
		if err != nil {
			return
		}
	}
}

func (s *homeServer) answer(request homeRequest) (reply homeReply) {
	s.Lock()
	defer s.Unlock()
	s.unshadow(request)
	for _, o := range request.Overlays {
		if s.hidePrivateFiles(o) != nil {
			reply.IDs = append(reply.IDs, "")
			continue
		}
		m := s.mounts[o.Upper]
		if m == nil || !m.refresh(o) {
			m.unmount()
			s.markUnsynced(o)
			m = mountOverlay(o)
		}
		s.mounts[o.Upper] = m
		reply.IDs = append(reply.IDs, m.point)
	}
	return reply
}

func sendTrees(socket *os.File, points []string) error {
	for _, point := range points {
		tree, err := unix.OpenTree(unix.AT_FDCWD, point, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
		if err != nil {
			return err
		}
		err = ipc.SendFDs(socket, tree)
		unix.Close(tree)
		if err != nil {
			return err
		}
	}
	return nil
}

// unsyncedPrefix starts the name of a file that exists while cached files may be only in memory,
// since the overlays ignore fsync. The boot ID follows, so a later server can tell if they were lost.
const unsyncedPrefix = "unsynced-"

func thisBootsPrefix() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return unsyncedPrefix + strings.TrimSpace(string(id))
}

func (s *homeServer) markUnsynced(o overlay) {
	if s.marker == "" && o.Real != "" && !o.Throwaway {
		s.marker = thisBootsPrefix() + "-" + rand.Text()
		_ = os.WriteFile(s.marker, nil, 0o600) // on a full disk, nothing more is cached
	}
}

// dropUnsyncedCaches empties the caches after a crash of the machine. It returns the earlier servers' markers.
func dropUnsyncedCaches() (markers []string) {
	markers, _ = filepath.Glob(unsyncedPrefix + "*")
	for _, marker := range markers {
		if !strings.HasPrefix(marker, thisBootsPrefix()) {
			_ = os.Rename(cachesFolder, filepath.Join(workFolder, rand.Text())) // there may be none
			_ = os.Remove(marker)
		}
	}
	return markers
}

func syncCaches(markers []string) error {
	if len(markers) == 0 {
		return nil
	}
	dir, err := os.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Syncfs(int(dir.Fd())); err != nil {
		return err
	}
	for _, marker := range markers {
		_ = os.Remove(marker) // its own server may have
	}
	return nil
}
