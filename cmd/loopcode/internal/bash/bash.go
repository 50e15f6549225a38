// Package bash gives the model its shell: the tools Bash and Job. It does not
// read the lines. It runs the loopsh binary on each, in the agent's session.
package bash

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/ask"
	"loopsh/gate/effects"
	"loopsh/internal/paths"
	"loopsh/shim"
)

//go:embed bash.md
var bashDescription string

const defaultTimeout, maxTimeout = 2 * time.Minute, time.Hour

// A Shell runs the lines of one session, one call at a time.
type Shell struct {
	// Program is loopsh, and Dir the folder that the first line starts in.
	Program, Dir string
	Requests     ask.Queue
	// Options and Places are called for each line, as their results can change during a session.
	Options func() shim.Options
	Places  func(context.Context) paths.Places
	// Watch is called as a line starts, and returns the Watcher for that line.
	Watch func() Watcher

	mu sync.Mutex
	// cwd is the folder that the last line ended in, or "" if that is Dir.
	cwd  string
	jobs []*job
	// reporting counts the jobs whose JobEnded has yet to be called.
	reporting sync.WaitGroup
}

// A Watcher is told what happens to one line. For a background job, that goes on after the call has returned.
type Watcher interface {
	// Output receives what the line prints, unless it is a job.
	Output(text string)
	Report(shim.Report)
	JobEnded(tools.Result)
}

// Find returns loopsh: the one beside this program, or else the one on PATH. It
// skips any that a confined command could have written.
func Find(places paths.Places) (string, error) {
	var skipped string
	if self, err := os.Executable(); err == nil {
		beside := filepath.Join(filepath.Dir(paths.Resolve(self)), "loopsh")
		if paths.Executable(beside) {
			if !places.Writable(beside) && !places.Writable(paths.Resolve(beside)) {
				return paths.Resolve(beside), nil
			}
			skipped = " (" + beside + " is in the workspace, where the agent could change it)"
		}
	}
	path, err := places.LookPath("loopsh")
	if err != nil {
		const advice = `install both outside the workspace, as with "make install PREFIX=~/.local"`
		return "", fmt.Errorf("loopsh is neither beside loopcode nor on PATH%s: %s", skipped, advice)
	}
	return path, nil
}

// Tools returns Bash and Job.
func (s *Shell) Tools() []tools.Tool {
	return []tools.Tool{tools.NewTool(bashSpec, s.runBash), tools.NewTool(jobSpec, s.runJob)}
}

type bashInput struct {
	Command    string `json:"command"`
	Timeout    int    `json:"timeout"`
	Background bool   `json:"background"`
	// Models that were trained on other agents send these two.
	RunInBackground bool   `json:"run_in_background"`
	Description     string `json:"description"`
}

var bashSpec = tools.Spec{Name: "Bash", Description: bashDescription, About: []string{"command"}, Schema: []byte(`{
	"type": "object", "required": ["command"], "additionalProperties": false,
	"properties": {
		"command": {"type": "string", "description": "The line for bash"},
		"timeout": {"type": "integer", "description": "In milliseconds: 120000 unless given, 3600000 at most"},
		"background": {"type": "boolean", "description": "Run it as a job, with no time-out, and return at once"}
	}}`)}

func (in bashInput) check() error {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return errors.New("command is required")
	case len(in.Command) >= effects.MaxBytes || strings.Contains(in.Command, "\x00"):
		const advice = "put long texts in files with Write"
		return fmt.Errorf("a command must be under %d KiB and hold no NUL: %s", effects.MaxBytes>>10, advice)
	case in.Timeout < 0:
		return errors.New("timeout cannot be negative")
	}
	return nil
}

func (s *Shell) runBash(ctx context.Context, in bashInput) tools.Result {
	if err := in.check(); err != nil {
		return tools.Mistake(err)
	}
	dir, err := s.workingDir()
	if err != nil {
		return tools.Mistake(err)
	}
	watcher := s.Watch()
	live := newLiveOutput(watcher.Output)
	p, err := s.start(in.Command, dir, live, watcher.Report)
	if err != nil {
		return tools.Mistake(fmt.Errorf("loopsh could not be started: %w", err))
	}
	if in.Background || in.RunInBackground {
		return s.startJob(ctx, in.Command, p, watcher)
	}
	stopReason := s.wait(ctx, p, live, cmp.Or(milliseconds(in.Timeout), defaultTimeout))
	live.flush()
	result := p.result(stopReason)
	result.Text += s.changeDir(ctx, dir, p.dir)
	return result
}

// milliseconds returns n as a duration from 0 to maxTimeout.
func milliseconds(n int) time.Duration {
	return min(time.Duration(max(n, 0)), maxTimeout/time.Millisecond) * time.Millisecond
}

// wait waits for a line to end. If it has to stop the line, it returns the reason.
// Time spent waiting for the reviewer or the person does not count against the timeout.
func (s *Shell) wait(ctx context.Context, p *process, live *liveOutput, timeout time.Duration) (stopReason string) {
	ticks := time.NewTicker(tickInterval)
	defer ticks.Stop()
	for left := timeout; left > 0; {
		start, wasRunning := time.Now(), p.running()
		select {
		case <-p.done:
			return ""
		case <-ctx.Done():
			s.stop(p)
			return interrupted
		case <-ticks.C:
		}
		live.tick()
		if wasRunning && p.running() {
			left -= time.Since(start)
		}
	}
	s.stop(p)
	return fmt.Sprintf("timed out after %s", timeout)
}
