package audit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"loopsh/gate/action"
)

// Tail returns the last n rows, oldest first, and the offset at which the log
// ended. It reads no more of the file than those rows take.
func (l Log) Tail(n int) (rows []Row, end int64, err error) {
	file, err := os.Open(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, 0, err
	}
	for window := int64(32 << 10); ; window *= 4 {
		var b book
		start := max(0, size-window)
		// A window may start in the middle of a line, which is passed over like any torn one.
		if end, err = b.read(io.NewSectionReader(file, start, size-start)); err != nil {
			return nil, 0, err
		}
		if len(b.rows) > n || start == 0 {
			for _, row := range b.rows[max(0, len(b.rows)-n):] {
				rows = append(rows, *row)
			}
			return rows, start + end, nil
		}
	}
}

// Follow calls show for each row added after offset, until ctx ends or show
// fails. A row is shown once: when it ends, or a second after it was let run.
func (l Log) Follow(ctx context.Context, offset int64, show func(Row) error) error {
	const poll, patience = 50 * time.Millisecond, time.Second
	var b book
	running := map[string]time.Time{}
	for {
		read, err := l.readFrom(offset, &b)
		if err != nil {
			return err
		}
		offset = read
		for _, row := range slices.Clone(b.rows) {
			if _, ok := running[row.ID]; !ok && row.Decision != action.Ask {
				running[row.ID] = time.Now()
			}
			if since, ok := running[row.ID]; row.Exit == nil && (!ok || time.Since(since) < patience) {
				continue
			}
			if err := show(*row); err != nil {
				return err
			}
			b.rows = slices.DeleteFunc(b.rows, func(other *Row) bool { return other == row })
			delete(b.byID, row.ID)
			delete(running, row.ID)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(poll):
		}
	}
}

// readFrom adds what follows offset to b, and returns the new offset. If the log was emptied, it starts again.
func (l Log) readFrom(offset int64, b *book) (int64, error) {
	file, err := os.Open(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	if size < offset {
		offset = 0
	}
	n, err := b.read(io.NewSectionReader(file, offset, size-offset))
	return offset + n, err
}

// A book puts events together into rows.
type book struct {
	rows []*Row
	byID map[string]*Row
}

// read takes in each whole line, and returns how many bytes those were.
func (b *book) read(from io.Reader) (int64, error) {
	lines := bufio.NewReader(from)
	for n := int64(0); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return n, nil
		} else if err != nil {
			return n, err
		}
		n += int64(len(line))
		b.add(bytes.TrimLeft(line, "\x00")) // a crash can leave zeros where a write was lost
	}
}

// add takes in one event. A line that is not one costs only itself.
func (b *book) add(line []byte) {
	var event struct {
		header
		Row
	}
	if json.Unmarshal(line, &event) != nil || event.ID == "" {
		return
	}
	switch row := b.byID[event.ID]; {
	case event.Event == received:
		if b.byID == nil {
			b.byID = map[string]*Row{}
		}
		b.rows, b.byID[event.ID] = append(b.rows, &event.Row), &event.Row
	case row == nil:
	case event.Event == settled:
		row.Verdict = event.Verdict
	case event.Event == ended:
		row.Exit = event.Exit
	}
}
