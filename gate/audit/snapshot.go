package audit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
)

// A Cursor is a position in the log: a file's number, and an offset in that file.
type Cursor int64

const offsetBits = 33

func startOfFile(number int) Cursor { return Cursor(number) << offsetBits }

// A snapshot is the log as it was at one moment, whatever is written or rotated later. It is never empty.
type snapshot []segment

// A segment is one file, up to the end of its last whole line. File is nil if the file is missing.
type segment struct {
	*os.File
	start, end Cursor
}

// snapshot opens the file that holds a position, and all later ones.
func (l Log) snapshot(from Cursor) (snapshot, error) {
	for {
		numbers, err := l.fileNumbers()
		if err != nil {
			return nil, err
		}
		var s snapshot
		for i, number := range numbers {
			path := l.rotatedPath(number)
			if i == len(numbers)-1 {
				path = l.Path
			} else if startOfFile(number+1) <= from {
				continue
			}
			seg, err := openSegment(path, startOfFile(number))
			s = append(s, seg)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				s.close()
				return nil, err
			}
		}
		if now, _ := l.fileNumbers(); slices.Equal(numbers, now) {
			return s, nil
		}
		s.close() // the log was rotated meanwhile
	}
}

// openSegment returns a segment that must be closed even if there is an error.
func openSegment(path string, start Cursor) (segment, error) {
	file, err := os.Open(path)
	seg := segment{File: file, start: start, end: start}
	if err != nil {
		return seg, err
	}
	size, err := seg.Seek(0, io.SeekEnd)
	if err != nil {
		return seg, err
	}
	seg.end += Cursor(size)
	// A last line with no newline is being written, or was cut short.
	_, err = seg.readBackward(seg.end, func(line []byte, at Cursor) bool {
		if !bytes.HasSuffix(line, []byte("\n")) {
			seg.end = at
		}
		return false
	})
	return seg, err
}

func (s snapshot) close() {
	for _, seg := range s {
		seg.Close() // a nil file only returns an error
	}
}

func (s snapshot) end() Cursor { return s[len(s)-1].end }

// readForward visits each line from a position on, until visit returns false. It returns where to go on from.
func (s snapshot) readForward(at Cursor, visit func(line []byte) bool) (Cursor, error) {
	for _, seg := range s {
		at = max(at, seg.start)
		if at >= seg.end {
			continue
		}
		lines := bufio.NewReaderSize(io.NewSectionReader(seg, int64(at-seg.start), int64(seg.end-at)), 64<<10)
		for at < seg.end {
			line, err := lines.ReadBytes('\n')
			at += Cursor(len(line))
			if err != nil || !visit(line) {
				return at, err
			}
		}
	}
	return at, nil
}

// readBackward visits each line before a position, last first, until visit returns false. more is true if it never did.
func (seg segment) readBackward(before Cursor, visit func(line []byte, at Cursor) bool) (more bool, err error) {
	at, chunk := min(before, seg.end), Cursor(4<<10)
	var data []byte // what has been read but not visited, which starts at at
	for at > seg.start {
		chunk = min(chunk, at-seg.start)
		at -= chunk
		data = append(make([]byte, chunk, int(chunk)+len(data)), data...)
		if _, err := seg.ReadAt(data[:chunk], int64(at-seg.start)); err != nil {
			return false, err
		}
		for len(data) > 0 {
			lineStart := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
			if lineStart == 0 && at > seg.start {
				break // the line may start in an earlier chunk
			}
			if !visit(data[lineStart:], at+Cursor(lineStart)) {
				return false, nil
			}
			data = data[:lineStart]
		}
		// Chunks grow to a limit, and beyond it for a long line, which would otherwise be copied many times.
		chunk = max(min(2*chunk, 256<<10), Cursor(len(data)))
	}
	return true, nil
}
