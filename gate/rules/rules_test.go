package rules_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

var anchors = rules.Anchors{Home: "/h", Root: "/h/w[1]", Slash: "/h/.loopcode"}

func list(t *testing.T, text string, effect action.Decision) rules.List {
	t.Helper()
	rule, err := rules.Parse(text, effect, anchors)
	if err != nil {
		t.Fatal(err)
	}
	return rules.List{rule}
}

func TestCommandPatterns(t *testing.T) {
	for _, c := range []struct{ rule, matches, misses string }{
		{"Bash(make lint)", "make lint;make  'lint'", "make lint V=1;make"},
		{"Bash(go test *)", "go test;go test ./...", "go testdata"},
		{" bash( go  test:* ) ", "go test -v", "go vet"},
		{"Bash(npm run test:*)", "npm run test -- -u", "npm run test:unit"},
		{"Bash(go\u00a0test:*)", "go test -v", "go vet"},
		{"Bash(go*)", "go vet;gofmt -l .", "cargo"},
		{"Bash(docker * ls)", "docker image ls;docker -D volume ls", "docker image ls -q"},
		{"Bash(docker * ls *)", "docker image ls -q;docker image ls", "docker image lsx"},
		{"Bash(* --version)", "ruby --version", "ruby -v"},
		{"Bash(tool a:*b)", "tool a:xb", "tool a b"},
		{`Bash(tool \*\(\))`, `tool '*()'`, `tool 'x()'`},
	} {
		for want, lines := range map[bool]string{true: c.matches, false: c.misses} {
			for line := range strings.SplitSeq(lines, ";") {
				fx, err := effects.Of(line, effects.Start{Dir: t.TempDir()})
				if err != nil {
					t.Fatal(err)
				}
				cmd := fx.Commands[0]
				if denied, _ := list(t, c.rule, action.Deny).Command(cmd); (denied != nil) != want {
					t.Errorf("deny %s on %q: want %v", c.rule, line, want)
				}
				allow := list(t, c.rule, action.Allow)
				allowed := allow.Wildcard(cmd) != nil || allow.ExactCommand(cmd) != nil
				if allowed != want && !strings.Contains(c.rule, `\`) {
					t.Errorf("allow %s on %q: want %v", c.rule, line, want)
				}
			}
		}
	}
}

func TestPathPatterns(t *testing.T) {
	for _, c := range []struct {
		rule           string
		effect         action.Decision
		covers, misses string
	}{
		{"Read(.env)", action.Deny, "W/.env W/a/b/.env", "/h/.env W/.envrc"},
		{"Read(./.env)", action.Deny, "W/.env", "W/a/.env"},
		{"Read(docs/**)", action.Deny, "W/docs/a W/x/docs/a/b", "W/docs2/a"},
		{"Read(docs/**)", action.Allow, "W/docs/a/b", "W/x/docs/a"},
		{"Read(docs/api/**)", action.Deny, "W/docs/api/a", "W/x/docs/api/a"},
		{"Read(build/)", action.Deny, "W/build/a W/x/build/a", "W/builder"},
		{"Read(src/*.js)", action.Deny, "W/src/a.js", "W/src/a/b.js"},
		{"Read(//etc/**)", action.Deny, "/etc/hosts", "W/etc/hosts"},
		{"Read(/etc/**)", action.Deny, "/h/.loopcode/etc/hosts", "/etc/hosts"},
		{"Write(~/notes)", action.Allow, "/h/notes /h/notes/a", "/h/notes2"},
	} {
		for want, paths := range map[bool]string{true: c.covers, false: c.misses} {
			for path := range strings.FieldsSeq(strings.ReplaceAll(paths, "W/", anchors.Root+"/")) {
				if got := list(t, c.rule, c.effect).For(action.Read, action.Edit).Path(path) != nil; got != want {
					t.Errorf("%s %s on %s: want %v", c.effect, c.rule, path, want)
				}
			}
		}
	}
}

func TestMalformedRules(t *testing.T) {
	for text, want := range map[string]string{
		"Bash(npm test": "no closing parenthesis", `Bash(x\)`: "no closing parenthesis", "Bash()": "nothing between", "npm test": "names no tool",
		"Read([a)": "unclosed bracket", "WebFetch(https://example.com)": "must name a host", "*": "only a bare deny or ask",
		"Bash(command:rm *)": "write the command alone", "Glob(src/**)": "no effect", "Bash(\x80)": "not UTF-8",
	} {
		if _, err := rules.Parse(text, action.Allow, anchors); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func TestToolNames(t *testing.T) {
	for text, want := range map[string]bool{
		"Bash": true, "Bash(*)": true, "*": true, "mcp__*": false, "Agent(Explore)": false, "Read": false,
	} {
		if got := list(t, text, action.Deny).For(action.Bash).WithoutSpecifier() != nil; got != want {
			t.Errorf("%s covers all of Bash: want %v", text, want)
		}
	}
}

// FuzzForLine checks that the rule saved for a line is that line's, and no wildcard.
func FuzzForLine(f *testing.F) {
	for _, line := range []string{"rm *.log", `a \* \( \\`, "a:*", "a *", `a\`, "(a)", "*", "command:x"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Trim(line, " \t\n") == "" || !utf8.ValidString(line) {
			return
		}
		saved := list(t, rules.ForLine(line), action.Allow)
		if saved.Exact(line) == nil || saved.Exact(line+" x") != nil || saved.WithoutSpecifier() != nil {
			t.Errorf("%q is saved as %s", line, saved[0].Text)
		}
	})
}
