package model

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"loopsh/gate/settings"
	"loopsh/internal/llm"
)

func TestFind(t *testing.T) {
	keys := map[string]string{"ANTHROPIC_API_KEY": "a-key\n", "OPENAI_API_KEY": "o-key", "OWN": "own-key"}
	for _, c := range []struct {
		provider            settings.Provider
		url, variable, want string
	}{
		{"", "", "", "messages https://api.anthropic.com a-key"},
		{"anthropic", "https://proxy.example/v1", "", "messages https://proxy.example "},
		{"openai", "", "", "responses https://api.openai.com/v1 o-key"},
		{"openai", "https://other.example/v1", "", "chat https://other.example/v1 "},
		{"openai", "https://other.example/v1/chat/completions", "OWN", "chat https://other.example/v1 own-key"},
		{"openai", "http://localhost:8080/v1/responses", "", "responses http://localhost:8080/v1 o-key"},
		{"openai", "", "UNSET", "UNSET is not set: export the key for api.openai.com in it, or name another variable in model.apiKeyEnv"},
	} {
		endpoint := settings.Endpoint{Provider: c.provider, BaseURL: c.url, APIKeyEnv: c.variable}
		m := settings.Model{Endpoint: endpoint, Name: "m"}
		e, err := Resolve(m, func(name string) string { return keys[name] })
		got := fmt.Sprintf("%s %s %s", e.Wire, e.URL, e.Key)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

// exchange makes one request of a server that answers with a status, a header and a body.
func exchange(t *testing.T, wire Wire, status int, header, body string) (Reply, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if name, value, ok := strings.Cut(header, ": "); ok {
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	defer server.Close()
	endpoint := llm.Endpoint{URL: server.URL, KeyVariable: "KEY", Key: "the-secret-key"}
	request := Request{System: "s", Messages: []Message{{Role: User, Text: "u"}}}
	return Endpoint{Endpoint: endpoint, Wire: wire, Name: "m"}.Stream(t.Context(), request, func(Delta) {})
}

func TestErrorsSayWhatMayHelp(t *testing.T) {
	for _, c := range []struct {
		status       int
		header, body string
		want         Error
	}{
		{529, "", `{"error": {"message": "Overloaded"}}`, Error{Text: ": Overloaded", Temporary: true}},
		{429, "Retry-After: 7", "", Error{Text: "429", Temporary: true, RetryAfter: 7 * time.Second}},
		{429, "", `{"error": {"code": "insufficient_quota"}}`, Error{Text: "insufficient_quota"}},
		{500, "X-Should-Retry: false", "", Error{Text: "500"}},
		{401, "", "bad key the-secret-key", Error{Text: "bad key $KEY; check the key in KEY"}},
		{307, "Location: /elsewhere", "", Error{Text: "check model.provider"}},
		{200, "Content-Type: text/html", "<p>Log in</p>", Error{Text: "Log in"}},
		{200, "", "", Error{Text: "ended before the reply", Temporary: true}},
		{200, "", "event: message_start\ndata: {broken\n\n", Error{Temporary: true}},
		{200, "", "event: error\ndata: {\"type\": \"error\", \"error\": {\"message\": \"Overloaded\"}}\n\n", Error{Text: "Overloaded", Temporary: true}},
		{400, "", `{"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}`, Error{Overflow: true, ContextWindow: 200000}},
		{400, "", `{"error": {"message": "the request exceeds the available context size", "n_ctx": 4096}}`, Error{Overflow: true, ContextWindow: 4096}},
		{413, "", "", Error{Overflow: true}},
	} {
		for _, wire := range []Wire{Messages, Responses, Chat} {
			_, err := exchange(t, wire, c.status, c.header, c.body)
			got, ok := errors.AsType[*Error](err)
			if ok && strings.Contains(got.Text, c.want.Text) {
				got.Text = c.want.Text
			}
			if !ok || *got != c.want {
				t.Errorf("%s, %d %q: got %#v", wire, c.status, c.body, err)
			}
		}
	}
}

func TestCallsAreToldApartWhateverTheirIDs(t *testing.T) {
	var body string
	for _, piece := range []string{
		`"id": "a", "function": {"name": "One", "arguments": "{"}`,
		`"function": {"arguments": "}"}`,
		`"id": "b", "function": {"name": "Two"}`,
		`"index": 1, "id": "b", "function": {"name": "Three"}`,
		`"index": 2, "function": {"name": "Four"}`,
	} {
		body += `data: {"choices": [{"delta": {"tool_calls": [{` + piece + "}]}}]}\n\n"
	}
	reply, err := exchange(t, Chat, http.StatusOK, "", body+`data: {"choices": [{"finish_reason": "stop"}]}`+"\n\n")
	got, ids := "", map[string]bool{"": true}
	for _, call := range reply.Calls {
		got += call.Name + call.Input + " "
		ids[call.ID] = true
	}
	if err != nil || got != "One{} Two Three Four " || len(ids) != 5 {
		t.Errorf("got %+v, %v", reply.Calls, err)
	}
}
