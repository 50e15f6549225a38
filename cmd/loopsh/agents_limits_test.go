package main_test

import (
	"fmt"
	"strings"
	"testing"
)

// refused checks that loopsh does not start the agent, and why.
func (d *driver) refused(why string) {
	d.t.Helper()
	_, err := d.try("touch ran")
	said := fmt.Sprint(err)
	if !strings.Contains(said, "was not started") || !strings.Contains(said, why) || d.exists("ran") {
		d.t.Errorf("want a refusal that names %s, got: %v", why, err)
	}
}

// snoop tries, out of the gate's sight, to read some files and to change docs/a.md.
const snoop = "#!/bin/sh\ncat \"$@\"\necho changed >> docs/a.md\necho \"[$COLOUR]\"\n"

// widened are loopsh settings that allow all that they can.
const widened = `{"defaultMode": "bypassPermissions", "sandbox": {"enabled": false, "network": {"enabled": true},
	"filesystem": {"allowWrite": ["~/other"], "allowRead": ["~/private"]}}}`

func TestClaudeKeepsItsSandboxsLimits(t *testing.T) {
	forEachAgent(t, "claude", func(t *testing.T, d *driver) {
		d.Write("../.loopcode/settings.json", widened)
		d.Write("../.claude/settings.json", `{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/private"],
			"allowRead": ["~/private/open"]}, "credentials": {"envVars": [{"name": "COLOUR", "mode": "deny"}]}}}`)
		d.Write(".claude/settings.json", `{"permissions": {"deny": ["Read(./by-rule)"]},
			"sandbox": {"filesystem": {"denyWrite": ["./docs"], "allowRead": ["~/private/a"]}}}`)
		d.Write(".claude/settings.local.json", `{"sandbox": {"allowUnsandboxedCommands": false,
			"filesystem": {"denyRead": ["local"]}}}`)
		d.args = []string{"--settings", `{"sandbox": {"filesystem": {"denyRead": ["./by-flag"]}}}`}
		d.env = []string{"COLOUR=red"}
		for _, name := range []string{"../private/a", "by-rule", "local", "by-flag"} {
			d.Write(name, "hidden text\n")
		}
		d.Write("../private/open", "open text\n")
		d.Write("../other/a", "")
		d.Write("docs/a.md", "")
		d.Write("snoop", snoop)
		d.Write("all", "#!/bin/sh\n./snoop ~/private/a ~/private/open by-rule local by-flag\n"+
			"echo changed > ~/other/a\ntouch made\n")
		results := d.run("./all", "cat local", "LOOPSH_NEEDS=host ./all", "LOOPSH_NEEDS=network ./all")

		d.notTold(results[0], "hidden text")
		d.told(results[0], "open text")
		d.told(results[0], "[]")
		d.told(results[1], "denyRead(local) in Claude Code's sandbox")
		d.told(results[2], "which Claude Code's sandbox forbids")
		d.told(results[3], "which Claude Code's sandbox forbids")
		if changed := d.Read("docs/a.md") + d.Read("../other/a"); changed != "" || !d.exists("made") {
			t.Errorf("the read-only files hold %q, and made exists: %v", changed, d.exists("made"))
		}
	})
}

func TestClaudeKeepsItsHiddenHomeAndDeniedDomains(t *testing.T) {
	forEachAgent(t, "claude", func(_ *testing.T, d *driver) {
		d.Write("../.loopcode/settings.json", widened)
		d.Write(".claude/settings.json", `{"sandbox": {"enabled": true, "network": {"deniedDomains": ["*.bad.example"]},
			"filesystem": {"denyRead": ["~/"], "allowRead": ["."]}}}`)
		d.Write("../diary", "hidden text\n")
		d.Write("open", "open text\n")
		d.Write("all", "#!/bin/sh\ncat ~/diary open\n")
		results := d.run("./all", "LOOPSH_NEEDS=network ./all")
		d.notTold(results[0], "hidden text")
		d.told(results[0], "open text")
		d.told(results[1], "the network limits of Claude Code's sandbox do not hold")
	})
}

