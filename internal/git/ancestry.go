package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A History reads commits from folders that a line can write. It believes only a commit that has the hash
// it was asked for, so replace refs, grafts, commit graphs and rewritten files cannot mislead it.
type History struct {
	scratch  Scratch
	idLength int
}

// historyTimeout bounds each call of git. A walk that takes longer proves nothing.
const historyTimeout = 2 * time.Minute

// maxObject is the size of the largest object that a History reads.
const maxObject = 16 << 20

// NewHash returns the hash function whose ids have that many hexadecimal digits.
func NewHash(idLength int) hash.Hash {
	if idLength == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// OpenHistory returns the History in some folders of objects and in a pack, which may be cut short. Close it.
func (g Runner) OpenHistory(ctx context.Context, idLength int, folders []string, pack []byte) (History, error) {
	settings := Settings{{Key: "core.multipackindex", Value: "false"}}
	if idLength == 2*sha256.Size {
		settings = append(settings,
			Setting{Key: "core.repositoryformatversion", Value: "1"},
			Setting{Key: "extensions.objectformat", Value: "sha256"})
	}
	scratch, err := g.NewScratch(g.State, settings)
	h := History{scratch, idLength}
	if err != nil {
		return h, err
	}
	// Commits come first in a pack, and git keeps those that it has read when it fails.
	_ = h.run(ctx, Command{Args: []string{"unpack-objects", "-q"}, Input: bytes.NewReader(pack)})
	var list strings.Builder
	for _, folder := range folders {
		list.WriteString(strconv.Quote(folder) + "\n")
	}
	info := filepath.Join(scratch.Objects, "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return h, err
	}
	return h, os.WriteFile(filepath.Join(info, "alternates"), []byte(list.String()), 0o600)
}

// Close removes what the History has unpacked.
func (h History) Close() { os.RemoveAll(h.scratch.Dir) }

func (h History) run(ctx context.Context, c Command) error {
	c.Timeout, c.Env = historyTimeout, []string{"GIT_ALLOC_LIMIT=256m"}
	_, err := h.scratch.run(ctx, c)
	return err
}

// Proves reports whether it has found a chain of parents from one commit back to another.
func (h History) Proves(ctx context.Context, descendant, ancestor string) bool {
	input, questions, err := os.Pipe()
	if err != nil {
		return false
	}
	defer questions.Close()
	answers, output := io.Pipe()
	defer answers.Close()
	go func() {
		defer input.Close()
		output.CloseWithError(h.run(ctx, Command{Args: []string{"cat-file", "--batch"}, Input: input, Output: output}))
	}()

	const maxCommits = 500_000
	objects := bufio.NewReader(answers)
	seen := map[string]bool{descendant: true}
	for queue := []string{descendant}; len(queue) > 0 && !seen[ancestor] && len(seen) < maxCommits; queue = queue[1:] {
		fmt.Fprintln(questions, queue[0])
		parents, err := h.readParents(objects, queue[0])
		if err != nil {
			return false
		}
		for _, parent := range parents {
			if !seen[parent] {
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return seen[ancestor]
}

// readParents reads one answer of git cat-file. What is missing, or is not the commit id, has no parents.
func (h History) readParents(objects *bufio.Reader, id string) (parents []string, err error) {
	header, err := objects.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return nil, err
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil || size < 0 || size > maxObject {
		return nil, fmt.Errorf("%s is too large for a commit", id)
	}
	contents := make([]byte, size+len("\n"))
	if _, err := io.ReadFull(objects, contents); err != nil {
		return nil, err
	}
	sum := NewHash(h.idLength)
	fmt.Fprintf(sum, "commit %d\x00%s", size, contents[:size])
	if hex.EncodeToString(sum.Sum(nil)) != id {
		return nil, nil
	}
	_, afterTree, _ := strings.Cut(string(contents), "\n")
	for line := range strings.SplitSeq(afterTree, "\n") {
		parent, ok := strings.CutPrefix(line, "parent ")
		if !ok || len(parent) != h.idLength || strings.Trim(parent, "0123456789abcdef") != "" {
			break
		}
		parents = append(parents, strings.Clone(parent))
	}
	return parents, nil
}
