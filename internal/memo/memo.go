// Package memo caches on disk what is slow to find out. Each entry has a stamp,
// which describes its inputs, and is valid for as long as the stamp is the same.
//
//	m := memo.In(state, "sandbox")
//	stamp, settled := memo.Stamp(bwrap)
//	if !m.Holds(stamp) && works() && settled {
//		m.Keep(stamp)
//	}
//
// An entry that is missing, damaged or cannot be written only costs the time to find out again.
package memo

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// An entry's file has header, then the stamp and the values with a NUL between them, then trailer.
// A file that was cut short has no trailer.
const header, trailer = "loopsh memo 1\n", "\x00\x00"

// Save keeps the other entries within these limits. A line can make any number of repositories, each with its entry.
const maxAge, maxTotalSize = 30 * 24 * time.Hour, 64 << 20

// A Memo is the file of one entry.
type Memo string

// In returns the memo about a subject. It lies in the state folder, where no confined line can forge it.
func In(state, subject string) Memo {
	sum := sha256.Sum256([]byte(subject))
	return Memo(filepath.Join(state, "memos", hex.EncodeToString(sum[:16])))
}

// Save records values. The stamp must have been taken before they were found out.
// No text may hold a NUL. Another process reads all of them or none.
func (m Memo) Save(stamp string, values []string) {
	dir := filepath.Dir(string(m))
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	prune(dir)
	temp, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return
	}
	_, err = temp.WriteString(header + strings.Join(append([]string{stamp}, values...), "\x00") + trailer)
	if temp.Close() != nil || err != nil || os.Rename(temp.Name(), string(m)) != nil {
		os.Remove(temp.Name())
	}
}

// prune removes the files in dir that are too old, and then the largest until the rest fit.
func prune(dir string) {
	const blockSize = 4096 // even an empty entry takes space
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return cmp.Compare(a.Size(), b.Size()) })
	var total int64
	for _, file := range files {
		total += max(file.Size(), blockSize)
		if total > maxTotalSize || time.Since(file.ModTime()) > maxAge {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// Load returns what Save recorded, less any empty texts. It returns nothing if the entry is missing or damaged.
func (m Memo) Load() (stamp string, values []string) {
	data, _ := os.ReadFile(string(m))
	text, starts := strings.CutPrefix(string(data), header)
	text, ends := strings.CutSuffix(text, trailer)
	if !starts || !ends {
		return "", nil
	}
	stamp, text, _ = strings.Cut(text, "\x00")
	return stamp, strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// Keep records that a check passed. It is Save with no values.
func (m Memo) Keep(stamp string) { m.Save(stamp, nil) }

// Holds reports whether the entry was saved with this stamp.
func (m Memo) Holds(stamp string) bool {
	saved, _ := m.Load()
	return saved != "" && saved == stamp
}

// coarsestClock is the longest time in which a file system gives two changes one time.
const coarsestClock = 2 * time.Second

// Stamp returns a text that changes when any of the files does. It is not settled if a
// file is missing, or changed so recently that a further change could get the same time.
func Stamp(paths ...string) (stamp string, settled bool) {
	var text strings.Builder
	settled = true
	for _, path := range paths {
		var s unix.Stat_t
		err := unix.Stat(path, &s)
		fmt.Fprintf(&text, "%q %d %d %d %d\n", path, s.Dev, s.Ino, s.Size, s.Ctim.Nano())
		settled = settled && err == nil && time.Since(time.Unix(s.Ctim.Unix())) > coarsestClock
	}
	return text.String(), settled
}
