package settings_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

const userFile = "../" + settings.UserFile

func load(t testing.TB, h testenv.Home) *settings.Settings {
	return settings.Load(t.Context(), settings.Sources{Places: h.Places})
}

func texts(list rules.List) string {
	var all []string
	for _, rule := range list {
		all = append(all, rule.Text)
	}
	return strings.Join(all, " ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLayers(t *testing.T) {
	h := testenv.NewHome(t)
	layer := func(name, mode string) string {
		const text = `{"permissions": {"defaultMode": %q, "deny": ["Bash(%s)"]}, "additionalDirectories": ["../%[2]s"]}`
		return fmt.Sprintf(text, mode, name)
	}
	from := settings.Sources{Places: h.Places}
	for _, step := range []struct {
		add  func()
		mode action.Mode
	}{
		{func() { h.Write(userFile, layer("user", "plan")) }, action.Plan},
		{func() { h.Write(settings.ProjectFile, layer("project", "auto")); must(t, load(t, h).Trust()) }, action.Auto},
		{func() { h.Write(settings.LocalFile, layer("local", "manual")) }, action.Default},
		{func() { h.Write("../file.json", layer("file", "dontAsk")); from.File = h.Path("../file.json") }, action.DontAsk},
		{func() { from.Mode = "acceptEdits" }, action.AcceptEdits},
		{func() { h.Write("../managed.json", layer("managed", "plan")); from.Managed = h.Path("../managed.json") }, action.Plan},
	} {
		step.add()
		if s := settings.Load(t.Context(), from); s.Mode != step.mode || s.Broken != nil {
			t.Errorf("mode %s (%v), want %s", s.Mode, s.Broken, step.mode)
		}
	}
	s := settings.Load(t.Context(), from)
	const wantDeny = "Bash(user) Bash(project) Bash(local) Bash(file) Bash(managed)"
	if texts(s.Deny) != wantDeny || len(s.Places.Additional) != 5 || !s.Places.Protected(from.File) {
		t.Errorf("%+v", s)
	}
}

func TestManagedModeWhereverTheWorkspaceIs(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(userFile, `{"defaultMode": "auto"}`)
	for _, managed := range []string{"../etc/managed-settings.json", "loopcode/managed-settings.json"} {
		for text, want := range map[string]bool{`{"defaultMode": "plan"}`: true, `{"undo": {"enabled": true}}`: false} {
			h.Write(managed, text)
			s := settings.Load(t.Context(), settings.Sources{Places: h.Places, Managed: h.Path(managed)})
			if s.ManagedMode() != want {
				t.Errorf("%s in %s: the mode is managed: %v", text, managed, !want)
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	h := testenv.NewHome(t)
	const clean = "{\n\"permissions\": {\"deny\": [\"Bash(rm:*)\"]}\n}\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		must(t, err)
		return text
	}
	for name, text := range map[string]string{
		"UTF-8 mark": "\uFEFF" + clean, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian), "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments and commas": "// mine\n{/* a */\"permissions\": {\"deny\": [\" Bash(rm:*) \",],},} // end",
		"other tools' keys":   `{"$schema": "x", "model": "opus", "hooks": {"a": [1]}, "permissions": {"allow": null, "deny": ["Bash(rm:*)"]}}`,
	} {
		h.Write(userFile, text)
		if s := load(t, h); s.Broken != nil || texts(s.Deny) != "Bash(rm:*)" {
			t.Errorf("%s: %q, %v", name, texts(s.Deny), s.Broken)
		}
	}
	for _, empty := range []string{"", " \r\n", "\uFEFF", "// nothing yet"} {
		h.Write(userFile, empty)
		if s := load(t, h); s.Broken != nil || len(s.InForce)+len(s.Warnings) > 0 {
			t.Errorf("%q: %+v", empty, s)
		}
	}
}

func TestFaultsNameTheirPosition(t *testing.T) {
	h := testenv.NewHome(t)
	for text, want := range map[string]string{
		"{\n  \"a\": 1\n  \"b\": 2\n}": "settings.json:3:3: invalid character",
		"[]":                           "settings.json:1:1: settings must be an object",
		`{"permissions": {"deny": "Bash(rm:*)"}}`:         "settings.json:1:26: permissions.deny must be a list",
		`{"sandbox": true}`:                               "settings.json:1:13: sandbox must be an object",
		`{"sandbox": {"enabled": "false"}}`:               "settings.json:1:25: sandbox.enabled must be true or false",
		`{"a": ` + strings.Repeat("[", 1_000_000):         "at most 20000 brackets",
		`{"defaultMode": "plna"}`:                         `settings.json:1:17: unknown mode "plna"`,
		`{"a": "` + strings.Repeat("x", 1<<20) + `"}`:     "at most 1 MiB",
		`{"autoReview": {"provider": "gemini"}}`:          `settings.json:1:29: unknown provider "gemini"`,
		`{"autoReview": {"baseUrl": "localhost:8080"}}`:   "settings.json:1:28: autoReview.baseUrl must start with http",
		`{"model": {"baseUrl": "https://a:b@x.example"}}`: "settings.json:1:23: model.baseUrl cannot hold a password",
		`{"autoReview": {"apiKeyEnv": "sk-ant-123"}}`:     "settings.json:1:30: autoReview.apiKeyEnv must be the name of a variable",
		`{"autoReview": {"timeoutSeconds": 0}}`:           "settings.json:1:35: autoReview.timeoutSeconds must be above 0",
		`{"permissions": {"allow": ["Bash(x", "Read"]}}`:  `warning: ~/.loopcode/settings.json:1:28: rule "Bash(x" has no closing parenthesis`,
		`{"allow": ["Bash"]}`:                             `warning: ~/.loopcode/settings.json:1:2: unknown key "allow": did you mean permissions.allow?`,
		`{"sandbox":{"network":{"allowLocalPorts":[0]}}}`: "warning: ~/.loopcode/settings.json:1:43: 0 is not a port",
	} {
		h.Write(userFile, text)
		s := load(t, h)
		got := fmt.Sprint(s.Broken)
		if s.Broken == nil {
			got = "warning: " + strings.Join(s.Warnings, "\n")
		}
		if !strings.Contains(got, want) || (s.Broken == nil) != strings.HasPrefix(want, "warning") {
			t.Errorf("%.60s: %s, want %s", text, got, want)
		}
	}
}

func TestFIFOIsRefusedAtOnce(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(".loopcode/x", "")
	must(t, syscall.Mkfifo(h.Path(settings.ProjectFile), 0o600))
	if err := load(t, h).Broken; err == nil || !strings.Contains(err.Error(), "regular file") {
		t.Errorf("got %v", err)
	}
}

const project = `{
	"defaultMode": "acceptEdits", "model": {"baseUrl": "http://example.com"},
	"permissions": {"allow": ["Bash(make:*)"], "deny": ["Bash(rm:*)"], "matchEachCommand": true, "additionalDirectories": ["../lib"]},
	"sandbox": {"enabled": false, "failIfUnavailable": true, "network": {"enabled": true}, "filesystem": {"denyRead": ["~/x"]}}
}`

func TestProjectWidensOnlyWhileTrusted(t *testing.T) {
	h := testenv.NewHome(t)
	check := func(when string, trusted bool) {
		t.Helper()
		s := load(t, h)
		widened := []bool{
			len(s.Allow) > 0, s.Mode != action.Default, len(s.Places.Additional) > 0,
			!s.Sandbox.Enabled, s.Sandbox.Network, len(s.Waiting) == 0,
		}
		restricted := len(s.Deny) == 2 && s.Sandbox.FailIfUnavailable
		if slices.Contains(widened, !trusted) || !restricted || s.MatchEachCommand || len(s.Warnings) != 2 {
			t.Errorf("%s: %+v", when, s)
		}
	}
	h.Write(settings.ProjectFile, project)
	check("at first", false)
	must(t, load(t, h).Trust())
	check("after trust", true)
	h.Write(settings.ProjectFile, "// a comment\n"+strings.Replace(project, "rm:*", "dd:*", 1))
	check("after a change to what needs no trust", true)
	h.Write(settings.ProjectFile, strings.Replace(project, "make:*", "*", 1))
	check("after a change to what does", false)

	h.Write(settings.ProjectFile, `{"defaultMode": "bypassPermissions"}`)
	must(t, load(t, h).Trust())
	if s := load(t, h); s.Mode != action.Default || len(s.Warnings) != 1 {
		t.Errorf("%+v", s)
	}
}

func TestLocalFileThatIsNotTheUsersOwn(t *testing.T) {
	const text = `{"permissions": {"allow": ["Bash"]}}`
	for name, setUp := range map[string]func(*testenv.Home){
		"tracked": func(h *testenv.Home) { h.Write(settings.LocalFile, text); h.Git("add", "-f", settings.LocalFile) },
		"linked":  func(h *testenv.Home) { h.Write("config/settings.local.json", text); h.Link(".loopcode", "config") },
		"made under an earlier workspace": func(h *testenv.Home) {
			must(t, settings.RecordWritable(h.Places))
			h.Git("init", "-q", "nested")
			h.Root = h.Path("nested")
			h.Write(settings.LocalFile, text)
		},
	} {
		h := testenv.NewHome(t)
		setUp(&h)
		if s := load(t, h); len(s.Allow) > 0 || len(s.Waiting) != 1 {
			t.Errorf("%s: %+v", name, s)
		}
		must(t, settings.Save(h.Places, settings.Grant{Rules: []string{"Bash(make:*)"}}))
		if s := load(t, h); texts(s.Allow) != "Bash(make:*)" {
			t.Errorf("%s: after saving, allows %q", name, texts(s.Allow))
		}
	}
}

func TestFolderThroughALinkInTheWorkspace(t *testing.T) {
	h := testenv.NewHome(t)
	h.Link("out", "../.config")
	h.Write(userFile, `{"sandbox": {"filesystem": {"allowWrite": ["out/x", "~/cache/**"]}}}`)
	if s := load(t, h); !slices.Equal(s.Places.AllowWrite, []string{h.Path("../cache")}) || len(s.Warnings) != 1 {
		t.Errorf("%+v", s)
	}
}

func TestSaveKeepsTheFile(t *testing.T) {
	for before, want := range map[string]string{
		"": "{\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(a > \\\"b\\\")\"\n    ]\n  }\n}\n",
		`{"z": 1, "permissions": {"allow": ["Read"]}}`:                              `{"z": 1, "permissions": {"allow": ["Read", "Bash(a > \"b\")"]}}` + "\n",
		"// top\r\n{\"permissions\": {\"allow\": [\r\n\t\"Read\" // why\r\n]}}\r\n": "// top\r\n{\"permissions\": {\"allow\": [\r\n\t\"Read\", // why\r\n\t\"Bash(a > \\\"b\\\")\"\r\n]}}\r\n",
	} {
		h := testenv.NewHome(t)
		h.Write(settings.LocalFile, before)
		for range 2 {
			must(t, settings.Save(h.Places, settings.Grant{Rules: []string{`Bash(a > "b")`}}))
		}
		if got := h.Read(settings.LocalFile); got != want {
			t.Errorf("%q became\n%q, want\n%q", before, got, want)
		}
		if status := h.Git("status", "--porcelain", "-uall"); strings.Contains(status, ".loopcode") {
			t.Errorf("git sees\n%s", status)
		}
	}
}

func TestSaveDoesNotWaitForALockInTheWorkspace(t *testing.T) {
	h := testenv.NewHome(t)
	unlock, err := lock.Folder(h.Path(".loopcode"), 0o755)
	must(t, err)
	defer unlock()
	must(t, settings.Save(h.Places, settings.Grant{Rules: []string{"Bash(make:*)"}}))
	if got := texts(load(t, h).Allow); got != "Bash(make:*)" {
		t.Errorf("the rules are %q", got)
	}
}

func TestSaveLeavesABrokenFileAlone(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(settings.LocalFile, "{oops")
	err := settings.Save(h.Places, settings.Grant{Rules: []string{"Read"}})
	if err == nil || h.Read(settings.LocalFile) != "{oops" {
		t.Errorf("got %v", err)
	}
}

func TestSaveCopiesNothingThroughALink(t *testing.T) {
	for _, name := range []string{settings.LocalFile, ".loopcode/.gitignore"} {
		h := testenv.NewHome(t)
		h.Write("../.docker/config.json", `{"auths": "secret"}`)
		h.Link(name, "../../.docker/config.json")
		err := settings.Save(h.Places, settings.Grant{Rules: []string{"Read"}})
		stillLinked := paths.Resolve(h.Path(name)) == h.Path("../.docker/config.json")
		if err == nil || !stillLinked || h.Read(name) != `{"auths": "secret"}` {
			t.Errorf("with a link at %s: %v", name, err)
		}
	}
}

func TestSavesAtOnceLoseNothing(t *testing.T) {
	h := testenv.NewHome(t)
	var savers sync.WaitGroup
	for i := range 10 {
		savers.Go(func() {
			grant := settings.Grant{Rules: []string{fmt.Sprintf("Bash(tool%d)", i)}, MatchEachCommand: i == 3}
			if err := settings.Save(h.Places, grant); err != nil {
				t.Error(err)
			}
		})
	}
	savers.Wait()
	if s := load(t, h); len(s.Allow) != 10 || !s.MatchEachCommand {
		t.Errorf("%s", h.Read(settings.LocalFile))
	}
}

// FuzzProjectFile checks that nothing in an untrusted file widens anything.
func FuzzProjectFile(f *testing.F) {
	f.Add(project)
	f.Add(`{"sandbox": {"network": {"allowReads": ["github", "git", "packages"]}}}`)
	f.Add(`{"sandbox.enabled": false, "permissions.allow": ["Bash"], "sandbox": {"env": {"keep": ["*"]}, "excludedCommands": ["*"]}}`)
	h := testenv.NewHome(f)
	h.Write(settings.ProjectFile, "")
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(h.Path(settings.ProjectFile), []byte(text), 0o600))
		s := load(t, h)
		box := s.Sandbox
		allowed := len(s.Allow) + len(s.Places.Additional) + len(s.Places.AllowWrite) +
			len(box.Excluded) + len(box.Domains) + len(box.Reads) + len(box.LocalPorts) + len(box.KeepEnv)
		if allowed > 0 || s.Mode != action.Default || s.MatchEachCommand || !box.Enabled || box.Network {
			t.Errorf("%q gives %+v", text, s)
		}
	})
}
