package shim

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox"
	"loopsh/shim/nested"
)

// A nestedHandler answers the shims of one running line.
type nestedHandler struct {
	pipeline pipeline
	line     line
	// parent is that line's row, and exported is Shell.exported.
	parent   audit.Row
	exported []string
	// sockets is nil unless the line needs help to see the sockets of the session's jobs.
	sockets *sandbox.SocketLister
}

// Decide takes a nested command through the stages that apply to it. The line has the checkpoint, and the shim does
// the running. Only a command that a rule stops is logged, under its line.
func (h nestedHandler) Decide(ctx context.Context, args []string, dir string) nested.Reply {
	if !filepath.IsAbs(dir) || strings.Contains(dir+strings.Join(args, ""), "\x00") {
		return nested.Reply{Reason: "that is not a command"}
	}
	p := h.pipeline
	p.gate.Sandbox = false // a nested command runs wherever its line does, so the sandbox has no say in its verdict
	v := p.gate.JudgeNested(ctx, args, dir)
	// The person need not be asked about a command that they saw in the line when they allowed it.
	isThisCommand := func(words []string) bool { return couldRunAs(words, args) }
	approved := h.parent.Stage == action.ByPerson && slices.ContainsFunc(h.parent.Commands, isThisCommand)
	if v.Decision == action.Allow || (v.Decision == action.Ask && approved) {
		return nested.Reply{Allowed: true}
	}
	v.Sandboxed, v.Needs, v.Grants = h.parent.Sandboxed, h.parent.Needs, h.parent.Grants
	r := request{parentLine: h.parent.Line}
	r.Action = action.Action{Tool: action.Bash, Input: quoteWords(args...), Dir: dir, Exported: h.exported}
	row := p.log.newRow(r.Action, v)
	row.Parent = h.parent.ID
	row.Cwd = dir
	err := p.logAndAsk(ctx, &r, &row, p.log.Add)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nested.Reply{Reason: refusal.Reason, Hint: refusal.Hint}
	}
	if err := p.log.addToHistory(r, row.Verdict); err != nil {
		p.log.say(cannotWriteHistory + err.Error())
	}
	if row.Decision != action.Allow {
		_ = p.log.End(row.ID, RefusedStatus) // the decision itself is logged
	}
	return nested.Reply{Allowed: row.Decision == action.Allow, Reason: row.Reason, Hint: row.Hint}
}

// Delegated names the programs that list sockets.
func (h nestedHandler) Delegated() []string { return h.sockets.Programs() }

// Run runs one of those for its shim.
func (h nestedHandler) Run(ctx context.Context, args []string, oneStream bool) *nested.Output {
	return (*nested.Output)(h.sockets.Run(ctx, args, oneStream))
}

// couldRunAs reports whether a command of Verdict.Commands could turn into args at run time.
func couldRunAs(words, args []string) bool {
	if filepath.Base(words[0]) != args[0] {
		return false
	}
	for i := 1; i < len(words); i++ {
		known, _, hasUnknown := strings.Cut(words[i], "\x00")
		if hasUnknown {
			return known == "" || (i < len(args) && strings.HasPrefix(args[i], known))
		}
		if i >= len(args) || words[i] != args[i] {
			return false
		}
	}
	return len(words) == len(args)
}

// Report passes the state of the line's shell on to whoever waits for it.
func (h nestedHandler) Report(r *nested.Report) (script string) {
	if h.line.step != nil {
		return h.line.step.receive(r)
	}
	if h.line.onEnd != nil {
		h.line.onEnd(r.Dir)
	}
	return ""
}
