package settings_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/gate/settings"
)

func TestAmendTakesFilesAsPeopleSaveThem(t *testing.T) {
	amendments := []settings.Amendment{settings.Set("env.SHELL", "a<b"), settings.Add("list", "new")}
	for _, text := range []string{
		"", "// only a comment", `{"env": null}`, `{"list": ["old",], "env": {"SHELL": "other"},}`,
		"\uFEFF{\r\n\t// note\r\n\t\"list\": [\r\n\t\t\"old\" // why\r\n\t]\r\n}\r\n",
	} {
		type file struct {
			Env  struct{ SHELL string }
			List []string
		}
		var before, after, restored file
		amended, err := settings.Amend([]byte(text), "f", amendments)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		again, _ := settings.Amend(amended, "f", amendments)
		retracted, _ := settings.Retract(amended, []byte(text), "f", amendments)
		for into, from := range map[*file][]byte{&before: []byte(text), &after: amended, &restored: retracted} {
			if err := settings.Unmarshal(from, "f", into); err != nil {
				t.Fatalf("%q: %v", from, err)
			}
		}
		added := slices.Equal(after.List, append(slices.Clone(before.List), "new"))
		if after.Env.SHELL != "a<b" || !added || string(again) != string(amended) {
			t.Errorf("%q became %q, and then %q", text, amended, again)
		}
		keptComments := strings.Count(string(retracted), "//") == strings.Count(text, "//")
		if restored.Env != before.Env || !slices.Equal(restored.List, before.List) || !keptComments {
			t.Errorf("%q was restored as %q", text, retracted)
		}
	}
}

func TestAmendNamesWhatIsInItsWay(t *testing.T) {
	for text, want := range map[string]string{
		`{"hooks": []}`:              "f:1:11: hooks must be an object",
		`{"hooks": {}, "hooks": {}}`: "f:1:15: hooks is given twice: merge the two",
	} {
		_, err := settings.Amend([]byte(text), "f", []settings.Amendment{settings.Add("hooks.Stop", 1)})
		if err == nil || err.Error() != want {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
