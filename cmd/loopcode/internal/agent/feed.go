package agent

import (
	"context"
	"iter"
	"sync"
)

// A eventLog keeps the conversation's events for all its readers.
type eventLog struct {
	mu     sync.Mutex
	events []Event
	// first is the number of events[0].
	first  int
	closed bool
	// changed, if a reader has made it, is closed by the next change.
	changed chan struct{}
}

func (f *eventLog) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if do(); f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

func (f *eventLog) add(e Event) {
	f.change(func() {
		if _, cleared := e.(Cleared); cleared {
			f.first, f.events = f.first+len(f.events), nil
		}
		f.events = append(f.events, e)
	})
}

func (f *eventLog) close() { f.change(func() { f.closed = true }) }

// since returns the events from number n on, the number of the first, and what signals more, if any can come.
func (f *eventLog) since(n int) (events []Event, first int, more <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil && !f.closed {
		f.changed = make(chan struct{})
	}
	skipped := min(max(0, n-f.first), len(f.events))
	return f.events[skipped:], f.first + skipped, f.changed
}

// Events yields the events from number from on, each with its number, and waits
// for more until ctx ends or the agent is closed. They count from 0, so a reader
// that has had n goes on with n+1.
func (a *Agent) Events(ctx context.Context, from int) iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		for next := from; ctx.Err() == nil; {
			events, first, more := a.events.since(next)
			for i, e := range events {
				if !yield(first+i, e) {
					return
				}
			}
			if next = first + len(events); more == nil {
				return
			}
			select {
			case <-more:
			case <-ctx.Done():
			}
		}
	}
}

// Next returns the number that the next event will have.
func (a *Agent) Next() int {
	events, first, _ := a.events.since(0)
	return first + len(events)
}
