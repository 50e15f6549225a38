package gitview

import (
	"bufio"
	"compress/zlib"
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

	"loopsh/internal/fsutil"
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
	var parsed, packs []string
	for _, name := range names {
		var err error
		rest, _ := below(m.repo, name)
		switch {
		case strings.HasPrefix(rest, "lfs/"):
			err = m.importLarge(name)
		case strings.HasSuffix(rest, ".idx"):
			packs = append(packs, name)
		case m.freshen(name):
		case m.claimsToBeBlob(name):
			err = m.importChecked(name, m.isLoose(name, "blob"))
		default:
			parsed = append(parsed, name)
		}
		if err := m.noteNotKept(name, err); err != nil {
			return err
		}
	}
	if err := m.importParsed(parsed); err != nil {
		return err
	}
	for _, name := range packs {
		if err := m.noteNotKept(name, m.importPack(name)); err != nil {
			return err
		}
	}
	return nil
}

// noteNotKept tells the agent if err is about a bad file of objects. It returns an error that must stop the import.
func (m *merge) noteNotKept(name string, err error) error {
	switch {
	case errors.Is(err, errMalformed):
		const ifFetched = "if a remote's history has it, fetch it with LOOPSH_NEEDS=host in front of the line"
		m.fail("%s was not kept: %v; %s", m.view.display(name), err, ifFetched)
	case errors.Is(err, errWrongObject):
		m.fail("%s was not kept: %v", m.view.display(name), err)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return nil
}

// freshen reports whether the real repository has a loose object. As git does, it gives
// that the present time, so that a running gc spares it.
func (m *merge) freshen(name string) bool {
	return m.tx.root.Chtimes(name, time.Time{}, time.Now()) == nil
}

func idOfLoose(name string) string { return path.Base(path.Dir(name)) + path.Base(name) }

// claimsToBeBlob reads only the start of a loose object. It takes a damaged one for a blob, whose check then fails.
func (m *merge) claimsToBeBlob(name string) bool {
	source, _, err := fsutil.OpenRegularIn(m.liveRoot, name)
	if err != nil {
		return true
	}
	defer source.Close()
	inflated, err := zlib.NewReader(source)
	if err != nil {
		return true
	}
	start, _ := io.ReadAll(io.LimitReader(inflated, int64(len("blob"))))
	return string(start) == "blob"
}

// isLoose returns a check that a file is exactly one object, of one of the kinds, and the one that belongs at name.
func (m *merge) isLoose(name string, kinds ...string) func(io.Reader) bool {
	return func(contents io.Reader) bool {
		compressed := bufio.NewReader(contents)
		inflated, err := zlib.NewReader(compressed)
		if err != nil {
			return false
		}
		sum := m.hash.New()
		object := bufio.NewReader(io.TeeReader(inflated, sum))
		start, _ := object.ReadSlice(0)
		kind, stated, _ := strings.Cut(string(start), " ")
		size, err := io.Copy(io.Discard, object)
		_, after := compressed.ReadByte()
		whole := err == nil && after != nil && stated == fmt.Sprint(size, "\x00")
		return whole && slices.Contains(kinds, kind) && hex.EncodeToString(sum.Sum(nil)) == idOfLoose(name)
	}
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
	source, _, err := fsutil.OpenRegularIn(m.liveRoot, name)
	if err != nil {
		return err
	}
	defer source.Close()
	return m.tx.addObject(name, source, valid)
}

// addCopy is addObject for a file in a scratch repository.
func (m *merge) addCopy(name, from string, valid func(io.Reader) bool) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return m.tx.addObject(name, source, valid)
}

func copyOut(root *os.Root, name, to string) error {
	source, _, err := fsutil.OpenRegularIn(root, name)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
