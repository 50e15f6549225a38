package install

import (
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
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

func TestSetUpWithoutTheHooksAfterCallsIsUpgraded(t *testing.T) {
	// Each entry is how many of its amendments an agent got before edits were recorded, and a word that it lacked.
	for name, c := range map[string]struct {
		amendments int
		lacked     string
	}{"claude": {3, "PostToolUse"}, "gemini": {2, "AfterTool"}, "opencode": {1, "loopsh.js"}, "pi": {1, "loopsh.ts"}} {
		const original = "{\n  \"theme\": \"dark\"\n}\n"
		f := newFixture(t)
		f.Write(settingsFiles[name], original)
		a, _ := agentNamed(name)
		older := a
		older.permanentEdit = func(places paths.Places) edit {
			e := a.permanentEdit(places)
			return edit{e.Path, e.Amendments[:c.amendments]}
		}
		plan := &Plan{}
		f.apply(plan, plan.addEdit(f.Places, older))
		got := checkAgent(f.Places, a, name)
		if got.Level != Fail || !strings.Contains(got.Text, "older loopsh") || got.Fix != "loopsh install "+name {
			t.Errorf("%s: doctor found %+v", name, got)
		}
		hadIt := strings.Contains(f.Read(settingsFiles[name]), c.lacked)
		f.apply(Install(f.Places, name))
		if text := f.Read(settingsFiles[name]); hadIt || !strings.Contains(text, c.lacked) {
			t.Errorf("%s: install left %s", name, text)
		}
		f.apply(Uninstall(f.Places, name))
		if text := f.Read(settingsFiles[name]); text != original || f.exists("../.local/state/loopsh/plugins") {
			t.Errorf("%s: uninstall left its plugin, or %s", name, text)
		}
	}
}
