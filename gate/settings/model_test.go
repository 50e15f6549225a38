package settings_test

import (
	"testing"
	"time"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

const modelSettings = `{
	"autoReview": {"provider": "OpenAI", "baseUrl": "http://localhost:8080/v1/", "apiKeyEnv": "$KEY",
		"quickModel": "q", "carefulModel": "c", "timeoutSeconds": 1.5},
	"model": {"provider": "anthropic", "name": "m"}, "undo": {"enabled": false},
	"languageServers": {"zls": {"command": "zls", "extensions": [".zig"]}}}`

func TestModelsAreChosenByOnesOwnFiles(t *testing.T) {
	h := testenv.NewHome(t)
	unset := load(t, h)
	if unset.AutoReview != (settings.AutoReview{Timeout: 20 * time.Second}) || !unset.Undo {
		t.Errorf("the defaults are %+v", unset)
	}

	h.Write(settings.ProjectFile, modelSettings)
	must(t, load(t, h).Trust())
	s := load(t, h)
	ignored := s.AutoReview == unset.AutoReview && s.Model == unset.Model && s.Undo && len(s.LanguageServers) == 0
	if !ignored || len(s.Warnings) == 0 {
		t.Errorf("a project set %+v", s)
	}

	h.Write(settings.LocalFile, modelSettings)
	want := settings.AutoReview{
		Endpoint: settings.Endpoint{
			Provider: settings.OpenAI, BaseURL: "http://localhost:8080/v1", APIKeyEnv: "KEY",
		},
		QuickModel: "q", CarefulModel: "c", Timeout: 1500 * time.Millisecond,
	}
	s = load(t, h)
	modelIsSet := s.Model.Name == "m" && s.Model.Provider == settings.Anthropic
	if s.AutoReview != want || !modelIsSet || s.Undo || len(s.LanguageServers) > 0 {
		t.Errorf("the local file set %+v", s)
	}

	h.Write(userFile, modelSettings)
	if servers := load(t, h).LanguageServers; servers["zls"].Command != "zls" {
		t.Errorf("the user file set %+v", servers)
	}
}
