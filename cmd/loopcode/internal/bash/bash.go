// Package bash gives the model its shell: the tools Bash and Job. Every line is
// handed, unread, to the loopsh binary, in the session that the environment names.
package bash

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/effects"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/shim"
)

//go:embed bash.md
var bashDescription string

const defaultTimeout, maxTimeout = 2 * time.Minute, time.Hour

// A Shell runs the lines of one session. Its calls take turns.
type Shell struct {
	// Program is loopsh, and Dir the folder that lines start in.
	Program, Dir string
	Requests     ask.Queue
	// Client and Places say how things stand now.
	Client func() shim.Client
	Places func(context.Context) paths.Places
	// Watch is called as a line starts, and returns who is to hear of it.
	Watch func() Watcher

	mu sync.Mutex
	// cwd is where the last line left its shell, if that is not Dir.
	cwd  string
	jobs []*job
	// reporting counts the jobs whose watchers have yet to hear of their end.
	reporting sync.WaitGroup
}

// A Watcher hears of one line. If that becomes a job, it goes on hearing after the call has returned.
type Watcher interface {
	// Output takes what the line prints, unless it is a job.
	Output(text string)
	Report(shim.Report)
	JobEnded(tools.Result)
}

// Find returns loopsh: the one beside this program, or else the one on PATH. It
// passes over any that a confined command could have written.
func Find(places paths.Places) (string, error) {
	var passedOver string
	if self, err := os.Executable(); err == nil {
		beside := filepath.Join(filepath.Dir(paths.Resolve(self)), "loopsh")
		if paths.Executable(beside) {
			if !places.Writable(beside) && !places.Writable(paths.Resolve(beside)) {
				return paths.Resolve(beside), nil
			}
			passedOver = " (" + beside + " is in the workspace, where the agent could change it)"
		}
	}
	path, err := places.LookPath("loopsh")
	if err != nil {
		return "", fmt.Errorf("loopsh is neither beside loopcode nor on PATH%s: install both outside the workspace, as with \"make install PREFIX=~/.local\"", passedOver)
	}
	return path, nil
}

// Tools returns Bash and Job.
func (s *Shell) Tools() []tools.Tool { return []tools.Tool{bashTool{s}, jobTool{s}} }

type bashTool struct{ *Shell }

type bashInput struct {
	Command    string `json:"command"`
	Timeout    int    `json:"timeout"`
	Background bool   `json:"background"`
	// Models bring these two from other agents.
	RunInBackground bool   `json:"run_in_background"`
	Description     string `json:"description"`
}

func (bashTool) Spec() tools.Spec {
	return tools.Spec{Name: "Bash", Description: bashDescription, About: []string{"command"}, Schema: json.RawMessage(`{
		"type": "object", "required": ["command"], "additionalProperties": false,
		"properties": {
			"command": {"type": "string", "description": "The line for bash"},
			"timeout": {"type": "integer", "description": "In milliseconds: 120000 unless given, 3600000 at most"},
			"background": {"type": "boolean", "description": "Run it as a job, with no time-out, and return at once"}
		}}`)}
}

func (b bashTool) Run(ctx context.Context, input json.RawMessage) tools.Result {
	in, err := tools.Decode[bashInput](input)
	switch {
	case err != nil:
	case strings.TrimSpace(in.Command) == "":
		err = errors.New("command is required")
	case len(in.Command) >= effects.MaxBytes || strings.Contains(in.Command, "\x00"):
		err = fmt.Errorf("a command must be under %d KiB and hold no NUL: put long texts in files with Write", effects.MaxBytes>>10)
	case in.Timeout < 0:
		err = errors.New("timeout cannot be negative")
	}
	if err != nil {
		return tools.Mistake(err)
	}
	watcher := b.Watch()
	live := newLiveOutput(watcher.Output)
	dir, gone := b.workingDir()
	if gone != nil {
		return tools.Mistake(gone)
	}
	p, err := b.start(in.Command, dir, live, watcher.Report)
	if err != nil {
		return tools.Mistake(fmt.Errorf("loopsh could not be started: %w", err))
	}
	if in.Background || in.RunInBackground {
		return b.startJob(ctx, in.Command, p, watcher)
	}
	ending := b.wait(ctx, p, live, cmp.Or(milliseconds(in.Timeout), defaultTimeout))
	live.flush()
	result := p.result(ending)
	result.Text += b.changeDir(ctx, dir, p.dir)
	return result
}

func milliseconds(n int) time.Duration {
	return min(time.Duration(max(n, 0)), maxTimeout/time.Millisecond) * time.Millisecond
}

// wait waits for a line, and says why if it had to stop it. The time that the
// reviewer and the person take is not the line's.
func (s *Shell) wait(ctx context.Context, p *process, live *liveOutput, timeout time.Duration) string {
	ticks := time.NewTicker(tickInterval)
	defer ticks.Stop()
	for left, last := timeout, time.Now(); left > 0; last = time.Now() {
		counts := p.running()
		select {
		case <-p.done:
			return ""
		case <-ctx.Done():
			s.stop(p)
			return "interrupted by the user"
		case <-ticks.C:
			if live.tick(); counts && p.running() {
				left -= time.Since(last)
			}
		}
	}
	s.stop(p)
	return fmt.Sprintf("timed out after %s", timeout)
}

// result describes a process that has ended, with why if it was stopped.
func (p *process) result(stopped string) tools.Result {
	r := tools.Result{Text: p.output.take(), Failed: p.status != 0 || stopped != "", Summary: cmp.Or(stopped, fmt.Sprint("exit status ", p.status))}
	switch r.Row = p.endedRow(); {
	case stopped == "" && p.row != nil && p.row.Decision != action.Allow:
		r.Refusal, r.Summary = &shim.Refusal{Reason: p.row.Reason}, display.Printable("denied: "+p.row.Reason)
	case r.Failed:
		r.Text = withNote(r.Text, r.Summary)
	case strings.TrimSpace(r.Text) == "":
		r.Text = "(no output)"
	}
	return r
}

// endedRow returns the row of a process that has ended, if it got as far as a verdict.
func (p *process) endedRow() *audit.Row {
	if p.row == nil {
		return nil
	}
	row := *p.row
	row.Exit = &p.status
	return &row
}

func withNote(text, note string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "(" + note + ")"
}
