package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"

	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// A Grant is what a person's "always" adds to the local file.
type Grant struct {
	Rules []string
	// MatchEachCommand switches that setting on.
	MatchEachCommand bool
}

// Save adds a grant to the workspace's local file, which it keeps out of git.
// The rest of the file stays as it is, and writers at the same time lose nothing.
func Save(places paths.Places, grant Grant) error {
	path := filepath.Join(places.Root, LocalFile)
	folder, trustFile := filepath.Dir(path), stateFile(places, "trust", places.Root)
	// The lock is in the state: a sandbox holds one on the settings folder, and any command could.
	unlock, err := lock.Folder(filepath.Dir(trustFile), 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// Replacing a link that came with a repository would copy what it leads to, a key perhaps, into the workspace.
	for _, file := range []string{path, filepath.Join(folder, ".gitignore")} {
		if _, err := os.Readlink(file); err == nil {
			return fmt.Errorf("%s is a symlink: put a plain file in its place", places.Display(file))
		}
	}

	d, err := open(path, LocalFile)
	if errors.Is(err, fs.ErrNotExist) {
		d, err = parse(nil, LocalFile)
	}
	if err != nil {
		return err
	}
	if err := d.grant(grant); err != nil {
		return err
	}
	if err := ignore(folder); err != nil {
		return err
	}
	// The rules must count even where the file as a whole waits for trust.
	t, _ := readTrust(places)
	for _, rule := range grant.Rules {
		if id := (Entry{Source: LocalFile, Key: allowKey, Value: rule}).identity(); !slices.Contains(t.Saved, id) && !slices.Contains(t.Entries, id) {
			t.Saved = append(t.Saved, id)
		}
	}
	if err := t.write(trustFile); err != nil {
		return err
	}
	return renameio.WriteFile(path, d.root.Pack(), 0o600, renameio.WithTempDir(folder))
}

// ignore makes git pass over the local file, and over the ignore file itself if it is new.
func ignore(folder string) error {
	path, name := filepath.Join(folder, ".gitignore"), filepath.Base(LocalFile)
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		text = []byte("/.gitignore\n")
	case err != nil:
		return err
	case slices.ContainsFunc(strings.Fields(string(text)), func(line string) bool { return strings.TrimPrefix(line, "/") == name }):
		return nil
	case len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")):
		text = append(text, '\n')
	}
	return renameio.WriteFile(path, append(text, "/"+name+"\n"...), 0o644, renameio.WithTempDir(folder))
}

func (d *document) grant(grant Grant) error {
	permissions := d.member(&d.root, 1, "permissions", &hujson.Object{})
	if permissions.Value.Kind() != '{' {
		return fmt.Errorf("%s: permissions must be %s", d.position(*permissions), object)
	}
	allow := d.member(permissions, 2, "allow", &hujson.Array{})
	items, ok := allow.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s: %s must be %s", d.position(*allow), allowKey, list)
	}
	for _, rule := range grant.Rules {
		if slices.ContainsFunc(items.Elements, func(item hujson.Value) bool {
			literal, ok := item.Value.(hujson.Literal)
			return ok && strings.TrimSpace(literal.String()) == rule
		}) {
			continue
		}
		var last *hujson.Value
		if n := len(items.Elements); n > 0 {
			last = &items.Elements[n-1]
		}
		items.Elements = append(items.Elements, hujson.Value{BeforeExtra: d.makeRoom(last, &items.AfterExtra, 3), Value: hujson.String(rule)})
	}
	if grant.MatchEachCommand {
		d.member(permissions, 2, "matchEachCommand", hujson.Bool(true)).Value = hujson.Bool(true)
	}
	return nil
}

// member returns the value of an object's member, which it adds if there is none.
func (d *document) member(v *hujson.Value, depth int, name string, empty hujson.ValueTrimmed) *hujson.Value {
	obj := v.Value.(*hujson.Object)
	var last *hujson.Value
	for i := range obj.Members {
		member := &obj.Members[i]
		if last = &member.Name; member.Name.Value.(hujson.Literal).String() == name {
			if member.Value.Value.Kind() == 'n' {
				member.Value.Value = empty
			}
			return &member.Value
		}
	}
	obj.Members = append(obj.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.makeRoom(last, &obj.AfterExtra, depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
	})
	return &obj.Members[len(obj.Members)-1].Value
}

// makeRoom returns what goes in front of a new last item, laid out like the one
// before it. It takes the comments out of the closing text, since they are about that one.
func (d *document) makeRoom(last *hujson.Value, closing *hujson.Extra, depth int) hujson.Extra {
	newline := "\n"
	if bytes.Contains(d.text, []byte("\r\n")) {
		newline = "\r\n"
	}
	indent := strings.Repeat("  ", depth)
	if last != nil {
		at := bytes.LastIndexByte(last.BeforeExtra, '\n')
		if at < 0 && len(bytes.TrimSpace(*closing)) == 0 {
			return hujson.Extra(" ")
		}
		if before := string(last.BeforeExtra[at+1:]); at >= 0 && strings.TrimSpace(before) == "" {
			indent = before
		}
	}
	comments := strings.TrimRight(string(*closing), " \t\r\n")
	if *closing = (*closing)[len(comments):]; !bytes.Contains(*closing, []byte("\n")) {
		*closing = hujson.Extra(newline + strings.Repeat("  ", depth-1))
	}
	return hujson.Extra(comments + newline + indent)
}