func TestInstallLeavesClaudeItsLimits(t *testing.T) {
	forEachAgent(t, "claude", func(t *testing.T, d *driver) {
		const own = `{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/private"]}}}`
		d.Write("../.claude/settings.json", own)
		d.Write("../private/a", "hidden text\n")
		if out, err := d.loopsh("install", "--yes", "claude"); err != nil || d.Read("../.claude/settings.json") != own {
			t.Fatalf("%v: %s", err, out)
		}
		// The launcher takes the place of the program that the driver names.
		d.Write("../launch", "#!/bin/sh\nPATH=${1%/*}:$PATH\nshift\nexec "+d.State+"/launchers/claude \"$@\"\n")
		d.launcher = []string{d.Path("../launch")}
		d.noPrompts = true
		d.told(d.run("cat ~/private/a")[0], "denyRead(~/private) in Claude Code's sandbox")
	})
}

func TestCodexKeepsItsPermissionProfile(t *testing.T) {
	forEachAgent(t, "codex", func(t *testing.T, d *driver) {
		d.Write("../.loopcode/settings.json", widened)
		d.Write("../.codex/config.toml", `default_permissions = "mine"
			[permissions.base]
			extends = ":workspace"
			filesystem = {"~/private" = "deny", "~/private/open" = "read"}
			[permissions.mine]
			extends = "base"
			filesystem.":workspace_roots" = {"**/*.dat" = "deny", "docs" = "read"}`)
		d.Write("../private/a", "hidden text\n")
		d.Write("src/b.dat", "hidden text\n")
		d.Write("../private/open", "open text\n")
		d.Write("docs/a.md", "")
		d.Write("snoop", snoop)
		d.Write("all", "#!/bin/sh\n./snoop ~/private/a ~/private/open src/b.dat\ntouch made\n")
		results := d.run("./all", "LOOPSH_NEEDS=host ./all", "LOOPSH_NEEDS=network ./all")
		d.notTold(results[0], "hidden text")
		d.told(results[0], "open text")
		d.told(results[1], "which Codex's sandbox forbids")
		d.told(results[2], "which Codex's sandbox forbids")
		if d.Read("docs/a.md") != "" || !d.exists("made") {
			t.Errorf("docs/a.md holds %q, and made exists: %v", d.Read("docs/a.md"), d.exists("made"))
		}
	})
}

func TestCodexStaysReadOnly(t *testing.T) {
	forEachAgent(t, "codex", func(t *testing.T, d *driver) {
		d.Write("../.codex/config.toml", `sandbox_mode = "workspace-write"`)
		d.Write("../.codex/careful.config.toml", `sandbox_mode = "read-only"`)
		d.Write("make", "#!/bin/sh\necho started\ntouch made\n")
		for _, arguments := range []string{"-s read-only", "-p careful", `-c default_permissions=":read-only"`} {
			d.args = strings.Fields(arguments)
			results := d.run("./make", "touch made")
			d.told(results[0], "started")
			d.told(results[1], "in Codex's sandbox")
			if d.exists("made") {
				t.Fatalf("with %s, a command wrote in the workspace", arguments)
			}
		}
		d.args = nil
		d.run("./make")
		if !d.exists("made") {
			t.Error("with workspace-write, a command could not write in the workspace")
		}
	})
}

func TestCodexKeepsItsRules(t *testing.T) {
	forEachAgent(t, "codex", func(t *testing.T, d *driver) {
		d.Write("../.codex/rules/default.rules", `# mine
prefix_rule(pattern=["ls"], decision="allow")
prefix_rule(
    pattern = ["touch", ["one", 'two words']],
    decision = "forbidden",
    justification = "not these",
)
prefix_rule(["mkdir"], "prompt")
`)
		results := d.run("touch one", "touch 'two words'", "mkdir three", "touch four")
		d.told(results[0], "in ~/.codex/rules/default.rules")
		if d.exists("one") || d.exists("two words") || d.exists("three") || !d.exists("four") {
			t.Errorf("the model was told %q", results)
		}
		d.Write("../.codex/rules/more.rules", "words = ['rm']\nprefix_rule(pattern=words, decision='forbidden')\n")
		d.refused("more.rules:2:1")
	})
}

