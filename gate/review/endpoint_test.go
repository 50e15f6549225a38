package review

import (
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/llm"
)

func TestWhichServerGetsWhichKey(t *testing.T) {
	type endpoint = settings.Endpoint
	const both, anthropic, openai = "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", "claude-sonnet-5-5 at ", "gpt-6.1-terra at "
	const orName = " in it, or name another variable in autoReview.apiKeyEnv"
	for _, c := range []struct {
		endpoint  endpoint
		env, want string
	}{
		{endpoint{}, "", llm.ErrNoReviewer.Error()},
		{endpoint{}, both, anthropic + "https://api.anthropic.com/v1 a"},
		{endpoint{}, "OPENAI_API_KEY=o", openai + "https://api.openai.com/v1 o"},
		{endpoint{Provider: settings.OpenAI}, both, openai + "https://api.openai.com/v1 o"},
		{endpoint{Provider: settings.OpenAI}, "ANTHROPIC_API_KEY=a",
			"OPENAI_API_KEY is not set: export the key for api.openai.com" + orName},
		{endpoint{BaseURL: "https://api.openai.com"}, both, openai + "https://api.openai.com/v1 o"},
		{endpoint{BaseURL: "http://localhost:11434"}, "", openai + "http://localhost:11434/v1 "},
		{endpoint{BaseURL: "https://gw.example/openai", APIKeyEnv: "GW"}, both + " GW=g", openai + "https://gw.example/openai g"},
		{endpoint{Provider: settings.Anthropic, BaseURL: "https://gw.example/claude"}, both,
			anthropic + "https://gw.example/claude/v1 "},
		{endpoint{Provider: settings.Anthropic, BaseURL: "https://gw.example/v1"}, both,
			anthropic + "https://gw.example/v1 "},
		{endpoint{BaseURL: "https://gw.example", APIKeyEnv: "ANTHROPIC_API_KEY"}, both,
			anthropic + "https://gw.example/v1 a"},
		{endpoint{BaseURL: "https://api.anthropic.co"}, both, anthropic + "https://api.anthropic.co/v1 "},
		{endpoint{BaseURL: "https://api.anthropic.com.example"}, both,
			anthropic + "https://api.anthropic.com.example/v1 "},
		{endpoint{BaseURL: "http://api.anthropic.com"}, both, anthropic + "http://api.anthropic.com/v1 "},
		{endpoint{Provider: settings.Anthropic, BaseURL: "https://api.openai.com"}, both,
			anthropic + "https://api.openai.com/v1 "},
		{endpoint{BaseURL: "http://localhost:4000"}, both, anthropic + "http://localhost:4000/v1 a"},
		{endpoint{Provider: settings.OpenAI, BaseURL: "http://box.example/v1"}, both, openai + "http://box.example/v1 "},
		{endpoint{BaseURL: "https://gw.example", APIKeyEnv: "GW"}, both,
			"GW is not set: export the key for gw.example" + orName},
		{endpoint{APIKeyEnv: "MINE"}, both + " MINE=m", "autoReview.provider must say whose key MINE holds"},
		{endpoint{}, both + " ANTHROPIC_BASE_URL=https://api.anthropic.com/",
			anthropic + "https://api.anthropic.com/v1 a"},
		{endpoint{}, both + " ANTHROPIC_BASE_URL=https://other.example", "ANTHROPIC_BASE_URL is set, so the key may be another server's: name the reviewer's in autoReview.baseUrl"},
	} {
		s := &settings.Settings{AutoReview: settings.AutoReview{Endpoint: c.endpoint}}
		r, err := New(s, func(name string) string {
			_, rest, _ := strings.Cut(" "+c.env, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = r.String() + " " + r.client.Key
		}
		if got != c.want {
			t.Errorf("%+v with %s:\n got %s\nwant %s", c.endpoint, c.env, got, c.want)
		}
	}
}
