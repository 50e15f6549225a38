package main_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/mockmodel"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// agentTimeout is how long anything that involves a real agent may take on a loaded machine.
const agentTimeout = 3 * time.Minute

const allAgents = "claude codex gemini qwen opencode pi"

// A driver runs a real agent in a scratch home, with a mock model that makes the tool calls that a test gives it.
type driver struct {
	testenv.Home
	t     *testing.T
	agent string

	// launcher goes in front of the agent, and is "loopsh run --" at first.
	launcher []string
	// args go after the agent's own arguments, and env overrides its environment.
	args, env []string
	// noPrompts switches the agent's own permission prompts off.
	noPrompts bool
	// shellInput is added to the input of each call of the shell tool.
	shellInput jsonObject
	// terminal, if set, is where Claude Code runs interactively.
	terminal *os.File
}

// forEachAgent runs the agents one at a time: each takes a core and much memory.
func forEachAgent(t *testing.T, agents string, test func(*testing.T, *driver)) {
	t.Parallel()
	for agent := range strings.FieldsSeq(agents) {
		t.Run(agent, func(t *testing.T) { test(t, newDriver(t, agent)) })
	}
}

func agentProgram(agent string) string {
	return filepath.Join(os.Getenv("AGENTS_DIR"), "node_modules/.bin", agent)
}

func newDriver(t *testing.T, agent string) *driver {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only a network namespace keeps an agent offline")
	}
	if !filepath.IsAbs(agentProgram(agent)) || !paths.Executable(agentProgram(agent)) {
		testenv.Lacks(t, agent+" in AGENTS_DIR, an absolute path (see docs/agents.md)")
	}
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Write(".loopcode/settings.json", hookRules)
	// In the mode that it starts in, Qwen Code would put each command to the mock as a classifier.
	h.Write("../.qwen/settings.json", `{"tools": {"approvalMode": "auto-edit"}}`)
	return &driver{Home: h, t: t, agent: agent, launcher: []string{binary, "run", "--"}}
}

// run has the model send each line to the agent's shell tool, and returns what the model is told about each.
func (d *driver) run(lines ...string) []string {
	d.t.Helper()
	return d.must(d.try(lines...))
}

// try is run for an agent that may not get as far. The error has all that it printed.
func (d *driver) try(lines ...string) ([]string, error) {
	return d.converse(len(lines), func(results []string) mockmodel.ToolCall { return d.shellCall(lines[len(results)]) })
}

// callTools is run for calls of any tool.
func (d *driver) callTools(calls ...mockmodel.ToolCall) []string {
	d.t.Helper()
	return d.must(d.converse(len(calls), func(results []string) mockmodel.ToolCall { return calls[len(results)] }))
}

func (d *driver) must(results []string, err error) []string {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
	return results
}

func (d *driver) shellCall(line string) mockmodel.ToolCall {
	input := jsonObject{"command": line}
	if d.agent == "codex" {
		input = jsonObject{"cmd": line, "yield_time_ms": 30_000}
	}
	maps.Copy(input, d.shellInput)
	return toolCall(d.launch().shellTool, input)
}

func toolCall(name string, input jsonObject) mockmodel.ToolCall {
	return mockmodel.ToolCall{Name: name, Input: encodeObject(input)}
}

// converse runs the agent until it has answered a number of tool calls. next gives each call from the results so far.
func (d *driver) converse(calls int, next func(results []string) mockmodel.ToolCall) ([]string, error) {
	output, err := os.Create(filepath.Join(d.t.TempDir(), "output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := d.agentCommand(output)
	listener, err := startOffline(cmd)
	if err != nil {
		printed, _ := os.ReadFile(output.Name())
		return nil, fmt.Errorf("starting %s: %w\n%s", d.agent, err, printed)
	}
	script := &callScript{
		calls: calls, next: next, shellTool: d.launch().shellTool,
		idPrefix: "call_" + rand.Text()[:8], finished: make(chan struct{}),
	}
	server := &http.Server{Handler: mockmodel.Handler(script.reply)}
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	defer server.Close()

	ending := awaitAgent(d.t.Context(), cmd, script.finished)
	script.mu.Lock()
	defer script.mu.Unlock()
	if got := len(script.results); got < calls {
		printed, _ := os.ReadFile(output.Name())
		return nil, fmt.Errorf("%d of %d results captured; %s %s\n%s", got, calls, d.agent, ending, printed)
	}
	return script.results, nil
}

// agentCommand writes the agent's settings, and returns the command that starts it in a session of its own.
func (d *driver) agentCommand(output *os.File) *exec.Cmd {
	launch := d.launch()
	if launch.settingsFile != "" {
		d.mergeSettings("../"+launch.settingsFile, launch.settings)
	}
	argv := slices.Concat(d.launcher, []string{agentProgram(d.agent)}, launch.arguments(d.noPrompts), d.args)
	cmd := command(d.t, d.Home, argv[0], argv[1:]...)
	cmd.Env = slices.Concat(cmd.Env, []string{"PWD=" + d.Root, "TERM=dumb"}, launch.env, d.env)
	cmd.Stdout, cmd.Stderr = output, output
	if d.terminal != nil {
		cmd.Stdin, cmd.Stdout = d.terminal, d.terminal
		cmd.Env = append(cmd.Env, "TERM=xterm")
		cmd.SysProcAttr.Setctty = true
	}
	return cmd
}

// awaitAgent waits until the agent exits, the script has finished or the time is up. It then ends
// the agent's process group, and says how the agent ended.
func awaitAgent(ctx context.Context, cmd *exec.Cmd, finished <-chan struct{}) string {
	ctx, cancel := context.WithTimeout(ctx, agentTimeout)
	defer cancel()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	defer func() {
		stopGroup(cmd.Process.Pid)
		<-exited
	}()
	select {
	case <-finished:
		// It is given time to exit by itself, but some agents stay for as long as a background task runs.
		time.AfterFunc(10*time.Second, cancel)
	case <-exited:
	case <-ctx.Done():
	}
	select {
	case <-exited:
		return fmt.Sprint("exited with status ", cmd.ProcessState.ExitCode())
	case <-ctx.Done():
		return "had to be stopped"
	}
}

// stopGroup sends SIGTERM first, on which an agent stops its commands.
func stopGroup(leader int) {
	deadline := time.Now().Add(3 * time.Second)
	_ = syscall.Kill(-leader, syscall.SIGTERM)
	for syscall.Kill(-leader, 0) == nil {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-leader, syscall.SIGKILL)
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// A callScript is the mock model's side of one run. It makes its calls one by one, and collects their results.
type callScript struct {
	calls     int
	next      func(results []string) mockmodel.ToolCall
	shellTool string
	idPrefix  string
	// finished is closed when the last result has come.
	finished chan struct{}

	mu      sync.Mutex
	results []string
}

func (s *callScript) pendingID() string { return fmt.Sprintf("%s_%04d", s.idPrefix, len(s.results)) }

func (s *callScript) reply(r mockmodel.Request) mockmodel.Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range r.Messages {
		// Some agents add to a call's ID.
		if m.Kind == mockmodel.ToolResult && strings.Contains(m.CallID, s.pendingID()) {
			s.results = append(s.results, m.Text)
			if len(s.results) == s.calls {
				close(s.finished)
			}
		}
	}
	// An agent's requests for a title or a summary offer no shell.
	if len(s.results) == s.calls || !slices.Contains(r.Tools, s.shellTool) {
		return mockmodel.Say("done")
	}
	call := s.next(s.results)
	call.ID = s.pendingID()
	return mockmodel.Step{Calls: []mockmodel.ToolCall{call}}
}
