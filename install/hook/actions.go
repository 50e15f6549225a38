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

// A toolKind says what one of the agent's own tools does with its input.
type toolKind int

const (
	// An unknownTool, such as an MCP server's, may both read and change any path that it is given.
	unknownTool toolKind = iota
	readTool
	// A readManyTool takes glob patterns.
	readManyTool
	// A listTool gives the names in a folder.
	listTool
	searchTool
	editTool
	patchTool
	fetchTool
)

func (e Event) toolKind() toolKind {
	switch e.Tool {
	case "Read", "read_file", "read", "view_image", "zoom_image":
		return readTool
	case "read_many_files":
		return readManyTool
	case "Glob", "glob", "list_directory", "list", "ls", "find":
		return listTool
	case "Grep", "grep_search", "grep":
		return searchTool
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "notebook_edit", "write_file", "replace", "edit", "write":
		return editTool
	case "apply_patch":
		return patchTool
	case "WebFetch", "web_fetch", "webfetch":
		return fetchTool
	}
	return unknownTool
}

func (e Event) isShell() bool { return e.Tool == "Bash" || e.Tool == "run_shell_command" }

// actions returns what a call of one of the agent's own tools may read, write or fetch.
func (e Event) actions() []action.Action {
	var all []action.Action
	add := func(tool action.Tool, inputs ...string) {
		for _, text := range inputs {
			all = append(all, action.Action{Tool: tool, Input: text, Dir: e.Cwd})
		}
	}
	switch e.toolKind() {
	case readTool:
		add(action.Read, e.requiredPaths()...)
	case readManyTool:
		for _, pattern := range e.Input.list("include") {
			add(action.Read, e.expand(pattern)...)
		}
	case listTool:
		add(action.Read, e.namedPaths()...)
	case searchTool:
		return e.search()
	case editTool:
		add(action.Edit, e.requiredPaths()...)
	case patchTool:
		add(action.Edit, patchedFiles(e.patch())...)
	case fetchTool:
		add(action.WebFetch, e.urls()...)
	case unknownTool:
		paths := e.possiblePaths()
		add(action.Read, paths...)
		add(action.Edit, paths...)
	}
	return all
}

// patch returns the input of apply_patch, as Codex or opencode names it.
func (e Event) patch() string { return cmp.Or(e.Input.text("command"), e.Input.text("patchText")) }

// search returns a call of the agent's search tool as two actions: a read of its folder,
// and the equivalent rg command, from which the gate works out the files that it would reach.
func (e Event) search() (all []action.Action) {
	line := "rg --hidden"
	if glob := cmp.Or(e.Input.text("glob"), e.Input.text("include_pattern"), e.Input.text("include")); glob != "" {
		line += " -g " + wrapper.Quote(glob)
	}
	for _, folder := range pathVariants(cmp.Or(e.Input.text("path"), e.Input.text("dir_path"), ".")) {
		word := wrapper.Quote(folder)
		if first, rest, _ := strings.Cut(folder, "/"); first == "~" {
			word = "~/" + wrapper.Quote(rest) // agents expand it, so it must stay unquoted
		}
		all = append(all,
			action.Action{Tool: action.Read, Input: folder, Dir: e.Cwd},
			action.Action{Tool: action.Bash, Input: line + " -e . -- " + word, Dir: e.Cwd})
	}
	return all
}

// written returns the text that an edit adds. The text that it replaces, and a patch's
// context, are left out: they are a file's contents, which the reviewer must not see.
func (e Event) written() string {
	var texts []string
	var edits []input
	_ = json.Unmarshal(e.Input["edits"], &edits) // most tools make a single edit, and have no such list
	for _, in := range append(edits, e.Input) {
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

// patchedFiles returns the files that a patch adds, changes, deletes or moves to.
// If it names none, the result is an empty path, which the gate refuses.
func patchedFiles(patch string) (paths []string) {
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

// urls returns what a fetch tool is asked for. web_fetch takes its URLs anywhere in a prompt.
// For another tool with no URL, the result is an empty one, which the gate refuses.
func (e Event) urls() []string {
	words := strings.Fields(e.Input.text("url") + " " + e.Input.text("prompt"))
	if e.Tool != "web_fetch" {
		return append(words, "")[:1]
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, "://") })
}
