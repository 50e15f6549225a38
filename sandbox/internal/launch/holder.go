package launch

import (
	"encoding/json"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"loopsh/sandbox/internal/gateway"
	"loopsh/sandbox/internal/process"
	"loopsh/sandbox/internal/role"
	"loopsh/sandbox/internal/wire"
)

// A Holder keeps a session's process and network namespaces alive between
// lines. It is their first process, so when it ends the kernel kills every job.
type Holder struct {
	// PID is its number on the host.
	PID int
	// Network is the session's.
	Network gateway.Network

	child *child
	id    process.ID
}

// Hold plays the holder, until the other end of socket hangs up.
func Hold(socket *os.File) error {
	signal.Ignore() // all of them: no line can end it, and ignoring SIGCHLD reaps the orphans
	if err := wire.SendFDs(socket); err != nil {
		return err
	}
	gateway.Supply(socket)
	return nil
}

// freshProc returns the options for a /proc in a new process namespace.
func freshProc() []string {
	if os.Geteuid() == 0 { // who needs no capability to change the kernel's settings
		return []string{"--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"}
	}
	return []string{"--proc", "/proc"}
}

// startHolder starts a Holder, which lasts no longer than this process.
func startHolder(tools Tools) (*Holder, error) {
	c := newChild()
	info, infoFD := c.pair()
	err := c.start(slices.Concat([]string{
		tools.Confiner, "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL",
		"--dev-bind", "/", "/", "--chdir", "/", "--info-fd", infoFD,
	}, freshProc(), c.playing(role.Hold)))
	var started struct {
		PID int `json:"child-pid"`
	}
	if err == nil {
		_, err = wire.ReceiveFDs(c.socket)
	}
	if err == nil {
		err = json.NewDecoder(info).Decode(&started)
	}
	if err != nil {
		return nil, c.failure(err)
	}
	id, _ := process.Find(started.PID)
	return &Holder{PID: started.PID, Network: gateway.NewInside(c.socket), child: c, id: id}, nil
}

// Alive reports whether the holder still runs.
func (h *Holder) Alive() bool { return h.id.Alive() }

// Idle reports whether the holder is the session's only process.
func (h *Holder) Idle() bool {
	return len(process.List("/proc/"+strconv.Itoa(h.PID)+"/root/proc")) <= 1
}

// Stop ends the holder, and returns once every process of the session has gone.
func (h *Holder) Stop() {
	if h.Alive() {
		_ = syscall.Kill(h.PID, syscall.SIGKILL)
	}
	_ = h.child.Wait()
	h.child.close()
}
