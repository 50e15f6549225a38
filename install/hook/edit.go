package hook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// callKey returns a text that is the same in the events before and after a call.
func (e Event) callKey() string {
	if e.CallID != "" {
		return e.CallID
	}
	// Gemini CLI gives no id. It lets the person change what an edit writes, so only the file can count there.
	fields := e.Input.fields()
	if e.toolKind() == editTool {
		fields = slices.DeleteFunc(fields, func(f field) bool { return !f.namedAsPath() })
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q", e.Tool, fields)))
}

// failed reports whether an event after a call says that the call failed.
func (e Event) failed() bool {
	var response struct{ Error *json.RawMessage }
	_ = json.Unmarshal(e.Response, &response) // only Gemini CLI puts the error there
	return e.Name == "PostToolUseFailure" || (e.Name == "AfterTool" && response.Error != nil)
}

// expectedSum returns the SHA-256 of what an edit will leave in its file. It is zero unless that is plain: tools have
// their own ways with notebooks, patches and text that does not match exactly.
func (e Event) expectedSum() (sum [sha256.Size]byte) {
	paths := e.namedPaths()
	if e.toolKind() != editTool || len(paths) == 0 {
		return sum
	}
	if _, whole := e.Input["content"]; whole {
		return sha256.Sum256([]byte(e.Input.text("content")))
	}
	text, ok := readSmallFile(e.absolute(paths[len(paths)-1]))
	for _, in := range e.edits() {
		old := in.firstText("old_string", "oldString", "oldText")
		ok = ok && old != "" && strings.Contains(text, old)
		if ok {
			// A tool that was not asked to replace all fails if there is more than one.
			text = strings.ReplaceAll(text, old, in.firstText("new_string", "newString", "newText"))
		}
	}
	if !ok {
		return sum
	}
	return sha256.Sum256([]byte(text))
}

// edits returns the replacements that a call makes. Most tools make a single one, and have no list.
func (e Event) edits() (edits []input) {
	if json.Unmarshal(e.Input["edits"], &edits) != nil || len(edits) == 0 {
		return []input{e.Input}
	}
	return edits
}

func readSmallFile(path string) (text string, ok bool) {
	const maxSize = 8 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

// guessesFile reports whether the tool will search the workspace for a file that it cannot find by the name given.
// loopsh could neither judge nor save the one that it chooses.
func (e Event) guessesFile(agent string) bool {
	name := e.Input.text("file_path")
	if agent != "gemini" || e.Tool != "replace" || e.Input.text("old_string") == "" || filepath.IsAbs(name) {
		return false
	}
	_, err := os.Stat(e.absolute(strings.TrimPrefix(name, "@")))
	if err != nil {
		_, err = os.Stat(e.absolute(name))
	}
	return err != nil
}
