// Package llm has what the reviewer's model client and loopcode's share: which server the settings
// name, which key that server may be sent, and when a failed request is worth repeating.
//
// It imports no vendor's SDK, since that would slow the start of every line.
package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"loopsh/gate/settings"
	"loopsh/internal/netguard"
)

// An Endpoint is a model server, and the key that it is sent.
type Endpoint struct {
	Provider settings.Provider
	// URL is the base of the API's paths. It has no slash at its end.
	URL string
	// Official is set for the provider's own server, over HTTPS.
	Official bool
	// Key may be empty. KeyVariable names the environment variable that it came from.
	KeyVariable, Key string
}

// A vendor is what goes with a provider where the settings are silent.
type vendor struct {
	hostname, keyVariable string
	// urlVariable points the vendor's SDK at another server.
	urlVariable string
}

func vendorOf(provider settings.Provider) vendor {
	if provider == settings.OpenAI {
		return vendor{"api.openai.com", "OPENAI_API_KEY", "OPENAI_BASE_URL"}
	}
	return vendor{"api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"}
}

// DefaultURL returns the base URL of the provider's own server.
func DefaultURL(provider settings.Provider) string {
	return "https://" + vendorOf(provider).hostname + "/v1"
}

// AgentEndpoint resolves loopcode's "model" settings.
func AgentEndpoint(config settings.Endpoint, getenv func(string) string) (Endpoint, error) {
	config.Provider = cmp.Or(config.Provider, settings.Anthropic)
	return resolve("model", config, getenv)
}

// ErrNoReviewer says that neither the settings nor the environment point to a model for the reviewer.
var ErrNoReviewer = errors.New("set ANTHROPIC_API_KEY, OPENAI_API_KEY or autoReview.baseUrl")

// ReviewerEndpoint resolves the "autoReview" settings. They may be empty, if a provider's usual key is set.
func ReviewerEndpoint(config settings.Endpoint, getenv func(string) string) (Endpoint, error) {
	provider, err := inferProvider(config, getenv)
	if err != nil {
		return Endpoint{}, err
	}
	baseURL, err := withVersion(config.BaseURL, provider)
	if err != nil {
		return Endpoint{}, err
	}
	config.Provider = provider
	config.BaseURL = baseURL
	e, err := resolve("autoReview", config, getenv)
	if err != nil {
		return Endpoint{}, err
	}
	// The SDK's variable is not followed, since some agents load a project's .env, and the server decides what runs.
	urlVariable := vendorOf(e.Provider).urlVariable
	sdkURL := strings.TrimRight(getenv(urlVariable), "/")
	pointsElsewhere := sdkURL != "" && !strings.HasPrefix(e.URL+"/", sdkURL+"/")
	if pointsElsewhere && config.BaseURL == "" && config.APIKeyEnv == "" {
		return Endpoint{}, fmt.Errorf(
			"%s is set, so the key may be another server's: name the reviewer's in autoReview.baseUrl", urlVariable)
	}
	return e, nil
}

// resolve decides which key a server gets. The variable that apiKeyEnv names goes to any server. Without
// one, the provider's usual key goes only to the provider or to this machine. It is an error if the
// provider's own server, or apiKeyEnv, is left without a key. section names the settings in errors.
func resolve(section string, config settings.Endpoint, getenv func(string) string) (Endpoint, error) {
	vendor := vendorOf(config.Provider)
	e := Endpoint{Provider: config.Provider, URL: cmp.Or(config.BaseURL, DefaultURL(config.Provider))}
	address, err := url.Parse(e.URL)
	if err != nil {
		return Endpoint{}, fmt.Errorf("%s.baseUrl: %w", section, err)
	}
	e.Official = address.Scheme == "https" && strings.EqualFold(address.Hostname(), vendor.hostname)
	needsKey := e.Official || config.APIKeyEnv != ""
	if !needsKey && !netguard.Loopback(address.Hostname()) {
		return e, nil
	}
	e.KeyVariable = cmp.Or(config.APIKeyEnv, vendor.keyVariable)
	e.Key = strings.TrimSpace(getenv(e.KeyVariable))
	if needsKey && e.Key == "" {
		return Endpoint{}, fmt.Errorf(
			"%s is not set: export the key for %s in it, or name another variable in %s.apiKeyEnv",
			e.KeyVariable, address.Host, section)
	}
	return e, nil
}

// inferProvider returns the provider that the settings name. Failing that it goes by the
// base URL, by the name of the key's variable, or by which usual key is set.
func inferProvider(config settings.Endpoint, getenv func(string) string) (settings.Provider, error) {
	if config.Provider != "" {
		return config.Provider, nil
	}
	providers := []settings.Provider{settings.Anthropic, settings.OpenAI}
	for _, provider := range providers {
		if config.BaseURL != "" && strings.HasPrefix(DefaultURL(provider), config.BaseURL) {
			return provider, nil
		}
	}
	for _, provider := range providers {
		inVariableName := strings.Contains(strings.ToLower(config.APIKeyEnv), string(provider))
		usualKeyIsSet := config.APIKeyEnv == "" && getenv(vendorOf(provider).keyVariable) != ""
		if inVariableName || usualKeyIsSet {
			return provider, nil
		}
	}
	switch {
	case config.BaseURL != "":
		return settings.OpenAI, nil // most other servers copy its API
	case config.APIKeyEnv != "":
		return "", fmt.Errorf("autoReview.provider must say whose key %s holds", config.APIKeyEnv)
	}
	return "", ErrNoReviewer
}

// withVersion adds "/v1" to a base URL that leaves it out: to any of Anthropic's,
// whose SDK adds it itself, and to one of OpenAI's that has no path.
func withVersion(baseURL string, provider settings.Provider) (string, error) {
	address, err := url.Parse(baseURL)
	if err != nil || baseURL == "" {
		return "", err
	}
	if !strings.HasSuffix(address.Path, "/v1") && (address.Path == "" || provider == settings.Anthropic) {
		address.Path += "/v1"
	}
	return address.String(), nil
}
