package backend

import (
	"encoding/json"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
)

// A Holder keeps a session's process and network namespaces alive between
// lines. It is their first process, so when it ends the kernel kills every job.
type Holder struct {
	// PID is its number on the host.
	PID int
	// Network is the session's.
	Network egress.Network

	child *child
	id    process.ID
}

// Hold plays the holder, until the other end of socket hangs up.
func Hold(socket *os.File) error {
	signal.Ignore() // all of them: no line can end it, and ignoring SIGCHLD reaps the orphans
	if err := ipc.SendFDs(socket); err != nil {
		return err
	}
	egress.Supply(socket)
	return nil
}

// freshProc returns the options for a /proc in a new process namespace.
func freshProc() []string {
	if os.Geteuid() == 0 { // who needs no capability to change the kernel's settings
		return []string{"--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"}
	}
	return []string{"--proc", "/proc"}
}

// passwordMasks hides the password files from root once, and not for every line.
func passwordMasks() []string {
	var args []string
	for _, path := range paths.PasswordFiles {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && os.Geteuid() == 0 {
			args = append(args, "--ro-bind", "/dev/null", path)
		}
	}
	return args
}

// startHolder starts a Holder, which lasts no longer than this process.
func startHolder(tools Tools) (*Holder, error) {
	c := newChild()
	info, infoFD := c.pair()
	err := c.start(slices.Concat([]string{
		tools.Confiner, "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL",
		"--dev-bind", "/", "/", "--chdir", "/", "--info-fd", infoFD,
	}, freshProc(), passwordMasks(), c.playing(ipc.Hold)))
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
	return &Holder{PID: started.PID, Network: egress.NewInside(c.socket), child: c, id: id}, nil
}

// Alive reports whether the holder still runs.
func (h *Holder) Alive() bool { return h.id.Alive() }

// Inherits reports whether every line has mask already. That ends if the file is replaced.
func (h *Holder) Inherits(mask plan.Mask) bool {
	if mask.Look != plan.LockedFile || filepath.Dir(mask.Path) != "/etc" {
		return false
	}
	info, err := os.Lstat(h.root() + mask.Path)
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func (h *Holder) root() string { return "/proc/" + strconv.Itoa(h.PID) + "/root" }

// Proc returns the /proc that lists the session's processes.
func (h *Holder) Proc() string { return h.root() + "/proc" }

// Idle reports whether the holder is the session's only process.
func (h *Holder) Idle() bool {
	return len(process.List(h.root()+"/proc")) <= 1
}

// Stop ends the holder, and returns once every process of the session has gone.
func (h *Holder) Stop() {
	if h.Alive() {
		_ = syscall.Kill(h.PID, syscall.SIGKILL)
	}
	<-h.child.reaped
	h.child.close()
}
