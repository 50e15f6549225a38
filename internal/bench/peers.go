package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
)

// sandboxSettings give each peer a writable workspace and no network, and hide what denied matches.
func sandboxSettings(denied string) files {
	srt, codex := "", ""
	if denied != "" {
		srt, codex = `"`+denied+`"`, "[permissions.bench.filesystem.\":workspace_roots\"]\n\""+denied+"\" = \"deny\"\n"
	}
	return files{
		".srt-settings.json": `{"network": {"allowedDomains": [], "deniedDomains": []},
			"filesystem": {"allowWrite": ["."], "denyWrite": [], "denyRead": [` + srt + `]}}`,
		".codex/config.toml": "[permissions.bench]\nextends = \":workspace\"\n" + codex,
	}
}

func sandboxRuntime(h home, line string) candidate {
	return candidate{name: "sandbox-runtime (srt)", home: h, peer: true, argv: []string{"srt", "-c", line}}
}

// codex starts the native program where npm has installed one, as Codex itself does not pay for Node on each line.
func codex(h home, line string) candidate {
	program, _ := exec.LookPath("codex")
	script, _ := filepath.EvalSymlinks(program)
	program = "codex"
	for _, packages := range []string{"../../..", "../../node_modules/@openai"} {
		if native, _ := filepath.Glob(filepath.Join(script, packages, "codex-*/vendor/*/bin/codex")); len(native) > 0 {
			program = native[0]
		}
	}
	argv := []string{program, "sandbox", "-P", "bench", "--", "bash", "-c", line}
	return candidate{name: "codex sandbox", home: h, peer: true, argv: argv}
}

// nono runs line with one of its subcommands: wrap replaces itself with the command, and run supervises it.
func nono(h home, subcommand, line string) candidate {
	argv := []string{"nono", subcommand, "--silent", "--allow", ".", "--block-net", "--", "bash", "-c", line}
	return candidate{name: "nono " + subcommand, home: h, peer: true, argv: argv}
}

func safetyNet(h home, line string) candidate {
	argv := []string{"cc-safety-net", "hook", "--coding-cli"}
	return candidate{name: "cc-safety-net hook", home: h, peer: true, argv: argv, stdin: hookEvent(h, line)}
}

// hookEvent is what Claude Code sends a hook before it runs line.
func hookEvent(h home, line string) string {
	type input struct {
		Command string `json:"command"`
	}
	event, _ := json.Marshal(struct {
		Event   string `json:"hook_event_name"`
		Session string `json:"session_id"`
		Cwd     string `json:"cwd"`
		Tool    string `json:"tool_name"`
		Input   input  `json:"tool_input"`
	}{"PreToolUse", "bench", h.workspace(), "Bash", input{line}})
	return string(event)
}
