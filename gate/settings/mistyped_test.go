package settings_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// inForce lists the entries that count, each as key=value.
func inForce(s *settings.Settings) []string {
	var all []string
	for _, e := range s.InForce {
		all = append(all, e.Key+"="+e.Value)
	}
	return all
}

// eachLayer loads text as the user's file, and as that of an untrusted project.
func eachLayer(t *testing.T, check func(load func(text string) *settings.Settings)) {
	t.Helper()
	for _, file := range []string{userFile, settings.ProjectFile} {
		h := testenv.NewHome(t)
		check(func(text string) *settings.Settings {
			h.Write(file, text)
			return load(t, h)
		})
	}
}

func TestPlainMistakesCountAndWarn(t *testing.T) {
	const deny, ask = "permissions.deny=Bash(rm:*)", "permissions.ask=Bash(rm:*)"
	cases := map[string]string{
		`{"permissions": {"denny": ["Bash(rm:*)"]}}`:                   deny,
		`{"permissions": {"Deny ": ["Bash(rm:*)"]}}`:                   deny,
		`{"permissions": {"blocked": ["Bash(rm:*)"]}}`:                 deny,
		`{"deny": ["Bash(rm:*)"]}`:                                     deny,
		`{"disallowedTools": ["Bash(rm:*)"]}`:                          deny,
		`{"sandbox": {"deny": ["Bash(rm:*)"]}}`:                        deny,
		`{"permissoins": {"deny": ["Bash(rm:*)"], "allow": ["Bash"]}}`: deny,
		`{"Permissions": {"DENY": ["Bash(rm:*"]}}`:                     deny,
		`{"permissions": {"permissions": {"deny": ["Bash(rm:*)"]}}}`:   deny,
		`{"permissions": {"aks": ["Bash(rm:*)"]}}`:                     ask,
		`{"ask": ["Bash(rm:*)"]}`:                                      ask,
		`{"permissions": {"ask": ["Bash(rm: *)"]}}`:                    ask,
		`{"sandbox": {"denyRead": ["x"]}}`:                             "sandbox.filesystem.denyRead=x",
		`{"filesystem": {"deny_write": ["x"], "allowWrite": ["~/x"]}}`: "sandbox.filesystem.denyWrite=x",
		`{"sandbox": {"filesystem": {"readOnly": ["x"]}}}`:             "sandbox.filesystem.denyWrite=x",
		`{"sandbox": {"filesystem": {"denyRead": ["Read(x)"]}}}`:       "sandbox.filesystem.denyRead=x",
		`{"sandbox": {"filesystem": {"denyWrite": ["x, y"]}}}`:         "sandbox.filesystem.denyWrite=y",
		`{"permissions": {"sandbox": {"failIfUnavailable": true}}}`:    "sandbox.failIfUnavailable=true",
		`{"sandbox": {"allowUnsandboxedCommand": false}}`:              "sandbox.allowUnsandboxedCommands=false",
		`{"allowUnsandboxedCommands": false}`:                          "sandbox.allowUnsandboxedCommands=false",
		`{"sandbox": {"network": {"enable": false}}}`:                  "sandbox.network.enabled=false",
		`{"autoreview": {"block": ["no deploys"]}}`:                    "autoReview.block=no deploys",
		`{"autoReview": {"deny": ["no deploys"]}}`:                     "autoReview.block=no deploys",
		`{"mode": "plan"}`:                                             "defaultMode=plan",
		`{"permissions": {"default_mode": "dontAsk"}}`:                 "defaultMode=dontAsk",
	}
	eachLayer(t, func(load func(string) *settings.Settings) {
		for text, want := range cases {
			s := load(text)
			widened := len(s.Allow)+len(s.Places.AllowWrite)+len(s.Waiting) > 0
			warned := strings.Contains(fmt.Sprint(s.Urgent), "settings.json:1:")
			if s.Broken != nil || !slices.Contains(inForce(s), want) || widened || !warned {
				t.Errorf("%s: %q, %v, %q", text, inForce(s), s.Broken, s.Urgent)
			}
		}
	})
}

