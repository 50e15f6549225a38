package tools

import (
	"crypto/sha256"
	"sync"
)

// A ledger remembers what each file held when the model last read or wrote it. It goes
// by content, as a time stamp misses a quick change and takes a mere touch for one.
type ledger struct{ sums sync.Map }

func (l *ledger) note(path string, data []byte) { l.sums.Store(path, sha256.Sum256(data)) }

func (l *ledger) has(path string) bool {
	_, known := l.sums.Load(path)
	return known
}

func (l *ledger) holds(path string, data []byte) bool {
	sum, _ := l.sums.Load(path)
	return sum == sha256.Sum256(data)
}

func (l *ledger) clear() { l.sums.Clear() }
