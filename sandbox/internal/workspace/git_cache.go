package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/memo"
)

// A gitCache keeps the answers of git that are needed at every sweep. Its zero value is ready.
type gitCache struct {
	// settings are by the text that was parsed, and links by the stamp of an index.
	settings map[string]git.Settings
	links    map[string][]string
	// approved are the settings that the watched lines have visibly changed.
	approved []action.GitSetting
}

// store adds to a cache, which it keeps from growing without bound.
func store[V any](cache *map[string]V, key string, value V) {
	const maxEntries = 256
	if *cache == nil || len(*cache) == maxEntries {
		*cache = map[string]V{}
	}
	(*cache)[key] = value
}

// parse returns the settings in the text of one file.
func (c *gitCache) parse(v *Survey, text string) (git.Settings, error) {
	if settings, ok := c.settings[text]; ok {
		return settings, nil
	}
	settings, err := v.git.ParseSettings(context.Background(), text)
	if err == nil {
		store(&c.settings, text, settings)
	}
	return settings, err
}

// gitlinks returns the folders that r's index takes for repositories of their own. git status runs in each.
func (c *gitCache) gitlinks(v *Survey, r git.Repo) ([]string, error) {
	if info, err := os.Lstat(r.Index()); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // git has no index to read either
	}
	stamp, settled := memo.Stamp(r.Index())
	if dirs, ok := c.links[r.Top+stamp]; ok {
		return dirs, nil
	}
	dirs, err := c.readGitlinks(v, r)
	if err != nil { // the index may be split, sparse or large
		dirs, err = listGitlinks(v, r)
	}
	if err == nil && settled {
		store(&c.links, r.Top+stamp, dirs)
	}
	return dirs, err
}

// readGitlinks finds them in the index file itself, which spares every line that stages a file several calls of git.
func (c *gitCache) readGitlinks(v *Survey, r git.Repo) (dirs []string, err error) {
	config, hasConfig := readSmallFile(filepath.Join(r.Common, "config"))
	index, hasIndex := readSmallFile(r.Index())
	if !hasConfig || !hasIndex {
		return nil, errors.New("the settings or the index are not a small regular file")
	}
	settings, err := c.parse(v, config)
	if err != nil {
		return nil, err
	}
	entries, err := git.ParseIndex([]byte(index), settings.ObjectHash())
	for _, entry := range entries {
		if entry.IsGitlink() {
			dirs = append(dirs, filepath.Join(r.Top, entry.Name))
		}
	}
	return dirs, err
}

// listGitlinks asks git for them.
func listGitlinks(v *Survey, r git.Repo) (dirs []string, err error) {
	out, err := (&Indexes{Git: v.git}).git(r, r.Index(), "", "ls-files", "-z", "--stage")
	for row := range strings.SplitSeq(out, "\x00") {
		if _, name, _ := strings.Cut(row, "\t"); strings.HasPrefix(row, "160000 ") {
			dirs = append(dirs, filepath.Join(r.Top, name))
		}
	}
	return dirs, err
}

// controls returns the paths whose content decides what git runs in r. They need not exist.
func (c *gitCache) controls(v *Survey, r git.Repo) []string {
	controls := v.git.Controls(context.Background(), r)
	return slices.Concat(controls.Files, controls.Folders)
}
