package review

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"loopsh/gate/review/internal/chat"
	"loopsh/gate/settings"
)

// A vendor is what goes with a provider where the settings are silent.
type vendor struct {
	dialect chat.Dialect
	// urlVariable is the environment variable that points its SDK at another server.
	urlVariable, model string
}

// vendors has one for each provider. One model serves both stages by default. The quick
// stage's allow is final, so it needs the better judge as well, and a cache serves one model only.
func vendors() map[settings.Provider]vendor {
	return map[settings.Provider]vendor{
		settings.Anthropic: {chat.Messages{}, "ANTHROPIC_BASE_URL", "claude-sonnet-5-5"},
		settings.OpenAI:    {chat.Completions{}, "OPENAI_BASE_URL", "gpt-6.1-terra"},
	}
}

func defaultURL(provider settings.Provider) string { return "https://" + provider.Hostname() + "/v1" }

// ErrNoReviewer says that nothing points to a model.
var ErrNoReviewer = errors.New("set ANTHROPIC_API_KEY, OPENAI_API_KEY or autoReview.baseUrl")

// New returns the reviewer that the settings and the environment describe. It makes no request.
func New(s *settings.Settings, getenv func(string) string) (*Reviewer, error) {
	c := s.AutoReview
	provider, err := providerOf(c.Endpoint, getenv)
	if err != nil {
		return nil, err
	}
	v := vendors()[provider]
	address, err := url.Parse(cmp.Or(c.BaseURL, defaultURL(provider)))
	if err != nil {
		return nil, err
	}
	// Each vendor's SDK has its own idea of whether the version belongs to the base.
	if !strings.HasSuffix(address.Path, "/v1") && (address.Path == "" || provider == settings.Anthropic) {
		address.Path += "/v1"
	}
	request := settings.KeyRequest{Provider: provider, Address: address, Section: "autoReview", APIKeyEnv: c.APIKeyEnv}
	key, err := request.Key(getenv)
	if err != nil {
		return nil, err
	}
	sdkURL := strings.TrimRight(getenv(v.urlVariable), "/")
	if c.BaseURL == "" && c.APIKeyEnv == "" && sdkURL != "" && !strings.HasPrefix(defaultURL(provider)+"/", sdkURL+"/") {
		// It is not followed, since some agents load a project's .env, and the server decides what runs.
		return nil, fmt.Errorf(
			"%s is set, so the key may be another server's: name the reviewer's in autoReview.baseUrl", v.urlVariable)
	}
	model := func(names ...string) chat.Model {
		name := cmp.Or(append(names, v.model)...)
		return chat.Model{Name: name, Known: address.String() == defaultURL(provider) && name == v.model}
	}
	return &Reviewer{
		Policy: PolicyOf(s), timeout: c.Timeout, quick: model(c.QuickModel, c.CarefulModel), careful: model(c.CarefulModel, c.QuickModel),
		server: chat.Server{Dialect: v.dialect, URL: address.String(), Key: key.Value, Local: address.Scheme == "http"},
	}, nil
}

// providerOf returns the provider that the settings name or imply, or else the one whose key is set.
func providerOf(e settings.Endpoint, getenv func(string) string) (settings.Provider, error) {
	for provider := range vendors() {
		if e.Provider == "" && e.BaseURL != "" && strings.HasPrefix(defaultURL(provider), e.BaseURL) {
			return provider, nil
		}
	}
	named := strings.ToUpper(e.APIKeyEnv)
	switch {
	case e.Provider != "":
		return e.Provider, nil
	case strings.Contains(named, "ANTHROPIC"), named == "" && getenv(settings.Anthropic.KeyVariable()) != "":
		return settings.Anthropic, nil
	case strings.Contains(named, "OPENAI"), named == "" && getenv(settings.OpenAI.KeyVariable()) != "", e.BaseURL != "":
		return settings.OpenAI, nil
	case named != "":
		return "", fmt.Errorf("autoReview.provider must say whose key %s holds", e.APIKeyEnv)
	}
	return "", ErrNoReviewer
}
