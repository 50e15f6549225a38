package hook

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopsh/gate/action"
	"loopsh/shim/wrapper"
)

// actions returns what a call of one of the agent's own tools would read, write
// or fetch. It returns none for a tool that the rules are not about.
func (e Event) actions() []action.Action {
	var all []action.Action
	add := func(tool action.Tool, inputs ...string) {
		for _, text := range inputs {
			all = append(all, action.Action{Tool: tool, Input: text, Dir: e.Cwd})
		}
	}
	switch e.Tool {
	case "Read", "read_file", "read":
		add(action.Read, e.paths()...)
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "notebook_edit", "write_file", "replace", "edit", "write":
		add(action.Edit, e.paths()...)
	case "apply_patch":
		add(action.Edit, patched(e.Input.text("command"))...)
	case "view_image":
		add(action.Read, e.Input.text("path"))
	case "read_many_files":
		for _, pattern := range e.Input.list("include") {
			add(action.Read, e.matches(pattern)...)
		}
	case "WebFetch", "web_fetch":
		add(action.WebFetch, addresses(e.Input.text("url")+" "+e.Input.text("prompt"), e.Tool == "WebFetch")...)
	}
	return all
}

// search returns a call of the agent's search tool as a read of its folder, and
// as the line that it amounts to, by which the gate finds what it would reach.
func (e Event) search() []action.Action {
	if e.Tool != "Grep" && e.Tool != "grep_search" && e.Tool != "grep" {
		return nil
	}
	folder, line := cmp.Or(e.Input.text("path"), e.Input.text("dir_path"), "."), "rg --hidden"
	if glob := cmp.Or(e.Input.text("glob"), e.Input.text("include_pattern")); glob != "" {
		line += " -g " + wrapper.Quote(glob)
	}
	return []action.Action{
		{Tool: action.Read, Input: folder, Dir: e.Cwd},
		{Tool: action.Bash, Input: line + " -e . -- " + wrapper.Quote(folder), Dir: e.Cwd},
	}
}

// paths returns each file that the input may mean, and an empty path, which the gate refuses, if it names none.
func (e Event) paths() []string {
	var paths []string
	for _, key := range []string{"file_path", "notebook_path", "absolute_path", "path"} {
		if path := e.Input.text(key); path != "" {
			// Agents tidy a path before they open it: they fold "..", and drop spaces, a mention's @ or a scheme.
			tidied := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(path), "@"), "file://")
			paths = append(paths, path, filepath.Clean(tidied))
		}
	}
	if paths == nil {
		return []string{""}
	}
	return slices.Compact(paths)
}

// matches returns the files that a pattern or a folder's name stands for. A folder
// that exists, such as app/[id], is no pattern, and nor is the working folder.
func (e Event) matches(pattern string) []string {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(e.Cwd, path)
	}
	base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	if info, err := os.Stat(absolute(pattern)); err == nil && info.IsDir() {
		base, rest = pattern, "**"
	} else if err == nil {
		return []string{absolute(pattern)}
	}
	base = absolute(base)
	files, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithCaseInsensitive())
	for i, name := range files {
		files[i] = filepath.Join(base, name)
	}
	return files
}

// written returns the text that an edit puts in. What it replaces, and a patch's
// context, are a file's contents and are left out.
func (e Event) written() string {
	var texts []string
	var parts []input
	_ = json.Unmarshal(e.Input["edits"], &parts) // most tools make only one
	for _, in := range append(parts, e.Input) {
		for _, key := range []string{"content", "new_string", "new_source", "newText"} {
			if text := in.text(key); text != "" {
				texts = append(texts, text)
			}
		}
	}
	for line := range strings.Lines(e.Input.text("command")) {
		if added, ok := strings.CutPrefix(line, "+"); ok {
			texts = append(texts, strings.TrimSuffix(added, "\n"))
		}
	}
	return strings.Join(texts, "\n")
}

// patched returns the files that a patch of Codex's adds, changes, deletes or moves to.
func patched(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				paths = append(paths, strings.TrimSpace(path), filepath.Clean(strings.TrimSpace(path)))
			}
		}
	}
	if paths == nil {
		return []string{""}
	}
	return slices.Compact(paths)
}

// addresses returns the web addresses in text, or only its first word.
func addresses(text string, first bool) []string {
	words := strings.Fields(text)
	if first {
		return append(words, "")[:1]
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, "://") })
}
