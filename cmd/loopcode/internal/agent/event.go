package agent

import (
	"encoding/json"
	"reflect"
	"time"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/shim"
)

// An Event is a value of one of the types in this file. Their names and JSON fields are stored in transcripts.
type Event interface{ event() }

// Kind returns the name of an event's type.
func Kind(e Event) string { return reflect.TypeOf(e).Name() }

// TurnStarted says that the agent is at work, until TurnEnded.
type TurnStarted struct{}

// Queued is a message that was sent during a turn. It comes again as a Message,
// in the same order, when the model is given it.
type Queued struct {
	Text string `json:"text"`
}

// Message is a message of the person's.
type Message struct {
	Text string `json:"text"`
}

// Text is the next piece of a reply, in Markdown. Reply is the same for the pieces of one.
type Text struct {
	Reply string `json:"reply"`
	Text  string `json:"text"`
}

// Thinking is the next piece of the reasoning before a reply.
type Thinking Text

// Retrying says that a request failed, and is made again after Wait. What was shown of Reply must be discarded.
type Retrying struct {
	Reply   string        `json:"reply"`
	Cause   string        `json:"cause"`
	Attempt int           `json:"attempt"`
	Wait    time.Duration `json:"wait"`
}

// Usage ends a reply. The conversation now takes Context tokens, of about Window.
type Usage struct {
	model.Usage
	Context int64 `json:"context"`
	Window  int64 `json:"window"`
}

// ToolStarted opens a call. The later events about it have the same Call.
type ToolStarted struct {
	Call string `json:"call"`
	Tool string `json:"tool"`
	// Subject is the command, path, pattern or address, as one printable line.
	Subject string `json:"subject"`
	// Input is a JSON object.
	Input json.RawMessage `json:"input"`
}

// Command returns the "command" of the input as it was written, or "" if there is none.
func (e ToolStarted) Command() string {
	var input struct{ Command string }
	_ = json.Unmarshal(e.Input, &input) // a command that is not a string counts as none
	return input.Command
}

// Question waits for Answer, until Withdrawn. Request.Offers says which answers it takes.
type Question struct {
	Call string `json:"call"`
	ask.Request
	// Parts are the line, with the parts that need approval marked.
	Parts []shim.Part `json:"parts"`
	// Tool is the call's, and Diff what an Edit or Write would change, as a unified diff.
	Tool string `json:"tool"`
	Diff string `json:"diff,omitempty"`
}

// Withdrawn follows each Question once it is over: it was answered, here or elsewhere, or its call was stopped.
type Withdrawn struct {
	ID string `json:"id"`
}

// Decided is a final verdict, as it was logged. A call may have none or several.
// Row.Parent is set for a command that a line started.
type Decided struct {
	Call string    `json:"call"`
	Row  audit.Row `json:"row"`
}

// Output is more of what a command prints. If it prints very much, most is left out.
// It is not saved in the transcript: ToolEnded has the start and the end.
type Output struct {
	Call string `json:"call"`
	Text string `json:"text"`
}

// ToolEnded closes a call.
type ToolEnded struct {
	Call string `json:"call"`
	// Text is what the model is told, and Summary one printable line.
	Text    string `json:"text"`
	Summary string `json:"summary"`
	Failed  bool   `json:"failed,omitempty"`
	// Denied is set if the gate or the person said no.
	Denied bool `json:"denied,omitempty"`
	// Row is the id for Diff and Undo, if the call reached the gate.
	Row string `json:"row,omitempty"`
	// Diff is what the call changed, as a unified diff. A very long one is cut short, and says so.
	Diff string `json:"diff,omitempty"`
}

// JobEnded says that a Bash call which became a background job is over. Diff has what
// changed while it ran, and Text is empty. It may come just before the call's own ToolEnded.
type JobEnded ToolEnded

// Compacting says that the conversation is being summarised to make room.
type Compacting struct{}

// Compacted says that the model now has Summary in place of the conversation so far.
type Compacted struct {
	Summary string `json:"summary"`
}

// An Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	Finished    Outcome = "finished"
	Interrupted Outcome = "interrupted"
	Failed      Outcome = "failed"
)

// TurnEnded says that the agent waits for the person. The conversation can go on after any outcome.
type TurnEnded struct {
	Outcome Outcome `json:"outcome"`
	// Error says why it Failed.
	Error string `json:"error,omitempty"`
}

// ModeChanged follows SetMode, or "loopsh mode" once the agent has noticed.
type ModeChanged struct {
	Mode action.Mode `json:"mode"`
}

// Undone says that the change of Row was taken back. Summary is printable, in several lines.
type Undone struct {
	Row string `json:"row"`
	// By is the undo's own row. Undoing that makes the change again.
	By      string `json:"by"`
	Summary string `json:"summary"`
}

// Notice is a warning, or an error that does not end the turn.
type Notice struct {
	Text string `json:"text"`
}

// Cleared says that a new conversation starts. Events no longer gives those before it.
type Cleared struct{}

// Resumed follows the old events of a continued conversation.
type Resumed struct{}

func (TurnStarted) event() {}
func (Queued) event()      {}
func (Message) event()     {}
func (Text) event()        {}
func (Thinking) event()    {}
func (Retrying) event()    {}
func (Usage) event()       {}
func (ToolStarted) event() {}
func (Question) event()    {}
func (Withdrawn) event()   {}
func (Decided) event()     {}
func (Output) event()      {}
func (ToolEnded) event()   {}
func (JobEnded) event()    {}
func (Compacting) event()  {}
func (Compacted) event()   {}
func (TurnEnded) event()   {}
func (ModeChanged) event() {}
func (Undone) event()      {}
func (Notice) event()      {}
func (Cleared) event()     {}
func (Resumed) event()     {}
