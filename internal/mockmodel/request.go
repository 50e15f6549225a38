package mockmodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// An API is a format of requests and replies.
type API string

// The APIs. The path of a request says which it is in.
const (
	Messages  API = "messages"
	Responses API = "responses"
	Chat      API = "chat"
	Gemini    API = "gemini"
)

// A Request is one that the server got, in the same form for every API.
type Request struct {
	API    API
	URL    *url.URL
	Header http.Header
	Body   string

	System string
	// Tools are the names of those that the model is offered.
	Tools    []string
	Messages []Message

	stream     bool
	clientGone <-chan struct{}
}

// A Message is one text, tool call or tool result of a conversation.
type Message struct {
	Kind Kind
	// Text is the input for a call.
	Text string
	// CallID pairs a call with its result.
	CallID string
}

// A Kind says what a Message is.
type Kind string

// The kinds of message.
const (
	UserText      Kind = "user"
	AssistantText Kind = "assistant"
	ToolUse       Kind = "call"
	ToolResult    Kind = "result"
)

// Text returns all the text of the prompt, in order.
func (r Request) Text() string {
	text := r.System
	for _, m := range r.Messages {
		text += m.Text
	}
	return text
}

// Results returns the texts of the tools' results, oldest first.
func (r Request) Results() (texts []string) {
	for _, m := range r.Messages {
		if m.Kind == ToolResult {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// A requestBody has the fields of all the APIs.
type requestBody struct {
	Stream                    bool
	System, Instructions      items
	SystemInstruction         item
	Messages, Input, Contents items
	Tools                     []struct {
		Name                 string
		Function             function
		FunctionDeclarations []function
	}
}

// An item is a message, or a part of one, with the fields of all the APIs.
type item struct {
	Type, Role, Text, ID, Name, Arguments string
	Content, Output, Parts                items
	Input                                 json.RawMessage
	FunctionCall, FunctionResponse        *function

	ToolUseID  string `json:"tool_use_id"`
	CallID     string `json:"call_id"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function function
	} `json:"tool_calls"`
}

// A function is a tool, a call of it or its result, in the Chat and Gemini APIs.
type function struct {
	ID, Name, Arguments string
	Args                json.RawMessage
	Response            struct{ Output, Error string }
}

// items may also be a bare string.
type items []item

func (all *items) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]item)(all))
	}
	if text != "" {
		*all = items{{Type: "text", Text: text}}
	}
	return nil
}

func (all items) text() (text string) {
	for _, part := range all {
		text += part.Text
	}
	return text
}

func readRequest(r *http.Request) (Request, error) {
	data, _ := io.ReadAll(r.Body) // one that is cut short does not parse
	request := Request{URL: r.URL, Header: r.Header, Body: string(data), clientGone: r.Context().Done()}
	switch path := r.URL.Path; {
	case path == "/v1/messages":
		request.API = Messages
	case path == "/v1/responses":
		request.API = Responses
	case path == "/v1/chat/completions":
		request.API = Chat
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, ":streamGenerateContent"):
		request.API = Gemini
	default:
		return request, fmt.Errorf("there is nothing at %s", path)
	}
	var body requestBody
	if err := json.Unmarshal(data, &body); err != nil {
		return request, err
	}
	request.stream = body.Stream || strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
	request.System = body.System.text() + body.Instructions.text() + body.SystemInstruction.Parts.text()
	for _, tool := range body.Tools {
		if name := cmp.Or(tool.Name, tool.Function.Name); name != "" {
			request.Tools = append(request.Tools, name)
		}
		for _, declared := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, declared.Name)
		}
	}
	for _, message := range slices.Concat(body.Messages, body.Input, body.Contents) {
		request.addItem(UserText, message)
	}
	return request, nil
}

// addItem adds the messages that an item holds. A text among them has the given kind.
func (r *Request) addItem(textKind Kind, it item) {
	add := func(kind Kind, callID, text string) {
		r.Messages = append(r.Messages, Message{Kind: kind, Text: text, CallID: callID})
	}
	switch {
	case it.Role == "system":
		r.System += it.Content.text()
	case it.Role == "tool", it.Type == "tool_result", it.Type == "function_call_output",
		it.Type == "custom_tool_call_output":
		add(ToolResult, cmp.Or(it.ToolCallID, it.ToolUseID, it.CallID), it.Content.text()+it.Output.text())
	case it.FunctionResponse != nil:
		response := it.FunctionResponse.Response
		add(ToolResult, it.FunctionResponse.ID, cmp.Or(response.Output, response.Error))
	case it.Type == "tool_use", it.Type == "function_call", it.Type == "custom_tool_call":
		add(ToolUse, cmp.Or(it.CallID, it.ID), string(it.Input)+it.Arguments)
	case it.FunctionCall != nil:
		add(ToolUse, it.FunctionCall.ID, string(it.FunctionCall.Args))
	case it.Role != "":
		if it.Role == "assistant" || it.Role == "model" {
			textKind = AssistantText
		}
		parts := slices.Concat(it.Content, it.Parts)
		if len(parts)+len(it.ToolCalls) == 0 {
			add(textKind, "", "") // for validate to find
		}
		for _, part := range parts {
			r.addItem(textKind, part)
		}
		for _, call := range it.ToolCalls {
			add(ToolUse, call.ID, call.Function.Arguments)
		}
	case it.Type == "text", it.Type == "output_text", it.Text != "":
		add(textKind, "", it.Text)
	}
}

// validate finds what real servers refuse: an empty text, or a call and a result that do not pair up.
func (r Request) validate() error {
	var unanswered []string
	for _, m := range r.Messages {
		switch {
		case m.Kind == ToolUse:
			unanswered = append(unanswered, m.CallID)
		case m.Text == "":
			return fmt.Errorf("a %s message is empty", m.Kind)
		case m.Kind == ToolResult && slices.Contains(unanswered, m.CallID):
			unanswered = slices.DeleteFunc(unanswered, func(id string) bool { return id == m.CallID })
		case m.Kind == ToolResult:
			return fmt.Errorf("result %s has no call", m.CallID)
		case len(unanswered) > 0:
			return fmt.Errorf("call %s has no result", unanswered[0])
		}
	}
	if len(r.Messages) == 0 || r.Messages[0].Kind != UserText {
		return errors.New("the messages must start with the user's")
	}
	if len(unanswered) > 0 || r.Messages[len(r.Messages)-1].Kind == AssistantText {
		return errors.New("the messages must end with the user's, or with every result")
	}
	return nil
}
