package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/lock"
	"loopsh/sandbox/internal/ipc"
)

var errBusy = errors.New("another daemon is starting or ending")

func await(s Session) (*os.File, error) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		socket, err := connect(s)
		if !errors.Is(err, errBusy) || time.Now().After(deadline) {
			return socket, err
		}
	}
}

// connect returns a connection to the session's daemon. Of many simultaneous
// callers, the one that gets the lock on the folder starts it, and passes the lock on.
func connect(s Session) (*os.File, error) {
	folder, err := os.Open(s.Folder())
	if errors.Is(err, os.ErrNotExist) {
		return nil, cmp.Or(os.MkdirAll(s.Folder(), 0o700), errBusy)
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	address := &unix.SockaddrUnix{Name: filepath.Join(s.Folder(), "socket")}
	if runtime.GOOS == "linux" {
		// The real path may be too long for an address.
		address.Name = fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd())
	}
	dial := func(fd int) error { return unix.Connect(fd, address) }
	socket, err := ipc.Socket(dial)
	if err == nil {
		return socket, nil
	}
	if lock.Try(folder) != nil {
		return nil, errBusy
	}
	_ = os.Remove(address.Name) // a killed daemon's
	listener, err := ipc.Listen(address)
	if errors.Is(err, os.ErrNotExist) {
		return nil, errBusy // the folder was that of a daemon that has just ended
	} else if err != nil {
		return nil, err
	}
	defer listener.Close()
	socket, err = ipc.Socket(dial)
	if err != nil {
		return nil, err
	}
	detach, err := start(ipc.Detach, listener, folder)
	if err == nil {
		err = detach.Wait()
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("start the daemon: %w", err)
	}
	return socket, nil
}

func start(r ipc.Role, listener, folder *os.File) (*exec.Cmd, error) {
	self, err := ipc.Self()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, r.Args(ipc.FirstExtra)...)
	cmd.Args[0] = "loopsh"
	cmd.Env, cmd.Dir, cmd.ExtraFiles = []string{}, "/", []*os.File{listener, folder}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}

// Detach starts the daemon as an orphan with no descriptor of the line's. An
// agent that kills a line's descendants, or waits for its pipes, then spares it.
func Detach(listener *os.File) error {
	if err := ipc.SealDescriptors(); err != nil {
		return err
	}
	_, err := start(ipc.Daemon, listener, ipc.Second())
	return err
}
