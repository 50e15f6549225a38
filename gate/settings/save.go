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
	// Rules go into permissions.allow, and Confined into allowConfined.
	Rules, Confined []string
	// MatchEachCommand switches that setting on.
	MatchEachCommand bool
}

// Amendments returns what the grant adds.
func (g Grant) Amendments() (all []Amendment) {
	for _, rule := range g.Rules {
		all = append(all, Add(AllowKey, rule))
	}
	for _, rule := range g.Confined {
		all = append(all, Add(ConfinedKey, rule))
	}
	if g.MatchEachCommand {
		all = append(all, Set(MatchEachKey, true))
	}
	return all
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
	text, err := d.pack()
	if err != nil {
		return err
	}
	if err := ignoreLocalFile(gitignore); err != nil {
		return err
	}
	if err := trustSaved(places, grant); err != nil {
		return err
	}
	return replaceFile(path, text, 0o600)
}

func (d *document) addGrant(grant Grant) error {
	err := d.addRules(allowKey, grant.Rules)
	if err == nil && len(grant.Confined) > 0 {
		err = d.addRules(confinedKey, grant.Confined)
	}
	if err == nil && grant.MatchEachCommand {
		err = d.set(matchEachKey, hujson.Value{Value: hujson.Bool(true)})
	}
	return err
}

func (d *document) addRules(name keyName, rules []string) error {
	list, err := d.ensureList(name)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		if !slices.ContainsFunc(list.Elements, func(item hujson.Value) bool { return literalOf(item) == rule }) {
			d.appendItem(name, list, hujson.String(rule))
		}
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
