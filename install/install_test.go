package install

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var settingsFiles = map[string]string{
	"claude": "../.claude/settings.json", "gemini": "../.gemini/settings.json",
	"opencode": "../.config/opencode/opencode.json", "pi": "../.pi/agent/settings.json",
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	const original = "{\r\n\t// mine\r\n\t\"theme\": \"dark\",\r\n}\r\n"
	for agent, file := range settingsFiles {
		f := newFixture(t)
		f.Write(file, original)
		f.apply(Install(f.Places, agent))
		if text := f.Read(file); !strings.Contains(text, "loopsh") || !strings.Contains(text, "// mine") {
			t.Errorf("%s: install left %s", agent, text)
		}
		if again, err := Install(f.Places, agent); err != nil || len(again.Changes) > 0 {
			t.Errorf("%s: a second install plans %v, %v", agent, again, err)
		}
		f.apply(Uninstall(f.Places, agent))
		if text := f.Read(file); text != original {
			t.Errorf("%s: uninstall left %q", agent, text)
		}
	}
}

func TestUninstallRemovesWhatInstallMade(t *testing.T) {
	f := newFixture(t)
	for _, agent := range Agents() {
		f.apply(Install(f.Places, agent))
	}
	f.apply(Uninstall(f.Places, ""))
	for _, folder := range []string{".claude", ".gemini", ".config", ".pi"} {
		if f.exists("../" + folder) {
			t.Errorf("~/%s is still there", folder)
		}
	}
	if left, _ := os.ReadDir(f.State); len(left) > 0 {
		t.Errorf("the state folder still has %v", left)
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	f := newFixture(t)
	file := settingsFiles["claude"]
	f.apply(Install(f.Places, "claude"))
	f.Write(file, strings.Replace(f.Read(file), "{", `{"model": "mine",`, 1))
	f.apply(Uninstall(f.Places, "claude"))
	if text := f.Read(file); !strings.Contains(text, `"mine"`) || strings.Contains(text, "loopsh") {
		t.Errorf("uninstall left %s", text)
	}
}

func TestInstallWritesThroughASymlink(t *testing.T) {
	f := newFixture(t)
	f.Write("../dotfiles/pi.json", "{}\n")
	f.Link(settingsFiles["pi"], "../../dotfiles/pi.json")
	f.apply(Install(f.Places, "pi"))
	if _, err := os.Readlink(f.Path(settingsFiles["pi"])); err != nil {
		t.Errorf("the symlink was replaced: %v", err)
	}
	if text := f.Read("../dotfiles/pi.json"); !strings.Contains(text, "shellPath") {
		t.Errorf("its target has %s", text)
	}
}

func TestApplyChangesNothingIfAFileChangedMeanwhile(t *testing.T) {
	f := newFixture(t)
	plan, err := Install(f.Places, "pi")
	if err != nil {
		t.Fatal(err)
	}
	f.Write(settingsFiles["pi"], `{"new": 1}`)
	wantError(t, plan.Apply(), "changed in the meantime")
	if f.Read(settingsFiles["pi"]) != `{"new": 1}` || f.exists("../.local/state/loopsh") {
		t.Error("part of the plan was applied")
	}
}

func TestBrokenSettingsAreNamedAndLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.Write(settingsFiles["pi"], `{"theme": `)
	_, err := Install(f.Places, "pi")
	wantError(t, err, ".pi/agent/settings.json")
}

func TestRecordOfFormatOneStillUninstalls(t *testing.T) {
	f := newFixture(t)
	const before, after = `{}`, `{"shellPath": "/old"}`
	encode := base64.StdEncoding.EncodeToString
	record := fmt.Sprintf(`{"version":1,"path":%q,"amendments":[],"original":%q,"result":%q}`,
		f.Path(settingsFiles["pi"]), encode([]byte(before)), encode([]byte(after)))
	f.Write(settingsFiles["pi"], after)

	f.Write("../.local/state/loopsh/installed/pi.json", strings.Replace(record, ":1,", ":2,", 1))
	_, err := Uninstall(f.Places, "pi")
	wantError(t, err, "from a newer loopsh")

	f.Write("../.local/state/loopsh/installed/pi.json", record)
	f.apply(Uninstall(f.Places, "pi"))
	if text := f.Read(settingsFiles["pi"]); text != before {
		t.Errorf("uninstall left %s", text)
	}
}

func TestAnAgentWithItsSandboxOnGetsALauncherAndNoEdit(t *testing.T) {
	f := newFixture(t)
	const original = `{"sandbox": {"enabled": true}}`
	f.Write(settingsFiles["claude"], original)
	f.apply(Install(f.Places, "claude"))
	out, err := exec.Command(launcherPath(f.Places, agent{name: "claude"}), "-p", "hi").Output()
	if !strings.HasPrefix(string(out), "loopsh run -- claude -p hi") || f.Read(settingsFiles["claude"]) != original {
		t.Errorf("the launcher said %q, %v; the settings are %s", out, err, f.Read(settingsFiles["claude"]))
	}
}
