package lsp

import (
	"encoding/json"
	"net/url"
	"path/filepath"
)

// A Position counts lines, and UTF-16 units within a line, from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is a stretch of a file, of which only the start is used.
type Range struct {
	Start Position `json:"start"`
}

// A Location is a place in a file. It comes from the server, so it may have any path at all.
type Location struct {
	URI   URI   `json:"uri"`
	Range Range `json:"range"`
}

// A URI names a file.
type URI string

func uriOf(path string) URI { return URI((&url.URL{Scheme: "file", Path: path}).String()) }

// Path returns the file's absolute path, or "" if the URI is of another kind.
func (u URI) Path() string {
	address, err := url.Parse(string(u))
	if err != nil || address.Scheme != "file" || !filepath.IsAbs(address.Path) {
		return ""
	}
	return filepath.Clean(address.Path)
}

// A Severity says how serious a diagnostic is. A server may leave it out.
type Severity int

// The severities above mere hints.
const (
	Error   Severity = 1
	Warning Severity = 2
)

// A Diagnostic is an error or warning in a file.
type Diagnostic struct {
	Range    Range    `json:"range"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// locations decodes null, one Location or a list of them. The client does not offer to take LocationLinks.
type locations []Location

func (l *locations) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*l = make(locations, 1)
		return json.Unmarshal(data, &(*l)[0])
	}
	return json.Unmarshal(data, (*[]Location)(l))
}

type document struct {
	URI        URI     `json:"uri"`
	LanguageID string  `json:"languageId,omitempty"`
	Version    int     `json:"version,omitempty"`
	Text       *string `json:"text,omitempty"`
}

type documentParams struct {
	Document document        `json:"textDocument"`
	Position *Position       `json:"position,omitempty"`
	Context  json.RawMessage `json:"context,omitempty"`
}

type folder struct {
	URI  URI    `json:"uri"`
	Name string `json:"name"`
}

type initializeParams struct {
	// ProcessID stays null: a server that could not see this process would exit.
	ProcessID    *int            `json:"processId"`
	RootURI      URI             `json:"rootUri"`
	Folders      []folder        `json:"workspaceFolders"`
	Options      json.RawMessage `json:"initializationOptions,omitempty"`
	Capabilities json.RawMessage `json:"capabilities"`
}

const capabilities = `{
	"window": {"workDoneProgress": true},
	"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {
		"synchronization": {"didSave": true}, "publishDiagnostics": {"versionSupport": true},
		"diagnostic": {}, "definition": {}, "references": {}
	},
	"experimental": {"serverStatusNotification": true}
}`

// A fileEvent's Type is one of these.
const (
	created = 1
	changed = 2
	deleted = 3
)

type fileEvent struct {
	URI  URI `json:"uri"`
	Type int `json:"type"`
}
