package install

import (
	"strings"
	"testing"

	"loopsh/gate/settings"
)

func TestDoctorNamesWhatABroadRuleAllows(t *testing.T) {
	f := newFixture(t)
	for rule, want := range map[string]string{
		"Bash(npm test:*)": "none is dangerously broad",
		"Bash(docker:*)":   "run anything outside the sandbox",
		"Bash(sudo:*)":     "anything as root",
		"Bash":             "run nearly anything unasked",
		"Edit(~/**)":       "all over your home folder",
	} {
		f.Write("../.loopcode/settings.json", `{"permissions": {"allow": ["`+rule+`"]}}`)
		findings := checkAllows(t.Context(), settings.Load(t.Context(), settings.Sources{Places: f.Places}))
		if len(findings) != 1 || !strings.Contains(findings[0].Text, want) {
			t.Errorf("%s: got %+v", rule, findings)
		}
	}
}

func TestDoctorNoticesASetUpThatWasUndone(t *testing.T) {
	f := newFixture(t)
	pi, _ := agentNamed("pi")
	f.apply(Install(f.Places, "pi"))
	if got := checkAgent(f.Places, pi, "pi"); got.Level != OK {
		t.Errorf("after install: %+v", got)
	}
	f.Write(settingsFiles["pi"], "{}")
	if got := checkAgent(f.Places, pi, "pi"); got.Level != Fail || got.Fix != "loopsh install pi" {
		t.Errorf("after the edit was lost: %+v", got)
	}
}
