package hook

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/shim/wrapper"
)

// A kind says what one of the agent's own tools does with the paths in its input.
type kind int

const (
	// unknown tools, such as those of MCP servers, may both read and change any path that they are given.
	unknown kind = iota
	reader
	// A manyReader takes patterns.
	manyReader
	// A lister gives the names in a folder.
	lister
	searcher
	editor
	patcher
	fetcher
)

func (e Event) kind() kind {
	switch e.Tool {
	case "Read", "read_file", "read", "view_image", "zoom_image":
		return reader
	case "read_many_files":
		return manyReader
	case "Glob", "glob", "list_directory", "list", "ls", "find":
		return lister
	case "Grep", "grep_search", "grep":
		return searcher
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "notebook_edit", "write_file", "replace", "edit", "write":
		return editor
	case "apply_patch":
		return patcher
	case "WebFetch", "web_fetch", "webfetch":
		return fetcher
	}
	return unknown
}

// actions returns what a call of one of the agent's own tools may read, write or fetch.
func (e Event) actions() []action.Action {
	var all []action.Action
	add := func(tool action.Tool, inputs ...string) {
		for _, text := range inputs {
			all = append(all, action.Action{Tool: tool, Input: text, Dir: e.Cwd})
		}
	}
	switch e.kind() {
	case reader:
		add(action.Read, e.requiredPaths()...)
	case manyReader:
		for _, pattern := range e.Input.list("include") {
			add(action.Read, e.matches(pattern)...)
		}
	case lister:
		add(action.Read, e.namedPaths()...)
	case searcher:
		return e.search()
	case editor:
		add(action.Edit, e.requiredPaths()...)
	case patcher:
		add(action.Edit, patched(e.patch())...)
	case fetcher:
		add(action.WebFetch, addresses(e.Input.text("url")+" "+e.Input.text("prompt"), e.Tool != "web_fetch")...)
	case unknown:
		paths := e.possiblePaths()
		add(action.Read, paths...)
		add(action.Edit, paths...)
	}
	return all
}

// patch returns the input of apply_patch, as Codex or opencode names it.
func (e Event) patch() string { return cmp.Or(e.Input.text("command"), e.Input.text("patchText")) }

// search returns a call of the agent's search tool as a read of its folder, and
// as the line that it amounts to, by which the gate finds what it would reach.
func (e Event) search() []action.Action {
	folder, line := cmp.Or(e.Input.text("path"), e.Input.text("dir_path"), "."), "rg --hidden"
	if glob := cmp.Or(e.Input.text("glob"), e.Input.text("include_pattern"), e.Input.text("include")); glob != "" {
		line += " -g " + wrapper.Quote(glob)
	}
	return []action.Action{
		{Tool: action.Read, Input: folder, Dir: e.Cwd},
		{Tool: action.Bash, Input: line + " -e . -- " + wrapper.Quote(folder), Dir: e.Cwd},
	}
}

// written returns the text that an edit puts in. What it replaces, and a patch's
// context, are a file's contents and are left out.
func (e Event) written() string {
	var texts []string
	var parts []input
	_ = json.Unmarshal(e.Input["edits"], &parts) // most tools make only one
	for _, in := range append(parts, e.Input) {
		for _, key := range []string{"content", "new_string", "new_source", "newText", "newString"} {
			if text := in.text(key); text != "" {
				texts = append(texts, text)
			}
		}
	}
	for line := range strings.Lines(e.patch()) {
		if added, ok := strings.CutPrefix(line, "+"); ok {
			texts = append(texts, strings.TrimSuffix(added, "\n"))
		}
	}
	return strings.Join(texts, "\n")
}

// patched returns the files that a patch adds, changes, deletes or moves to.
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
