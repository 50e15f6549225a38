package hook

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
)

// An Event is what an agent tells its hook.
type Event struct {
	Name           string `json:"hook_event_name"`
	Session        string `json:"session_id"`
	Cwd            string `json:"cwd"`
	Prompt         string `json:"prompt"`
	PermissionMode string `json:"permission_mode"`
	Tool           string `json:"tool_name"`
	Input          input  `json:"tool_input"`
	// Source says where a prompt came from, and Subagent to whom, if the agent tells.
	Source   string `json:"source"`
	Subagent string `json:"agent_id"`
}

// personsWords returns the part of a prompt that is the person's own, if any.
// Agents paste in the files that the person mentions. They raise the same event for
// a subagent's brief, and for their own notices, which quote commands and their output.
func (e Event) personsWords(agent string) string {
	prompt := e.Prompt
	switch agent {
	case "gemini":
		prompt, _, _ = strings.Cut(prompt, "\n--- Content from referenced files ---")
		if strings.HasPrefix(prompt, "User steering update:") {
			return "" // a background job's output comes this way too
		}
	case "pi":
		// The files come first, and can hold the closing tag themselves.
		if end := strings.LastIndex(prompt, "</file>\n"); end >= 0 && strings.Contains(prompt, `<file name="`) {
			prompt = prompt[end+len("</file>\n"):]
		}
	}
	prompt = strings.TrimSpace(prompt)
	if strings.HasPrefix(prompt, "<") || e.Subagent != "" || !slices.Contains([]string{"", "user", "sdk"}, e.Source) {
		return ""
	}
	return prompt
}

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
