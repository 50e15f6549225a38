package gitview

// A tree, a commit or a tag states the type of each object that it names. If one is wrong, git fsck fails even while
// no ref leads there. The fsck of new objects cannot see that, since it is not shown the existing ones.

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"loopsh/internal/git"
)

// A link is an object's name, with the type that another object states for it.
type link struct{ id, kind string }

// newLinks describes a set of new objects.
type newLinks struct {
	// kinds are their types.
	kinds map[string]string
	// from has, for each link, the objects that have it. For a pack, which is kept whole or not at all, it has one.
	from map[link][]string
}

func makeLinks() newLinks { return newLinks{kinds: map[string]string{}, from: map[link][]string{}} }

// linksOf returns the links in an object's contents. Whether those are well formed is for git fsck to say.
func (m *merge) linksOf(kind string, contents []byte) (links []link) {
	if kind == "tree" {
		return treeLinks(contents, m.hash.Size())
	}
	headers, _, _ := strings.Cut(string(contents), "\n\n")
	lines := strings.Split(headers, "\n")
	for i, line := range lines {
		switch key, id, _ := strings.Cut(line, " "); {
		case kind == "tag" && i == 0 && len(lines) > 1:
			return []link{{strings.ToLower(id), strings.TrimPrefix(lines[1], "type ")}}
		case key == "tree" && i == 0:
			links = append(links, link{strings.ToLower(id), "tree"})
		case key == "parent":
			links = append(links, link{strings.ToLower(id), "commit"})
		default:
			return links
		}
	}
	return links
}

func treeLinks(tree []byte, idSize int) (links []link) {
	const typeBits, regular, symlink, folder = 0o170000, 0o100000, 0o120000, 0o40000
	for {
		entry, rest, _ := bytes.Cut(tree, []byte{0})
		if len(rest) < idSize {
			return links
		}
		digits, _, _ := bytes.Cut(entry, []byte(" "))
		mode, _ := strconv.ParseUint(string(digits), 8, 64)
		switch id := hex.EncodeToString(rest[:idSize]); mode & typeBits {
		case folder:
			links = append(links, link{id, "tree"})
		case regular, symlink: // git takes any other mode for a submodule's commit, which is not in this repository
			links = append(links, link{id, "blob"})
		}
		tree = rest[idSize:]
	}
}

// addLoose adds the object in a file to all. It passes over a damaged one, which another check rejects.
func (m *merge) addLoose(all newLinks, id, file string) error {
	compressed, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if inflated, err := zlib.NewReader(bytes.NewReader(compressed)); err == nil {
		object, _ := io.ReadAll(inflated)
		header, contents, _ := bytes.Cut(object, []byte{0})
		all.kinds[id], _, _ = strings.Cut(string(header), " ")
		for _, l := range m.linksOf(all.kinds[id], contents) {
			all.from[l] = append(all.from[l], id)
		}
	}
	return nil
}

// packLinks describes the objects in scratch, which has one pack.
func (m *merge) packLinks(scratch git.Scratch) (newLinks, error) {
	all, ctx := makeLinks(), context.Background()
	list, err := scratch.Run(ctx, "", "cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return all, err
	}
	var parsed strings.Builder
	for line := range strings.Lines(list) {
		id, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		all.kinds[id] = kind
		if kind != "blob" {
			parsed.WriteString(id + "\n")
		}
	}
	output, input := io.Pipe()
	defer output.Close()
	go func() { input.CloseWithError(scratch.Stream(ctx, parsed.String(), input, "cat-file", "--batch")) }()
	for objects := bufio.NewReader(output); ; {
		header, err := objects.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		var id, kind string
		var size int
		if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
			return all, err
		}
		contents := make([]byte, size+len("\n"))
		if _, err := io.ReadFull(objects, contents); err != nil {
			return all, err
		}
		for _, l := range m.linksOf(kind, contents[:size]) {
			all.from[l] = []string{id}
		}
	}
}

// wrongLinks returns what is wrong with the new objects, by their names. It looks up only the objects that they name.
func (m *merge) wrongLinks(scratch git.Scratch, all newLinks) (map[string]error, error) {
	faults := map[string]error{}
	for id, kind := range all.kinds {
		if stated := m.awaited[id]; stated != "" && stated != kind {
			faults[id] = fmt.Errorf("%w (%s is a %s; another object names it as a %s)", errMalformed, id, kind, stated)
		}
	}
	var others strings.Builder
	for l := range all.from {
		if all.kinds[l.id] == "" {
			others.WriteString(l.id + "\n")
		}
	}
	scratch.Objects = m.view.real(m.in("objects"))
	answers, err := scratch.Run(context.Background(), others.String(),
		"cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)")
	for answer := range strings.Lines(answers) {
		id, kind, _ := strings.Cut(strings.TrimSpace(answer), " ")
		all.kinds[id] = kind
	}
	for l, holders := range all.from {
		switch kind := all.kinds[l.id]; kind {
		case l.kind:
		case "missing":
			m.awaited[l.id] = l.kind
		default:
			for _, id := range holders {
				faults[id] = fmt.Errorf("%w (%s names the %s %s as a %s)", errMalformed, id, kind, l.id, l.kind)
			}
		}
	}
	return faults, err
}
