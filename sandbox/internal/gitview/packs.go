package gitview

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/git"
)

// importPack has git index a copy of the pack that the view has an index for, and takes the objects that are new.
func (m *merge) importPack(index string) error {
	if m.view.imported[index] {
		return nil
	}
	name := strings.TrimSuffix(index, ".idx")
	scratch, err := m.newScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch.Dir)
	pack := filepath.Join(scratch.Objects, "pack", "pack-new.pack")
	if err := copyOut(m.liveRoot, name+".pack", pack); err != nil {
		return err
	}
	id, err := scratch.Run(context.Background(), "", "index-pack", pack)
	if git.Refused(err) {
		return fmt.Errorf("%w (%w)", errWrongObject, err)
	} else if err != nil {
		return err
	}
	checked, id, err := m.onlyNew(scratch, strings.TrimSuffix(pack, ".pack"), id)
	if err == nil && checked != "" {
		err = m.checkPack(checked)
	}
	if err == nil && checked != "" {
		_, notPromised := m.liveRoot.Lstat(name + ".promisor")
		err = m.installPack(checked, m.in("objects/pack/pack-"+strings.TrimSpace(id)), notPromised == nil)
	}
	m.view.imported[index] = err == nil
	return err
}

// onlyNew returns a pack, with its id, that has what the real repository lacks of the one pack in scratch.
// After git repack, that one holds the whole history. The path has no extension, and is empty if nothing is new.
func (m *merge) onlyNew(scratch git.Scratch, pack, id string) (string, string, error) {
	ctx := context.Background()
	all, err := scratch.Run(ctx, "", "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
	if err != nil {
		return "", "", err
	}
	inReal := scratch
	inReal.Objects = m.view.real(m.in("objects"))
	answers, err := inReal.Run(ctx, all, "cat-file", "--batch-check=%(objectname)")
	var missing strings.Builder
	for answer := range strings.Lines(answers) {
		if object, isMissing := strings.CutSuffix(answer, " missing\n"); isMissing {
			missing.WriteString(object + "\n")
		}
	}
	switch {
	case err != nil || missing.Len() == 0:
		return "", "", err
	case missing.Len() == len(all):
		return pack, id, nil
	}
	prefix := filepath.Join(scratch.Dir, "pack")
	id, err = scratch.Run(ctx, missing.String(), "pack-objects", "--quiet", prefix)
	return prefix + "-" + strings.TrimSpace(id), id, err
}

// installPack copies a pack to name in the real repository. Git sees it once its index is there.
func (m *merge) installPack(pack, name string, promised bool) error {
	if promised {
		if err := m.tx.addObject(name+".promisor", strings.NewReader(""), nil); err != nil {
			return err
		}
	}
	if err := m.addCopy(name+".pack", pack+".pack", nil); err != nil {
		return err
	}
	return m.addCopy(name+".idx", pack+".idx", nil)
}
