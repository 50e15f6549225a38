package gate_test

import (
	"go/parser"
	"go/token"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// Another program can embed the gate without taking in a prompt, a log, a reviewer or a sandbox.
func TestGateImportsOnlyWhatJudges(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	packages := strings.Fields(string(out))
	if err != nil || !slices.Contains(packages, "loopsh/gate/rules") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	banned := []string{
		"net/http", "loopsh/gate/ask", "loopsh/gate/audit", "loopsh/gate/review", "loopsh/gate/session",
		"loopsh/sandbox", "loopsh/shim",
	}
	for _, name := range packages {
		if slices.ContainsFunc(banned, func(tree string) bool { return strings.HasPrefix(name+"/", tree+"/") }) {
			t.Errorf("the gate depends on %s", name)
		}
	}
}

func TestExampleImportsNothingInternal(t *testing.T) {
	t.Parallel()
	file, err := parser.ParseFile(token.NewFileSet(), "example_test.go", nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, imported := range file.Imports {
		if strings.Contains(imported.Path.Value, "/internal") {
			t.Errorf("another module cannot import %s", imported.Path.Value)
		}
	}
}

func TestNewNamesTheBadFolder(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	for config, want := range map[gate.Config]string{
		{Home: h.Home}:                                 `workspace ""`,
		{Home: h.Home, Workspace: "."}:                 `workspace "."`,
		{Home: h.Home, Workspace: h.Path("README.md")}: "README.md",
		{Home: "me", Workspace: h.Root}:                `home folder "me"`,
	} {
		if _, err := gate.New(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", config, err, want)
		}
	}
}

func TestNewAppliesTheModeAndAsksGit(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("config", "core.hooksPath", "tools/hooks")
	h.Link("../linked", "work")
	for mode, wants := range map[action.Mode]map[string]action.Decision{
		action.AcceptEdits: {"touch a": allow, "git status": allow, "touch tools/hooks/pre-commit": ask},
		action.Plan:        {"touch a": deny},
		"mistyped":         {"touch a": ask},
	} {
		g, err := gate.New(t.Context(), gate.Config{Home: h.Home, Workspace: h.Path("../linked"), Mode: mode})
		if err != nil {
			t.Fatal(err)
		}
		for line, want := range wants {
			if v := judge(t, g, line); v.Decision != want {
				t.Errorf("%q in %s mode: %s (%s), want %s", line, mode, v.Decision, v.Reason, want)
			}
		}
	}
}
