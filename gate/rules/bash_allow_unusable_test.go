package rules_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/effects"
)

func TestUnusable(t *testing.T) {
	restricting := slices.Concat(list(t, "Bash(git push:*)", action.Deny), list(t, "Bash(npm publish)", action.Ask))
	start := effects.Start{Dir: t.TempDir()}
	for text, want := range map[string]string{
		"Bash(for:*)":                  "not a whole command",
		"Bash(done)":                   "not a whole command",
		"Bash(xargs grep:*)":           "xargs runs a command that the rule does not name",
		"Bash(bash -c *)":              "does not allow even",
		"Bash(find * -delete)":         "can run or delete anything",
		"Bash(kill $(lsof -ti *))":     "joined by",
		"Bash(npm start * &)":          "joined by",
		"Bash(git push origin:*)":      "Bash(git push:*) in  is tried first",
		"Bash(git fetch && git push)":  "is tried first",
		"Bash(npm publish:*)":          "",
		"Bash(gh run view * > *)":      "",
		"Bash(git:*)":                  "",
		"Bash(git commit -m ' *)":      "",
		`Bash(python -c "*)`:           "",
		"Bash(docker logs * | grep*)":  "",
		"Bash(GOOS=* go build:*)":      "",
		"Bash(kill $(lsof -ti :3000))": "",
		"Bash":                         "",
		"Read(src/**)":                 "",
	} {
		got := list(t, text, action.Allow)[0].Unusable(restricting, start, false)
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func TestRuleThatEndsInAHereDocumentNeedsMatchEachCommand(t *testing.T) {
	rule := list(t, `Bash(git commit -m "$(cat:*)`, action.Allow)[0]
	for _, each := range []bool{true, false} {
		if why := rule.Unusable(nil, effects.Start{Dir: t.TempDir()}, each); (why == "") != each {
			t.Errorf("matchEachCommand %v: %q", each, why)
		}
	}
}
