package settings

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"loopsh/internal/paths"
	"loopsh/internal/spelling"
)

// A settingsHome is a file that settings belong in, with the places where a person may have put them instead.
type settingsHome struct {
	layer
	// folders may hold a file with a similar name, and files are whole paths.
	folders, files []string
}

func settingsHomes(from Sources) []settingsHome {
	home, root := from.Places.Home, from.Places.Root
	around := func(dir string, l layer, more ...string) settingsHome {
		h := settingsHome{layer: l}
		for _, name := range append([]string{".loopcode", ".loopsh"}, more...) {
			h.folders = append(h.folders, filepath.Join(dir, name))
		}
		h.files = []string{filepath.Join(dir, ".loopcode.json"), filepath.Join(dir, ".loopsh.json")}
		return h
	}
	user := filepath.Join(home, UserFile)
	own := layer{path: user, slash: filepath.Dir(user)}
	homes := []settingsHome{around(home, own, ".config/loopcode", ".config/loopsh")}
	if root != home {
		homes = append(homes, around(root, layer{path: filepath.Join(root, ProjectFile), slash: root, shared: true}))
	}
	if from.Managed != "" {
		dir := filepath.Dir(from.Managed)
		folders := []string{dir, filepath.Join(filepath.Dir(dir), "loopsh")}
		homes = append(homes, settingsHome{layer: layer{path: from.Managed, slash: root}, folders: folders})
	}
	return homes
}

// readMisnamed returns the restrictions in files that were meant as settings, such as settings.jsonc.
func (s *Settings) readMisnamed(ctx context.Context, from Sources) []Entry {
	homes := settingsHomes(from)
	read := []string{from.File, filepath.Join(from.Places.Root, LocalFile)}
	for _, h := range homes {
		read = append(read, h.path)
	}
	var entries []Entry
	for _, h := range homes {
		for _, path := range h.candidates() {
			// The same file has two names through a symlink, or where case does not matter.
			if slices.Contains(read, path) || !isRegular(path) || slices.ContainsFunc(read, sameFileAs(path)) {
				continue
			}
			if h.shared && paths.Resolve(path) != path {
				continue // the agent can make such a link, to a file that it may not read
			}
			read = append(read, path)
			entries = append(entries, s.restrictionsIn(ctx, path, h.layer)...)
		}
	}
	return entries
}

// restrictionsIn reads a misnamed file in place of the proper one.
func (s *Settings) restrictionsIn(ctx context.Context, path string, proper layer) []Entry {
	name, meant := s.Places.Display(path), s.Places.Display(proper.path)
	if proper.shared && strings.Contains(filepath.Base(path), "local") {
		meant = LocalFile
	}
	d, err := open(path, name)
	if err != nil {
		s.fail(fmt.Errorf("%w; settings are JSON, and this is not their file's name: did you mean %s?", err, meant))
		return nil
	}
	proper.path, proper.misnamed = path, true
	entries := s.entriesOf(ctx, proper, d)
	warning := "only the restrictions in this file count: did you mean to name it " + meant + "?"
	if len(entries) > 0 {
		s.alert(name, warning)
	} else if path != filepath.Join(s.Places.Home, LocalFile) { // where "always" saves when home is the workspace
		s.warn(name, warning)
	}
	return entries
}

func (h settingsHome) candidates() []string {
	paths := slices.Clone(h.files)
	for _, dir := range h.folders {
		entries, _ := os.ReadDir(dir) // most of them do not exist
		for _, entry := range entries {
			if looksLikeSettings(entry.Name()) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// looksLikeSettings reports whether a file's name is that of settings, mistyped. One with any further word
// in it, such as settings.example.json or settings.json.bak, was set aside on purpose.
func looksLikeSettings(name string) bool {
	if strings.HasSuffix(name, "~") || strings.ContainsAny(name[:1], "#_") {
		return false
	}
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(name), separates)
	words = slices.DeleteFunc(words, func(word string) bool {
		return spelling.Near(word, "json") || spelling.Near(word, "local") || spelling.Near(word, "managed") ||
			slices.Contains([]string{"txt", "yaml", "yml", "toml", "js"}, word)
	})
	return len(words) == 1 && (spelling.Near(words[0], "settings") || words[0] == "config" || words[0] == "permissions")
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func sameFileAs(path string) func(other string) bool {
	return func(other string) bool {
		a, errA := os.Stat(path)
		b, errB := os.Stat(other)
		return errA == nil && errB == nil && os.SameFile(a, b)
	}
}
