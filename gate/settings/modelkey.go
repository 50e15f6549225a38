package settings

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"loopsh/internal/netguard"
)

// Hostname returns the name of the provider's own server.
func (p Provider) Hostname() string {
	if p == OpenAI {
		return "api.openai.com"
	}
	return "api.anthropic.com"
}

// KeyVariable returns the variable that usually holds the provider's key.
func (p Provider) KeyVariable() string {
	if p == OpenAI {
		return "OPENAI_API_KEY"
	}
	return "ANTHROPIC_API_KEY"
}

// Official reports whether address is the provider's own server, over HTTPS.
func (p Provider) Official(address *url.URL) bool {
	return address.Scheme == "https" && strings.EqualFold(address.Hostname(), p.Hostname())
}

// An APIKey is what a model's server is sent. The zero value is no key.
type APIKey struct {
	// Variable is the environment variable that Value came from.
	Variable, Value string
}

// A KeyRequest asks which key a server gets.
type KeyRequest struct {
	Provider Provider
	Address  *url.URL
	// Section is "model" or "autoReview", and APIKeyEnv is that section's setting.
	Section, APIKeyEnv string
}

// Key returns the key for the server. The variable that apiKeyEnv names goes to any
// server. Without one, the provider's usual key goes only to the provider or to this
// machine. It is an error if the provider's own server, or apiKeyEnv, is left without a key.
func (r KeyRequest) Key(getenv func(string) string) (APIKey, error) {
	required := r.APIKeyEnv != "" || r.Provider.Official(r.Address)
	if !required && !netguard.Loopback(r.Address.Hostname()) {
		return APIKey{}, nil
	}
	variable := cmp.Or(r.APIKeyEnv, r.Provider.KeyVariable())
	value := strings.TrimSpace(getenv(variable))
	if value == "" && required {
		return APIKey{}, fmt.Errorf(
			"%s is not set: export the key for %s in it, or name another variable in %s.apiKeyEnv",
			variable, r.Address.Host, r.Section)
	}
	return APIKey{Variable: variable, Value: value}, nil
}
