package model

import (
	"context"
	"errors"
	"strings"

	"loopsh/gate/settings"
	"loopsh/internal/llm"
)

// A Wire is an API: a format of requests and replies.
type Wire string

// Anthropic's Messages, and OpenAI's Responses and Chat Completions.
const (
	Messages  Wire = "messages"
	Responses Wire = "responses"
	Chat      Wire = "chat"
)

// An Endpoint is a model, its server and the API to use. URL is in the form that the API's SDK takes.
type Endpoint struct {
	llm.Endpoint
	Wire Wire
	Name string
}

// ErrNotConfigured says what to set. Its text has several lines.
var ErrNotConfigured = errors.New(`no model is configured: put one of these in ~/` + settings.UserFile + `
  {"model": {"provider": "anthropic", "name": "claude-sonnet-5-6"}}    and set ANTHROPIC_API_KEY
  {"model": {"provider": "openai", "name": "gpt-6.2-sol"}}             and set OPENAI_API_KEY
  {"model": {"provider": "openai", "name": "NAME", "baseUrl": "http://localhost:8080/v1"}}
The last is for llama.cpp, Ollama and other compatible servers; add "apiKeyEnv": "VARIABLE" if yours needs a key`)

// Resolve returns the endpoint that the settings describe, or says what they lack.
func Resolve(m settings.Model, getenv func(string) string) (Endpoint, error) {
	if m.Name == "" {
		return Endpoint{}, ErrNotConfigured
	}
	server, err := llm.AgentEndpoint(m.Endpoint, getenv)
	if err != nil {
		return Endpoint{}, err
	}
	wire, addedBySDK := Chat, "/chat/completions"
	switch {
	case server.Provider == settings.Anthropic:
		wire, addedBySDK = Messages, "/v1"
	case server.Official || strings.HasSuffix(server.URL, "/responses"):
		wire, addedBySDK = Responses, "/responses"
	}
	server.URL = strings.TrimSuffix(server.URL, addedBySDK)
	return Endpoint{Endpoint: server, Wire: wire, Name: m.Name}, nil
}

// Stream returns the model's next message, and meanwhile hands its text to show.
// It takes nothing from the environment. Unless ctx has ended, an error is an *Error.
func (e Endpoint) Stream(ctx context.Context, r Request, show func(Delta)) (Reply, error) {
	switch e.Wire {
	case Responses:
		return e.streamResponses(ctx, r, show)
	case Chat:
		return e.streamChat(ctx, r, show)
	}
	return e.streamMessages(ctx, r, show)
}
