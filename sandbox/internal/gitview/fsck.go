package gitview

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
)

// errMalformed is for an object that has its true name, and that git would never have written.
var errMalformed = errors.New("git fsck finds it malformed")

var (
	// fsckFault matches an error about an object, and a warning about a path that leaves the working tree.
	fsckFault = lazy.Regexp(`^error.*?([0-9a-f]{40,64})|` +
		`^warning in tree ([0-9a-f]{40,64}): (hasDot|fullPathname|emptyName)`)
	// fsckTolerated matches the errors that git itself lets in: odd authors and dates,
	// which the histories of well-known projects have, and whatever a committed file says.
	fsckTolerated = lazy.Regexp(`^error in (blob \w+: git(modules|attributes)|(commit|tag) \w+: ` +
		`(bad(Date|Email|Name|Timezone)|missing(Email|NameBefore|SpaceBefore)|multipleAuthors|zeroPaddedDate))`)
)

// malformedIn returns what is wrong with the objects in scratch, by their names. It does not ask for missing ones.
func malformedIn(scratch git.Scratch) (map[string]error, error) {
	_, complaints, err := scratch.Check(context.Background(), "fsck", "--no-dangling", "--no-progress")
	faults := map[string]error{}
	for line := range strings.SplitSeq(complaints, "\n") {
		match := fsckFault().FindStringSubmatch(line)
		if match == nil || fsckTolerated().MatchString(line) {
			continue
		}
		faults[match[1]+match[2]] = fmt.Errorf("%w (%s)", errMalformed, strings.ReplaceAll(line, scratch.Dir+"/", ""))
	}
	if _, reason, stopped := strings.Cut("\n"+complaints, "\nfatal: "); stopped {
		return nil, fmt.Errorf("%w (%s)", errMalformed, strings.TrimSpace(reason))
	}
	return faults, err
}

// importParsed imports loose trees, commits and tags. Git parses those, so it checks copies of them first.
func (m *merge) importParsed(names []string) error {
	if len(names) == 0 {
		return nil
	}
	scratch, err := m.newScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch.Dir)
	copyOf := func(name string) string {
		return filepath.Join(scratch.Objects, path.Base(path.Dir(name)), path.Base(name))
	}
	var copied []string
	for _, name := range names {
		err := copyOut(m.liveRoot, name, copyOf(name))
		if err == nil {
			copied = append(copied, name)
		} else if err := m.noteNotKept(name, err); err != nil {
			return err
		}
	}
	faults, errAll := malformedIn(scratch)
	links := makeLinks()
	for _, name := range copied {
		if errAll == nil && faults[idOfLoose(name)] == nil {
			errAll = m.addLoose(links, idOfLoose(name), copyOf(name))
		}
	}
	wrong, err := m.wrongLinks(scratch, links)
	if err != nil {
		return err
	}
	for _, name := range copied {
		err := errors.Join(errAll, faults[idOfLoose(name)], wrong[idOfLoose(name)])
		if err == nil {
			err = m.addCopy(name, copyOf(name), m.isLoose(name, "tree", "commit", "tag"))
		}
		if err := m.noteNotKept(name, err); err != nil {
			return err
		}
	}
	return nil
}

// checkPack returns an error if any object in a pack is malformed. The path has no extension.
func (m *merge) checkPack(pack string) error {
	scratch, err := m.newScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch.Dir)
	for _, extension := range []string{".pack", ".idx"} {
		if err := os.Symlink(pack+extension, filepath.Join(scratch.Objects, "pack", "pack-new"+extension)); err != nil {
			return err
		}
	}
	faults, err := malformedIn(scratch)
	if err == nil && len(faults) == 0 {
		faults, err = m.wrongLinksInPack(scratch)
	}
	if len(faults) > 0 {
		return faults[keysOf(faults)[0]]
	}
	return err
}

func (m *merge) wrongLinksInPack(scratch git.Scratch) (map[string]error, error) {
	links, err := m.packLinks(scratch)
	if err != nil {
		return nil, err
	}
	return m.wrongLinks(scratch, links)
}
