package ipc

import (
	"errors"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func pair(t *testing.T) (near, far *os.File) {
	near, far, err := Pair()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func TestAFileAndThenAValue(t *testing.T) {
	near, far := pair(t)
	sender, receiver := NewLink(near), NewLink(far)
	for _, file := range []*os.File{os.Stdin, nil} {
		const text = "not \xff UTF-8"
		if err := errors.Join(SendFile(near, file), sender.Encode(text)); err != nil {
			t.Fatal(err)
		}
		received, err := ReceiveFile(far)
		var got string
		if err != nil || receiver.Decode(&got) != nil || got != text || (received == nil) != (file == nil) {
			t.Fatalf("got %v, %q, %v", received, got, err)
		}
		if received == nil {
			continue
		}
		if flags, _ := unix.FcntlInt(received.Fd(), unix.F_GETFD, 0); flags&unix.FD_CLOEXEC == 0 {
			t.Error("a line would inherit it")
		}
		received.Close()
	}
}

func TestHangUpWakesAReaderAndStopsThePeer(t *testing.T) {
	near, far := pair(t)
	woken := make(chan error)
	go func() {
		_, err := ReceiveFDs(near)
		woken <- err
	}()
	HangUp(near)
	if err := <-woken; !errors.Is(err, io.EOF) || SendFDs(far) == nil {
		t.Errorf("got %v", err)
	}
}
