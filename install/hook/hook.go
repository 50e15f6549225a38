// Package hook answers the hooks of Claude Code, Codex, Gemini CLI, Qwen Code, opencode and pi.
//
//	reply, err := hook.Hook{Agent: "claude", Shell: shell}.Answer(ctx, event)
//
// It records the person's messages, and holds the agent's own tools
// to the deny and ask rules and to the protected and sensitive paths. It allows
// nothing but a command that is on its way to loopsh, which will judge it.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

// Agents returns the names of those whose hooks can be answered.
func Agents() []string { return []string{"claude", "codex", "gemini", "qwen", "opencode", "pi"} }

// A Hook answers for one agent.
type Hook struct {
	Agent string
	Shell *shim.Shell
	// StandIn, if set, is the shell that each of Codex's commands is handed over to.
	StandIn string
}

// An answer is a Reply before it is put in an agent's words. The zero one leaves the call to the agent.
type answer struct {
	decision action.Decision
	reason   string
	// command, if set, takes the place of the model's.
	command string
}

// A Reply is what the hook prints.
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

// Answer deals with one event. On an error, the agent must not go ahead.
func (h Hook) Answer(ctx context.Context, e Event) (Reply, error) {
	// The session may be in plan mode, or have another workspace.
	if _, err := h.Shell.Session.Load(); err != nil {
		return Reply{}, err
	}
	switch e.Name {
	case "UserPromptSubmit", "BeforeAgent":
		if words := e.personsWords(h.Agent); words != "" {
			return Reply{}, h.Shell.Session.AddMessage(words)
		}
	case "PreToolUse", "BeforeTool":
		if e.Tool == "CronCreate" || e.Tool == "ScheduleWakeup" {
			return Reply{}, h.Shell.Session.AddModelPrompt(e.Input.text("prompt"))
		}
		if e.Tool != "Bash" && e.Tool != "run_shell_command" {
			a := h.tool(ctx, e)
			return h.reply(e, a), h.note(e, a)
		}
		a, err := h.command(ctx, e)
		return h.reply(e, a), err
	case "PermissionRequest":
		if bash, _ := exec.LookPath("bash"); h.Agent == "qwen" && e.Tool == "run_shell_command" && shim.IsLoopsh(h.Shell.Settings.Places, bash) {
			return Reply{Tool: &toolReply{Event: e.Name, Prompt: &promptReply{action.Allow}}}, nil
		}
	case "":
		return Reply{}, errors.New("the event has no hook_event_name")
	}
	return Reply{}, nil
}

func (h Hook) reply(e Event, a answer) Reply {
	if a.decision == "" || h.Agent == "gemini" || h.Agent == "opencode" || h.Agent == "pi" {
		return Reply{Decision: a.decision, Reason: a.reason}
	}
	tool := &toolReply{Event: e.Name, Decision: a.decision, Reason: a.reason}
	if a.command != "" {
		tool.Input = maps.Clone(e.Input)
		tool.Input["command"], _ = json.Marshal(a.command) // a string always can be
	}
	return Reply{Tool: tool}
}

func denial(v action.Verdict) answer {
	reason := "loopsh: denied: " + display.Printable(v.Reason)
	if v.Hint != "" {
		reason += "\nloopsh: hint: " + display.Printable(v.Hint)
	}
	return answer{decision: action.Deny, reason: reason}
}

// command answers for a shell command.
func (h Hook) command(ctx context.Context, e Event) (answer, error) {
	line := e.Input.text("command")
	switch caught := h.Agent == "claude" && shim.IsLoopsh(h.Shell.Settings.Places, claudeShell()); {
	case line == "":
		return answer{}, errors.New("the call has no command")
	case h.StandIn != "":
		return answer{decision: action.Allow, command: wrapper.Handover(h.StandIn, line)}, nil
	case shim.HasTicket(line):
		return denial(action.Verdict{Reason: "the line ends in a ticket, which only loopsh may add", Hint: "send it without its last comment"}), nil
	case caught && e.PermissionMode == "plan":
		return answer{}, nil // the agent's own refusals stand
	case caught && !hasDialog(e):
		return answer{decision: action.Allow, reason: "loopsh judges it as it runs"}, nil
	case caught:
		return h.inDialog(ctx, line)
	}
	// The shell may not be loopsh, so nothing is allowed here.
	switch v := h.judgeLine(ctx, line); {
	case v.Decision == action.Deny:
		return h.refuse(e, line, v), nil
	case v.Decision == action.Ask && h.Agent == "claude":
		return answer{decision: action.Ask, reason: "loopsh: " + display.Printable(v.Reason)}, nil
	}
	return answer{}, nil
}

