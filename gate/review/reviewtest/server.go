// Package reviewtest plays a reviewer's model, in both wire formats.
package reviewtest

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
)

// A Reply answers one request.
type Reply func(w http.ResponseWriter, r Request)

// A Request is one that the server got.
type Request struct {
	*http.Request
	Body []byte
}

// Text returns all the text of the prompt, in order.
func (r Request) Text() string {
	var body struct {
		System   json.RawMessage
		Messages []struct{ Content json.RawMessage }
	}
	_ = json.Unmarshal(r.Body, &body)
	text := flatten(body.System)
	for _, message := range body.Messages {
		text += flatten(message.Content)
	}
	return text
}

func flatten(content json.RawMessage) (text string) {
	var blocks []struct{ Text string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text
		}
	}
	return text
}

// A Server gives the replies that it was told to, in order.
type Server struct {
	URL string

	mu       sync.Mutex
	replies  []Reply
	requests []Request
}

// Start returns a server on loopback. A request for which it has no reply fails the test.
func Start(t testing.TB, replies ...Reply) *Server {
	s := &Server{replies: replies}
	listener := httptest.NewServer(s.handler(t))
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

func (s *Server) handler(t testing.TB) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, reply := Request{r, body}, Status(http.StatusTeapot, "")
		s.mu.Lock()
		if s.requests = append(s.requests, request); len(s.replies) == 0 {
			t.Errorf("request %d to the reviewer was not expected", len(s.requests))
		} else {
			reply, s.replies = s.replies[0], s.replies[1:]
		}
		s.mu.Unlock()
		reply(w, request)
	}
}

// Expect adds replies.
func (s *Server) Expect(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
}

// Requests returns those so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// The answers of the quick stage.
var (
	Pass = Verdict("allow", "low", "", "")
	Flag = Verdict("block", "high", "", "")
)

// Verdict answers as the model is told to.
func Verdict(verdict, risk, reason, quote string) Reply {
	text, _ := json.Marshal(map[string]string{"verdict": verdict, "risk": risk, "reason": reason, "quote": quote})
	return Ending(string(text), "end_turn", "stop")
}

// Ending answers with a text, and the stop reason of whichever format was asked in.
func Ending(text, anthropic, openai string) Reply {
	quoted, _ := json.Marshal(text)
	return func(w http.ResponseWriter, r Request) {
		w.Header().Set("Content-Type", "application/json")
		tokens := len(r.Text())/4 | 1
		if strings.HasSuffix(r.URL.Path, "/messages") {
			fmt.Fprintf(w, `{"type": "message", "content": [{"type": "thinking", "thinking": "allow"}, {"type": "text", "text": %s}], "stop_reason": %q,
				"usage": {"input_tokens": 10, "cache_creation_input_tokens": %d, "cache_read_input_tokens": 1000, "output_tokens": 20}}`, quoted, anthropic, tokens-1010)
		} else {
			fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %s, "refusal": null}, "finish_reason": %q}],
				"usage": {"prompt_tokens": %d, "prompt_tokens_details": {"cached_tokens": 1000}, "completion_tokens": 20}}`, quoted, openai, tokens)
		}
	}
}

// Status answers with a body as it is, and headers as name and value in turn.
func Status(code int, body string, headers ...string) Reply {
	return func(w http.ResponseWriter, _ Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

// Silence waits until the client gives up.
func Silence(_ http.ResponseWriter, r Request) { <-r.Context().Done() }
