package ask

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// prompting is held by the goroutine that has the terminal. A file lock cannot tell goroutines apart.
var prompting = make(chan struct{}, 1)

// TakeTerminal waits until no other line has a prompt on this process's terminal.
// With two prompts at once, a key would answer whichever read it first.
func (b Queue) TakeTerminal(ctx context.Context) (release func(), err error) {
	select {
	case prompting <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	file, err := b.lockTerminal(ctx)
	if err != nil {
		<-prompting
		return nil, err
	}
	return func() {
		file.Close()
		<-prompting
	}, nil
}

// lockTerminal locks one byte of a shared file: the one at the id of the process session, which has one terminal.
func (b Queue) lockTerminal(ctx context.Context) (*os.File, error) {
	session, err := unix.Getsid(0)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(b.folder, "terminals"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		err := unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(session), Len: 1})
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return nil, errors.Join(fmt.Errorf("lock %s: %w", file.Name(), err), file.Close())
		}
		time.Sleep(poll)
	}
	return nil, errors.Join(ctx.Err(), file.Close())
}