func TestDoubtfulRestrictionsBreakTheSettings(t *testing.T) {
	cases := []struct{ text, want string }{
		{`{"permissions": {"deny": ["rm -rf"]}}`, `:1:27: rule "rm -rf" names no tool: did you mean Bash(rm -rf:*)?`},
		{`{"permissions": {"ask": [".env"]}}`, "did you mean Read(.env)?"},
		{`{"permissions": {"deny": "Bash(rm:*)"}}`, `did you mean ["Bash(rm:*)"]?`},
		{`{"permissions": {"deny": [["Bash(rm:*)"]]}}`, ":1:27: an item of permissions.deny must be a string"},
		{`{"permissions": {"deny": [{"Bash": "rm"}]}}`, "must be a string"},
		{
			`{"permissions": {"nope": ["Bash(rm:*)"]}}`,
			`:1:18: unknown key "permissions.nope" seems to restrict: did you mean permissions.deny`,
		},
		{`{"permissions": {"bash": {"rm *": "deny"}}}`, "seems to restrict"},
		{`{"permissions": {"deniedCommands": ["rm"]}}`, "seems to restrict"},
		{`{"deniedCommands": ["rm"]}`, "seems to restrict"},
		{`{"rules": {"deny": ["Bash(rm:*)"]}}`, "did you mean permissions.deny"},
		{`{"settings": {"permissions": {"deny": ["Bash"]}}}`, "did you mean permissions.deny"},
		{
			`{"settings": {"sandbox": {"filesystem": {"denyRead": ["x"]}}}}`,
			"did you mean sandbox.filesystem.denyRead",
		},
		{`{"sandbox": {"filesystem": {"deny": ["x"]}}}`, "did you mean sandbox.filesystem.denyRead or"},
		{`{"sandbox": {"filesystem": {"denyRead": ["[a"]}}}`, "unclosed bracket"},
		{`{"sandbox": {"filesystem": {"denyRead": ["$XDG_DATA_HOME/x"]}}}`, "not expanded"},
		{`{"sandbox": {"disableNetwork": true}}`, "did you mean sandbox.network.enabled"},
		{`{"sandbox": {"failIfUnavailable": "true"}}`, "did you mean true, without quotes?"},
		{`{"sandbox": {"failIfUnavailible": "yes"}}`, "must be true or false"},
		{`{"defaultMode": "plna"}`, `:1:17: unknown mode "plna": did you mean plan?`},
		{`{"permissions": {"allow": ["Bash(git:*)", "!Bash(git push:*)"]}}`, "put it in permissions.deny"},
		{`{"permissions": {"allow": ["Bash(ls)", "deny", "Bash(rm:*)"]}}`, "put it in permissions.deny"},
		{`{"permissions": {"allow": [{"deny": ["Bash(rm:*)"]}]}}`, "put it in permissions.deny"},
		{`{"mode": "read-only"}`, "did you mean plan?"},
		{`{"defaultMode": "plan", "permissions": {"defaultMode": "auto"}}`, "which did you mean?"},
		{`{"sandbox": {"enabled": true}, "sandbox": {"enabled": false}}`, "which did you mean?"},
	}
	eachLayer(t, func(load func(string) *settings.Settings) {
		for _, c := range cases {
			if s := load(c.text); s.Broken == nil || !strings.Contains(s.Broken.Error(), c.want) {
				t.Errorf("%s: %v, %q, want %s", c.text, s.Broken, s.Warnings, c.want)
			}
		}
	})
}

