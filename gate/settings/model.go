package settings

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// A Provider is a wire format that a model is spoken to in.
type Provider string

// The providers. OpenAI stands for any compatible server too.
const (
	Anthropic Provider = "anthropic"
	OpenAI    Provider = "openai"
)

// An Endpoint says where a model is. Each field is empty unless a file sets it.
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

// Model is loopcode's own.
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
	if p.Provider = Provider(strings.ToLower(e.Value)); p.Provider != Anthropic && p.Provider != OpenAI {
		return fmt.Errorf("unknown provider %q: use anthropic, or openai for any compatible server", e.Value)
	}
	return nil
}

func (p *Endpoint) setBaseURL(e Entry) error {
	if address, err := url.Parse(e.Value); err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		return fmt.Errorf("%s must start with http:// or https:// and a host", e.Key)
	} else if address.User != nil || address.RawQuery != "" {
		return fmt.Errorf("%s cannot hold a password or a query: name the key's variable in apiKeyEnv", e.Key)
	}
	p.BaseURL = strings.TrimRight(e.Value, "/")
	return nil
}

func (p *Endpoint) setKeyVariable(e Entry) error {
	name := strings.TrimPrefix(e.Value, "$")
	if strings.ContainsAny(name, "-=. ") {
		// The value is not quoted, as it may well be the key.
		return fmt.Errorf("%s must be the name of a variable, not the key itself", e.Key)
	}
	p.APIKeyEnv = name
	return nil
}

func setTimeout(s *Settings, e Entry) error {
	const most = 600
	seconds, err := strconv.ParseFloat(e.Value, 64)
	if err != nil || seconds <= 0 || seconds > most {
		return fmt.Errorf("%s must be above 0 and at most %d", e.Key, most)
	}
	s.AutoReview.Timeout = time.Duration(seconds * float64(time.Second))
	return nil
}

func setContextWindow(s *Settings, e Entry) error {
	const least = 2048
	tokens, err := strconv.ParseInt(e.Value, 10, 32)
	if err != nil || tokens < least {
		return fmt.Errorf("%s must be a whole number of tokens, at least %d", e.Key, least)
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
	for name, server := range servers {
		if s.LanguageServers == nil {
			s.LanguageServers = map[string]LanguageServer{}
		}
		s.LanguageServers[name] = server
	}
	return nil
}
