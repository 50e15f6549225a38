package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// A Provider is the vendor whose API a model server speaks.
type Provider string

// The providers. OpenAI stands for any compatible server too.
const (
	Anthropic Provider = "anthropic"
	OpenAI    Provider = "openai"
)

// An Endpoint says where a model is. Each field is empty unless a file sets it:
// internal/llm supplies the defaults, and decides which key the server gets.
type Endpoint struct {
	Provider Provider
	// BaseURL has no slash at its end.
	BaseURL string
	// APIKeyEnv names the variable that holds the key.
	APIKeyEnv string
}

// AutoReview is the settings of the reviewer. The items of its lists are in InForce, with their sources.
type AutoReview struct {
	Endpoint
	QuickModel, CarefulModel string
	// Timeout bounds one review, with both stages and all retries.
	Timeout time.Duration
}

// The keys of the lists that add to the reviewer's baseline.
const (
	EnvironmentKey = "autoReview.environment"
	BlockKey       = "autoReview.block"
	ExceptionKey   = "autoReview.allow"
)

// Model is the settings of loopcode's model.
type Model struct {
	Endpoint
	Name string
	// ContextWindow is in tokens, and 0 unless a file sets it.
	ContextWindow int64
}

// A LanguageServer is one entry of languageServers.
type LanguageServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Extensions are those of the files that it serves, each with its dot.
	Extensions []string `json:"extensions"`
	// Disabled switches off the built-in entry of the same name.
	Disabled bool `json:"disabled"`
}

func (p *Endpoint) setProvider(e Entry) error {
	p.Provider = Provider(strings.ToLower(e.Value))
	if p.Provider != Anthropic && p.Provider != OpenAI {
		return fmt.Errorf("unknown provider %q: use anthropic, or openai for any compatible server", e.Value)
	}
	return nil
}

func (p *Endpoint) setBaseURL(e Entry) error {
	address, err := url.Parse(e.Value)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		return fmt.Errorf("%s must start with http:// or https:// and a host", e.Key)
	}
	if address.User != nil || address.RawQuery != "" {
		return fmt.Errorf("%s cannot hold a password or a query: name the key's variable in apiKeyEnv", e.Key)
	}
	p.BaseURL = strings.TrimRight(e.Value, "/")
	return nil
}

func (p *Endpoint) setKeyVariable(e Entry) error {
	name := strings.TrimPrefix(e.Value, "$")
	if strings.ContainsAny(name, "-=. ") {
		// The message leaves the value out, as it may well be the key.
		return fmt.Errorf("%s must be the name of a variable, not the key itself", e.Key)
	}
	p.APIKeyEnv = name
	return nil
}

func setTimeout(s *Settings, e Entry) error {
	const maxSeconds = 600
	seconds, err := strconv.ParseFloat(e.Value, 64)
	if err != nil || seconds <= 0 || seconds > maxSeconds {
		return fmt.Errorf("%s must be above 0 and at most %d", e.Key, maxSeconds)
	}
	s.AutoReview.Timeout = time.Duration(seconds * float64(time.Second))
	return nil
}

func setContextWindow(s *Settings, e Entry) error {
	const minTokens = 2048
	tokens, err := strconv.ParseInt(e.Value, 10, 32)
	if err != nil || tokens < minTokens {
		return fmt.Errorf("%s must be a whole number of tokens, at least %d", e.Key, minTokens)
	}
	s.Model.ContextWindow = tokens
	return nil
}

// addServer takes one member of languageServers, as a JSON object of its own.
func addServer(s *Settings, e Entry) error {
	var servers map[string]LanguageServer
	decoder := json.NewDecoder(strings.NewReader(e.Value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&servers); err != nil {
		return fmt.Errorf("a language server has a command, args, extensions and disabled: %w", err)
	}
	if s.LanguageServers == nil {
		s.LanguageServers = map[string]LanguageServer{}
	}
	maps.Copy(s.LanguageServers, servers)
	return nil
}
