package settings_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// FuzzUserFile checks the loader against encoding/json: text that is no object
// breaks the settings, and no deny rule is dropped without a word. Whatever
// the file holds, the managed file's restrictions stand.
func FuzzUserFile(f *testing.F) {
	for _, text := range []string{
		project, "", "// nothing\n", "[]", `{"permissions": {"deny": ["Bash(rm:*)", "Read(", 1, null, " "], /* c */ "deny": ["Read(.env)",],},}`,
		`{"permissions": {"deny": "Bash"}, "defaultMode": "bypassPermissions", "sandbox": {"enabled": false, "network": {"allowLocalPorts": [1e3]}}}`,
		`{"perm\u0069ssions": {"deny": ["Bash(\ud800)"]}, "languageServers": {"go": {"command": ["gopls"]}}, "model": "x"}`,
	} {
		f.Add(text)
	}
	h := testenv.NewHome(f)
	h.Write(userFile, "")
	const managed = `{"defaultMode": "plan", "permissions": {"deny": ["Bash(managed)"]}, "sandbox": {"enabled": true}}`
	h.Write("../managed.json", managed)
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(h.Path(userFile), []byte(text), 0o600))
		s := settings.Load(t.Context(), settings.Sources{Places: h.Places, Managed: h.Path("../managed.json")})
		if s.Mode != action.Plan || !s.Sandbox.Enabled || !strings.HasSuffix(texts(s.Deny), "Bash(managed)") {
			t.Fatalf("%q overrides the managed file: %+v", text, s)
		}
		onlyComments := hujson.Extra(text + "\n").IsValid()
		if s.Broken != nil || !utf8.ValidString(text) || strings.HasPrefix(text, "\ufeff") || onlyComments {
			return
		}
		var top, permissions map[string]json.RawMessage
		var denied []any
		standard, err := hujson.Standardize([]byte(text + "\n"))
		if err != nil || json.Unmarshal(standard, &top) != nil || top == nil {
			t.Fatalf("%q is no object, and yet it loads", text)
		}
		err = unmarshal(top["permissions"], &permissions)
		if err == nil {
			err = unmarshal(permissions["deny"], &denied)
		}
		if err != nil {
			t.Fatalf("%q loads, though its deny rules cannot be found: %v", text, err)
		}
		for _, item := range denied {
			rule, _ := item.(string)
			kept := slices.ContainsFunc(s.Deny, func(r rules.Rule) bool { return r.Text == strings.TrimSpace(rule) })
			if !kept && len(s.Warnings) == 0 {
				t.Errorf("%q loses the deny rule %q in silence", text, item)
			}
		}
	})
}

func unmarshal(data json.RawMessage, into any) error {
	if data == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// FuzzSave checks that saving a rule into any local file that loads puts the rule in force, and loses no restriction.
func FuzzSave(f *testing.F) {
	for _, text := range []string{
		"", project, "{ // c\n}", `{"permissions": null}`,
		`{"permissions": {"allow": ["Read(x)" /* c */ ,], "deny": ["Bash(x)"]}}`,
	} {
		f.Add(text, "npm test")
	}
	h := testenv.NewHome(f)
	h.Write(settings.LocalFile, "")
	must(f, os.RemoveAll(h.Path(".git"))) // there is then no git to ask about the file
	f.Fuzz(func(t *testing.T, text, line string) {
		must(t, os.RemoveAll(h.State))
		must(t, os.WriteFile(h.Path(settings.LocalFile), []byte(text), 0o600))
		rule, before := rules.ForLine(line), load(t, h)
		_, err := rules.Parse(rule, action.Allow, before.Anchors())
		if err != nil || before.Broken != nil || settings.Save(h.Places, settings.Grant{Rules: []string{rule}}) != nil {
			return
		}
		after := load(t, h)
		sameRestrictions := texts(after.Deny) == texts(before.Deny) && texts(after.Ask) == texts(before.Ask)
		if after.Broken != nil || after.Allow.For(action.Bash).Exact(line) == nil || !sameRestrictions {
			t.Errorf("saving %q in %q gives %+v", rule, text, after)
		}
	})
}

// BenchmarkGrowth reports how much longer 1,000 rules take to load than 100. Linear growth is 10.
func BenchmarkGrowth(b *testing.B) {
	for name, file := range map[string]string{"own": userFile, "untrusted": settings.ProjectFile} {
		b.Run(name, func(b *testing.B) {
			var homes [2]testenv.Home
			var spent [2]time.Duration
			for i, n := range []int{100, 1000} {
				var items []string
				for k := range n / 2 {
					items = append(items, fmt.Sprintf(`"Bash(tool%d run:*)", "Read(./dir%[1]d/**)"`, k))
				}
				homes[i] = testenv.NewHome(b)
				homes[i].Write(file, `{"permissions": {"allow": [`+strings.Join(items, ",\n")+`]}}`)
			}
			for b.Loop() {
				for i, h := range homes {
					start := time.Now()
					load(b, h)
					spent[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-time")
		})
	}
}
