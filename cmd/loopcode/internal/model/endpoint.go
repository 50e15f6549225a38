package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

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

// defaultURLs are the providers' addresses, as their SDKs take them.
var defaultURLs = map[settings.Provider]string{
	settings.Anthropic: "https://" + settings.Anthropic.Hostname(),
	settings.OpenAI:    "https://" + settings.OpenAI.Hostname() + "/v1",
}

// Find returns the endpoint that the settings describe, or says what they lack.
func Find(m settings.Model, getenv func(string) string) (Endpoint, error) {
	if m.Name == "" {
		return Endpoint{}, ErrNotConfigured
	}
	provider := cmp.Or(m.Provider, settings.Anthropic)
	e := Endpoint{Wire: Messages, URL: cmp.Or(m.BaseURL, defaultURLs[provider]), Name: m.Name}
	address, err := url.Parse(e.URL)
	if err != nil {
		return Endpoint{}, fmt.Errorf("model.baseUrl: %w", err)
	}
	request := settings.KeyRequest{Provider: provider, Address: address, Section: "model", APIKeyEnv: m.APIKeyEnv}
	key, err := request.Key(getenv)
	if err != nil {
		return Endpoint{}, err
	}
	e.KeyVariable, e.Key = key.Variable, key.Value
	switch {
	case m.Provider != settings.OpenAI:
		e.URL = strings.TrimSuffix(e.URL, "/v1") // the SDK adds it
	case provider.Official(address) || strings.HasSuffix(e.URL, "/responses"):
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
