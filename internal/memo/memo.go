// Package memo lets a call take the word of an earlier one for a fact that is
// slow to find out, for as long as nothing that the fact rests on has changed.
//
//	m := memo.In(state, "sandbox")
//	if grounds, settled := memo.Stamp(bwrap); !m.Holds(grounds) && works() && settled {
//		m.Keep(grounds)
//	}
//
// A memo that is missing, damaged or cannot be written only costs the time to find out again.
package memo

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const header = "loopsh memo 1\n"

// A Memo is the file in which one fact is kept.
type Memo string

// In returns the memo about a subject. It lies in the state folder, where no confined line can forge it.
func In(state, subject string) Memo {
	sum := sha256.Sum256([]byte(subject))
	return Memo(filepath.Join(state, "memos", hex.EncodeToString(sum[:16])))
}

// Holds reports whether the fact was last found on these very grounds.
func (m Memo) Holds(grounds string) bool {
	text, _ := os.ReadFile(string(m))
	return string(text) == header+grounds
}

// Keep records that the fact is true on grounds, which must have been taken before it was found out.
func (m Memo) Keep(grounds string) {
	if filepath.IsAbs(string(m)) && os.MkdirAll(filepath.Dir(string(m)), 0o700) == nil {
		_ = os.WriteFile(string(m), []byte(header+grounds), 0o600)
	}
}

// coarsestClock is the longest time in which a file system gives two changes one time.
const coarsestClock = 2 * time.Second

// Stamp returns grounds that change when any of the files does. They are settled
// unless a file is missing, or has changed so lately that a further change could go unseen.
func Stamp(paths ...string) (grounds string, settled bool) {
	var stamp strings.Builder
	settled = true
	for _, path := range paths {
		var s unix.Stat_t
		err := unix.Stat(path, &s)
		fmt.Fprintf(&stamp, "%q %d %d %d %d\n", path, s.Dev, s.Ino, s.Size, s.Ctim.Nano())
		settled = settled && err == nil && time.Since(time.Unix(s.Ctim.Unix())) > coarsestClock
	}
	return stamp.String(), settled
}