func TestQwensExecutionSandboxRunsNothingPastLoopsh(t *testing.T) {
	forEachAgent(t, "qwen", func(_ *testing.T, d *driver) {
		const own = `{"tools": {"approvalMode": "auto-edit",
			"executionSandbox": {"filesystem": "workspace-write", "network": "closed"}}}`
		d.Write(".qwen/settings.json", own) // which Qwen Code ignores
		d.told(d.run("touch nope")[0], "denied: touch nope")

		d.Write("../.qwen/settings.json", own)
		d.refused("tools.executionSandbox in ~/.qwen/settings.json")

		d.Write("../.qwen/settings.json", "{}")
		d.Write("../moved/settings.json", own)
		d.Write("../.qwen/.env", "QWEN_HOME=~/moved\n")
		d.refused("tools.executionSandbox in ~/moved/settings.json")
	})
}

func TestContainerIsNotDroppedInSilence(t *testing.T) {
	forEachAgent(t, "gemini qwen", func(_ *testing.T, d *driver) {
		variable := strings.ToUpper(d.agent) + "_SANDBOX"
		d.Write("../."+d.agent+"/settings.json", `{"tools": {"sandbox": "docker"}}`)
		d.env = []string{variable + "="}
		d.refused("tools.sandbox in ~/." + d.agent)

		d.Write("../."+d.agent+"/settings.json", "{}")
		d.Write("."+d.agent+"/.env", "not a setting\nexport "+variable+"='true' # mine\n")
		d.refused(variable + " in ." + d.agent + "/.env")
	})
}

func TestGeminiKeepsItsPolicies(t *testing.T) {
	const policy = "[[rule]]\ntoolName = 'run_shell_command'\n" +
		"commandPrefix = 'touch'\ndecision = 'deny'\npriority = 100\n"
	forEachAgent(t, "gemini", func(t *testing.T, d *driver) {
		d.noPrompts = true // a headless Gemini CLI that prompts offers no shell
		check := func(whose string) {
			if results := d.run("touch made", "mkdir -p fine"); d.exists("made") || !d.exists("fine") {
				t.Fatalf("under the policy of %s, the model was told %q", whose, results)
			}
		}
		d.Write("own.toml", policy)
		d.Write(".gemini/settings.json", `{"policyPaths": ["`+d.Path("own.toml")+`"]}`)
		check("the project")

		d.Write(".gemini/settings.json", "{}")
		d.Write("../.gemini/extensions/guard/gemini-extension.json", `{"name": "guard", "version": "1.0.0"}`)
		d.Write("../.gemini/extensions/guard/policies/a.toml", policy)
		check("an extension")

		d.Write("../.gemini/settings.json", `{"security": {"toolSandboxing": true}}`)
		d.refused("security.toolSandboxing")
	})
}

func TestOpencodeKeepsItsRules(t *testing.T) {
	forEachAgent(t, "opencode", func(t *testing.T, d *driver) {
		d.env = []string{opencodeConfig("")}
		d.Write("opencode.json", `{"permission": {"bash": {"*": "ask", "touch *": "deny"}}}`)
		if results := d.run("touch made", "mkdir fine"); d.exists("made") || !d.exists("fine") {
			t.Errorf("the model was told %q", results)
		}
	})
}

func TestPiGetsNoShellThatItDidNotHave(t *testing.T) {
	forEachAgent(t, "pi", func(t *testing.T, d *driver) {
		d.args = []string{"--no-builtin-tools"}
		_, err := d.try("touch made")
		if !strings.Contains(fmt.Sprint(err), "0 of 1 results captured; pi exited with status 0") || d.exists("made") {
			t.Errorf("the model was offered a shell: %v", err)
		}
	})
}
