package agent

import (
	"strings"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/gate/settings"
)

// A conversation is what the model is sent, with what is known of its size.
type conversation struct {
	system   string
	messages []model.Message
	// mode is the one that the model was last told of.
	mode action.Mode
	// tokens is the size of messages[:counted], by the server's count.
	tokens  int64
	counted int
	// window is the size of the context of the model windowOf, if an overflow has revealed it.
	window   int64
	windowOf settings.Model
	// serverReached is set once the server has replied.
	serverReached bool
	// lastPrompt is the person's latest message.
	lastPrompt string
}

// record adds a message to the conversation and to its transcript.
func (a *Agent) record(m model.Message) {
	a.conv.messages = append(a.conv.messages, m)
	a.transcript.addEntry(entry{Message: &m})
}

// noteStart marks a message from loopcode itself, which has the same role as the person's messages.
const noteStart = "<loopcode>\n"

func note(text string) model.Message {
	return model.Message{Role: model.User, Text: noteStart + text + "\n</loopcode>"}
}

func fromPerson(m model.Message) bool {
	return m.Role == model.User && !strings.HasPrefix(m.Text, noteStart)
}
