package main_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// patience is how long anything that involves a real agent may take on a loaded machine.
const patience = 3 * time.Minute

// A drive is one run of a real agent, whose mock model sends given commands.
type drive struct {
	testenv.Home
	t     *testing.T
	agent string
	// launcher goes in front of the agent, and options to the driver.
	launcher, options []string
	// front goes in front of the driver.
	front []string
}

// prompting starts an agent without the flags by which the driver switches its prompts off.
const prompting = `#!/bin/sh
for arg do
	shift
	case $arg in --approval-mode=* | --allowedTools=* | --permission-mode=* | --dangerously-*) ;; *) set -- "$@" "$arg" ;; esac
done
OPENCODE_CONFIG_CONTENT=$(printf %s "$OPENCODE_CONFIG_CONTENT" | sed 's/"permission": "allow"/"permission": "ask"/') exec "$@"
`

func driver() string {
	path, _ := filepath.Abs("../../../shared/tools/drive-agent")
	return path
}

func newDrive(t *testing.T, agent string) *drive {
	t.Helper()
	if dir := os.Getenv("AGENTS_DIR"); dir == "" || !paths.Executable(filepath.Join(dir, "node_modules/.bin", agent)) {
		testenv.Lacks(t, agent+" in AGENTS_DIR (see docs/agents.md)")
	}
	if !paths.Executable(driver()) {
		testenv.Lacks(t, driver())
	}
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Write(".loopcode/settings.json", hookRules)
	h.Write("../prompting", prompting)
	// In the mode that it starts in, Qwen Code would put each command to the mock as a classifier.
	h.Write("../.qwen/settings.json", `{"tools": {"approvalMode": "auto-edit"}}`)
	return &drive{Home: h, t: t, agent: agent, launcher: []string{h.Path("../prompting"), binary, "run", "--"}}
}

// run sends the commands, and returns what the model is told about each.
func (d *drive) run(lines ...string) []string {
	d.t.Helper()
	results, err := d.try(lines...)
	if err != nil {
		d.t.Fatal(err)
	}
	return results
}

// try is run for an agent that may not get as far. The error has all that it printed.
func (d *drive) try(lines ...string) (results []string, err error) {
	args := slices.Concat(d.front, []string{
		driver(), d.agent, "--json", "--workspace", d.Root, "--home", d.Home.Home,
		"--timeout", fmt.Sprint(patience.Seconds()),
	}, d.options)
	for _, line := range lines {
		args = append(args, "--command", line)
	}
	cmd := exec.CommandContext(d.t.Context(), args[0], slices.Concat(args[1:], []string{"--"}, d.launcher)...)
	var out, said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &said
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // on which it ends the agent
	if err = cmd.Run(); err == nil {
		err = json.Unmarshal(out.Bytes(), &results)
	}
	if err != nil {
		return nil, fmt.Errorf("driving %s: %w\n%s\n%s", d.agent, err, &out, &said)
	}
	return results, nil
}

func (d *drive) await(what string, holds func() bool) {
	d.t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			d.t.Fatalf("gave up waiting until %s; the log has %+v", what, logged(d.t, d.Home))
		}
	}
}

func (d *drive) exists(name string) bool {
	_, err := os.Stat(d.Path(name))
	return err == nil
}

func (d *drive) loopsh(args ...string) (string, error) {
	out, err := command(d.t, d.Home, binary, args...).CombinedOutput()
	return string(out), err
}

// watch keeps loopsh watch open on a terminal, so that a line that asks will wait.
func (d *drive) watch() {
	cmd := exec.CommandContext(d.t.Context(), binary, "watch")
	cmd.Dir, cmd.Env = d.Root, d.Env()
	terminal, err := pty.Start(cmd)
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _, _ = cmd.Wait(), terminal.Close() })
	if _, err := terminal.Read(make([]byte, 1)); err != nil {
		d.t.Fatal(err)
	}
}

