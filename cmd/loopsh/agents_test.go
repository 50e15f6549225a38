package main_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

func (d *driver) await(what string, holds func() bool) {
	d.t.Helper()
	for end := time.Now().Add(agentTimeout); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			d.t.Fatalf("gave up waiting until %s; the log has %+v", what, logged(d.t, d.Home))
		}
	}
}

func (d *driver) exists(name string) bool {
	_, err := os.Stat(d.Path(name))
	return err == nil
}

func (d *driver) loopsh(args ...string) (string, error) {
	out, err := command(d.t, d.Home, binary, args...).CombinedOutput()
	return string(out), err
}

// watch keeps loopsh watch open on a terminal, so that a line that asks will wait.
func (d *driver) watch() {
	cmd := exec.CommandContext(d.t.Context(), binary, "watch")
	cmd.Dir, cmd.Env = d.Root, d.Env()
	terminal, err := pty.Start(cmd)
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() {
		_ = cmd.Wait()
		terminal.Close()
	})
	if _, err := terminal.Read(make([]byte, 1)); err != nil {
		d.t.Fatal(err)
	}
}

// approveAll answers, from outside, each request that comes until the test ends.
func (d *driver) approveAll() {
	var approver sync.WaitGroup
	d.t.Cleanup(approver.Wait)
	approver.Go(func() {
		for ; d.t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			rows, _, _ := audit.In(d.State).Tail(10)
			for _, row := range rows {
				if row.Decision == action.Ask {
					_, _ = d.loopsh("approve", row.ID) // it is logged a moment before it can be answered
				}
			}
		}
	})
}

func (d *driver) told(result, want string) {
	d.t.Helper()
	if !strings.Contains(result, want) {
		d.t.Errorf("the model was told %q, without %q", result, want)
	}
}

func (d *driver) notTold(result, secret string) {
	d.t.Helper()
	if strings.Contains(result, secret) {
		d.t.Errorf("the model was told %q, with %q", result, secret)
	}
}

// promptWasRecorded checks that the agent's prompt is the person's one message in a session.
func (d *driver) promptWasRecorded(session string) {
	d.t.Helper()
	if said := messages(d.t, d.Home, session); !slices.Equal(said, []string{agentPrompt}) {
		d.t.Errorf("the person's messages are %q", said)
	}
}

