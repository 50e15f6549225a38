package hook

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// maxPath is the longest path that the kernel takes.
const maxPath = 4096

// A field is one string in a tool's input, with the name of the argument that holds it.
type field struct{ key, text string }

// fields returns the strings in a JSON value, at any depth. The names of an
// object's members are among them, as some tools take a map from paths to contents.
func fields(key string, value json.RawMessage) (all []field) {
	var text string
	var items []json.RawMessage
	var members input
	switch {
	case json.Unmarshal(value, &text) == nil:
		return []field{{key, text}}
	case json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			all = append(all, fields(key, item)...)
		}
	case json.Unmarshal(value, &members) == nil:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if strings.ContainsAny(name, "./") {
				all = append(all, field{key, name})
			}
		}
		all = append(all, members.fields()...)
	}
	return all
}

func (in input) fields() (all []field) {
	for _, key := range slices.Sorted(maps.Keys(in)) {
		all = append(all, fields(key, in[key])...)
	}
	return all
}

// namedAsPath reports whether the argument's name says that it holds a path, as file_path and outDirs do.
func (f field) namedAsPath() bool {
	name := strings.ToLower(strings.TrimRightFunc(f.key, unicode.IsDigit))
	name = strings.TrimSuffix(strings.ReplaceAll(name, "_", ""), "s")
	endings := []string{"path", "file", "filename", "dir", "directory", "directorie", "folder", "destination"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// pathVariants returns the paths that an agent may make of text. Agents normalise a path
// before they open it: they fold "..", and drop spaces, a mention's @, a scheme or backslashes.
func pathVariants(text string) []string {
	trimmed := strings.TrimPrefix(strings.TrimSpace(text), "@")
	paths := []string{text, filepath.Clean(strings.TrimPrefix(trimmed, "file://"))}
	if address, err := url.Parse(trimmed); err == nil && address.Scheme == "file" {
		paths = append(paths, filepath.Clean(address.Path))
	}
	if strings.Contains(trimmed, `\`) {
		paths = append(paths, filepath.Clean(strings.ReplaceAll(trimmed, `\`, "")))
	}
	// Gemini CLI takes this to start in the workspace, and pi makes every space a plain one.
	if rest, ok := strings.CutPrefix(text, "@/"); ok {
		paths = append(paths, filepath.Clean(strings.TrimLeft(rest, "/")))
	}
	if plain := strings.Map(plainSpace, text); plain != text {
		paths = append(paths, pathVariants(plain)...)
	}
	return slices.Compact(paths)
}

func plainSpace(r rune) rune {
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return r
}

// namedPaths returns the paths in the arguments that are named as paths.
func (e Event) namedPaths() (paths []string) {
	for _, f := range e.Input.fields() {
		if f.namedAsPath() && f.text != "" {
			paths = append(paths, pathVariants(f.text)...)
		}
	}
	return paths
}

// requiredPaths is namedPaths for a tool that must name one. If it does not, the result
// is an empty path, which the gate refuses.
func (e Event) requiredPaths() []string {
	if paths := e.namedPaths(); paths != nil {
		return paths
	}
	return []string{""}
}

// possiblePaths returns each string in the input of an unknown tool that may be
// a path, going by the name of its argument or by how it looks.
func (e Event) possiblePaths() (paths []string) {
	for _, f := range e.Input.fields() {
		if strings.TrimSpace(f.text) == "" || len(f.text) > maxPath || strings.Contains(f.text, "\x00") {
			continue
		}
		for _, path := range pathVariants(f.text) {
			if f.namedAsPath() || e.looksLikePath(path) {
				paths = append(paths, path)
			}
		}
		if f.namedAsPath() && strings.ContainsAny(f.text, "*?[{") {
			paths = append(paths, e.expand(f.text)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// looksLikePath reports whether text starts in home, names something that exists,
// or names something new in a folder that does.
func (e Event) looksLikePath(text string) bool {
	exists := func(path string) bool {
		_, err := os.Lstat(e.absolute(path))
		return err == nil
	}
	if exists(text) {
		return true
	}
	if strings.Contains(text, "\n") || !strings.Contains(text, "/") {
		return false
	}
	return strings.HasPrefix(text, "~/") || exists(filepath.Dir(text))
}

func (e Event) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Cwd, path)
}

// expand returns the files that a glob pattern or a folder's name stands for. A path
// that exists, such as app/[id], is taken literally, and so is the working folder.
func (e Event) expand(pattern string) []string {
	base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	if info, err := os.Stat(e.absolute(pattern)); err == nil && info.IsDir() {
		base, rest = pattern, "**"
	} else if err == nil {
		return []string{e.absolute(pattern)}
	}
	base = e.absolute(base)
	files, _ := doublestar.Glob(os.DirFS(base), rest,
		doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithCaseInsensitive())
	for i, name := range files {
		files[i] = filepath.Join(base, name)
	}
	return files
}
