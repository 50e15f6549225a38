package sandbox

import (
	"time"

	"loopsh/sandbox/internal/backend"
)

// headStartLife keeps a head start from passing for a job of the session while a person is asked.
const headStartLife = 100 * time.Millisecond

// A headStart is a sandbox whose programs load while its line is still being
// judged. It has no layout and no command, so nothing can run in it. nil is none.
type headStart struct {
	line   *backend.Line
	holder int
	// Whoever stops the timer owns the line.
	timer *time.Timer
}

// startAhead bets on the usual line: a confined one, on the session's own network.
func startAhead(tools backend.Tools, holder int) *headStart {
	if holder == 0 || tools.Nsenter == "" {
		return nil
	}
	line, err := backend.Start(tools, holder, backend.OwnNet, nil)
	if err != nil {
		return nil // the line will meet the same error, and report it
	}
	return &headStart{line, holder, time.AfterFunc(headStartLife, line.Discard)}
}

// take returns the sandbox, once, if the bet was right.
func (h *headStart) take(holder int, net backend.Net) *backend.Line {
	if h != nil && h.holder == holder && net == backend.OwnNet && h.timer.Stop() {
		return h.line
	}
	h.drop()
	return nil
}

func (h *headStart) drop() {
	if h != nil && h.timer.Stop() {
		h.line.Discard()
	}
}
