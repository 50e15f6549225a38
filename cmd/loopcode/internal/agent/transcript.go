package agent

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/audit"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

const (
	transcriptVersion = 1
	// transcriptMaxAge is how long a conversation is kept after its last change.
	transcriptMaxAge = 30 * 24 * time.Hour
)

// An entry is one line of a transcript. It has a Session, a Message, a Restart or an Event.
type entry struct {
	Version int `json:"v"`
	// Session is the one that wrote the entries from here on.
	Session string `json:"session,omitempty"`
	// Message is appended to the conversation, and Restart replaces the conversation.
	Message *model.Message   `json:"message,omitempty"`
	Restart *[]model.Message `json:"restart,omitempty"`
	Kind    string           `json:"kind,omitempty"`
	Event   json.RawMessage  `json:"event,omitempty"`
}

// savedEvents holds a decoder for each kind of event that is saved.
var savedEvents = map[string]func(json.RawMessage) (Event, error){
	"TurnStarted": decode[TurnStarted], "TurnEnded": decode[TurnEnded], "Usage": decode[Usage],
	"Message": decode[Message], "Text": decode[Text], "Thinking": decode[Thinking], "Decided": decode[Decided],
	"ToolStarted": decode[ToolStarted], "ToolEnded": decode[ToolEnded], "JobEnded": decode[JobEnded],
	"Compacted": decode[Compacted], "Undone": decode[Undone], "Cleared": decode[Cleared],
}

func decode[E Event](data json.RawMessage) (Event, error) {
	var e E
	err := json.Unmarshal(data, &e)
	return e, err
}

// transcriptFolder is in the state folder, so no confined command can read a conversation or add to one.
func transcriptFolder(places paths.Places) string {
	return filepath.Join(places.State, "conversations", places.Key())
}

// A transcript saves a conversation as it goes, in an append-only file that one process has locked.
type transcript struct {
	folder, session string
	warn            func(text string)

	mu   sync.Mutex
	file *os.File
	// broken is set once a write has failed. A conversation with a gap would mislead, so no more is written.
	broken bool
	// thinking and text gather the pieces of the reply that has this id, which is saved whole when it ends.
	reply          string
	thinking, text []byte
}

func (t *transcript) addEvent(e Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := e.(type) {
	case Thinking:
		t.reply, t.thinking = e.Reply, append(t.thinking, e.Text...)
	case Text:
		t.reply, t.text = e.Reply, append(t.text, e.Text...)
	case Retrying:
		t.thinking, t.text = nil, nil
	case Usage, TurnEnded:
		if len(t.thinking) > 0 {
			t.appendEvent(Thinking{t.reply, string(t.thinking)})
		}
		if len(t.text) > 0 {
			t.appendEvent(Text{t.reply, string(t.text)})
		}
		t.thinking, t.text = nil, nil
		t.appendEvent(e)
	default:
		// Only a turn creates the file, so that a session without one leaves nothing to continue.
		_, startsTurn := e.(TurnStarted)
		if savedEvents[Kind(e)] != nil && (startsTurn || t.file != nil) {
			t.appendEvent(e)
		}
	}
}

func (t *transcript) appendEvent(e Event) {
	data, _ := json.Marshal(e) // events hold plain values, and an Input is valid
	t.appendEntry(entry{Kind: Kind(e), Event: data})
}

func (t *transcript) addEntry(e entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.appendEntry(e)
}

func (t *transcript) appendEntry(e entry) {
	if t.broken {
		return
	}
	var err error
	if t.file == nil {
		err = t.create()
	}
	if err == nil {
		err = t.writeLine(e)
	}
	if err != nil {
		t.broken = true
		t.warn("the conversation is no longer being saved for --continue: " + err.Error())
	}
}

func (t *transcript) writeLine(e entry) error {
	e.Version = transcriptVersion
	data, err := json.Marshal(e)
	if err == nil {
		// The newline comes first, so that an entry which was cut short cannot take this one with it.
		_, err = t.file.Write(append([]byte{'\n'}, data...))
	}
	return err
}

// create starts a new file, and deletes the expired transcripts of every workspace.
func (t *transcript) create() error {
	if err := os.MkdirAll(t.folder, 0o700); err != nil {
		return err
	}
	all := filepath.Dir(t.folder)
	others, _ := fs.Glob(os.DirFS(all), "*/*.jsonl") // a folder that cannot be listed keeps its files
	for _, name := range others {
		path := filepath.Join(all, name)
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > transcriptMaxAge {
			os.Remove(path)
		}
	}
	name := time.Now().UTC().Format("20060102-150405-") + audit.NewID() + ".jsonl"
	if err := t.open(filepath.Join(t.folder, name)); err != nil {
		return err
	}
	return t.writeLine(entry{Session: t.session})
}

func (t *transcript) open(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err := lock.Try(file); errors.Is(err, lock.ErrHeld) {
		file.Close()
		return errors.New("the latest conversation of this workspace is open in another loopcode: " +
			"end that one, or leave out --continue")
	}
	t.file = file
	return nil
}

// close ends the file. The next entry starts another.
func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		t.file.Close()
	}
	t.file, t.broken = nil, false
}
