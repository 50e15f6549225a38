package shim_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/shim"
)

func TestOptionsAndTheirVariablesGiveTheSameShell(t *testing.T) {
	h := newHome(t, `{}`)
	h.Write("src/more.json", `{"permissions": {"deny": ["Bash(nope)"]}}`)
	options := shim.Options{
		SessionID: "given", Owner: os.Getpid(), Mode: action.Plan, SettingsFile: "more.json", Workspace: h.Path("src"),
	}
	check := func(how string, given shim.Options) {
		t.Helper()
		before := os.Environ()
		sh, err := shim.Open(t.Context(), given)
		if err != nil {
			t.Fatalf("%s: %v", how, err)
		}
		if sh.Session.ID != "given" || sh.Session.Owner != os.Getpid() {
			t.Errorf("%s: the session is %+v", how, sh.Session)
		}
		if s := sh.Settings; s.Mode != action.Plan || s.Places.Root != h.Path("src") || len(s.Deny) != 1 {
			t.Errorf("%s: the settings are %+v", how, s)
		}
		if !slices.Equal(os.Environ(), before) {
			t.Errorf("%s: the environment has changed", how)
		}
	}
	setenv := func(o shim.Options) {
		for _, pair := range o.Environ() {
			name, value, _ := strings.Cut(pair, "=")
			t.Setenv(name, value)
		}
	}

	check("options", options)
	setenv(options)
	check("variables", shim.Options{})
	setenv(shim.Options{
		SessionID: "other", Owner: os.Getppid(), Mode: action.Auto, SettingsFile: "missing.json", Workspace: h.Root,
	})
	check("options over other variables", options)
}

func TestEmptyOptionsLeaveAChildItsVariables(t *testing.T) {
	if env := (shim.Options{}).Environ(); len(env) > 0 {
		t.Error(env)
	}
}

func TestAgentEnvCountsAsTheShellsEnvironment(t *testing.T) {
	newHome(t, `{"sandbox": {"enabled": false}}`)
	options := shim.Options{AgentEnv: []string{"CLAUDE_CODE_SESSION_ID=from-event"}}
	// loopsh's own variable outranks the agent's, as it does in the shell.
	for own, want := range map[string]string{"": "from-event", "own": "own"} {
		t.Setenv("LOOPSH_SESSION", own)
		sh, err := shim.Open(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		g, _ := sh.Gate()
		if sh.Session.ID != want || !slices.Contains(g.Environ, options.AgentEnv[0]) {
			t.Errorf("the session is %q, want %q; or the gate lacks the variable", sh.Session.ID, want)
		}
	}
}

func TestSessionKeepsItsFirstWorkspace(t *testing.T) {
	h := newHome(t, ruleSettings)
	if _, err := open(t, nil).Run(t.Context(), shim.Call{Line: "true"}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(h.Home)
	if root := open(t, nil).Settings.Places.Root; root != h.Root {
		t.Errorf("the workspace has moved to %s", root)
	}
}
