package install

import (
	"bytes"
	"encoding/json"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim/wrapper"
)

// An edit is what loopsh adds to one settings file.
type edit struct {
	Path       string               `json:"path"`
	Amendments []settings.Amendment `json:"amendments"`
}

// isApplied reports whether the file has the edit in it.
func (e edit) isApplied() bool {
	before, err := readIfExists(e.Path)
	after, amendErr := settings.Amend(before, e.Path, e.Amendments)
	return err == nil && amendErr == nil && bytes.Equal(before, after)
}

// amendToStrictJSON is for settings that last one run. They lose their comments, which not every reader takes.
func amendToStrictJSON(text []byte, name string, amendments []settings.Amendment) ([]byte, error) {
	text, err := settings.Amend(text, name, amendments)
	if err != nil {
		return nil, err
	}
	var strict json.RawMessage
	err = settings.Unmarshal(text, name, &strict)
	return strict, err
}

// jsonString returns text as a JSON string, which is one in TOML and JavaScript too.
func jsonString(text string) json.RawMessage { return settings.Set("", text).Value }

// A hookGroup is an entry in the list of an event's hooks. Three agents share its shape.
type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

// hookSeconds is how long a hook may take. An agent goes ahead without one that
// has timed out, so the limit is far beyond what any load could cause.
const hookSeconds = 3600

func newHook(matcher, command string, timeout int) hookGroup {
	return hookGroup{matcher, []hookCommand{{"command", command, timeout}}}
}

// hookCommandFor returns the shell line with which an agent calls loopsh's hook.
func hookCommandFor(places paths.Places, agent string) string {
	return wrapper.Quote(loopshPath(places)) + " hook " + agent
}
