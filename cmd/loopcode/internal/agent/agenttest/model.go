package agenttest

import (
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/internal/mockmodel"
)

// A Model is the mock server, with the texts of each request in loopcode's own type.
type Model struct{ *mockmodel.Server }

// A Request is one that the Model got.
type Request struct {
	mockmodel.Request
	Messages []model.Message
}

// Requests returns those so far.
func (m Model) Requests() (all []Request) {
	for _, r := range m.Server.Requests() {
		all = append(all, convert(r))
	}
	return all
}

// Last returns the latest request.
func (m Model) Last() Request { return convert(m.Server.Last()) }

func convert(r mockmodel.Request) Request {
	converted := Request{Request: r}
	for _, m := range r.Messages {
		converted.Messages = append(converted.Messages, model.Message{Text: m.Text})
	}
	return converted
}
