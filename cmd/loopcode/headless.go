package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

// stdinTimeout is how long to wait for stdin when there is a prompt already.
// Many callers leave a pipe open that they never write to.
const stdinTimeout = 3 * time.Second

// headless runs one turn with nobody to ask, and prints its result.
func headless(ctx context.Context, c invocation) error {
	r := result{Version: resultVersion, Outcome: agent.Failed, Denials: []denial{}}
	err := r.runTurn(ctx, c)
	if err != nil {
		r.Error = err.Error()
	}
	if c.format == "json" {
		return errors.Join(err, r.printJSON())
	}
	return errors.Join(err, r.printText())
}

func (r *result) runTurn(ctx context.Context, c invocation) error {
	prompt, stdin, err := readPrompt(c.prompt)
	if err != nil {
		return err
	}
	a, err := agent.Open(ctx, c.options)
	if err != nil {
		return err
	}
	defer a.Close()
	if err := a.Settings(ctx).Broken; err != nil {
		return &exitError{err, "with broken settings every action would be denied", errorStatus}
	}
	status, first := a.Status(ctx), a.Next()
	r.Session = status.Session
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := a.SendWith(prompt, stdin); err != nil {
		return err
	}
	printWarnings(status)

	ended := make(chan agent.TurnEnded)
	go func() { ended <- r.collect(a.Events(ctx, first)) }()
	var caught syscall.Signal
	for {
		select {
		case s := <-signals:
			caught = s.(syscall.Signal)
			a.Interrupt()
		case e := <-ended:
			r.Outcome = e.Outcome
			switch e.Outcome {
			case agent.Interrupted:
				const hint = "loopcode --continue takes the conversation up again"
				return &exitError{errors.New("interrupted"), hint, 128 + int(caught)}
			case agent.Failed:
				return errors.New(e.Error)
			}
			return nil
		}
	}
}

func printWarnings(status agent.Status) {
	for _, warning := range status.Warnings {
		say("warning: " + display.Printable(warning))
	}
	if status.NoSandbox != "" {
		say("warning: lines are not confined: " + status.NoSandbox)
	}
	if status.Mode == action.Auto && status.NoReviewer != "" {
		say("warning: auto mode has no reviewer: " + status.NoReviewer)
	}
	if len(status.Untrusted) > 0 {
		say("warning: some of the project's settings count only after loopsh trust; loopsh permissions lists them")
	}
}

// readPrompt returns the person's prompt, and what came on stdin beside it.
// With no prompt in the arguments, stdin is the prompt.
func readPrompt(argument string) (prompt, stdin string, err error) {
	given := strings.TrimSpace(argument) != ""
	if !isTerminal(os.Stdin) {
		stdin, err = readStdin(given)
		if err != nil {
			return "", "", err
		}
	}
	switch {
	case given:
		return argument, stdin, nil
	case strings.TrimSpace(stdin) == "":
		return "", "", usageError(errors.New("there is no prompt: give one as an argument, or on stdin"))
	}
	return strings.TrimSpace(stdin), "", nil
}

// readStdin reads stdin as UTF-8. If that is optional, it gives up when nothing has come within stdinTimeout.
func readStdin(optional bool) (string, error) {
	stdin := bufio.NewReader(os.Stdin)
	started := make(chan struct{})
	go func() {
		_, _ = stdin.Peek(1) // the next read meets any error again
		close(started)
	}()
	var timeout <-chan time.Time
	if optional {
		timeout = time.After(stdinTimeout)
	}
	select {
	case <-started:
	case <-timeout:
		const advice = "redirect it from a file, or from /dev/null"
		say(fmt.Sprintf("warning: going on without stdin, which was silent for %s; %s", stdinTimeout, advice))
		return "", nil
	}
	decoded := transform.NewReader(stdin, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, agent.MaxMessage+1)) // enough for the agent to refuse it
	return string(text), err
}
