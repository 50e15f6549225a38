package agent

import (
	"context"
	"iter"
	"sync"
)

// An eventLog keeps the conversation's events in memory, for any number of readers.
type eventLog struct {
	mu     sync.Mutex
	events []Event
	// first is the number of events[0].
	first  int
	closed bool
	// changed is made when a reader needs to wait, and closed by the next change.
	changed chan struct{}
}

func (l *eventLog) add(e Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, cleared := e.(Cleared); cleared {
		l.first += len(l.events)
		l.events = nil
	}
	l.events = append(l.events, e)
	l.wakeReaders()
}

func (l *eventLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.wakeReaders()
}

func (l *eventLog) wakeReaders() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// since returns the events from number n on, and the number of the first of
// them. more is closed by the next change, or is nil if the log is closed.
func (l *eventLog) since(n int) (events []Event, first int, more <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil && !l.closed {
		l.changed = make(chan struct{})
	}
	skipped := min(max(0, n-l.first), len(l.events))
	return l.events[skipped:], l.first + skipped, l.changed
}

// Events yields the events from number from on, each with its number, and waits
// for more until ctx ends or the agent is closed. The numbers start at 0.
func (a *Agent) Events(ctx context.Context, from int) iter.Seq2[int, Event] {
	return func(yield func(int, Event) bool) {
		for next := from; ctx.Err() == nil; {
			events, first, more := a.events.since(next)
			for i, e := range events {
				if !yield(first+i, e) {
					return
				}
			}
			if more == nil {
				return
			}
			next = first + len(events)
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
