package private

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/ipc"
)

// An overlay is a copy-on-write folder. Its layers are listed here from the top down.
type overlay struct {
	// Path is where lines have it.
	Path string
	// Upper receives the writes.
	Upper string
	// Network is that layer's upper folder, and Real is the person's cache. Either may be "".
	Network, Real string
	// RealChanged is Real's change time.
	RealChanged int64
	// Private is a pattern for the files directly in Real that are left out.
	Private string
	// Homes may hold, under Name, what lines wrote to a cache before it had an overlay.
	Homes []string
	Name  string
	// Throwaway is set for a Granted line's. It is unmounted by removing the folder that holds Upper.
	Throwaway bool
}

// A homeRequest goes from a session's daemon to the home server.
type homeRequest struct {
	// Overlays are to be mounted, or brought up to date. The answer is a homeReply.
	Overlays []overlay
	// Fetched is set if a Network line has run since the last Plain one.
	Fetched bool
	// Trees asks instead for a detached copy of each of these mounts, as descriptors.
	Trees []string
	// Used asks instead that these mounts forget the names they have looked up. It gets no answer.
	Used []string
}

// A homeReply has the ID of each overlay's mount, or "" if it could not be mounted.
type homeReply struct{ IDs []string }

// serverPatience is far longer than the home server needs, unless it has been stopped.
const serverPatience = 15 * time.Second

// serverFile, in workFolder, identifies the running server.
const serverFile = "server.json"

// An overlayClient gets overlays from the workspace's home server, and has them attached in a Namespace.
type overlayClient struct {
	// ns is nil if there are no overlays to be had.
	ns    Namespace
	bwrap string
	// points is the folder of the mount points in ns.
	points string

	// server is the bubblewrap that runs the server, and leads its process group.
	server process.ID
	socket *os.File
	link   ipc.Link
	// attached are the overlays in ns, by their upper folders.
	attached map[string]*attachedOverlay
	latest   mountAnswer
}

// A mountAnswer is what the server did about a request, and when.
type mountAnswer struct {
	wanted  []overlay
	mounted map[string]*attachedOverlay
	at      time.Time
}

// answerLife is how long an answer serves further lines. Each line's lookups are forgotten when it
// ends, so the next sees all new files. Only one that a job looked for, or that is shadowed, is late.
const answerLife = 250 * time.Millisecond

type attachedOverlay struct {
	overlay
	id, point string
	tree      *os.File
	// changed is the change time that the upper folder had when it was attached.
	changed unix.Timespec
}

func (a *attachedOverlay) untouched() bool {
	return lstat(a.Upper).Ctim == a.changed && len(folderNames(a.Upper)) == 0
}

// detach relies on the kernel, which unmounts a removed folder in every other namespace.
func (a *attachedOverlay) detach() {
	a.tree.Close()
	_ = os.Remove(a.point) // the session's folder may be gone
}

