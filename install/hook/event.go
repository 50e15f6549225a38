package hook

import (
	"encoding/json"
	"slices"
	"strings"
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
	// CallID is the same before and after a call. Response is the call's result.
	CallID   string          `json:"tool_use_id"`
	Response json.RawMessage `json:"tool_response"`
	// Source says where a prompt came from, and Subagent which subagent gets it. Not every agent sets them.
	Source   string `json:"source"`
	Subagent string `json:"agent_id"`
}

// IsReport reports whether the event tells of something that is over, so that a hook has nothing to stop.
func (e Event) IsReport() bool { return e.endsCall() || e.endsTurn() }

func (e Event) endsCall() bool {
	return e.Name == "PostToolUse" || e.Name == "PostToolUseFailure" || e.Name == "AfterTool"
}

func (e Event) endsTurn() bool { return e.Name == "Stop" || e.Name == "SessionEnd" }

// An input holds a tool's arguments, whose names and types differ from tool to tool.
type input map[string]json.RawMessage

// text returns the string at key, or "".
func (in input) text(key string) (value string) {
	_ = json.Unmarshal(in[key], &value)
	return value
}

// firstText returns the first string that is at one of the keys, or "".
func (in input) firstText(keys ...string) string {
	for _, key := range keys {
		if text := in.text(key); text != "" {
			return text
		}
	}
	return ""
}

// list returns the strings at key, which may hold a list or a single string.
func (in input) list(key string) (values []string) {
	if err := json.Unmarshal(in[key], &values); err != nil && in.text(key) != "" {
		return []string{in.text(key)}
	}
	return values
}

// personsWords returns the part of a prompt that is the person's own, if any.
// Agents paste in the files that the person mentions. They raise the same event for a
// subagent's instructions, and for their own notices, which quote commands and their output.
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
