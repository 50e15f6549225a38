package review

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/review/internal/chat"
	"loopsh/gate/settings"
)

// A vendor is what goes with a provider where the settings are silent.
type vendor struct {
	dialect chat.Dialect
	// variables is how the names of its SDK's environment variables start.
	variables, url, model string
}

// vendors has one for each provider. One model serves both stages by default. The quick
// stage's allow is final, so it needs the better judge as well, and a cache serves one model only.
func vendors() map[settings.Provider]vendor {
	return map[settings.Provider]vendor{
		settings.Anthropic: {chat.Messages{}, "ANTHROPIC", "https://api.anthropic.com/v1", "claude-sonnet-5-5"},
		settings.OpenAI:    {chat.Completions{}, "OPENAI", "https://api.openai.com/v1", "gpt-6.1-terra"},
	}
}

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
	address, err := url.Parse(cmp.Or(c.BaseURL, v.url))
	if err != nil {
		return nil, err
	}
	// Each vendor's SDK has its own idea of whether the version belongs to the base.
	if !strings.HasSuffix(address.Path, "/v1") && (address.Path == "" || provider == settings.Anthropic) {
		address.Path += "/v1"
	}
	official, variable := address.String() == v.url, cmp.Or(c.APIKeyEnv, v.variables+"_API_KEY")
	key := strings.TrimSpace(getenv(variable))
	switch other := v.variables + "_BASE_URL"; {
	case key == "" && (official || c.APIKeyEnv != ""):
		return nil, fmt.Errorf("%s is not set", variable)
	case c.BaseURL == "" && c.APIKeyEnv == "" && getenv(other) != "" && !strings.HasPrefix(v.url+"/", strings.TrimRight(getenv(other), "/")+"/"):
		// It is not followed, since some agents load a project's .env, and the server decides what runs.
		return nil, fmt.Errorf("%s is set, so the key may be another server's: name the reviewer's in autoReview.baseUrl", other)
	case c.APIKeyEnv == "" && address.Scheme == "http" && !action.Loopback(address.Hostname()):
		key = "" // it would cross the network in the clear, to a server that may not need it
	}
	model := func(names ...string) chat.Model {
		name := cmp.Or(append(names, v.model)...)
		return chat.Model{Name: name, Known: official && name == v.model}
	}
	return &Reviewer{
		Policy: PolicyOf(s), timeout: c.Timeout, quick: model(c.QuickModel, c.CarefulModel), careful: model(c.CarefulModel, c.QuickModel),
		server: chat.Server{Dialect: v.dialect, URL: address.String(), Key: key, Local: address.Scheme == "http"},
	}, nil
}

// providerOf returns the provider that the settings name or imply, or else the one whose key is set.
func providerOf(e settings.Endpoint, getenv func(string) string) (settings.Provider, error) {
	for provider, v := range vendors() {
		if e.Provider == "" && e.BaseURL != "" && strings.HasPrefix(v.url, e.BaseURL) {
			return provider, nil
		}
	}
	named := strings.ToUpper(e.APIKeyEnv)
	switch {
	case e.Provider != "":
		return e.Provider, nil
	case strings.Contains(named, "ANTHROPIC"), named == "" && getenv("ANTHROPIC_API_KEY") != "":
		return settings.Anthropic, nil
	case strings.Contains(named, "OPENAI"), named == "" && getenv("OPENAI_API_KEY") != "", e.BaseURL != "":
		return settings.OpenAI, nil
	case named != "":
		return "", fmt.Errorf("autoReview.provider must say whose key %s holds", e.APIKeyEnv)
	}
	return "", ErrNoReviewer
}
