package fsutil

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// An Event is one from an inotify queue. Name is empty if it concerns the watched folder itself.
type Event struct {
	Watch int
	Mask  uint32
	Name  string
}

// ReadEvents returns the events that an inotify queue holds now. It leaves later ones, so that it
// ends however fast files change. The kernel queues an event before the call that caused it returns,
// so no change that was complete before the call is missed.
func ReadEvents(queue int) ([]Event, error) {
	size, err := unix.IoctlGetInt(queue, unix.TIOCINQ)
	if err != nil || size == 0 {
		return nil, err
	}
	buffer := make([]byte, size)
	size, err = unix.Read(queue, buffer)
	if err != nil {
		return nil, err
	}
	var events []Event
	for rest := buffer[:size]; len(rest) > 0; {
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
		events = append(events, Event{
			Watch: int(int32(binary.NativeEndian.Uint32(rest))),
			Mask:  binary.NativeEndian.Uint32(rest[4:]),
			Name:  string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")),
		})
		rest = rest[end:]
	}
	return events, nil
}
