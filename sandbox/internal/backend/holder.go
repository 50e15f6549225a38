package backend

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"loopsh/internal/process"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/private"
)

// A holder keeps a session's namespaces alive between lines. It is the first
// process in them, so when it ends the kernel kills every job.
type holder struct {
	id      process.ID
	network egress.Network
	child   *child
	// mounts is where it takes mounts to attach.
	mounts *os.File
	link   ipc.Link
}

// Hold plays the holder, until the other end of socket hangs up.
func Hold(socket *os.File) error {
	signal.Ignore() // all of them: no line can end it, and ignoring SIGCHLD reaps the orphans
	if err := ipc.SendFDs(socket); err != nil {
		return err
	}
	go attachMounts(ipc.Second())
	egress.Supply(socket)
	return nil
}

// attachMounts answers Attach, until the other end of socket hangs up.
func attachMounts(socket *os.File) {
	link := ipc.NewLink(socket)
	for {
		tree, _ := ipc.ReceiveFile(socket)
		var path, failure string
		if tree == nil || link.Decode(&path) != nil {
			return
		}
		if err := private.Attach(tree, path); err != nil {
			failure = err.Error()
		}
		tree.Close()
		_ = link.Encode(failure) // the next read sees a hang-up too
	}
}

// Attach mounts a detached tree at path, for the sandboxes that are built from now on.
func (h *holder) Attach(tree *os.File, path string) error {
	var failure string
	err := errors.Join(ipc.SendFile(h.mounts, tree), h.link.Encode(path))
	if err == nil {
		err = h.link.Decode(&failure)
	}
	if failure != "" {
		return fmt.Errorf("attach %s: %s", path, failure)
	}
	return err
}

// startHolder starts a holder, which lasts no longer than this process. Its one capability
// is over its own namespaces. Lines are in user namespaces below that, and cannot use it.
func startHolder(tools Tools, sharedMemory string) (*holder, error) {
	c := newChild()
	mounts, _ := c.pair()
	info, infoFD := c.pair()
	err := c.start(slices.Concat([]string{
		tools.Bubblewrap, "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--as-pid-1",
		"--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN", "--chdir", "/", "--info-fd", infoFD,
		"--dev-bind", "/", "/", "--tmpfs", sharedMemory,
	}, freshProc(), c.byDescriptor(ipc.Hold)))
	var started struct {
		PID int `json:"child-pid"`
	}
	if err == nil {
		_, err = ipc.ReceiveFDs(c.socket)
	}
	if err == nil {
		err = json.NewDecoder(info).Decode(&started)
	}
	if err != nil {
		return nil, c.failure(err)
	}
	c.begin()
	id, _ := process.Find(started.PID)
	network := egress.NewInside(c.socket)
	return &holder{id: id, network: network, child: c, mounts: mounts, link: ipc.NewLink(mounts)}, nil
}

// resume reports whether the holder is alive. If it has been stopped, it goes on.
func (h *holder) resume() bool { return h.id.Alive() && syscall.Kill(h.id.PID, syscall.SIGCONT) == nil }

// kill ends the holder, and with it every process of the session.
func (h *holder) kill() {
	if h.id.Alive() {
		_ = syscall.Kill(h.id.PID, syscall.SIGKILL)
	}
}
