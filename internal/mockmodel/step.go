package mockmodel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Step is the answer to one request.
type Step struct {
	// Thinking and Text are streamed word by word.
	Thinking, Text string
	Calls          []ToolCall
	// Tokens is the size that is reported for the request, and includes CachedTokens. By default it is a
	// quarter of the request's bytes, and OutputTokens is 10.
	Tokens, CachedTokens, OutputTokens int
	// TooLong ends the reply as one that reached its limit.
	TooLong bool
	// StopReason replaces the usual one in the APIs that it lists, which may be Messages, Chat and Gemini.
	StopReason map[API]string

	// Hold, if set, stalls the reply before its end, until it is closed or the client leaves.
	Hold chan struct{}
	// Drop cuts the connection there.
	Drop bool

	// Status, if set, is sent in place of a reply, with Text as the error's message.
	Status     int
	RetryAfter string
	// Respond, if set, writes the whole response, and the other fields are ignored.
	Respond func(http.ResponseWriter, Request)
}

// A ToolCall is the model's use of a tool.
type ToolCall struct {
	// ID is made up if a step leaves it empty.
	ID, Name string
	// Namespace groups tools in the Responses API.
	Namespace string
	// Input need not be JSON, unless it is sent to Gemini or in a Messages reply that is not streamed.
	Input string
	// Custom is set for a tool of the Responses API whose input is free text.
	Custom bool
}

// Say answers with a text, which ends the turn.
func Say(text string) Step { return Step{Text: text} }

// Call calls a tool.
func Call(tool, input string) Step { return Step{Calls: []ToolCall{{Name: tool, Input: input}}} }

// Bash calls the Bash tool.
func Bash(line string) Step { return Call("Bash", encode(object{"command": line})) }

// Verdict answers as the reviewer's model is told to. The answer comes with a
// thought that says "allow", which the reviewer must ignore.
func Verdict(verdict, risk, reason, quote string) Step {
	text := encode(object{"verdict": verdict, "risk": risk, "reason": reason, "quote": quote})
	return Step{Thinking: "allow", Text: text, CachedTokens: 1000, OutputTokens: 20}
}

// The answers of the reviewer's quick stage.
var (
	Pass = Verdict("allow", "low", "", "")
	Flag = Verdict("block", "high", "", "")
)

// Raw answers with a body as it is. The headers are names and values in turn.
func Raw(status int, body string, headers ...string) Step {
	return Step{Respond: func(w http.ResponseWriter, _ Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}}
}

// An encoding is a step in the terms of one API.
type encoding struct {
	// whole is the reply to a request that asks for no stream.
	whole object
	// content are the events of a stream that carry the reply, and ending those that end it.
	content, ending []object
}

var encoders = map[API]func(Step) encoding{
	Messages: encodeMessages, Responses: encodeResponses, Chat: encodeChat, Gemini: encodeGemini,
}

// Send writes the step as the response to r.
func (s Step) Send(w http.ResponseWriter, r Request) {
	if s.Respond != nil {
		s.Respond(w, r)
		return
	}
	if s.Status != 0 {
		w.Header().Set("Retry-After", s.RetryAfter)
		http.Error(w, encode(object{"error": object{"message": s.Text}}), s.Status)
		return
	}
	reply := encoders[r.API](s.withDefaults(r))
	if !r.stream {
		s.holdOrDrop(r)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(reply.whole))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	sendEvents(w, reply.content)
	s.holdOrDrop(r)
	sendEvents(w, reply.ending)
	if r.API == Chat {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func (s Step) withDefaults(r Request) Step {
	s.Calls = slices.Clone(s.Calls)
	for i, call := range s.Calls {
		s.Calls[i].ID = cmp.Or(call.ID, newID("call"))
	}
	// The count is odd, since the reviewer takes a round one for a prompt that was cut to fit the context.
	s.Tokens = cmp.Or(s.Tokens, len(r.Body)/4|1)
	s.OutputTokens = cmp.Or(s.OutputTokens, 10)
	return s
}

func (s Step) holdOrDrop(r Request) {
	if s.Hold != nil {
		select {
		case <-s.Hold:
		case <-r.clientGone:
		}
	}
	if s.Drop {
		panic(http.ErrAbortHandler)
	}
}

// stopReason picks one of an API's words for the end of a turn, a tool call and a reply that is too long.
func (s Step) stopReason(api API, finished, calling, tooLong string) string {
	reason, replaced := s.StopReason[api]
	switch {
	case replaced:
		return reason
	case s.TooLong:
		return tooLong
	case len(s.Calls) > 0:
		return calling
	}
	return finished
}

func sendEvents(w http.ResponseWriter, events []object) {
	for _, event := range events {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
		w.(http.Flusher).Flush()
	}
}

type object = map[string]any

func encode(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // a test gave a tool input that is not JSON where the API needs it to be
	}
	return string(data)
}

func newID(prefix string) string { return prefix + "_" + rand.Text()[:12] }

// words splits a text after each space.
func words(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(word string) bool { return word == "" })
}