func (h Hook) judgeLine(ctx context.Context, line string) action.Verdict {
	g, _ := h.Shell.Gate() // the shell reports a missing sandbox
	return g.Judge(ctx, h.Shell.Action(shim.Call{Line: line}))
}

// claudeShell returns the shell that Claude Code has chosen, if the environment chose it.
func claudeShell() string {
	shell := cmp.Or(os.Getenv("CLAUDE_CODE_SHELL"), os.Getenv("SHELL"))
	if !strings.Contains(shell, "bash") && !strings.Contains(shell, "zsh") {
		return ""
	}
	return shell
}

// hasDialog reports whether Claude Code will show a question to a person. With
// none, it would deny the line, which then could not be approved from outside.
func hasDialog(e Event) bool {
	return !strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk") && e.PermissionMode != "dontAsk"
}

// inDialog puts the gate's question, if it has one, in Claude Code's own dialog.
func (h Hook) inDialog(ctx context.Context, line string) (answer, error) {
	v, command, err := h.Shell.Prejudge(ctx, line)
	if v.Decision != action.Ask || command == "" {
		return answer{action.Allow, "loopsh judges it as it runs", command}, err
	}
	return answer{action.Ask, "loopsh: " + display.Printable(v.Reason) + ". It runs " + v.Confinement() + ".", command}, err
}

// tool answers for one of the agent's own tools. A denial outranks a question.
func (h Hook) tool(ctx context.Context, e Event) (a answer) {
	for _, act := range e.actions() {
		switch v, binds := h.judgeTool(ctx, e.kind(), act); {
		case !binds:
		case v.Decision == action.Ask && act.Tool == action.Bash:
			// With a rule for .env, every search of the workspace would otherwise need the person.
			v.Hint = "search with rg or grep in a shell command, where the sandbox hides such files"
			return h.refuse(e, e.Tool+"("+act.Input+")", v)
		case v.Decision == action.Ask && h.Agent == "claude":
			a = answer{decision: action.Ask, reason: "loopsh: " + display.Printable(v.Reason)}
		default:
			if v.Decision == action.Ask {
				v.Reason += ", and this tool cannot ask the user"
				v.Hint = "do it with a shell command, which can"
			} else {
				_ = h.Shell.Note(act, v) // it is denied whether or not the history takes it
			}
			return h.refuse(e, e.Tool+"("+act.Input+")", v)
		}
	}
	return a
}

// note puts the edits and fetches that the agent may go on to make in the session's
// history, so that the reviewer knows a script that was written and is then run.
func (h Hook) note(e Event, a answer) error {
	if a.decision == action.Deny || (e.kind() != editor && e.kind() != patcher && e.kind() != fetcher) {
		return nil
	}
	for _, act := range e.actions() {
		act.Text = e.written()
		if err := h.Shell.Note(act, action.Verdict{Decision: action.Allow}); err != nil {
			return err
		}
	}
	return nil
}

// refuse logs a denial that the shell will never hear of.
func (h Hook) refuse(e Event, line string, v action.Verdict) answer {
	s, id := h.Shell.Settings, audit.NewID()
	v.Decision = action.Deny
	if log := audit.In(s.Places.State); os.MkdirAll(s.Places.State, 0o700) == nil {
		// It is denied whether or not the log takes it.
		_ = log.Add(audit.Row{ID: id, Time: time.Now(), Session: h.Shell.Session.ID, Cwd: e.Cwd, Workspace: s.Places.Root, Line: line, Mode: s.Mode, Verdict: v})
		_ = log.End(id, shim.RefusedStatus)
	}
	return denial(v)
}
