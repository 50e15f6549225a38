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
	// transcriptLife is how long a conversation is kept after its last change.
	transcriptLife = 30 * 24 * time.Hour
)

// An entry is one line of a transcript. It has a Session, a Message, a Restart or an Event.
type entry struct {
	Version int `json:"v"`
	// Session is the one that wrote the entries from here on.
	Session string `json:"session,omitempty"`
	// Message is added to what the model has, and Restart takes the place of all that.
	Message *model.Message   `json:"message,omitempty"`
	Restart *[]model.Message `json:"restart,omitempty"`
	Kind    string           `json:"kind,omitempty"`
	Event   json.RawMessage  `json:"event,omitempty"`
}

// saved holds the decoders of the events that are kept, by kind.
var saved = map[string]func(json.RawMessage) (Event, error){
	"TurnStarted": decode[TurnStarted], "Message": decode[Message], "Text": decode[Text], "Thinking": decode[Thinking], "Usage": decode[Usage],
	"ToolStarted": decode[ToolStarted], "Decided": decode[Decided], "ToolEnded": decode[ToolEnded], "JobEnded": decode[JobEnded],
	"Compacted": decode[Compacted], "TurnEnded": decode[TurnEnded], "Undone": decode[Undone], "Cleared": decode[Cleared],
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

// A transcript saves a conversation as it goes, in a file that only grows and that one process holds.
type transcript struct {
	folder, session string
	complain        func(text string)

	mu   sync.Mutex
	file *os.File
	// broken is set once a write has failed. A conversation with a gap would mislead, so no more is written.
	broken bool
	// thought and said gather the pieces of a reply.
	reply         string
	thought, said []byte
}

func (t *transcript) event(e Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := e.(type) {
	case Thinking:
		t.reply, t.thought = e.Reply, append(t.thought, e.Text...)
	case Text:
		t.reply, t.said = e.Reply, append(t.said, e.Text...)
	case Retrying:
		t.thought, t.said = nil, nil
	case Usage, TurnEnded:
		if len(t.thought) > 0 {
			t.addEvent(Thinking{t.reply, string(t.thought)})
		}
		if len(t.said) > 0 {
			t.addEvent(Text{t.reply, string(t.said)})
		}
		t.thought, t.said = nil, nil
		t.addEvent(e)
	default:
		// Only a turn makes a conversation of it.
		if _, starts := e.(TurnStarted); saved[Kind(e)] != nil && (starts || t.file != nil) {
			t.addEvent(e)
		}
	}
}

func (t *transcript) addEvent(e Event) {
	data, _ := json.Marshal(e) // events hold plain values, and an Input is valid
	t.add(entry{Kind: Kind(e), Event: data})
}

func (t *transcript) write(e entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(e)
}

func (t *transcript) add(e entry) {
	if t.broken {
		return
	}
	var err error
	if t.file == nil {
		err = t.create()
	}
	if err == nil {
		err = t.put(e)
	}
	if err != nil {
		t.broken = true
		t.complain("the conversation is no longer being saved for --continue: " + err.Error())
	}
}

func (t *transcript) put(e entry) error {
	e.Version = transcriptVersion
	data, err := json.Marshal(e)
	if err == nil {
		// The newline comes first, so that an entry which was cut short cannot take this one with it.
		_, err = t.file.Write(append([]byte{'\n'}, data...))
	}
	return err
}

func (t *transcript) create() error {
	if err := os.MkdirAll(t.folder, 0o700); err != nil {
		return err
	}
	all := filepath.Dir(t.folder)
	others, _ := fs.Glob(os.DirFS(all), "*/*.jsonl") // a folder that cannot be listed keeps its files
	for _, name := range others {
		path := filepath.Join(all, name)
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > transcriptLife {
			os.Remove(path)
		}
	}
	if err := t.open(filepath.Join(t.folder, time.Now().UTC().Format("20060102-150405-")+audit.NewID()+".jsonl")); err != nil {
		return err
	}
	return t.put(entry{Session: t.session})
}

func (t *transcript) open(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err := lock.Try(file); errors.Is(err, lock.ErrHeld) {
		file.Close()
		return errors.New("the latest conversation of this workspace is open in another loopcode: end that one, or leave out --continue")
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
