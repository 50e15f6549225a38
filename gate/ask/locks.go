package ask

// The locks here are fcntl's, which the kernel releases when their process ends.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// approversFile is read-locked by each approver.
	approversFile = "approvers"
	// terminalsFile has one byte locked for each prompt, at the offset that getsid gives: one for each terminal.
	terminalsFile = "terminals"
)

// lockFile takes a lock on one of the queue's files, without waiting. Closing the file releases it.
func (q Queue) lockFile(name string, lock unix.Flock_t) (*os.File, error) {
	if err := os.MkdirAll(q.folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(q.folder, name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(file.Fd(), unix.F_SETLK, &lock); err != nil {
		file.Close()
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			err = errLocked
		}
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	return file, nil
}

// errLocked is in lockFile's error when another process holds the lock. Systems differ in which errno they give.
const errLocked = unix.EAGAIN

// RegisterApprover marks this process as an approver, for which lines wait, until it calls release or ends.
func (q Queue) RegisterApprover() (release func(), err error) {
	file, err := q.lockFile(approversFile, unix.Flock_t{Type: unix.F_RDLCK})
	if err != nil {
		return nil, err
	}
	return func() { file.Close() }, nil
}

// HasApprover reports whether another process is an approver.
func (q Queue) HasApprover() bool {
	file, err := os.Open(filepath.Join(q.folder, approversFile))
	if err != nil {
		return false
	}
	defer file.Close()
	held := unix.Flock_t{Type: unix.F_WRLCK}
	err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &held)
	return err == nil && held.Type != unix.F_UNLCK
}

// prompting is held by the goroutine that has the terminal. A file lock cannot tell goroutines apart.
var prompting = make(chan struct{}, 1)

// LockTerminal waits until no other line has a prompt on this process's terminal.
// With two prompts at once, a key would answer whichever read it first.
func (q Queue) LockTerminal(ctx context.Context) (release func(), err error) {
	select {
	case prompting <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	file, err := q.waitForTerminal(ctx)
	if err != nil {
		<-prompting
		return nil, err
	}
	return func() {
		file.Close()
		<-prompting
	}, nil
}

func (q Queue) waitForTerminal(ctx context.Context) (*os.File, error) {
	session, err := unix.Getsid(0)
	if err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		file, err := q.lockFile(terminalsFile, unix.Flock_t{Type: unix.F_WRLCK, Start: int64(session), Len: 1})
		if !errors.Is(err, errLocked) {
			return file, err
		}
		time.Sleep(pollInterval)
	}
	return nil, ctx.Err()
}
