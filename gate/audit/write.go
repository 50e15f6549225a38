package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/lock"
)

// Add records a line as it is received.
func (l Log) Add(row Row) error {
	row.Each = row.RememberEach
	return l.write(event{header{formatVersion, received}, row.Redacted()})
}

// Settle records the row's verdict in place of the one that it had.
func (l Log) Settle(row Row) error {
	return l.write(update{header: header{formatVersion, settled}, ID: row.ID, Verdict: new(row.Redacted().Verdict)})
}

// Change records the row's Effect in place of the one that it had.
func (l Log) Change(row Row) error {
	return l.write(update{header: header{formatVersion, changed}, ID: row.ID, Effect: new(row.Redacted().Effect)})
}

// Contact records the row's Contacts in place of those that it had.
func (l Log) Contact(row Row) error {
	return l.write(update{header: header{formatVersion, contacted}, ID: row.ID, Contacts: row.Redacted().Contacts})
}

// End records a line's exit status.
func (l Log) End(id string, exit int) error {
	return l.write(update{header: header{formatVersion, ended}, ID: id, Exit: &exit})
}

// An update is an event after a row's first, as it is written. The fields that are nil are left out.
type update struct {
	header
	ID string `json:"id"`
	*action.Verdict
	*Effect
	Contacts []action.Contact `json:"contacts,omitempty"`
	Exit     *int             `json:"exit,omitempty"`
}

// write appends an event or an update as a line of JSON.
func (l Log) write(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	file, size, err := l.openLocked()
	if err != nil {
		return err
	}
	defer file.Close()
	// If a crash or a full disk cut the last line short, end it, so that this one can be read.
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
		data = append([]byte{'\n'}, data...)
	}
	if _, err := file.Write(append(data, '\n')); err != nil {
		return err
	}
	return file.Close()
}

// openLocked returns the file to append to, once no other writer has it, and its size. It rotates a full file.
func (l Log) openLocked() (*os.File, int64, error) {
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o700); err != nil {
		return nil, 0, err
	}
	for {
		file, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return nil, 0, err
		}
		lockErr := lock.File(file, lock.Timeout)
		info, statErr := file.Stat()
		if err := errors.Join(lockErr, statErr); err != nil {
			file.Close()
			return nil, 0, err
		}
		rotated := !lock.StillAt(file, l.Path) // by another writer, while this one waited
		if !rotated && info.Size() >= l.FileSize {
			rotated = l.rotate() == nil // a file that cannot be rotated goes on growing
		}
		if !rotated {
			return file, info.Size(), nil
		}
		file.Close()
	}
}

func (l Log) rotate() error {
	numbers, err := l.fileNumbers()
	if err != nil {
		return err
	}
	if err := os.Rename(l.Path, l.rotatedPath(numbers[len(numbers)-1])); err != nil {
		return err
	}
	for _, number := range numbers[:max(0, len(numbers)-l.Files)] {
		os.Remove(l.rotatedPath(number))
	}
	return nil
}

func (l Log) rotatedPath(number int) string {
	return fmt.Sprintf("%s.%06d.jsonl", strings.TrimSuffix(l.Path, ".jsonl"), number)
}

// fileNumbers returns the numbers of the log's files, in order. They start at 1. The last is that
// of Path, which gets that number in its name when it is rotated, so that a Cursor stays valid.
func (l Log) fileNumbers() ([]int, error) {
	entries, err := os.ReadDir(filepath.Dir(l.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	next := 1
	for _, entry := range entries {
		digits := strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(entry.Name(), ".jsonl")), ".")
		n, err := strconv.Atoi(digits)
		if err == nil && n > 0 && n < 1e6 && entry.Name() == filepath.Base(l.rotatedPath(n)) {
			numbers = append(numbers, n)
			next = n + 1
		}
	}
	return append(numbers, next), nil
}
