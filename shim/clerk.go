package shim

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/shim/nested"
)

// A clerk answers for what one line starts.
type clerk struct {
	*Shell
	call Call
	row  audit.Row
}

func (sh *Shell) openDesk(ctx context.Context, inSandboxFolder bool, call Call, row audit.Row) (*nested.Desk, error) {
	folder := sh.Settings.Places.State
	if inSandboxFolder {
		folder = sh.sandboxFolder()
	}
	path := filepath.SplitList(lookUp(sh.environ(), "PATH"))
	return nested.Open(ctx, filepath.Join(folder, "desk"), sh.Settings, path, &clerk{sh, call, row})
}

// Question judges a nested command afresh, and logs it under its line.
func (c *clerk) Question(ctx context.Context, args []string, dir string) nested.Reply {
	if !filepath.IsAbs(dir) || strings.Contains(dir+strings.Join(args, ""), "\x00") {
		return nested.Reply{Reason: "that is not a command"}
	}
	v := c.gate(false).JudgeNested(ctx, args, dir)
	if v.Decision == action.Allow || (v.Decision == action.Ask && c.approved(args)) {
		return nested.Reply{Allowed: true}
	}
	v.Sandboxed, v.Needs = c.row.Sandboxed, c.row.Needs
	row := c.newRow(quoted(args), v)
	row.Parent, row.Cwd = c.row.ID, dir
	if refusal, ok := errors.AsType[*Refusal](c.record(ctx, &row, Call{}, c.row.Line)); ok {
		return nested.Reply{Reason: refusal.Reason, Hint: refusal.Hint}
	}
	// The reviewer must know what the person answered, and what a rule refused.
	if err := c.Note(action.Action{Tool: action.Bash, Input: row.Line, Dir: dir}, row.Verdict); err != nil {
		c.say("the session's history cannot be written: " + err.Error())
	}
	if row.Decision != action.Allow {
		_ = audit.In(c.Settings.Places.State).End(row.ID, RefusedStatus) // the decision itself is logged
	}
	return nested.Reply{Allowed: row.Decision == action.Allow, Reason: row.Reason, Hint: row.Hint}
}

// approved reports whether the person saw this command in the line and allowed it.
func (c *clerk) approved(args []string) bool {
	return c.row.Stage == action.ByPerson && slices.ContainsFunc(c.row.Commands, func(words []string) bool {
		if filepath.Base(words[0]) != args[0] {
			return false
		}
		for i := 1; i < len(words); i++ {
			if start, _, unknown := strings.Cut(words[i], "\x00"); unknown {
				return start == "" || (i < len(args) && strings.HasPrefix(args[i], start))
			} else if i >= len(args) || words[i] != args[i] {
				return false
			}
		}
		return len(words) == len(args)
	})
}

// Report passes the state of the line's shell on to whoever waits for it.
func (c *clerk) Report(r *nested.Report) (script string) {
	if c.call.step != nil {
		return c.call.step.take(r)
	}
	if c.call.Ended != nil {
		c.call.Ended(r.Dir)
	}
	return ""
}

// quoted returns a line that bash would read as args.
func quoted(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i], _ = syntax.Quote(arg, syntax.LangBash) // only a NUL cannot be quoted
	}
	return strings.Join(words, " ")
}
