package private

import (
	"encoding/gob"
	"maps"
	"os"
	"slices"

	"loopsh/internal/fsutil"
)

// loansFile lies beside the session's /tmp, where no line can reach it.
func (t *Tmp) loansFile() string { return t.Dir() + ".loans" }

// noteLoans writes down the stamp of all that is lent, so that it is taken back even if this process is killed.
func (t *Tmp) noteLoans() {
	loans := map[string]string{}
	for name, lent := range t.lent {
		if lent {
			loans[name] = t.traded[name]
		}
	}
	if file, err := os.Create(t.loansFile()); err == nil {
		_ = gob.NewEncoder(file).Encode(loans) // at worst the copies stay on the host
		file.Close()
	}
}

func (t *Tmp) recallLoans() {
	if file, err := os.Open(t.loansFile()); err == nil {
		_ = gob.NewDecoder(file).Decode(&t.traded) // as in noteLoans
		file.Close()
	}
	for name := range t.traded {
		t.lent[name] = true
	}
}

// Reclaim does what Close would have done for a session whose process was killed.
func Reclaim(session string) {
	if t, err := Open(session); err == nil {
		t.Close()
	}
}

// Close takes back from the host what was exported and has not changed since.
func (t *Tmp) Close() {
	t.takeBack(func(string) bool { return true })
	t.own.Close()
	t.host.Close()
}

// takeBack removes from the host the chosen names that were exported, unless they have changed since.
func (t *Tmp) takeBack(chosen func(name string) bool) {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(t.lent))) {
		info, err := t.host.Lstat(name)
		if err == nil && t.lent[name] && chosen(name) && (info.IsDir() || t.traded[name] == fsutil.Stamp(onHost(name))) {
			_ = t.host.Remove(name) // a folder stays if something else is in it
		}
	}
}