// approveAll answers, from outside, each request that comes until the test ends.
func (d *drive) approveAll() {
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

func (d *drive) told(result, want string) {
	d.t.Helper()
	if !strings.Contains(result, want) {
		d.t.Errorf("the model was told %q, without %q", result, want)
	}
}

func (d *drive) notTold(result, secret string) {
	d.t.Helper()
	if strings.Contains(result, secret) {
		d.t.Errorf("the model was told %q, with %q", result, secret)
	}
}

// forEachAgent runs the agents one at a time: each takes a core and much memory.
func forEachAgent(t *testing.T, agents string, test func(*testing.T, *drive)) {
	t.Parallel()
	for agent := range strings.FieldsSeq(agents) {
		t.Run(agent, func(t *testing.T) { test(t, newDrive(t, agent)) })
	}
}

const allAgents = "claude codex gemini qwen opencode pi"

func TestAgentRunsBehindLoopsh(t *testing.T) {
	forEachAgent(t, allAgents, func(t *testing.T, d *drive) {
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
			t.Errorf("ran holds %q, nope exists: %v, asked exists: %v", d.Read("ran"), d.exists("nope"), d.exists("asked"))
		}
		var got []string
		rows := logged(t, d.Home)
		for _, row := range rows {
			if got = append(got, row.Line); row.Session != rows[0].Session || row.Workspace != d.Root {
				t.Errorf("a row is of another session or workspace: %+v", row)
			}
		}
		if !slices.Equal(got, lines) {
			t.Fatalf("the log has %q", got)
		}
		if said := messages(t, d.Home, rows[0].Session); slices.Contains([]string{"claude", "codex", "pi"}, d.agent) && !slices.Equal(said, []string{"Run the commands."}) {
			t.Errorf("the person's messages are %q", said)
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
	forEachAgent(t, allAgents, func(t *testing.T, d *drive) {
		d.Write("../.gemini/settings.json", `{"tools": {"shell": {"inactivityTimeout": 10}}}`)
		d.options = map[string][]string{
			"claude":   {"--tool-arg", "timeout=10000", "--env", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"},
			"codex":    {"--tool-arg", "yield_time_ms=10000"},
			"qwen":     {"--tool-arg", "timeout=10000"},
			"opencode": {"--tool-arg", "timeout=10000"},
			"pi":       {"--tool-arg", "timeout=10"},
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
	forEachAgent(t, "opencode", func(_ *testing.T, d *drive) {
		d.launcher, d.options = nil, []string{"--env", "SHELL=" + binary}
		results := d.run("echo $((6 * 7))", "touch nope")
		d.told(results[0], "42")
		d.told(results[1], "denied: touch nope")
	})
}

func TestClaudeKeepsItsFolder(t *testing.T) {
	forEachAgent(t, "claude", func(_ *testing.T, d *drive) {
		d.told(d.run("cd src", "pwd")[1], d.Path("src"))
	})
}

func TestClaudeAsksInItsOwnDialog(t *testing.T) {
	forEachAgent(t, "claude", func(t *testing.T, d *drive) {
		screen, terminal, err := pty.Open()
		if err == nil {
			err = pty.Setsize(screen, &pty.Winsize{Rows: 50, Cols: 120})
		}
		if err != nil {
			t.Fatal(err)
		}
		defer screen.Close()
		defer terminal.Close()
		d.Write("../.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy-key"]},
			"projects": {%q: {"hasTrustDialogAccepted": true}}}`, d.Root))
		d.Write("../interactive", "#!/bin/sh\nfor arg do shift; [ \"$arg\" = -p ] || set -- \"$@\" \"$arg\"; done\n"+
			"exec <>"+terminal.Name()+" >&0\nTERM=xterm exec \"$@\"\n")
		d.launcher = append([]string{d.Path("../interactive")}, d.launcher...)
		go sayYes(screen, "loopsh-ticket")
		d.run("touch asked")
		if rows := logged(t, d.Home); len(rows) != 1 || rows[0].Line != "touch asked" || rows[0].Stage != action.ByPerson || !d.exists("asked") {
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
	forEachAgent(t, "codex", func(_ *testing.T, d *drive) {
		for _, shell := range []string{"sh", "fish"} {
			d.options = []string{"--tool-arg", "shell=" + shell}
			results := d.run("touch nope", "echo '{}' | loopsh hook codex")
			d.told(results[0], "denied: touch nope")
			d.told(results[1], "operates loopsh's own controls")
		}
	})
}

func TestInstalledAgentIsCaught(t *testing.T) {
	forEachAgent(t, "claude gemini opencode pi", func(t *testing.T, d *drive) {
		if out, err := d.loopsh("install", "--yes", d.agent); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if d.agent != "gemini" { // whose launcher calls loopsh run
			d.launcher = nil
		}
		d.told(d.run("touch nope")[0], "denied: touch nope")
		rows := logged(t, d.Home)
		if len(rows) != 1 {
			t.Fatalf("the log has %+v", rows)
		}
		if said := messages(t, d.Home, rows[0].Session); (d.agent == "claude" || d.agent == "gemini") && !slices.Equal(said, []string{"Run the commands."}) {
			t.Errorf("the person's messages are %q", said)
		}
	})
}
