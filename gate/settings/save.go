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

	"github.com/tailscale/hujson"

	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// A Grant is what the person's "always" adds to the local file.
type Grant struct {
	Rules []string
	// MatchEachCommand switches that setting on.
	MatchEachCommand bool
}

// Save adds a grant to the workspace's local file, which it keeps out of git.
// The rest of the file stays as it is, and concurrent calls lose nothing.
func Save(places paths.Places, grant Grant) error {
	// The lock is in the state folder, since a sandbox holds one on the settings folder, and any command could.
	unlock, err := lock.Folder(filepath.Dir(trustFile(places)), 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(places.Root, LocalFile)
	gitignore := filepath.Join(filepath.Dir(path), ".gitignore")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// Replacing a symlink that came with a repository would copy its target, a key perhaps, into the workspace.
	for _, file := range []string{path, gitignore} {
		if _, err := os.Readlink(file); err == nil {
			return fmt.Errorf("%s is a symlink: put a plain file in its place", places.Display(file))
		}
	}

	d, err := openDocument(path, LocalFile)
	if errors.Is(err, fs.ErrNotExist) {
		d, err = parseDocument(nil, LocalFile)
	}
	if err != nil {
		return err
	}
	if err := d.addGrant(grant); err != nil {
		return err
	}
	if err := ignoreLocalFile(gitignore); err != nil {
		return err
	}
	if err := trustSaved(places, grant.Rules); err != nil {
		return err
	}
	return replaceFile(path, d.root.Pack(), 0o600)
}

func (d *document) addGrant(grant Grant) error {
	allow, err := d.ensureList(allowKey)
	if err != nil {
		return err
	}
	for _, rule := range grant.Rules {
		if !slices.ContainsFunc(allow.Elements, func(item hujson.Value) bool { return literalOf(item) == rule }) {
			d.appendItem(allowKey, allow, hujson.String(rule))
		}
	}
	if grant.MatchEachCommand {
		return d.set(matchEachKey, hujson.Value{Value: hujson.Bool(true)})
	}
	return nil
}

// ignoreLocalFile adds the local file to the ignore file beside it. A new ignore file also ignores itself.
func ignoreLocalFile(gitignore string) error {
	name := filepath.Base(LocalFile)
	text, err := os.ReadFile(gitignore)
	patterns := strings.Fields(string(text))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		text = []byte("/.gitignore\n")
	case err != nil:
		return err
	case slices.Contains(patterns, name), slices.Contains(patterns, "/"+name):
		return nil
	case len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")):
		text = append(text, '\n')
	}
	return replaceFile(gitignore, append(text, "/"+name+"\n"...), 0o644)
}
