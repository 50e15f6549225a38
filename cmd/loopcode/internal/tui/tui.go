// Package tui is loopcode's interface in a terminal, built on Bubble Tea.
//
//	err := tui.Run(ctx, a, "Fix the failing test")
//
// What is finished is printed once, into the terminal's own scrollback. Only the
// rows below that are redrawn: the work in progress or a question, the composer
// (where the person types) and the status line. All of it is drawn from the agent's events.
package tui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"loopsh/cmd/loopcode/internal/agent"
)

// Run holds the terminal until the person leaves, or a signal comes. A prompt that
// is not empty is sent first. The caller closes the agent.
func Run(ctx context.Context, a *agent.Agent, prompt string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	places := a.Settings(ctx).Places
	m := &model{
		ctx: ctx, agent: a, places: places, status: a.Status(ctx), firstMessage: prompt,
		history:   historyOf(places),
		profile:   colorprofile.Detect(os.Stdout, os.Environ()),
		events:    make(chan agent.Event, 1024),
		questions: map[string]bool{},
		shownAt:   map[string]time.Time{},
	}
	if os.Getenv("NO_COLOR") != "" { // Detect wants a value such as 1
		m.profile = min(m.profile, colorprofile.ASCII)
	}
	past, err := m.history.load()
	if err != nil {
		m.status.Warnings = append(m.status.Warnings, "the history of messages cannot be read: "+err.Error())
	}
	m.composer = newComposer(past)
	go func() {
		for _, e := range a.Events(ctx, 0) {
			select {
			case m.events <- e:
			case <-ctx.Done():
			}
		}
	}()
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithColorProfile(m.profile)).Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}
