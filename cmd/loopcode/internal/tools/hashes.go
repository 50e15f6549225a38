package tools

import (
	"crypto/sha256"
	"sync"
)

// fileHashes remembers, by path, what each file held when the model last read or wrote it.
// Modification times would miss a quick change, and would take a mere touch for one.
type fileHashes struct{ sums sync.Map }

func (h *fileHashes) record(path string, data []byte) { h.sums.Store(path, sha256.Sum256(data)) }

func (h *fileHashes) has(path string) bool {
	_, known := h.sums.Load(path)
	return known
}

func (h *fileHashes) matches(path string, data []byte) bool {
	sum, _ := h.sums.Load(path)
	return sum == sha256.Sum256(data)
}

func (h *fileHashes) clear() { h.sums.Clear() }
