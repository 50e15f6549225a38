package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/settings"
)

// A Wire is a format of requests and replies.
type Wire string

// The wire formats.
const (
	Messages  Wire = "messages"
	Responses Wire = "responses"
	Chat      Wire = "chat"
)

// An Endpoint is a model, and the way to it.
type Endpoint struct {
	Wire      Wire
	URL, Name string
	// KeyVariable names the variable that Key came from. A local server needs neither.
	KeyVariable, Key string
}

// ErrNotConfigured says what to set. Its text has several lines.
var ErrNotConfigured = errors.New(`no model is configured: put one of these in ~/` + settings.UserFile + `
  {"model": {"provider": "anthropic", "name": "claude-sonnet-5-6"}}    and set ANTHROPIC_API_KEY
  {"model": {"provider": "openai", "name": "gpt-6.2-sol"}}             and set OPENAI_API_KEY
  {"model": {"provider": "openai", "name": "NAME", "baseUrl": "http://localhost:8080/v1"}}
The last is for llama.cpp, Ollama and other compatible servers; add "apiKeyEnv": "VARIABLE" if yours needs a key`)

var providers = map[settings.Provider]struct{ url, host, variable string }{
	settings.Anthropic: {"https://api.anthropic.com", "api.anthropic.com", "ANTHROPIC_API_KEY"},
	settings.OpenAI:    {"https://api.openai.com/v1", "api.openai.com", "OPENAI_API_KEY"},
}

// Find returns the endpoint that the settings describe, or says what they lack.
func Find(m settings.Model, getenv func(string) string) (Endpoint, error) {
	if m.Name == "" {
		return Endpoint{}, ErrNotConfigured
	}
	provider := providers[cmp.Or(m.Provider, settings.Anthropic)]
	e := Endpoint{Wire: Messages, URL: cmp.Or(m.BaseURL, provider.url), Name: m.Name, KeyVariable: m.APIKeyEnv}
	address, err := url.Parse(e.URL)
	if err != nil {
		return Endpoint{}, fmt.Errorf("model.baseUrl: %w", err)
	}
	official := address.Hostname() == provider.host
	// A provider's key goes to another machine only if the settings name its variable.
	if official || action.Loopback(address.Hostname()) {
		e.KeyVariable = cmp.Or(e.KeyVariable, provider.variable)
	}
	if e.Key = strings.TrimSpace(getenv(e.KeyVariable)); e.Key == "" && (official || m.APIKeyEnv != "") {
		return Endpoint{}, fmt.Errorf("%s is not set: export the key for %s in it, or name another variable in model.apiKeyEnv", e.KeyVariable, address.Host)
	}
	switch {
	case m.Provider != settings.OpenAI:
		e.URL = strings.TrimSuffix(e.URL, "/v1") // the SDK adds it
	case official || strings.HasSuffix(e.URL, "/responses"):
		e.Wire, e.URL = Responses, strings.TrimSuffix(e.URL, "/responses")
	default:
		e.Wire, e.URL = Chat, strings.TrimSuffix(e.URL, "/chat/completions")
	}
	return e, nil
}

// Client returns a client that takes nothing from the environment.
func (e Endpoint) Client() Client {
	switch e.Wire {
	case Responses:
		return responsesClient{e}
	case Chat:
		return chatClient{e}
	default:
		return messagesClient{e}
	}
}