func TestOtherMistakesOnlyWarn(t *testing.T) {
	eachLayer(t, func(load func(string) *settings.Settings) {
		for _, text := range []string{
			`{"statusLine": {"type": "command"}, "enabledPlugins": {"a": true}, "env": {"DENY": "1"}}`,
			`{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"if": "Bash(git *)"}]}]}}`,
			`{"disableAllHooks": true, "disabledMcpjsonServers": ["a"], "deniedMcpServers": [{"serverName": "a"}]}`,
			`{"autoMode": {"soft_deny": ["no deploys"]}, "deno": {"enable": true}, "task": ["a"], "mode": "dark"}`,
			`{"sandbox": {"autoAllowBashIfSandboxed": true, "filesystem": {"disabled": true}}}`,
			`{"permissions": {"_deny": ["Bash(rm:*)"], "//": "deny Bash(rm:*) later"}}`,
			`{"permissions": {"alow": ["Bash(rm:*)"]}}`, `{"allowedTools": ["Bash(rm:*)"]}`,
			`{"permissions": {"allow": ["Bash(rm:*", "Bsah(rm:*)", "rm"]}}`,
			`{"sandbox": {"enable": false, "network": {"enable": true}}}`, `{"mode": "bypassPermissions"}`,
		} {
			s := load(text)
			if s.Broken != nil || len(s.Warnings) == 0 || len(s.Urgent)+len(s.InForce)+len(s.Waiting) > 0 {
				t.Errorf("%s: %q, %v, %q", text, inForce(s), s.Broken, s.Urgent)
			}
		}
		for _, text := range []string{
			`{"permissions": {"disableBypassPermissionsMode": "disable"}}`, `{"permissions": {"deny": ["CronCreate"]}}`,
			`{"sandbox": {"network": {"deniedDomains": ["a.example"]}}}`, `{"sandbox": {"strict": true}}`,
			`{"permissions": {"deny": ["Edit(/var/**)"]}}`,
		} {
			if s := load(text); s.Broken != nil || len(s.Urgent) != 1 {
				t.Errorf("%s: %v, %q", text, s.Broken, s.Urgent)
			}
		}
	})
}

func TestDeniedDomainThatCouldBeReached(t *testing.T) {
	h := testenv.NewHome(t)
	for _, wayOut := range []string{`"allowedDomains": ["*.example.com"]`, `"allowReads": ["packages"]`} {
		h.Write(userFile, `{"sandbox": {"network": {`+wayOut+`, "deniedDomains": ["a.example.com"]}}}`)
		if err := load(t, h).Broken; err == nil || !strings.Contains(err.Error(), "a.example.com could be reached") {
			t.Errorf("%s: got %v", wayOut, err)
		}
	}
}

func TestGuessedModeNeverLoosens(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(userFile, `{"defaultMode": "plan"}`)
	h.Write(".loopsh.json", `{"defaultMode": "default"}`)
	h.Write(settings.ProjectFile, `{"mode": "dontAsk"}`)
	if s := load(t, h); s.Mode != action.Plan || s.Broken != nil {
		t.Errorf("mode %s, %v", s.Mode, s.Broken)
	}
}

func TestMisnamedFiles(t *testing.T) {
	const text = `{"permissions": {"deny": ["Bash(rm:*)"], "allow": ["Bash"]}, "defaultMode": "auto"}`
	for _, name := range []string{
		"../.loopcode/settings.jsonc", "../.loopcode/setting.json", "../.loopcode/settings.json.txt",
		"../.loopcode/config.json", "../.loopcode/settings.local.json", "../.loopsh/settings.json",
		"../.config/loopsh/settings.json", ".loopcode.json", ".loopcode/settings",
		".loopcode/local.settings.json", ".loopcode/settings.local.json5", "../etc/settings.json",
	} {
		h := testenv.NewHome(t)
		h.Write(name, text)
		managed := h.Path("../etc/managed-settings.json")
		s := settings.Load(t.Context(), settings.Sources{Places: h.Places, Managed: managed})
		warned := strings.Contains(fmt.Sprint(s.Urgent), "did you mean to name it")
		if fmt.Sprint(inForce(s)) != "[permissions.deny=Bash(rm:*)]" || !warned {
			t.Errorf("%s: %q, %v, %q", name, inForce(s), s.Broken, s.Urgent)
		}
	}

	h := testenv.NewHome(t)
	for _, name := range []string{"settings.json.bak", "settings.example.json", "settings.json~", "notes.md"} {
		h.Write(".loopcode/"+name, text)
	}
	h.Write("../.loopcode/settings.local.json", `{"permissions": {"allow": ["Bash(ls:*)"]}}`)
	h.Write("../.loopcode/settings.jsonc", "{}")
	h.Link(userFile, "settings.jsonc")
	if s := load(t, h); s.Broken != nil || len(s.InForce)+len(s.Warnings) > 0 {
		t.Errorf("files that are set aside: %q, %v, %q", inForce(s), s.Broken, s.Warnings)
	}

	h.Write(".loopcode/settings.yaml", "permissions:\n  deny: [Bash]\n")
	if err := load(t, h).Broken; err == nil || !strings.Contains(err.Error(), "did you mean .loopcode/settings.json?") {
		t.Errorf("YAML: %v", err)
	}
}

