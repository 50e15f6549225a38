package install

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

func TestStandInReachesLoopshEvenWithNoEnvironment(t *testing.T) {
	// Each entry is how that agent finds its shell.
	for agent, shell := range map[string]string{
		"claude": `"$CLAUDE_CODE_SHELL"`, "opencode": `"$SHELL"`, "gemini": `"$(command -v bash)"`, "qwen": `"$(command -v bash)"`,
	} {
		f := newFixture(t)
		t.Setenv("AGENT_LINE", "env -i "+shell+` -c ls > "$HOME/out"; exit 3`)
		l, err := f.prepare(agent)
		if err != nil {
			t.Fatal(err)
		}
		result, err := l.Run()
		want := "loopsh -c ls in " + l.Session + " at " + f.Root + "\n"
		if got := f.Read("../out"); got != want || result.Code != 3 || err != nil {
			t.Errorf("%s: got %q, status %d, %v", agent, got, result.Code, err)
		}
		if _, err := os.Stat(l.dir); err == nil {
			t.Errorf("%s: the run's folder is still there", agent)
		}
	}
}

func TestPrepareRefusesWhatWouldBypassLoopsh(t *testing.T) {
	for command, want := range map[string]string{
		"claude --remote=x":     "Claude Code cannot be caught, so it was not started: with --remote another process",
		"opencode attach":       "with attach another process",
		"codex --disable hooks": "hooks are being disabled",
		"codex --disable=hooks": "hooks are being disabled",
		"gemini --sandbox":      "Gemini CLI would lose a limit, so it was not started: --sandbox puts",
		"pi-that-is-not-there":  "no such program on PATH",
	} {
		f := newFixture(t)
		_, err := f.prepare(strings.Fields(command)...)
		wantError(t, err, want)
		if runs, _ := os.ReadDir(f.State + "/runs"); len(runs) > 0 {
			t.Errorf("%s left %v", command, runs)
		}
	}
}

func TestOptions(t *testing.T) {
	l := &Launch{args: strings.Fields("-c a --config=b -cc --other -c d -- -c e")}
	values := l.takeOption("--config", "-c")
	l.addOptions("--ours")
	if got := strings.Join(values, " ") + " | " + strings.Join(l.args, " "); got != "a b c d | --other --ours -- -c e" {
		t.Errorf("got %s", got)
	}
}

func TestClaudesSandboxBecomesTheSessionsLimits(t *testing.T) {
	f := newFixture(t)
	f.Write("../.claude/settings.json", `{"sandbox": {"enabled": true, "allowUnsandboxedCommands": false,
		"filesystem": {"denyRead": ["~/notes"]}, "network": {"allowedDomains": ["a.test"]}}}`)
	// A project can add limits, but cannot lift one or switch the sandbox off.
	f.Write(".claude/settings.json", `{"sandbox": {"enabled": false, "allowUnsandboxedCommands": true,
		"filesystem": {"denyWrite": ["./src"], "allowRead": ["~/notes/open"]}}}`)
	l, err := f.prepare("claude")
	if err != nil || len(l.Limits) != 1 {
		t.Fatalf("got %+v, %v", l, err)
	}
	box := l.Limits[0].Sandbox
	hidden := box.DenyRead[0]
	if !hidden.Pattern.Covers(f.Home.Home+"/notes/a") || hidden.Except.Covers(f.Home.Home+"/notes/open") {
		t.Errorf("hidden is %+v", box.DenyRead)
	}
	if !paths.Globs(box.DenyWrite).Covers(f.Path("src/main.js")) || !box.Forbidden.Has(action.Host) {
		t.Errorf("read-only is %v, forbidden is %v", box.DenyWrite, box.Forbidden)
	}
	if !slices.Equal(box.AllowedDomains, action.Domains{"a.test"}) {
		t.Errorf("the domains are %v", box.AllowedDomains)
	}

	f.Write(".claude/settings.json", `{"sandbox": {"filesystem": {"denyExec": ["./src"]}}}`)
	_, err = f.prepare("claude")
	if r, ok := errors.AsType[*Refusal](err); !ok || !strings.HasPrefix(r.Cause, "Claude Code would lose a limit") {
		t.Errorf("an unknown limit gave %v", err)
	}
}

func TestCodexRulesBecomeBashRules(t *testing.T) {
	f := newFixture(t)
	f.Write("a.rules", `
prefix_rule(pattern=["git", ["push", "pull"]], decision="prompt")
prefix_rule(["rm", "a b", "*"], "forbidden")
prefix_rule(pattern=[anything], decision="allow")
`)
	found, err := readCodexRules(f.Path("a.rules"))
	l := &Launch{}
	l.keepRules("a.rules", found)
	if err != nil || len(l.Limits) != 1 {
		t.Fatalf("got %+v, %v", l.Limits, err)
	}
	if got := l.Limits[0]; !slices.Equal(got.Ask, []string{"Bash(git push:*)", "Bash(git pull:*)"}) ||
		!slices.Equal(got.Deny, []string{`Bash(rm 'a b' \*:*)`}) {
		t.Errorf("got %+v", got)
	}

	f.Write("a.rules", "for name in ['rm']:\n  prefix_rule(pattern=[name], decision='forbidden')\n")
	_, err = readCodexRules(f.Path("a.rules"))
	wantError(t, err, "a.rules:2:3: loopsh cannot read a rule that is computed")
}

func TestLaunchKnowsWhenNoHookWillHearOfEdits(t *testing.T) {
	for _, c := range []struct {
		command, file, text string
		installed, want     bool
	}{
		{command: "claude"},
		{command: "claude --bare", want: true},
		{command: "opencode --pure", want: true},
		{command: "qwen"},
		{command: "qwen", file: ".qwen/settings.json", text: `{"disableAllHooks": true}`, want: true},
		{command: "gemini", want: true},
		{command: "gemini", installed: true},
		{command: "gemini", installed: true, file: ".gemini/settings.json", text: `{"hooksConfig": {"enabled": false}}`, want: true},
	} {
		f := newFixture(t)
		if c.installed {
			f.apply(Install(f.Places, c.command))
		}
		if c.file != "" {
			f.Write(c.file, c.text)
		}
		l, err := f.prepare(strings.Fields(c.command)...)
		if err != nil || l.UnseenEdits != c.want || (len(l.Notes) > 0) != c.want {
			t.Errorf("%+v got %+v, %v", c, l, err)
		}
	}
}
