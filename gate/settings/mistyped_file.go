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

// readMisnamed returns the restrictions in files that were meant as settings, such as settings.jsonc.
func (s *Settings) readMisnamed(ctx context.Context, from Sources) []Entry {
	home, root := from.Places.Home, from.Places.Root
	user, project, managed := from.userLayer(), from.projectLayer(), from.managedLayer()
	alreadyRead := []string{user.path, project.path, filepath.Join(root, LocalFile), from.File, managed.path}

	var entries []Entry
	readInPlaceOf := func(proper layer, candidates []string) {
		for _, path := range candidates {
			if slices.Contains(alreadyRead, path) || !isOtherRegularFile(path, alreadyRead) {
				continue
			}
			if proper.project && paths.Resolve(path) != path {
				continue // the agent can make such a symlink, to a file that it may not read
			}
			alreadyRead = append(alreadyRead, path)
			entries = append(entries, s.readRestrictions(ctx, path, proper)...)
		}
	}
	readInPlaceOf(user, candidatesUnder(home))
	readInPlaceOf(user, candidatesIn(filepath.Join(home, ".config"), "loopcode", "loopsh"))
	if root != home {
		readInPlaceOf(project, candidatesUnder(root))
	}
	if managed.path != "" {
		folder := filepath.Dir(managed.path)
		readInPlaceOf(managed, candidatesIn(filepath.Dir(folder), filepath.Base(folder), "loopsh"))
	}
	return entries
}

// readRestrictions reads the misnamed file at path, in place of the proper one.
func (s *Settings) readRestrictions(ctx context.Context, path string, proper layer) []Entry {
	name, meant := s.Places.Display(path), s.Places.Display(proper.path)
	if proper.project && strings.Contains(filepath.Base(path), "local") {
		meant = LocalFile
	}
	d, err := openDocument(path, name)
	if err != nil {
		s.fail(fmt.Errorf("%w; settings are JSON, and this is not their file's name: did you mean %s?", err, meant))
		return nil
	}
	misnamed := layer{path: path, slashRoot: proper.slashRoot, project: proper.project, misnamed: true}
	entries := s.readDocument(ctx, misnamed, d)
	const warning = "only the restrictions in this file count: did you mean to name it %s?"
	if len(entries) > 0 {
		s.urgentf(name, warning, meant)
	} else if path != filepath.Join(s.Places.Home, LocalFile) { // where "always" saves when home is the workspace
		s.warnf(name, warning, meant)
	}
	return entries
}

// candidatesUnder returns the paths at which someone may have put the settings of a home or a workspace.
func candidatesUnder(dir string) []string {
	files := []string{filepath.Join(dir, ".loopcode.json"), filepath.Join(dir, ".loopsh.json")}
	return append(files, candidatesIn(dir, ".loopcode", ".loopsh")...)
}

// candidatesIn returns the files that look like settings in some of the folders of parent.
func candidatesIn(parent string, folders ...string) []string {
	var files []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(parent, folder)) // most of them do not exist
		for _, entry := range entries {
			if looksLikeSettings(entry.Name()) {
				files = append(files, filepath.Join(parent, folder, entry.Name()))
			}
		}
	}
	return files
}

// looksLikeSettings reports whether a file's name is that of settings, mistyped. One with any further word
// in it, such as settings.example.json or settings.json.bak, was set aside on purpose.
func looksLikeSettings(name string) bool {
	if strings.HasSuffix(name, "~") || strings.ContainsAny(name[:1], "#_") {
		return false
	}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(name), isSeparator)
	words = slices.DeleteFunc(words, func(word string) bool {
		return spelling.Near(word, "json") || spelling.Near(word, "local") || spelling.Near(word, "managed") ||
			slices.Contains([]string{"txt", "yaml", "yml", "toml", "js"}, word)
	})
	return len(words) == 1 && (spelling.Near(words[0], "settings") || words[0] == "config" || words[0] == "permissions")
}

// isOtherRegularFile reports whether path is a regular file, and none of the known
// ones. One file has two names through a symlink, or where case does not matter.
func isOtherRegularFile(path string, known []string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return !slices.ContainsFunc(known, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}
