package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"loopsh/internal/lock"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The files of a log are numbered from 1. The one being written has the next
// number, and takes it into its name when it is set aside, so a Cursor stays good.

func (l Log) numbered(number int) string {
	return fmt.Sprintf("%s.%06d.jsonl", strings.TrimSuffix(l.Path, ".jsonl"), number)
}

// numbers returns those of the log's files in order. The last is that of Path.
func (l Log) numbers() ([]int, error) {
	entries, err := os.ReadDir(filepath.Dir(l.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	next := 1
	for _, entry := range entries {
		digits := strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(entry.Name(), ".jsonl")), ".")
		if n, err := strconv.Atoi(digits); err == nil && n > 0 && n < 1e6 && entry.Name() == filepath.Base(l.numbered(n)) {
			numbers, next = append(numbers, n), n+1
		}
	}
	return append(numbers, next), nil
}

func write[Event any](l Log, event Event) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	file, size, err := l.lock()
	if err != nil {
		return err
	}
	defer file.Close()
	// A line that a crash or a full disk cut short must not take this one with it.
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
		data = append([]byte{'\n'}, data...)
	}
	if _, err := file.Write(append(data, '\n')); err != nil {
		return err
	}
	return file.Close()
}

// lock returns the file to append to, once no other writer has it, and its size.
func (l Log) lock() (*os.File, int64, error) {
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o700); err != nil {
		return nil, 0, err
	}
	for {
		file, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return nil, 0, err
		}
		err = lock.File(file, lock.Patience)
		held, statErr := file.Stat()
		if err = errors.Join(err, statErr); err != nil {
			file.Close()
			return nil, 0, err
		}
		// Another writer may have set it aside meanwhile. One that cannot be set aside goes on growing.
		if now, _ := os.Stat(l.Path); os.SameFile(held, now) && (held.Size() < l.FileSize || l.rotate() != nil) {
			return file, held.Size(), nil
		}
		file.Close()
	}
}

func (l Log) rotate() error {
	numbers, err := l.numbers()
	if err == nil {
		err = os.Rename(l.Path, l.numbered(numbers[len(numbers)-1]))
	}
	if err != nil {
		return err
	}
	for _, number := range numbers[:max(0, len(numbers)-l.Files)] {
		os.Remove(l.numbered(number))
	}
	return nil
}
