package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// setEscaper escapes what has a meaning only between brackets.
var setEscaper = strings.NewReplacer("!", `\!`, "^", `\^`, "-", `\-`, ":", `\:`)

// expandGlob returns the words that a field gives once it is matched against files.
func (w *walker) expandGlob(s *state, field []piece) []program.Word {
	word := concat(field)
	glob, ok := globOf(field)
	if !ok {
		return []program.Word{word}
	}
	word.WholeDir = wholeDir(glob, word.Text)
	if !word.Known() {
		word.Shape = program.Spread
		return []program.Word{word}
	}
	found := w.fs.glob(s.dir, glob)
	if found.matchesParent {
		w.doubt("a pattern that may match ..")
	}
	if s.customGlobs {
		w.mayAbort(*s) // as with failglob
	}
	var words []program.Word
	if found.incomplete || s.customGlobs {
		// An unknown word stands for the other matches.
		at := strings.IndexAny(word.Text, "*?[")
		text := word.Text[:at] + program.Hole + word.Text[at:]
		words = append(words, program.Word{Text: text, Shape: program.Spread, WholeDir: word.WholeDir})
	}
	for _, match := range found.matches {
		words = append(words, program.Word{Text: match, WholeDir: word.WholeDir})
		w.recordMatch(absolute(s.dir, match))
	}
	if len(found.matches) == 0 && !found.incomplete {
		words = append(words, word) // bash leaves the pattern as it is
	}
	if w.fs.changed {
		for _, word := range words {
			w.staleMatches[word.Text] = true
		}
	}
	return words
}

// recordMatch adds a glob's match to Matches, if the folder that lists it is outside the workspace.
func (w *walker) recordMatch(path string) {
	folder, _ := filepath.Split(strings.TrimRight(path, "/"))
	if !w.places.InWorkspace(w.fs.resolve(folder)) {
		w.Matches = append(w.Matches, File{Access: program.Stat, Name: filepath.Clean(path), Path: w.fs.resolve(path)})
	}
}

// globOf returns a field as a pattern, with its quoted parts escaped. It reports false if it has no wildcard.
func globOf(field []piece) (glob string, ok bool) {
	if !slices.ContainsFunc(field, func(p piece) bool { return !p.quoted && strings.ContainsAny(p.Text, "*?[") }) {
		return "", false
	}
	var built strings.Builder
	for _, p := range field {
		if p.quoted {
			built.WriteString(setEscaper.Replace(string(paths.Literal(p.Text))))
		} else {
			built.WriteString(p.Text)
		}
	}
	glob = built.String()
	return glob, pattern.HasMeta(glob, 0) && strings.ContainsAny(glob, "*?]")
}

// wholeDir returns the directory of which a pattern takes every entry, or "". text is the pattern without escapes.
func wholeDir(glob, text string) string {
	segments := strings.Split(strings.TrimRight(glob, "/"), "/")
	names := strings.Split(strings.TrimRight(text, "/"), "/")
	n := len(segments)
	for n > 0 && matchesAnyName(segments[n-1]) {
		n--
	}
	if n == len(segments) || len(segments) != len(names) {
		return ""
	}
	return strings.Join(append(names[:n:n], "."), "/")
}

// matchesAnyName reports whether a pattern asks for no particular letter, as "*", ".*" and ".[!.]*" do.
func matchesAnyName(glob string) bool {
	open, end := strings.Index(glob, "["), strings.LastIndex(glob, "]")
	if open >= 0 && end > open {
		set := glob[open+1 : end]
		if strings.ContainsAny(set, "!^:") || strings.Contains(strings.ToLower(set), "a-z") {
			glob = glob[:open] + glob[end+1:]
		}
	}
	return strings.Contains(glob, "*") && strings.Trim(strings.TrimPrefix(glob, "."), "*?") == ""
}
