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

// A Cursor is a place in the log: a file's number, and an offset in it.
type Cursor int64

const offsetBits = 33

func cursorAt(number int, offset int64) Cursor { return Cursor(int64(number)<<offsetBits + offset) }

// A view is the log as it was at one moment, whatever is written or set aside later.
type view []part

// A part is one file, up to the end of its last whole line.
type part struct {
	*os.File
	start, end Cursor
}

// view opens the files from the one that holds a place.
func (l Log) view(from Cursor) (view, error) {
	for {
		numbers, err := l.numbers()
		if err != nil {
			return nil, err
		}
		v, err := l.open(numbers, from)
		if again, _ := l.numbers(); err == nil && slices.Equal(numbers, again) {
			return v, nil
		}
		if v.close(); err != nil {
			return nil, err
		}
	}
}

func (l Log) open(numbers []int, from Cursor) (v view, err error) {
	for i, number := range numbers {
		path := l.numbered(number)
		if i == len(numbers)-1 {
			path = l.Path
		} else if cursorAt(number+1, 0) <= from {
			continue
		}
		p := part{start: cursorAt(number, 0), end: cursorAt(number, 0)}
		var size int64
		if p.File, err = os.Open(path); err == nil {
			size, err = p.Seek(0, io.SeekEnd)
		}
		if err == nil {
			// Without its newline, the last line is being written or is torn.
			p.end += Cursor(size)
			_, err = p.backward(p.end, func(line []byte, at Cursor) bool {
				if !bytes.HasSuffix(line, []byte("\n")) {
					p.end = at
				}
				return false
			})
		}
		if v = append(v, p); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return v, err
		}
	}
	return v, nil
}

func (v view) close() {
	for _, p := range v {
		p.Close() // that of a missing file is nil, which does no harm
	}
}

func (v view) end() Cursor { return v[len(v)-1].end }

// forward hands over each line from a place on, until visit returns false. It returns where to go on from.
func (v view) forward(at Cursor, visit func(line []byte) bool) (Cursor, error) {
	for _, p := range v {
		if at = max(at, p.start); at >= p.end {
			continue
		}
		lines := bufio.NewReaderSize(io.NewSectionReader(p, int64(at-p.start), int64(p.end-at)), 64<<10)
		for at < p.end {
			line, err := lines.ReadBytes('\n')
			if at += Cursor(len(line)); err != nil || !visit(line) {
				return at, err
			}
		}
	}
	return at, nil
}

// backward hands over each line before a place, last first, and reports whether visit wants more.
func (p part) backward(before Cursor, visit func(line []byte, at Cursor) bool) (more bool, err error) {
	var data []byte // from at up to the last line handed over
	for at, size := min(before, p.end), Cursor(4<<10); at > p.start; size = max(min(2*size, 256<<10), Cursor(len(data))) {
		size = min(size, at-p.start)
		at, data = at-size, append(make([]byte, size, int(size)+len(data)), data...)
		if _, err := p.ReadAt(data[:size], int64(at-p.start)); err != nil {
			return false, err
		}
		for len(data) > 0 {
			start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
			if start == 0 && at > p.start {
				break
			}
			if !visit(data[start:], at+Cursor(start)) {
				return false, nil
			}
			data = data[:start]
		}
	}
	return true, nil
}
