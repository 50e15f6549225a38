// Package modeltest plays a model from a script, in all three wire formats.
//
//	server := modeltest.Start(t, modeltest.Bash("ls"), modeltest.Say("There are two files."))
//	settings := server.Settings(model.Messages) // the value of "model" in a settings file
//	…
//	server.Last().Results() // what the tools told the model
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopsh/cmd/loopcode/internal/model"
)

// A Step is the answer to one request.
type Step struct {
	// Thinking and Text are streamed word by word. A call with no ID is given one.
	Thinking, Text string
	Calls          []model.Call
	// Tokens is the size that is reported for the request, if not a quarter of its bytes.
	Tokens int
	// TooLong ends the reply as one that reached its limit.
	TooLong bool
	// Hold, if set, stalls the stream before its last events, until it is closed or the client leaves.
	Hold chan struct{}
	// Drop cuts the connection there.
	Drop bool
	// Status, if set, is sent in place of a stream, with Text as the error's message.
	Status     int
	RetryAfter string
}

// Say answers with a text, which ends the turn.
func Say(text string) Step { return Step{Text: text} }

// Call calls a tool with an input, which need not be JSON.
func Call(tool, input string) Step { return Step{Calls: []model.Call{{Name: tool, Input: input}}} }

// Bash calls the Bash tool.
func Bash(line string) Step { return Call("Bash", encode(object{"command": line})) }

// A Server takes its steps in order.
type Server struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	steps    []Step
	requests []Request
}

// Start returns a server on loopback. The test fails on a request for which there
// is no step, and on one that a real server would refuse for its shape.
func Start(t testing.TB, steps ...Step) *Server {
	s := &Server{t: t, steps: steps}
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL
	return s
}

// Settings returns the value of "model" that leads to this server. It needs no key.
func (s *Server) Settings(wire model.Wire) string {
	provider, path := "openai", map[model.Wire]string{model.Responses: "/v1/responses", model.Chat: "/v1"}[wire]
	if wire == model.Messages {
		provider = "anthropic"
	}
	return encode(object{"provider": provider, "name": "scripted", "baseUrl": s.URL + path})
}

// Expect adds steps.
func (s *Server) Expect(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = append(s.steps, steps...)
}

// Requests returns those so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request.
func (s *Server) Last() Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

func (s *Server) next(r Request) (step Step, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	if len(s.steps) == 0 {
		s.t.Errorf("request %d to the model was not expected: %+v", len(s.requests), r.Messages[len(r.Messages)-1])
		return Step{Status: http.StatusTeapot, Text: "the script has ended"}, 0
	}
	step, s.steps = s.steps[0], s.steps[1:]
	return step, len(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // one that is cut short does not parse
	request, err := parse(r, body)
	if err != nil {
		s.t.Errorf("the model got a bad request: %v", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step, n := s.next(request)
	if step.Status != 0 {
		w.Header().Set("Retry-After", step.RetryAfter)
		http.Error(w, encode(object{"error": object{"message": step.Text}}), step.Status)
		return
	}
	step.Calls = slices.Clone(step.Calls)
	for i := range step.Calls {
		if step.Calls[i].ID == "" {
			step.Calls[i].ID = fmt.Sprintf("call_%d_%d", n, i)
		}
	}
	if step.Tokens == 0 {
		step.Tokens = len(body) / 4
	}
	content, ending := streams[request.Wire](step)
	w.Header().Set("Content-Type", "text/event-stream")
	send(w, content)
	if step.Hold != nil {
		select {
		case <-step.Hold:
		case <-r.Context().Done():
		}
	}
	if step.Drop {
		panic(http.ErrAbortHandler)
	}
	if send(w, ending); request.Wire == model.Chat {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func send(w http.ResponseWriter, events []object) {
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
	data, _ := json.Marshal(value) // it holds only plain values
	return string(data)
}

func words(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(word string) bool { return word == "" })
}
