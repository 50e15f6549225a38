package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"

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

// isOutdated reports whether the file still has the edit, which lacks part of the current one.
func (e edit) isOutdated(current edit) bool {
	return e.isApplied() && len(e.Amendments) < len(current.Amendments)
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

// exitHookSeconds is the limit for a hook that the agent's exit waits for.
const exitHookSeconds = 5

func newHook(matcher, command string, timeout int) hookGroup {
	return hookGroup{matcher, []hookCommand{{"command", command, timeout}}}
}

// addHooks returns the amendments that give each of some events a hook, for all tools.
func addHooks(command string, timeout int, events ...string) (amendments []settings.Amendment) {
	for _, event := range events {
		amendments = append(amendments, settings.Add("hooks."+event, newHook("", command, timeout)))
	}
	return amendments
}

// hookCommandFor returns the shell line with which an agent calls loopsh's hook.
func hookCommandFor(places paths.Places, agent string) string {
	return wrapper.Quote(loopshPath(places)) + " hook " + agent
}

const recordVersion = 1

// An editRecord is stored for each agent whose settings were edited, so that the edit can be taken back.
type editRecord struct {
	Version int `json:"version"`
	edit
	// Original is null if there was no file. Result is what the edit made of it.
	Original []byte `json:"original"`
	Result   []byte `json:"result"`
	// Folders are those that were made for the file, innermost first.
	Folders []string `json:"folders,omitempty"`
}

func recordFolder(places paths.Places) string { return filepath.Join(places.State, "installed") }

func recordPath(places paths.Places, a agent) string {
	return filepath.Join(recordFolder(places), a.name+".json")
}

// readRecord returns nil if the agent's settings have not been edited.
func readRecord(places paths.Places, a agent) (*editRecord, error) {
	path := recordPath(places, a)
	text, err := readIfExists(path)
	if text == nil || err != nil {
		return nil, err
	}
	var r editRecord
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if r.Version != recordVersion {
		return nil, fmt.Errorf("%s has format %d, from a newer loopsh", path, r.Version)
	}
	return &r, nil
}

// restoredText returns the file as it would be without the edit: the original, to the
// byte, unless someone has changed it since.
func (r *editRecord) restoredText() ([]byte, error) {
	now, err := readIfExists(r.Path)
	switch {
	case err != nil || now == nil:
		return nil, err
	case bytes.Equal(now, r.Result):
		return r.Original, nil
	}
	return settings.Retract(now, r.Original, r.Path, r.Amendments)
}