func descriptorPath(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

func (c *overlayClient) usable() bool { return c.ns != nil }

// mount returns those of the overlays that can be had, by their paths.
// If the server fails twice in a row, the session goes on without any.
func (c *overlayClient) mount(store *homeStore, wanted []overlay, fetched bool) map[string]*attachedOverlay {
	if !c.usable() || len(wanted) == 0 {
		return nil
	}
	if !fetched && time.Since(c.latest.at) < answerLife && reflect.DeepEqual(wanted, c.latest.wanted) {
		return c.latest.mounted
	}
	for range 2 {
		mounted, err := c.tryMount(store, homeRequest{Overlays: wanted, Fetched: fetched})
		if err == nil {
			c.latest = mountAnswer{wanted, mounted, time.Now()}
			return mounted
		}
		c.hangUp()
	}
	c.ns = nil
	return nil
}

func (c *overlayClient) tryMount(store *homeStore, request homeRequest) (map[string]*attachedOverlay, error) {
	if c.socket == nil {
		if err := c.connect(store); err != nil {
			return nil, err
		}
	}
	ids, err := c.ask(request)
	if err != nil {
		return nil, err
	}
	mounted := map[string]*attachedOverlay{}
	var fresh []*attachedOverlay
	for i, o := range request.Overlays {
		known := c.attached[o.Upper]
		if known != nil && known.id == ids[i] {
			mounted[o.Path] = known
		} else if ids[i] != "" {
			mounted[o.Path] = &attachedOverlay{overlay: o, id: ids[i], changed: lstat(o.Upper).Ctim}
			fresh = append(fresh, mounted[o.Path])
		}
	}
	if len(fresh) == 0 {
		return mounted, nil
	}
	return mounted, c.attach(fresh)
}

func (c *overlayClient) ask(request homeRequest) (ids []string, err error) {
	server := c.server
	defer time.AfterFunc(time.Second, func() { resume(server) }).Stop()
	var reply homeReply
	if err := c.link.Encode(request); err != nil {
		return nil, err
	}
	err = c.link.Decode(&reply)
	return reply.IDs, err
}

// used is for when a line has ended. It does not wait for the server.
func (c *overlayClient) used(overlays map[string]*attachedOverlay) {
	var request homeRequest
	for _, a := range overlays {
		request.Used = append(request.Used, a.id)
	}
	if c.socket != nil && len(request.Used) > 0 && c.link.Encode(request) != nil {
		c.latest = mountAnswer{} // so that the next line replaces the server
	}
}

// resume continues a server that someone has stopped.
func resume(server process.ID) {
	if server.Alive() {
		_ = syscall.Kill(-server.PID, syscall.SIGCONT)
	}
}

// refresh makes an overlay see changes to its layers. If the server has gone, the next line replaces it.
func (c *overlayClient) refresh(mounted *attachedOverlay) {
	if c.socket == nil {
		return
	}
	if _, err := c.ask(homeRequest{Overlays: []overlay{mounted.overlay}}); err != nil {
		c.hangUp()
	}
}

func (c *overlayClient) attach(fresh []*attachedOverlay) error {
	var request homeRequest
	for _, a := range fresh {
		request.Trees = append(request.Trees, a.id)
	}
	if err := cmp.Or(os.MkdirAll(c.points, 0o700), c.link.Encode(request)); err != nil {
		return err
	}
	for _, a := range fresh {
		fds, err := ipc.ReceiveFDs(c.socket)
		if err != nil || len(fds) != 1 {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		a.tree = os.NewFile(uintptr(fds[0]), "overlay")
		a.point, err = os.MkdirTemp(c.points, "")
		if err == nil {
			err = c.ns.Attach(a.tree, a.point)
		}
		if err != nil {
			a.detach()
			return err
		}
		if old := c.attached[a.Upper]; old != nil {
			old.detach()
		}
		c.attached[a.Upper] = a
	}
	return nil
}

// forget lets go of an overlay whose mount points the caller will remove.
func (c *overlayClient) forget(a *attachedOverlay) {
	a.tree.Close()
	delete(c.attached, a.Upper)
}

// connect starts the server if no other session has.
func (c *overlayClient) connect(store *homeStore) error {
	dir := store.path(workFolder)
	unlock, err := lock.Folder(dir, 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	// The folder's own path may be too long for a socket.
	address := &unix.SockaddrUnix{Name: filepath.Join(descriptorPath(store.inUse), workFolder, "socket")}
	dial := func(fd int) error {
		patience := unix.NsecToTimeval(int64(serverPatience))
		err := unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &patience)
		return cmp.Or(err, unix.Connect(fd, address))
	}
	socket, err := ipc.Socket(dial)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ECONNREFUSED) {
		if err := c.startServer(store, address); err != nil {
			return err
		}
		socket, err = ipc.Socket(dial)
	}
	if err != nil {
		return err
	}
	text, _ := os.ReadFile(store.path(workFolder, serverFile))
	_ = json.Unmarshal(text, &c.server) // without it, a stopped server is given up on
	c.socket, c.link, c.attached = socket, ipc.NewLink(socket), map[string]*attachedOverlay{}
	return nil
}

func (c *overlayClient) startServer(store *homeStore, address *unix.SockaddrUnix) error {
	_ = os.Remove(address.Name) // an earlier server's
	listener, err := ipc.Listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	args := []string{
		"--unshare-user", "--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_DAC_OVERRIDE",
		"--dev-bind", "/", "/", "--chdir", store.dir, fmt.Sprint("/proc/self/fd/", ipc.FirstExtra+1),
	}
	server := exec.Command(c.bwrap, append(args, ipc.ServeHome.Args(ipc.FirstExtra)...)...)
	server.Env, server.Dir, server.ExtraFiles = []string{}, "/", []*os.File{listener, self}
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it may outlive this session
	if err := server.Start(); err != nil {
		return err
	}
	id, _ := process.Find(server.Process.Pid)
	go server.Wait() //nolint:errcheck // a failure shows on the socket
	text, _ := json.Marshal(id)
	return os.WriteFile(store.path(workFolder, serverFile), text, 0o600)
}

func (c *overlayClient) hangUp() {
	for _, a := range c.attached {
		a.detach()
	}
	c.socket.Close()
	c.socket, c.attached, c.latest = nil, nil, mountAnswer{}
	resume(c.server) // or it would never end
}

// OverlaysWork reports whether a home server can mount overlays in the state folder. It leaves nothing behind.
func OverlaysWork(state, bwrap string) bool {
	for !paths.IsFolder(state) {
		state = filepath.Dir(state)
	}
	dir, err := os.MkdirTemp(state, ".loopsh-")
	if err != nil {
		return false
	}
	defer fsutil.Remove(dir) //nolint:errcheck // it is ours alone
	store, err := openHomeStore(paths.Places{State: dir})
	if err != nil {
		return false
	}
	defer store.inUse.Close()
	c := &overlayClient{bwrap: bwrap}
	defer c.hangUp()
	_, err = c.tryMount(store, homeRequest{})
	return err == nil
}
