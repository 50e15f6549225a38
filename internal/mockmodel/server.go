// Package mockmodel is a scripted language model server for tests. It speaks Anthropic's Messages, OpenAI's Chat
// Completions and Responses, and Gemini's generateContent, and streams its reply if the request asks for that.
//
//	server := mockmodel.Start(t, mockmodel.Bash("ls"), mockmodel.Say("There are two files."))
//	settings := server.Settings(mockmodel.Messages) // the value of "model" in a settings file
//	…
//	server.Last().Results() // what the tools told the model
//
// It imports none of the project's model clients, so that it cannot share their mistakes.
package mockmodel

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Server answers each request with its next step, and records the requests.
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
	closeWithTest(t, listener)
	s.URL = listener.URL
	return s
}

// closeWithTest also ends the replies that a Step.Hold has stalled.
func closeWithTest(t testing.TB, listener *httptest.Server) {
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
}

// Settings returns the value of "model" that leads loopcode to this server. It needs no key.
func (s *Server) Settings(api API) string {
	provider, path := "openai", "/v1"
	switch api {
	case Messages:
		provider, path = "anthropic", ""
	case Responses:
		path = "/v1/responses"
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

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err == nil {
		err = request.validate()
	}
	if err != nil {
		s.t.Errorf("the model got a bad request: %v", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.nextStep(request).Send(w, request)
}

// nextStep records a request, and takes the step that answers it.
func (s *Server) nextStep(r Request) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	if len(s.steps) == 0 {
		s.t.Errorf("request %d to the model was not expected: %.400v", len(s.requests), r.Messages[len(r.Messages)-1])
		return Step{Status: http.StatusTeapot, Text: "the script has ended"}
	}
	step := s.steps[0]
	s.steps = s.steps[1:]
	return step
}

// A Handler chooses each step from the request. It is for other people's agents, which make requests of their
// own in no fixed order. Unlike a Server it fails no test: what it cannot read gets the status 404.
type Handler func(Request) Step

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	h(request).Send(w, request)
}
