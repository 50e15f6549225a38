package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"loopsh/cmd/loopcode/internal/model"
)

// A Request is one that the server got, in the same form for every wire format.
type Request struct {
	Wire   model.Wire
	Header http.Header
	Body   string

	System string
	// Messages has one for each text, call and result.
	Messages []model.Message
}

// Results returns the texts of the tools' results, oldest first.
func (r Request) Results() (texts []string) {
	for _, m := range r.Messages {
		if m.Role == model.Result {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// An item is a message, or a part of one, with the fields of all three formats.
type item struct {
	Type, Role, Text, ID, Name, Arguments string
	Content, Output                       items
	Input                                 json.RawMessage
	ToolUseID                             string `json:"tool_use_id"`
	CallID                                string `json:"call_id"`
	ToolCallID                            string `json:"tool_call_id"`
	ToolCalls                             []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// items may also be a bare string.
type items []item

func (all *items) UnmarshalJSON(data []byte) error {
	if text := ""; json.Unmarshal(data, &text) == nil {
		if text != "" {
			*all = items{{Type: "text", Text: text}}
		}
		return nil
	}
	return json.Unmarshal(data, (*[]item)(all))
}

func (all items) text() (text string) {
	for _, part := range all {
		text += part.Text
	}
	return text
}

func parse(r *http.Request, data []byte) (Request, error) {
	wires := map[string]model.Wire{"/v1/messages": model.Messages, "/v1/responses": model.Responses, "/v1/chat/completions": model.Chat}
	request := Request{Wire: wires[r.URL.Path], Header: r.Header, Body: string(data)}
	if request.Wire == "" {
		return request, fmt.Errorf("there is nothing at %s", r.URL.Path)
	}
	var body struct{ System, Instructions, Messages, Input items }
	if err := json.Unmarshal(data, &body); err != nil {
		return request, err
	}
	request.System = body.System.text() + body.Instructions.text()
	for _, m := range slices.Concat(body.Messages, body.Input) {
		if m.Role != "" && len(m.Content)+len(m.ToolCalls) == 0 {
			return request, fmt.Errorf("a message of the %s is empty", m.Role)
		}
		request.add("", m)
	}
	return request, request.check()
}

func (r *Request) add(role string, it item) {
	call := func(id, name, input string) {
		r.Messages = append(r.Messages, model.Message{Role: model.Assistant, Calls: []model.Call{{ID: id, Name: name, Input: input}}})
	}
	switch {
	case it.Role == "system":
		r.System = it.Content.text()
	case it.Role == "tool", it.Type == "tool_result", it.Type == "function_call_output":
		r.Messages = append(r.Messages, model.Message{
			Role: model.Result, CallID: cmp.Or(it.ToolCallID, it.ToolUseID, it.CallID), Text: it.Content.text() + it.Output.text(),
		})
	case it.Type == "tool_use", it.Type == "function_call":
		call(cmp.Or(it.CallID, it.ID), it.Name, string(it.Input)+it.Arguments)
	case it.Role != "":
		for _, part := range it.Content {
			r.add(it.Role, part)
		}
		for _, c := range it.ToolCalls {
			call(c.ID, c.Function.Name, c.Function.Arguments)
		}
	case it.Type == "text", it.Type == "output_text":
		r.Messages = append(r.Messages, model.Message{Role: model.Role(role), Text: it.Text})
	}
}

// check finds what real servers refuse: an empty text, or a call and a result that do not pair up.
func (r *Request) check() error {
	var open []string
	for _, m := range r.Messages {
		switch {
		case len(m.Calls) > 0:
			open = append(open, m.Calls[0].ID)
		case m.Text == "":
			return errors.New("a text is empty")
		case m.Role == model.Result && slices.Contains(open, m.CallID):
			open = slices.DeleteFunc(open, func(id string) bool { return id == m.CallID })
		case m.Role == model.Result:
			return fmt.Errorf("result %s has no call", m.CallID)
		case len(open) > 0:
			return fmt.Errorf("call %s has no result", open[0])
		}
	}
	if len(open) > 0 || len(r.Messages) == 0 || r.Messages[0].Role != model.User || r.Messages[len(r.Messages)-1].Role == model.Assistant {
		return errors.New("the messages must start with the user's, and end with the user's or with every result")
	}
	return nil
}