func TestOneLeadingSlash(t *testing.T) {
	h := testenv.NewHome(t)
	denies := func(file, pattern, path string) bool {
		h.Write(file, fmt.Sprintf(`{"permissions": {"deny": ["Read(%s)"]}}`, pattern))
		defer h.Write(file, "")
		return load(t, h).Deny.Path(path) != nil
	}
	for _, c := range []struct {
		file, pattern, path string
		want                bool
	}{
		{userFile, "/etc/hosts", "/etc/hosts", true},
		{userFile, "/secrets/**", h.Path("secrets/a"), true},
		{userFile, "/secrets/**", h.Path("../.loopcode/secrets/a"), true},
		{userFile, "/**/*.pem", h.Path("a/b.pem"), true},
		{userFile, "/settings.json", h.Path("settings.json"), false},
		{settings.ProjectFile, "/etc/**", "/etc/hosts", true},
		{settings.ProjectFile, "/etc/**", h.Path("etc/a"), true},
		{settings.ProjectFile, h.Path("../notes/**"), h.Path("../notes/a"), true},
		{settings.ProjectFile, "/bin/**", "/bin/sh", false},
		{settings.ProjectFile, "/tmp/**", "/tmp/a", false},
		{settings.ProjectFile, "/**", "/etc/hosts", false},
	} {
		if denies(c.file, c.pattern, c.path) != c.want {
			t.Errorf("Read(%s) in %s on %s: want %v", c.pattern, c.file, c.path, c.want)
		}
	}
	h.Write("etc/hosts", "")
	if !denies(settings.ProjectFile, "/etc/hosts", "/etc/hosts") {
		t.Error("making a file in the workspace lifts the rule")
	}
	h.Git("add", "etc")
	if denies(settings.ProjectFile, "/etc/hosts", "/etc/hosts") {
		t.Error("a rule for the project's own etc/hosts covers the system's")
	}
}

func TestCommentsInAListAreNoRules(t *testing.T) {
	eachLayer(t, func(load func(string) *settings.Settings) {
		s := load(`{"permissions": {"deny": ["// git", "# a, b", "--- Files ---", "//Bash(ls)", "Bash(rm:*)"]}}`)
		if s.Broken != nil || len(s.Deny) != 1 {
			t.Errorf("%v, %v", s.Deny, s.Broken)
		}
	})
}

func TestUnknownModeInAProject(t *testing.T) {
	for mode, broken := range map[string]bool{
		"allowEdits": false, "acceptEdit": false, "auto-approve": false, "ask": true, "allowNone": true, "plna": true,
	} {
		h := testenv.NewHome(t)
		h.Write(settings.ProjectFile, `{"permissions": {"defaultMode": "`+mode+`"}}`)
		if s := load(t, h); (s.Broken != nil) != broken {
			t.Errorf("%s: %v", mode, s.Broken)
		}
	}
}
