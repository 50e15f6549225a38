// Package hook translates between shim and the hooks of Claude Code, Codex, Gemini CLI, Qwen Code, opencode and pi.
//
//	reply, err := hook.Answer(ctx, hook.Config{Agent: "claude"}, event)
//
// It turns an agent's event into the person's message, a line or a tool's actions, hands that to shim, and puts the
// verdict in the agent's format. It allows nothing but a command that is on its way to loopsh, which will judge it.
// The event after a tool's call gets no reply. It lets shim record what the tool has changed.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/display"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

// Agents returns the names of the agents whose hooks can be answered.
func Agents() []string { return []string{"claude", "codex", "gemini", "qwen", "opencode", "pi"} }

// A Config says how the hook was called.
type Config struct {
	// Agent is one of Agents.
	Agent string
	// StandIn, if set, is the shell that each of Codex's commands is passed on to.
	StandIn string
	// Say is shim.Options.Say.
	Say func(notice string)
}

// A Reply is what the hook prints, as JSON. The zero one is not printed, and leaves the call to the agent.
type Reply struct {
	Decision action.Decision `json:"decision,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Tool     *toolReply      `json:"hookSpecificOutput,omitempty"`
}

type toolReply struct {
	Event    string          `json:"hookEventName"`
	Decision action.Decision `json:"permissionDecision,omitempty"`
	Reason   string          `json:"permissionDecisionReason,omitempty"`
	Input    input           `json:"updatedInput,omitempty"`
	// Prompt answers in the person's place, when the agent is about to ask.
	Prompt *promptReply `json:"decision,omitempty"`
}

type promptReply struct {
	Behavior action.Decision `json:"behavior"`
}

// A handler answers one event.
type handler struct {
	Config
	event Event
	shell *shim.Shell
}

// Answer handles one event, and changes to its folder to do so. On an error, the agent must not go ahead.
func Answer(ctx context.Context, config Config, e Event) (Reply, error) {
	shell, err := openShell(ctx, config, e)
	if err != nil {
		return Reply{}, err
	}
	if !filepath.IsAbs(e.Cwd) {
		e.Cwd = shell.Dir
	}
	shell.HookWorks()
	h := handler{config, e, shell}
	switch {
	case e.endsCall():
		return Reply{}, shell.FinishTool(h.toolCall(), e.failed())
	case e.endsTurn():
		return Reply{}, shell.AgentStopped()
	}
	switch e.Name {
	case "UserPromptSubmit", "BeforeAgent":
		if words := e.personsWords(h.Agent); words != "" {
			return Reply{}, shell.PersonSpoke(words)
		}
	case "PreToolUse", "BeforeTool":
		switch {
		case e.Tool == "CronCreate" || e.Tool == "ScheduleWakeup":
			return Reply{}, shell.Session.AddModelPrompt(e.Input.text("prompt"))
		case e.isShell():
			return h.command(ctx)
		}
		return h.tool(ctx)
	case "PermissionRequest":
		bash, _ := exec.LookPath("bash")
		if h.Agent == "qwen" && e.Tool == "run_shell_command" && shim.IsLoopsh(shell.Settings.Places, bash) {
			return Reply{Tool: &toolReply{Event: e.Name, Prompt: &promptReply{action.Allow}}}, nil
		}
	case "":
		return Reply{}, errors.New("the event has no hook_event_name")
	}
	return Reply{}, nil
}

// openShell opens shim in the folder and the session that the agent's shell will have.
func openShell(ctx context.Context, config Config, e Event) (*shim.Shell, error) {
	if filepath.IsAbs(e.Cwd) {
		// If a command has removed the folder, the agent starts both the hook and the shell in another.
		if err := os.Chdir(e.Cwd); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	options := shim.Options{Say: config.Say}
	sessionVariables := map[string]string{"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_THREAD_ID"}
	if variable := sessionVariables[config.Agent]; variable != "" && e.Session != "" {
		options.AgentEnv = []string{variable + "=" + e.Session}
	}
	shell, err := shim.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	// A session's state that cannot be read is an error here, as it may hold plan mode or another workspace.
	_, err = shell.Session.Load()
	return shell, err
}

// tool answers for one of the agent's own tools.
func (h handler) tool(ctx context.Context) (Reply, error) {
	if h.event.guessesFile(h.Agent) {
		reason := h.event.Input.text("file_path") + " does not exist, and the tool would choose another file"
		return h.restrict(action.Verdict{Decision: action.Deny, Reason: reason, Hint: "give the file's full path"}), nil
	}
	call := h.toolCall()
	call.Written = h.event.written()
	call.Expected = h.event.expectedSum()
	v, err := h.shell.JudgeTool(ctx, call)
	return h.restrict(v), err
}

// toolCall returns what the events before and after a call both say of it.
func (h handler) toolCall() shim.ToolCall {
	e := h.event
	call := shim.ToolCall{Name: e.Tool}
	if e.isShell() {
		return call
	}
	call.Key = e.callKey()
	call.Actions = e.actions()
	call.NamesOnly = e.toolKind() == listTool
	call.Guessed = e.toolKind() == unknownTool
	call.CanAsk = h.Agent == "claude"
	call.AgentSandboxOff = h.StandIn != ""
	return call
}

// command answers for a shell command.
func (h handler) command(ctx context.Context) (Reply, error) {
	const judgedLater = "loopsh judges it as it runs"
	line := h.event.Input.text("command")
	claudeUsesLoopsh := h.Agent == "claude" && shim.IsLoopsh(h.shell.Settings.Places, claudeShell())
	switch {
	case line == "":
		return Reply{}, errors.New("the call has no command")
	case h.StandIn != "":
		return h.reply(action.Allow, "", wrapper.ExecLine(h.StandIn, line)), nil
	case shim.HasToken(line):
		return h.restrict(action.Verdict{
			Decision: action.Deny,
			Reason:   "the line ends in a ticket, which only loopsh may add",
			Hint:     "send it without its last comment",
		}), nil
	case !claudeUsesLoopsh:
		// The shell may not be loopsh, so nothing is allowed here.
		return h.restrict(h.shell.JudgeLine(ctx, line, h.event.Cwd)), nil
	case h.event.PermissionMode == "plan":
		return Reply{}, nil // the agent's own refusals stand
	case !claudeHasDialog(h.event):
		return h.reply(action.Allow, judgedLater, ""), nil
	}
	// The gate's question, if it has one, goes in Claude Code's own dialog.
	v, withToken, err := h.shell.JudgeAhead(ctx, line)
	if v.Decision != action.Ask || withToken == "" {
		return h.reply(action.Allow, judgedLater, withToken), err
	}
	reason := "loopsh: " + display.Printable(v.Reason) + ". It runs " + v.Confinement() + "."
	return h.reply(action.Ask, reason, withToken), err
}

// restrict passes on a denial, or a question if the agent can ask it. It leaves all else to the agent.
func (h handler) restrict(v action.Verdict) Reply {
	switch {
	case v.Decision == action.Deny:
		reason := "loopsh: denied: " + display.Printable(v.Reason)
		if v.Hint != "" {
			reason += "\nloopsh: hint: " + display.Printable(v.Hint)
		}
		return h.reply(action.Deny, reason, "")
	case v.Decision == action.Ask && h.Agent == "claude":
		return h.reply(action.Ask, "loopsh: "+display.Printable(v.Reason), "")
	}
	return Reply{}
}

// reply puts a decision in the agent's format. command, if set, replaces the model's.
func (h handler) reply(decision action.Decision, reason, command string) Reply {
	if h.Agent == "gemini" || h.Agent == "opencode" || h.Agent == "pi" {
		return Reply{Decision: decision, Reason: reason}
	}
	tool := &toolReply{Event: h.event.Name, Decision: decision, Reason: reason}
	if command != "" {
		tool.Input = maps.Clone(h.event.Input)
		tool.Input["command"], _ = json.Marshal(command) // a string can always be encoded
	}
	return Reply{Tool: tool}
}

// claudeShell returns the shell that Claude Code takes from the environment, or "" if it takes none.
func claudeShell() string {
	shell := cmp.Or(os.Getenv("CLAUDE_CODE_SHELL"), os.Getenv("SHELL"))
	if !strings.Contains(shell, "bash") && !strings.Contains(shell, "zsh") {
		return ""
	}
	return shell
}

// claudeHasDialog reports whether Claude Code will show a question to a person. With
// nobody to show it to, it would deny the line, which then could not be approved from outside.
func claudeHasDialog(e Event) bool {
	return !strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk") && e.PermissionMode != "dontAsk"
}
