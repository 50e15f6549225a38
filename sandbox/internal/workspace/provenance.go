package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"loopsh/internal/lock"
)

// A provenance records which commits of a repository, and which versions of its protected files, are the person's.
//
// A line with the repo need can make any commit and move any ref, a remote's included. So a commit counts as the
// person's only if it appeared while no such line ran. Whatever goes wrong, the result is that less counts.
type provenance struct {
	// First are the tips of the refs when loopsh first saw the repository. All of their history counts.
	First []string `json:"first"`
	// Later are the commits that have appeared between lines. Only what each of them changes counts.
	Later []string `json:"later"`
	// ByLines are the tips that have appeared during lines.
	ByLines []string `json:"byLines"`
	// Tips are those of the refs when they were last listed.
	Tips []string `json:"tips"`
	// Unsure is set if a line may have moved a ref since then.
	Unsure bool `json:"unsure"`
	// Versions are those that protected files have had in a work tree. See versionKey.
	Versions []string `json:"versions"`
}

// maxRemembered bounds each list that grows with use.
const maxRemembered = 5000

// versionKey stands for one version of the file that has a name in a work tree.
func versionKey(name string, d digest) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name+"\x00"+string(d))))
}

// updateProvenance changes the record of the repository whose shared folder is common, and returns it.
// change is told whether there has been a record.
func updateProvenance(state, common string, change func(p *provenance, known bool)) (provenance, error) {
	folder := filepath.Join(state, "provenance")
	unlock, err := lock.Folder(folder, 0o700)
	if err != nil {
		return provenance{}, err
	}
	defer unlock()
	path := filepath.Join(folder, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(common))))
	var p provenance
	text, err := os.ReadFile(path)
	known := !errors.Is(err, fs.ErrNotExist)
	if known && json.Unmarshal(text, &p) != nil {
		p = provenance{Unsure: true}
	}
	change(&p, known)
	for _, list := range []*[]string{&p.Later, &p.ByLines, &p.Versions} {
		*list = (*list)[max(0, len(*list)-maxRemembered):]
	}
	updated, err := json.Marshal(p)
	if err == nil && !bytes.Equal(updated, text) {
		err = renameio.WriteFile(path, updated, 0o600, renameio.WithTempDir(folder))
	}
	return p, err
}

// distrust records that a line may have made a repository, with all that is in it.
func distrust(state, common string) error {
	_, err := updateProvenance(state, common, func(p *provenance, _ bool) { *p = provenance{Unsure: true} })
	return err
}

// ExpectRefChanges must be called before a line's changes are applied to the repository whose shared folder is
// common. That can be long after the line, when new commits would otherwise be taken for the person's.
func ExpectRefChanges(state, common string) error {
	_, err := updateProvenance(state, common, func(p *provenance, _ bool) { p.Unsure = true })
	return err
}

// beforeLine takes what is new in the repository for the person's, unless a line may have made it.
func (p *provenance) beforeLine(h *history, known bool) {
	tips, err := h.tips()
	switch {
	case err != nil:
	case !known:
		p.First, p.Tips = tips, tips
	case p.Unsure:
		p.noteByLines(tips)
	default:
		commits, _ := h.commits(without(tips, p.Tips), slices.Concat(p.Tips, p.ByLines)) // else none counts
		p.Later, p.Tips = append(p.Later, commits...), tips
	}
	p.Unsure = true
}

// afterLine takes what is new in the repository for the line's.
func (p *provenance) afterLine(h *history) {
	tips, err := h.tips()
	p.Unsure = err != nil
	if err == nil {
		p.noteByLines(tips)
	}
}

func (p *provenance) noteByLines(tips []string) {
	p.ByLines, p.Tips = append(p.ByLines, without(tips, p.Tips)...), tips
}

// without returns the items of list that others lacks.
func without(list, others []string) []string {
	others = sortedSet(others)
	return keep(list, func(item string) bool {
		_, found := slices.BinarySearch(others, item)
		return !found
	})
}
