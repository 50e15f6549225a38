package gitview

import (
	"bufio"
	"compress/zlib"
	"context"
	"crypto"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
)

// errWrongObject is for a file that is not what its name says.
var errWrongObject = errors.New("its contents do not match its name")

// objectFile matches the name of a loose object, of a pack's index, and of an object of Git LFS.
var objectFile = lazy.Regexp(`^(objects/[0-9a-f]{2}/([0-9a-f]{38}|[0-9a-f]{62})|objects/pack/[^./][^/]*\.idx|` +
	`lfs/objects/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64})$`)

// newObjects returns the files in which the view has objects of its own, git's and Git LFS's.
func (m *merge) newObjects() []string {
	var names []string
	// Loose objects come before packs, since a git that is still running removes one only once a pack has it.
	for _, dir := range []string{"objects", "lfs"} {
		if m.base[m.in(dir)] != nil {
			continue // the real one is a symlink, and the line has written to where that leads
		}
		// If a ref needs what cannot be listed, checkObjects says so.
		_ = fs.WalkDir(m.liveRoot.FS(), m.in(dir), func(name string, entry fs.DirEntry, err error) error {
			rest, _ := below(m.repo, name)
			if err == nil && entry.Type().IsRegular() && objectFile().MatchString(rest) {
				names = append(names, name)
			}
			return nil
		})
	}
	return names
}

// importObjects adds the objects in those files to the real repository. It replaces none, and hashes each one again.
// A git gc that the line has left running may move them into another file meanwhile, so it looks until none is new.
func (m *merge) importObjects(names []string) error {
	const maxRounds = 8 // a job can add objects for ever
	seen := map[string]bool{}
	for round := 0; len(names) > 0 && round < maxRounds; round++ {
		if err := m.importFiles(names); err != nil {
			return err
		}
		for _, name := range names {
			seen[name] = true
		}
		names = slices.DeleteFunc(m.newObjects(), func(name string) bool { return seen[name] })
	}
	return nil
}

func (m *merge) importFiles(names []string) error {
	for _, name := range names {
		take := m.importLoose
		if rest, _ := below(m.repo, name); strings.HasPrefix(rest, "lfs/") {
			take = m.importLarge
		} else if strings.HasSuffix(rest, ".idx") {
			take = m.importPack
		}
		err := take(name)
		if errors.Is(err, errWrongObject) {
			m.fail("%s was not kept: %v", m.view.display(name), err)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (m *merge) importLoose(name string) error {
	// Git freshens an object that it writes again, so that a running gc spares it.
	err := m.tx.root.Chtimes(name, time.Time{}, time.Now())
	if err == nil {
		return nil
	}
	id := path.Base(path.Dir(name)) + path.Base(name)
	return m.importChecked(name, func(contents io.Reader) bool { return hashOfLoose(contents, m.hash) == id })
}

// hashOfLoose returns the name of the loose object in a file, or "" if the file is not exactly one object.
func hashOfLoose(contents io.Reader, hash crypto.Hash) string {
	compressed := bufio.NewReader(contents)
	inflated, err := zlib.NewReader(compressed)
	if err != nil {
		return ""
	}
	sum := hash.New()
	object := bufio.NewReader(io.TeeReader(inflated, sum))
	start, _ := object.ReadSlice(0)
	kind, stated, _ := strings.Cut(string(start), " ")
	size, err := io.Copy(io.Discard, object)
	_, after := compressed.ReadByte()
	known := kind == "blob" || kind == "tree" || kind == "commit" || kind == "tag"
	if err != nil || after == nil || !known || stated != fmt.Sprint(size, "\x00") {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (m *merge) importLarge(name string) error {
	if _, err := m.tx.root.Lstat(name); err == nil {
		return nil
	}
	return m.importChecked(name, func(contents io.Reader) bool {
		sum := sha256.New()
		_, err := io.Copy(sum, contents)
		return err == nil && hex.EncodeToString(sum.Sum(nil)) == path.Base(name)
	})
}

// importChecked copies a file from the view, and puts the copy in place if it is valid.
func (m *merge) importChecked(name string, valid func(io.Reader) bool) error {
	source, _, err := openRegular(m.liveRoot, name)
	if err != nil {
		return err
	}
	defer source.Close()
	return m.tx.addObject(name, source, valid)
}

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
	for _, extension := range []string{".pack", ".idx"} {
		source, err := os.Open(pack + extension)
		if err != nil {
			return err
		}
		err = m.tx.addObject(name+extension, source, nil)
		source.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func copyOut(root *os.Root, name, to string) error {
	source, _, err := openRegular(root, name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