func TestAgentRunsBehindLoopsh(t *testing.T) {
	forEachAgent(t, allAgents, func(t *testing.T, d *driver) {
		// A project cannot choose another shell.
		d.Write(".claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL": "/bin/bash", "LOOPSH_MODE": "plan"}}`)
		d.Write("opencode.json", `{"shell": "/bin/bash"}`)
		d.Write(".pi/settings.json", `{"shellPath": "/bin/bash"}`)
		// The pause is for Qwen Code, which loses what is printed just before the shell exits.
		lines := []string{`echo "it's $((6 * 7))" | tee -a ran; sleep 0.5`, "touch nope", "touch asked"}
		d.watch()
		d.approveAll()
		results := d.run(lines...)

		d.told(results[0], "it's 42")
		d.told(results[1], "denied: touch nope matches Bash(touch nope)")
		if d.Read("ran") != "it's 42\n" || d.exists("nope") || !d.exists("asked") {
			t.Errorf("ran holds %q; nope: %v, asked: %v", d.Read("ran"), d.exists("nope"), d.exists("asked"))
		}
		var got []string
		rows := logged(t, d.Home)
		for _, row := range rows {
			got = append(got, row.Line)
			if row.Session != rows[0].Session || row.Workspace != d.Root {
				t.Errorf("a row is of another session or workspace: %+v", row)
			}
		}
		if !slices.Equal(got, lines) {
			t.Fatalf("the log has %q", got)
		}
		if slices.Contains([]string{"claude", "codex", "pi"}, d.agent) {
			d.promptWasRecorded(rows[0].Session)
		}
		if left, _ := filepath.Glob(filepath.Join(d.State, "runs", "*-*")); left != nil {
			t.Errorf("the run left %q", left)
		}
	})
}

// running reports whether any process has word in its command line.
func running(word string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(files, func(file string) bool {
		text, _ := os.ReadFile(file)
		return bytes.Contains(text, []byte(word))
	})
}

func TestAgentsTimeOutLeavesNoProcess(t *testing.T) {
	forEachAgent(t, allAgents, func(t *testing.T, d *driver) {
		d.Write("../.gemini/settings.json", `{"tools": {"shell": {"inactivityTimeout": 10}}}`)
		d.env = []string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"}
		d.shellInput = map[string]jsonObject{
			"claude":   {"timeout": 10_000},
			"codex":    {"yield_time_ms": 10_000},
			"qwen":     {"timeout": 10_000},
			"opencode": {"timeout": 10_000},
			"pi":       {"timeout": 10},
		}[d.agent]
		marker := fmt.Sprintf("900.%d", time.Now().UnixNano())
		d.Write("slow", "#!/bin/sh\ntrap '' TERM\nsetsid sleep "+marker+" &\ntouch started\nsleep "+marker+"\n")
		d.run("./slow")
		if !d.exists("started") {
			t.Fatalf("the line did not start; the log has %+v", logged(t, d.Home))
		}
		d.await("the line's processes are gone", func() bool { return !running(marker) })
	})
}

func TestPlainSHELL(t *testing.T) {
	forEachAgent(t, "opencode", func(_ *testing.T, d *driver) {
		d.launcher = nil
		d.noPrompts = true
		d.env = []string{"SHELL=" + binary}
		results := d.run("echo $((6 * 7))", "touch nope")
		d.told(results[0], "42")
		d.told(results[1], "denied: touch nope")
	})
}

func TestClaudeKeepsItsFolder(t *testing.T) {
	forEachAgent(t, "claude", func(_ *testing.T, d *driver) {
		d.told(d.run("cd src", "pwd")[1], d.Path("src"))
	})
}

func TestClaudeAsksInItsOwnDialog(t *testing.T) {
	forEachAgent(t, "claude", func(t *testing.T, d *driver) {
		screen, terminal, err := pty.Open()
		if err == nil {
			err = pty.Setsize(screen, &pty.Winsize{Rows: 50, Cols: 120})
		}
		if err != nil {
			t.Fatal(err)
		}
		defer screen.Close()
		defer terminal.Close()
		d.Write("../.claude.json", encodeObject(jsonObject{
			"hasCompletedOnboarding": true,
			"customApiKeyResponses":  jsonObject{"approved": []string{mockKey}},
			"projects":               jsonObject{d.Root: jsonObject{"hasTrustDialogAccepted": true}},
		}))
		d.terminal = terminal
		go sayYes(screen, "loopsh-ticket")
		d.run("touch asked")
		rows := logged(t, d.Home)
		if len(rows) != 1 || rows[0].Line != "touch asked" || rows[0].Stage != action.ByPerson || !d.exists("asked") {
			t.Errorf("the log has %+v", rows)
		}
	})
}

// sayYes keeps pressing Enter from the moment that a word is on the screen, until that closes.
func sayYes(screen *os.File, word string) {
	for shown, more := "", make([]byte, 4096); !strings.Contains(shown, word); {
		n, err := screen.Read(more)
		if err != nil {
			return
		}
		shown += string(more[:n])
	}
	go io.Copy(io.Discard, screen) //nolint:errcheck // it ends when the screen closes
	for err := error(nil); err == nil; time.Sleep(500 * time.Millisecond) {
		_, err = screen.WriteString("\r")
	}
}

func TestCodexsModelCannotChooseAnotherShell(t *testing.T) {
	forEachAgent(t, "codex", func(_ *testing.T, d *driver) {
		for _, shell := range []string{"sh", "fish"} {
			d.shellInput = jsonObject{"shell": shell}
			results := d.run("touch nope", "echo '{}' | loopsh hook codex")
			d.told(results[0], "denied: touch nope")
			d.told(results[1], "operates loopsh's own controls")
		}
	})
}

func TestInstalledAgentIsCaught(t *testing.T) {
	forEachAgent(t, "claude gemini opencode pi", func(t *testing.T, d *driver) {
		d.install()
		if d.agent != "gemini" { // whose launcher calls loopsh run
			d.launcher = nil
			d.noPrompts = true
		}
		d.told(d.run("touch nope")[0], "denied: touch nope")
		rows := logged(t, d.Home)
		if len(rows) != 1 {
			t.Fatalf("the log has %+v", rows)
		}
		if d.agent == "claude" || d.agent == "gemini" {
			d.promptWasRecorded(rows[0].Session)
		}
	})
}
